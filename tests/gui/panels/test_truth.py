"""Each kind of fit is shown as what it is."""

import gc
import threading
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from fitted import blobs, fit, fitted, fitted_on, sample
from lmnn_core.analysis.projection import Kind, View
from lmnn_core.analysis.timeline_scan import compute_timeline
from lmnn_core.model.maps.feature_map import Linear
from lmnn_core.model.metric import MetricProgress
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import classroom_request
from lmnn_core.settings import SolverSettings, SplitSettings
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import percent_at_most
from lmnn_gui import theme


def headline(workspace):
    shown = workspace.headline.shown
    return " ".join([*shown[1:4], *(each.text for each in shown.cautions)])


def ended_as(result, status):
    part = replace(result.metric.parts[0], passes=(replace(result.solution, status=status),))
    return replace(result, model=replace(result.model, metric=replace(result.metric, parts=(part,))))


def exported(figure):
    image = QImage(QSize(360, 260), QImage.Format.Format_RGB32)
    image.fill(0)
    with QPainter(image) as painter:
        figure.export(painter, image.size())
    return np.array(image.constBits()).view(np.uint32)


CASES = {
    "one feature": lambda: fit(blobs(2, 1)),
    "40 classes": lambda: fit(blobs(40, 4, rows_each=6)),
    "500 features": lambda: fit(blobs(2, 500, apart=0.2)),
    "rank one": lambda: fitted("wine", n_components=1),
    "no impostors": lambda: fit(blobs(2, 2, apart=100), split=SplitSettings(test_share=0)),
    "stopped": lambda: ended_as(fitted("iris"), Status.CANCELLED),
}


@pytest.mark.parametrize("case", CASES)
def test_every_figure_draws_something(workspace, show, case):
    show(CASES[case]())
    figures = workspace.figures()
    assert len(figures) == {"rank one": 18, "no impostors": 15}.get(case, 19)  # no gap; nothing held out
    for name, figure in figures.items():
        assert len(np.unique(exported(figure))) > 20, name


@pytest.mark.parametrize("status", [Status.CANCELLED, Status.TIME_LIMIT, Status.STALLED])
def test_an_unfinished_fit_never_looks_finished(workspace, show, status):
    show(ended_as(fitted("iris"), status))
    proof = workspace.headline.shown.cautions[0].text
    assert proof.startswith(f"{status.label}:")
    assert ("within" in proof, "gap" in proof) == (False, True)
    assert workspace.plots.after.title == f"After: {status.label.lower()}, as fitted"
    workspace.figures()
    assert "short of the tolerance" in workspace.panels["Convergence"].summary.text()
    assert proof in workspace.panels["Metric"].linear.note.text()
    assert proof in workspace.panels["Impostors"].summary.text


@pytest.mark.parametrize("status", [Status.CONVERGED, Status.CANCELLED])
def test_a_rank_limit_shows_no_gap(workspace, show, status):
    show(ended_as(fitted("wine", n_components=1), status))
    assert "Gap" not in workspace.figures()
    assert "gap of" not in headline(workspace)
    assert "within" not in headline(workspace)
    assert [key.text for key in workspace.panels["Convergence"].loss.key] == ["loss"]


@pytest.mark.parametrize(
    ("settings", "in_summary"),
    [
        ({"solver": SolverSettings(diagonal=True)}, "no diagonal metric"),
        ({"solver": SolverSettings(ridge=0.5)}, "ridge of 0.5"),
        ({"solver": SolverSettings(passes=2)}, "2 passes"),
        ({"rule": "per-class"}, "global metric"),
        ({"split": SplitSettings(test_share=0), "rule": "energy"}, "no metric"),
    ],
)
def test_variants_are_named(workspace, show, settings, in_summary):
    show(fit(sample("wine"), **settings))
    workspace.figures()
    assert in_summary in workspace.panels["Convergence"].summary.text()


