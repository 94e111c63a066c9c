"""Colour belongs to the verdict, and never to the proof."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from fitted import blobs, fit, fitted, fitted_on
from lmnn_core.run.verdict import Outcome, Verdict
from lmnn_core.settings import SplitSettings


def test_a_clear_gain_is_green_and_a_proven_fit_of_noise_is_red(workspace, show):
    headline = workspace.headline
    show(fitted("stripes"))
    assert (headline.shown.lead, headline.shown.tone) == ("Better:", "good")
    show(fit(blobs(2, 60, rows_each=40, apart=0)))
    assert "proven\N{NO-BREAK SPACE}within" in headline.details.text()
    assert (headline.shown.lead, headline.shown.tone) == ("No better than guessing:", "danger")
    show(fit(blobs(2, 2), split=SplitSettings(test_share=0)))
    assert "%" not in headline.shown.sentence


def test_the_remedy_for_overfitting_fits_again_and_keeps_the_run(user):
    run = fit(blobs(2, 60, rows_each=40, apart=0))
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.window.workspace.show()
    assert "overfits" in user.window.workspace.headline.shown.caution
    user.click(user.window.workspace.headline.remedy)
    user.settle()
    first, second = user.controller.runs
    assert second.settings.solver.ridge > first.settings.solver.ridge


@pytest.mark.parametrize(
    ("error", "outcome", "is_tuned", "offer"),
    [
        (0.29, Outcome.UNCLEAR, False, "Try Auto"),
        (0.29, Outcome.UNCLEAR, True, "Compare"),
        (0.1, Outcome.UNCLEAR, False, "Compare"),
        (0.5, Outcome.WORSE, False, "Try Auto"),
        (0.5, Outcome.WORSE, True, ""),
        (0.1, Outcome.BETTER, False, ""),
    ],
)
def test_a_verdict_short_of_better_offers_the_next_step(user, monkeypatch, error, outcome, is_tuned, offer):
    verdict = Verdict(outcome, "", error=(error, 0, 1), plain_error=0.3)
    monkeypatch.setattr("lmnn_gui.state.scene.verdict_of", lambda _: verdict)
    run, started = fitted("iris"), []
    run = replace(run, trials=(SimpleNamespace(),) * is_tuned)
    monkeypatch.setattr(user.controller, "auto", lambda: started.append("Try Auto"))
    monkeypatch.setattr(user.controller.comparing, "start", lambda: started.append("Compare"))
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.window.workspace.show()
    button = user.window.workspace.headline.next_step
    assert (button.text(), button.isVisible()) == (offer, bool(offer))
    if offer:
        user.click(button)
        assert started == [offer]


def test_before_names_a_scaling_that_is_not_that_of_the_headlines_rival(workspace, show):
    show(fitted_on("linear"))
    assert workspace.plots.before.title == "Before: Euclidean"
    show(fitted_on("linear", scale="log"))
    assert workspace.plots.before.title == "Before: Euclidean, on logarithms"
