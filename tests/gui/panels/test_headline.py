"""Colour belongs to the verdict, and never to the proof."""

import re
from dataclasses import replace

import pytest

from fitted import blobs, fit, fitted, fitted_on
from lmnn_core.run.verdict import Grade, Outcome, Verdict
from lmnn_core.utils.notices import Notice, Remedy


def test_a_clear_gain_is_green_and_a_proven_fit_of_noise_is_red(workspace, show):
    headline = workspace.headline
    show(fitted("stripes"))
    assert (headline.shown.lead, headline.shown.tone) == ("Predicts well:", "good")
    show(fit(blobs(2, 60, rows_each=40, apart=0)))
    workspace.figures()
    assert "proven within" in workspace.panels["Metric"].linear.note.text()
    assert "proven within" in workspace.panels["Impostors"].summary.text
    assert "proven" not in str(headline.shown)
    assert (headline.shown.lead, headline.shown.tone) == ("No better than guessing:", "danger")


def test_the_remedy_for_overfitting_fits_again_and_keeps_the_run(user):
    run = fit(blobs(2, 60, rows_each=40, apart=0))
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.window.workspace.show()
    assert "overfits" in user.window.workspace.headline.cautions.text()
    user.window.workspace.headline.cautions.linkActivated.emit("0")
    user.settle()
    first, second = user.controller.runs
    assert second.settings.solver.ridge > first.settings.solver.ridge


def test_several_cautions_stay_compact_and_each_remedy_is_a_link(user, monkeypatch):
    remedies = [Remedy(f"Keep <{name}>", "reading", {"label": name}) for name in "abcde"]
    text = "Left out for restating the class: 'diagnosis code' and 'ward'. With them, 0.0% is wrong."
    missed, *cautions = (Notice("leak", text, remedy) for remedy in remedies[:4])
    verdict = Verdict(
        Grade.FAIR, Outcome.BETTER, text, text, text, tuple(cautions), missed, remedies[4], (0.1, 0, 1)
    )
    monkeypatch.setattr("lmnn_gui.state.scene.verdict_of", lambda *_: verdict)
    run, headline, readings = fitted("iris"), user.window.workspace.headline, []
    monkeypatch.setattr(user.window.opener, "read_again", lambda *arguments: readings.append(arguments))
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.window.workspace.show()
    user.settle()
    assert headline.height() < 150
    for label in (headline.verdict, headline.basis, headline.cautions):
        assert label.height() >= label.heightForWidth(label.width())
        for link in re.findall(r'href="(\d)"', label.text()):
            label.linkActivated.emit(link)
    assert readings == [({"label": name}, user.controller.fit) for name in "aebcd"]


@pytest.mark.parametrize(
    ("grade", "outcome", "is_tuned", "offer"),
    [
        (Grade.FAIR, Outcome.UNCLEAR, False, "Try Auto"),
        (Grade.FAIR, Outcome.UNCLEAR, True, "Compare"),
        (Grade.GOOD, Outcome.UNCLEAR, False, "Compare"),
        (Grade.FAIR, Outcome.WORSE, True, ""),
        (Grade.GOOD, Outcome.BETTER, False, ""),
    ],
)
def test_a_verdict_short_of_the_best_offers_the_next_step(user, monkeypatch, grade, outcome, is_tuned, offer):
    verdict = Verdict(grade, outcome, "", error=(0.1, 0, 1))
    monkeypatch.setattr("lmnn_gui.state.scene.verdict_of", lambda *_: verdict)
    run, started = fitted("iris"), []
    run = replace(run, searched=run.settings.changed(auto_seconds=60) if is_tuned else None)
    monkeypatch.setattr(user.controller, "auto", lambda: started.append("Try Auto"))
    monkeypatch.setattr(user.controller.comparing, "start", lambda: started.append("Compare"))
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.window.workspace.show()
    button = user.window.workspace.headline.next_step
    assert (button.text(), button.isVisible()) == (offer, bool(offer))
    if offer:
        user.click(button)
        assert started == [offer]


def test_before_names_a_scaling_that_is_not_the_standard_one(workspace, show):
    show(fitted_on("linear"))
    assert workspace.plots.before.title == "Before: plain distance"
    show(fitted_on("linear", scale="log"))
    assert workspace.plots.before.title == "Before: plain distance, on logarithms"