def test_the_classroom_says_that_pca_is_a_rotation_and_a_rise_is_explained(workspace, show):
    show(run_fit(classroom_request("native", 0)))
    workspace.figures()
    assert "rotation" in workspace.panels["Errors"].note.text()
    show(fitted("balance"))
    workspace.figures()
    assert "traded" in workspace.panels["Impostors"].summary.text


def test_changed_settings_mark_the_result(workspace, show):
    show(fitted("iris"))
    workspace.scene.set_out_of_date(True)
    assert "Out of date" in headline(workspace)
    workspace.scene.set_out_of_date(False)
    assert "Out of date" not in headline(workspace)


def test_after_and_convergence_move_during_a_fit_and_the_last_result_is_gone(workspace, show, settle):
    solution = show(fitted("iris")).solution
    workspace.scene.set_tab("Convergence")
    for rounds, stretch in ((1, 2), (2, 3), (3, 5)):
        workspace.scene.show_progress(
            MetricProgress(1, solution.history[:rounds], stretch * np.eye(4), Linear())
        )
    settle()
    plots = workspace.plots
    np.testing.assert_allclose(plots.after.points, 5 * plots.before.points, atol=1e-9)
    assert len(workspace.panels["Convergence"].loss.lines[0].points) == 3
    assert plots.after.title == "After: fitting…"
    assert "wrong" not in headline(workspace)
    assert set(workspace.figures()) == {"Before", "After", "Loss and its bound", "Gap", "Pull and push"}


def test_a_slow_count_of_an_earlier_result_is_never_shown(
    qtbot, workspace, show, settle, runner, monkeypatch
):
    may_end = threading.Event()
    monkeypatch.setattr(
        "lmnn_gui.state.scene._compute_timeline",
        lambda result, _: may_end.wait(60) and compute_timeline(result),
    )
    workspace.scene.show_result(fitted("wine"))
    workspace.scene.show_data(fitted("iris").data)
    may_end.set()
    qtbot.waitUntil(lambda: not runner.has_threads(), timeout=120_000)
    assert list(workspace.figures()) == ["Before"]

    show(fitted("iris"))
    may_end.clear()
    workspace.scene.show_result(fitted("iris", mu=0.9))
    qtbot.waitUntil(lambda: "Impostor counts" not in workspace.figures(), timeout=120_000)
    assert workspace.panels["Impostors"].counts.message.startswith("Counting")
    may_end.set()
    settle()
    assert workspace.scene.timeline.impostors(100).count == fitted("iris", mu=0.9).after.count


def test_a_view_that_fails_says_why_and_another_can_be_chosen(workspace, show, settle, monkeypatch):
    def fail(*_):
        raise InputError("No room.")

    monkeypatch.setattr("lmnn_core.analysis.projection.embed", fail)
    show(fitted("iris"))
    workspace.scene.set_view(View(Kind.TSNE))
    settle()
    assert "No room." in workspace.plots.before.message
    workspace.scene.set_view(View())
    settle()
    assert {"Before", "After"} <= set(workspace.figures())


def test_every_panel_follows_a_switch_to_dark(qapp, workspace, show):
    show(fitted("iris"))
    workspace.figures()
    theme.apply("dark")
    qapp.processEvents()
    for name in workspace.panels:
        workspace.scene.set_tab(name)
        image = workspace.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
        assert (np.array(image.constBits()) > 240).mean() < 0.002
    theme.apply("light")


def test_tsne_is_kept_between_views_but_not_between_results(workspace, show, settle, monkeypatch):
    embedded = []
    monkeypatch.setattr(
        "lmnn_core.analysis.projection.embed", lambda rows, *_: embedded.append(rows) or rows[:, :2]
    )
    show(fitted("iris"))
    for kind in (Kind.TSNE, Kind.PRINCIPAL, Kind.TSNE):
        workspace.scene.set_view(View(kind))
        settle()
    assert len(embedded) == 2
    result = show(fitted("iris", mu=0.9))
    assert len(embedded) == 3
    np.testing.assert_allclose(embedded[-1], result.data.features @ result.solution.components.T)


