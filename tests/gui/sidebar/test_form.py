"""The form follows the settings' declarations."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QLocale, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fitted import sample
from gui.driving import choose
from lmnn_core import choices
from lmnn_core.run import experiment
from lmnn_core.run.presets import PAPER, recommended
from lmnn_core.settings import SETTINGS, FitSettings, PreparationSettings, SolverSettings, SplitSettings
from lmnn_core.utils.declarations import Choice
from lmnn_core.utils.errors import Cancelled
from lmnn_gui.sidebar.controls import Control
from lmnn_gui.state.live import can_follow_run
from lmnn_gui.state.presets import describe_settings


def test_every_control_reaches_its_setting(user):
    user.open("sample:iris")
    choose(user.side_bar.form.preset, "paper")
    typed = {"test_share": 25, "seed": 2**32 - 1, "pca": 3, "n_neighbors": 20, "mu": 0.125}
    for field, value in (typed | {"ridge": 0.02, "passes": 2, "tol": 0.5, "max_time": 7.5}).items():
        user.controls[field].box.setValue(value)
    for field, value in {"scale": "l2", "missing": "drop", "solver": "cvxpy", "rule": "energy"}.items():
        choose(user.controls[field], value)
    user.controls["diagonal"].box.click()
    assert user.controller.settings == FitSettings(
        SplitSettings(0.25, 2**32 - 1),
        PreparationSettings("l2", "drop", 3),
        SolverSettings(20, 0.125, "cvxpy", 0.005, 7.5, ridge=0.02, passes=2, diagonal=True),
        rule="energy",
    )
    assert not user.controls["n_components"].isEnabled()
    assert user.side_bar.form.more.text() == "More (14 set)"


def test_f5_takes_a_number_that_is_still_being_typed(user):
    user.open("sample:iris")
    user.side_bar.form.more.set_open(True)
    box = user.controls["n_neighbors"].box
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "5")
    user.press(Qt.Key.Key_F5)
    user.settle()
    assert user.controller.result.solution.targets.shape[1] == 5


@pytest.mark.parametrize("typed", ["0.3", "0,3"])
def test_either_decimal_mark_is_taken_on_a_german_desktop(open_window, typed):
    QLocale.setDefault(QLocale("de_DE"))
    try:
        user = open_window()
    finally:
        QLocale.setDefault(QLocale.system())
    box = user.controls["ridge"].box
    box.selectAll()
    QTest.keyClicks(box, typed)
    user.side_bar.commit()
    assert user.controller.settings.solver.ridge == 0.3


def test_scrolling_past_a_control_leaves_it_alone(recommended_start, user):
    user.open("sample:iris")
    still, notch = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier), QPoint(0, 120)
    wheel = QWheelEvent(QPointF(), QPointF(), QPoint(), notch, *still, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(user.controls["mu"].slider, wheel)
    assert user.controller.settings == recommended(sample("iris"))


def test_every_titled_setting_has_a_control_and_few_are_in_view(user):
    user.open("sample:iris")
    form = user.side_bar.form
    assert set(form.controls) == {name for name, (_, declared) in SETTINGS.items() if declared.title}
    in_view = sorted((each for each in form.findChildren(Control) if each.isVisible()), key=Control.y)
    assert [each.box.accessibleName() for each in in_view] == ["Preset"]


def test_a_new_choice_needs_no_edit_in_the_window(open_window, monkeypatch):
    monkeypatch.setitem(choices.RULES, "coin", Choice("Toss a coin", "Heads or tails."))
    user = open_window()
    user.controls["rule"].box.setCurrentText("Toss a coin")
    assert user.controller.settings.rule == "coin"
    assert describe_settings(sample("iris"), user.controller.settings).startswith("rule: toss a coin")


def test_a_choice_that_the_other_settings_forbid_is_greyed_out_with_the_reason(user):
    user.open("sample:iris")
    box = user.controls["rule"].box
    per_class = box.model().item(box.findData("per-class"))
    assert per_class.isEnabled()
    choose(user.controls["feature_map"], "blend")
    assert not per_class.isEnabled()
    assert "choose another rule" in per_class.toolTip()


def test_new_data_starts_as_recommended_and_the_paper_is_one_click_away(recommended_start, user):
    user.open("sample:wine")
    preset = user.side_bar.form.preset
    assert user.controller.settings == recommended(sample("wine")) != PAPER
    user.controls["seed"].box.setValue(4)
    assert preset.box.currentText() == "Recommended"
    user.controls["mu"].box.setValue(0.25)
    assert (preset.box.currentIndex(), preset.box.placeholderText()) == (-1, "Custom")
    assert describe_settings(sample("wine"), user.controller.settings) == "μ 0.25, seed 4 · Recommended"
    choose(preset, "paper")
    assert user.controller.settings == replace(PAPER, split=SplitSettings(seed=4))


@pytest.mark.parametrize("scope", ["auto", "linear"])
def test_auto_is_asked_for_every_map_or_for_the_linear_one(user, monkeypatch, scope):
    def stop_at_once(request, monitor, warm):
        asked.append(request.settings)
        raise Cancelled

    asked = []
    monkeypatch.setattr(experiment, "run_fit", stop_at_once)
    user.open("sample:iris")
    user.controller.edit(feature_map="kernel", rule="energy")
    choose(user.side_bar.form.auto_map, scope)
    user.click(user.side_bar.auto_button)
    user.settle()
    assert asked == [user.controller.settings.changed(feature_map=scope, auto_seconds=60)]
    assert user.controller.settings.feature_map == "kernel"


def test_spectra_keep_their_pretreatment_open_and_take_a_typed_range(user):
    pretreat, span = user.controls["pretreat"], user.controls["range"]
    user.open("sample:iris")
    assert pretreat.isHidden()
    user.open("sample:spectra")
    assert not pretreat.isHidden()
    for typed, kept in (("1500 to 2300", "1500 to 2300"), ("blue", "1500 to 2300"), ("", None)):
        span.box.setCurrentText(typed)
        QTest.keyClick(span.box.lineEdit(), Qt.Key.Key_Return)
        assert user.controller.settings.preparation.range == kept
        assert span.box.currentText() == (kept or "all")
    user.controller.edit(test_share=0.6, rule="mix")
    user.press(Qt.Key.Key_F5)
    user.settle()
    controller = user.controller
    assert controller.result.settings.preparation.pretreatments
    assert (pretreat.box.currentText(), controller.settings.auto_ridge) == ("auto", True)
    assert describe_settings(controller.dataset, controller.settings) == "test share 60% · Recommended"
    assert not can_follow_run(replace(controller.result, seconds=30), controller.settings)
    user.controls["ridge"].box.setValue(1)
    user.settle()
    assert not controller.settings.auto_ridge
    assert "ridge 1" in describe_settings(controller.dataset, controller.settings)
