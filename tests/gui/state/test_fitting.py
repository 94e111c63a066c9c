"""Fit, Stop, the settings, the runs and live refit, in the real window."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from fitted import fitted_on
from gui.driving import choose
from lmnn_core.evaluation.auto.candidates import Trial
from lmnn_core.run import experiment
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings, SplitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Step
from lmnn_gui.panels.errors import ErrorsPanel
from lmnn_gui.state import live
from lmnn_gui.widgets.panel import Panel


@pytest.fixture
def fitted(user, monkeypatch):
    """A window with one run of iris, which counts as quick on any machine."""
    monkeypatch.setattr(live, "LIVE_SECONDS", 1e6)
    user.controller._live_timeout.setInterval(10**9)
    user.open("sample:iris")
    user.controller.choose_preset("paper")
    user.fit()
    return user


def test_changed_settings_mark_the_result_and_a_click_brings_a_run_back(fitted):
    first = fitted.controller.result
    choose(fitted.controls["scale"], "standard")
    assert fitted.controller.is_out_of_date
    assert fitted.side_bar.fit_button.text() == "Fit again"
    second = fitted.fit()
    assert not fitted.controller.is_out_of_date
    assert "scaling: standardise" in fitted.side_bar.runs.item(0).text()
    assert f"{second.score.test_error:.1%}" in fitted.side_bar.runs.item(0).text()

    fitted.click_run(1)
    assert fitted.window.scene.result is first
    assert fitted.controls["scale"].box.currentData() == "none"
    fitted.side_bar.runs.remove.trigger()
    assert fitted.controller.runs == (second,)
    assert fitted.window.scene.result is second


def test_a_drag_ends_on_its_last_value_as_one_warm_run(fitted, monkeypatch):
    first, warm_starts, run_fit = fitted.controller.result, [], experiment.run_fit

    def watched(request, monitor, warm):
        warm_starts.append(warm)
        return run_fit(request, monitor, warm)

    monkeypatch.setattr(experiment, "run_fit", watched)
    for stop in range(10, 19):
        fitted.controls["mu"].slider.setValue(stop)
        assert not fitted.controller.is_out_of_date
        assert fitted.side_bar.fit_button.text() == "Fit"
        if stop == 14:
            fitted.settle()
    fitted.settle()
    assert [run.settings.solver.mu for run in fitted.controller.runs] == [0.5, 0.95]
    assert warm_starts[0] is first
    assert len(warm_starts) == 4  # values that the slider passed during a fit are skipped
    shown = fitted.window.scene.result
    cold = run_fit(FitRequest(shown.data.dataset, shown.settings))
    assert shown.solution.certificate.objective == pytest.approx(cold.solution.certificate.objective, 2e-3)

    fitted.controls["n_neighbors"].slider.setValue(4)
    fitted.settle()
    assert [run.settings.solver.n_neighbors for run in fitted.controller.runs] == [3, 3, 5]


@pytest.mark.parametrize("reason", ["slow", "switched off", "other changes"])
def test_sliders_only_mark_the_result(fitted, monkeypatch, reason):
    if reason == "slow":
        monkeypatch.setattr(live, "LIVE_SECONDS", 0)
    elif reason == "switched off":
        fitted.window.menus.live.trigger()
    else:
        fitted.controls["seed"].box.setValue(1)
    fitted.controls["mu"].slider.setValue(3)
    fitted.settle()
    assert len(fitted.controller.runs) == 1
    assert fitted.controller.is_out_of_date


def test_fit_turns_into_stop_and_stop_keeps_the_result(user, held_fits):
    user.open("sample:iris")
    user.click(user.side_bar.fit_button)
    assert user.side_bar.fit_button.text() == "Stop"
    assert not user.side_bar.auto_button.isEnabled()
    user.wait_until(lambda: user.window.status.cancel.isVisible())
    user.press(Qt.Key.Key_Escape)
    user.settle()
    assert len(user.controller.runs) == 1
    assert user.side_bar.fit_button.text() == "Fit"


def test_every_page_shows_a_run_that_stop_left_with_a_sample(user, monkeypatch):
    from lmnn_core.run import experiment

    def stopped(*_):
        raise Cancelled

    monkeypatch.setattr(experiment, "measure_scores", stopped)
    monkeypatch.setattr("lmnn_core.run.scores._MOST_ROWS", 20)
    user.open("sample:iris")
    user.fit()
    for panel in user.window.findChildren(Panel):
        panel.setParent(None)  # a panel draws once it is on show
        panel.show()
        user.settle()
        panel.setParent(user.window.workspace)
    errors = user.window.findChild(ErrorsPanel)
    assert "only a sample" in errors.note.text()
    assert "Not measured" in errors.training.message
    assert "20 test rows" in user.window.scene.verdict.text
    assert user.window.scene.mistakes[1].confusion().sum() == 20


def test_a_fit_that_runs_out_of_memory_says_so_without_a_traceback(user, monkeypatch):
    monkeypatch.setattr("lmnn_core.run.experiment.learn", lambda *_: bytearray(2**62))
    user.open("sample:iris")
    assert user.fit() is None
    assert "not enough memory" in user.problem


def test_the_status_bar_gives_the_time_left(user):
    user.window.runner.stepped.emit("fit", Step("Measuring", 0.5, 170))
    user.wait_until(lambda: user.window.status.label.text() == "Measuring, about 3 min left")


def test_data_loaded_during_a_fit_never_shows_that_fit(user, held_fits):
    user.open("sample:iris")
    user.controller.fit()
    user.open("sample:stripes")
    user.wait_until(lambda: not user.window.runner.has_threads())
    assert user.controller.runs == ()
    assert user.window.scene.result is None
    assert user.window.scene.data.dataset.name == "Stripes"


def test_of_two_fits_only_the_later_is_shown(user, held_fits):
    user.open("sample:iris")
    user.controller.fit()
    user.controls["n_neighbors"].box.setValue(2)
    user.controller.fit()
    held_fits.set()
    user.wait_until(lambda: not user.window.runner.has_threads())
    assert [run.settings.solver.n_neighbors for run in user.controller.runs] == [2]


def test_a_run_picked_during_a_fit_is_not_drawn_over(fitted, held_fits):
    first, drawn = fitted.controller.result, []
    fitted.controls["pca"].box.setValue(2)
    fitted.controller.fit()
    fitted.click_run(0)
    fitted.controller.progressed.connect(drawn.append)
    fitted.wait_until(lambda: "errors" in fitted.window.status.label.text())
    assert fitted.window.scene.result is first
    assert not drawn


def test_a_refused_fit_says_why_and_keeps_the_run_on_show(fitted, monkeypatch):
    first = fitted.controller.result

    def refuse(request, monitor, warm):
        monitor.report(replace(first.data))
        raise InputError("Too large for <cvxpy>.")

    monkeypatch.setattr(experiment, "run_fit", refuse)
    fitted.fit()
    assert fitted.problem == "Too large for <cvxpy>."
    assert fitted.window.scene.result is first
    fitted.controls["passes"].box.setValue(2)
    assert not fitted.problem


def test_each_drag_adds_one_run_and_runs_share_their_prepared_rows(fitted):
    slider = fitted.controls["n_neighbors"].slider
    for stop in (4, 6):
        slider.setSliderDown(True)
        slider.setValue(stop)
        slider.setSliderDown(False)
        fitted.settle()
    assert [run.settings.solver.n_neighbors for run in fitted.controller.runs] == [3, 5, 7]
    assert len({id(run.data.features) for run in fitted.controller.runs}) == 1


def test_auto_puts_its_choice_in_the_side_bar(user, monkeypatch):
    chosen, run_fit = SolverSettings(n_neighbors=5, ridge=0.3), experiment.run_fit

    def choose_quickly(request, monitor, warm):
        result = run_fit(FitRequest(request.dataset, FitSettings(solver=chosen)))
        settings = FitSettings(solver=chosen, auto_seconds=request.settings.auto_seconds)
        return replace(result, model=replace(result.model, settings=settings), trials=(Trial(settings, 0.1),))

    monkeypatch.setattr(experiment, "run_fit", choose_quickly)
    user.open("sample:iris")
    user.side_bar.form.auto_seconds.box.setValue(12)
    user.click(user.side_bar.auto_button)
    user.settle()
    assert user.controller.result.settings.auto_seconds == 12
    assert user.controller.settings == FitSettings(solver=chosen)
    assert user.controls["ridge"].value() == 0.3
    assert not user.controller.is_out_of_date
    assert "Compare ▸ Auto" in user.window.status.label.text()
    user.window.workspace.figures()
    assert "Auto chose: k 5" in user.window.workspace.panels["Auto"].choice.text()


def test_the_classroom_experiment_gives_either_solver_the_same_rows(user, monkeypatch):
    user.click(user.window.welcome.classroom_button)
    user.settle()
    native, requests = user.controller.result, []
    assert f"loss {native.solution.certificate.objective:,.2f}" in user.side_bar.runs.item(0).text()
    assert (len(native.data.train), len(native.data.test), native.settings.voters) == (150, 106, 1)

    def stop_at_once(request, monitor, warm):
        requests.append(request)
        raise Cancelled

    monkeypatch.setattr(experiment, "run_fit", stop_at_once)
    user.click(user.side_bar.other_solver)
    user.settle()
    assert requests[0].dataset is native.data.dataset
    assert requests[0].settings == replace(native.settings, solver=SolverSettings(solver="cvxpy"))
    assert user.controller.runs == (native,)
    assert user.window.status.label.text().startswith("Stopped before")
    user.window.menus.classroom["cvxpy"].trigger()
    user.settle()
    assert requests.pop().settings == requests[0].settings
    user.click(user.side_bar.draw_again)
    user.settle()
    assert requests[1].settings.split == replace(native.settings.split, seed=1)
    user.click(user.side_bar.leave_classroom)
    assert user.controller.settings == FitSettings(
        SplitSettings(seed=1), solver=SolverSettings(solver="cvxpy")
    )


@pytest.mark.parametrize(("seconds", "runs"), [(0.1, 2), (2e6, 1)])
def test_sliders_refit_a_map_only_if_its_whole_run_was_quick(fitted, seconds, runs):
    """Also for Auto's run, whose solver alone was quick."""
    run = fitted_on("kernel")
    run = replace(run, seconds=seconds, trials=(Trial(run.settings, 0.1),))
    fitted.controller.adopt(run.data, run.settings, (run,), run)
    fitted.controls["mu"].slider.setValue(3)
    fitted.settle()
    assert len(fitted.controller.runs) == runs