def test_clearing_lets_go_of_the_data(workspace, show):
    dataset = blobs(2, 2)
    show(fit(dataset))
    workspace.figures()
    workspace.timeline.toggle_play()
    workspace.scene.clear()
    held, dataset = weakref.ref(dataset), None
    gc.collect()
    assert (held(), workspace.figures(), workspace.timeline.is_playing) == (None, {}, False)


@pytest.mark.parametrize("is_rank_limited", [False, True])
def test_a_running_fit_shows_its_gap_unless_its_rank_is_limited(workspace, settle, is_rank_limited):
    result = fitted("iris")
    workspace.scene.show_data(result.data)
    workspace.scene.set_fitting(True, is_rank_limited)
    assert "Fitting…" in headline(workspace)
    workspace.scene.show_progress(MetricProgress(1, result.solution.history, np.eye(4)[:2], Linear()))
    settle()
    assert ("gap" in headline(workspace)) == ("Gap" in workspace.figures()) == (not is_rank_limited)


MATRICES = {"Matrix M", "Matrix L", "Eigenvalues", "Difference of the matrices"}


@pytest.mark.parametrize(
    ("feature_map", "extras"),
    [
        ("curves", {"Learned curves"}),
        ("kernel", set()),
        ("forest", set()),
        ("blend", {"Learned curves", "Parts of the blend"}),
    ],
)
def test_under_a_map_before_stays_and_no_matrix_is_shown(workspace, show, feature_map, extras):
    show(fitted_on("linear"))
    linear, before = set(workspace.figures()), workspace.plots.before.points
    result = show(fitted_on(feature_map))
    figures = workspace.figures()
    assert set(figures) == linear - MATRICES | {"Eigenvalues on the map"} | extras
    np.testing.assert_array_equal(workspace.plots.before.points, before)
    for name in {"Eigenvalues on the map", *extras}:
        assert len(np.unique(exported(figures[name]))) > 20, name
    assert ("each part's" if feature_map == "blend" else "on this map") in workspace.panels[
        "Metric"
    ].mapped.note.text()
    assert workspace.scene.timeline.impostors(100).count == result.after.count


def test_each_part_of_a_blend_shows_its_own_certificate(workspace, show):
    parts = show(fitted_on("blend")).metric.parts
    key, panel = workspace.figures()["Parts of the blend"].key, workspace.panels["Convergence"]
    for place, part in enumerate(parts):
        certificate = part.solution.certificate
        assert key[place].text.lower().startswith(part.map_name)
        assert percent_at_most(certificate.gap) in key[place].text
        panel.part.setCurrentIndex(place)
        assert f"{part.map_name} map gets below {certificate.lower_bound:,.6g}" in panel.summary.text()
        assert panel.loss.lines[len(part.passes) - 1].points[-1, 1] == pytest.approx(certificate.objective)


def test_a_metric_without_a_certificate_claims_none_and_is_not_called_lmnn(workspace, show):
    show(fitted_on("linear", learner="lda"))
    figures = workspace.figures()
    assert "no certificate" in headline(workspace)
    assert "optimal" not in headline(workspace)
    assert set(figures) >= MATRICES
    assert not {"Gap", "Loss and its bound"} & set(figures)
    assert [bar.name for bar in figures["Held-out error"].bars] == ["Euclidean", "PCA", "LDA"]


def test_the_soft_vote_is_named_and_its_mistakes_are_the_ones_shown(workspace, show):
    result = show(fitted_on("linear", rule="soft"))
    wrong = np.count_nonzero(
        result.scores["soft"].test_predictions != result.data.dataset.labels[result.data.test]
    )
    figures = workspace.figures()
    assert figures["Confusion after"].caption == f"{wrong} of 45 test rows · LMNN, soft vote"
    assert figures["The verdict's errors"].caption == "On the test rows, by the soft vote"


def test_a_matrix_over_ranks_is_not_said_to_be_in_the_data_s_units(workspace, show):
    workspace.scene.set_per_deviation(False)
    show(fitted_on("linear", scale="rank"))
    assert workspace.figures()["Matrix M"].title == "M, per unit of rank"
