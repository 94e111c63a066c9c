"""Colour belongs to the verdict, and never to the proof."""

from fitted import blobs, fit, fitted
from lmnn_core.settings import SplitSettings


def test_a_clear_gain_is_green_and_a_proven_fit_of_noise_is_red(workspace, show):
    headline = workspace.headline
    show(fitted("stripes"))
    assert (headline.shown.lead, headline.shown.tone) == ("Better:", "good")
    show(fit(blobs(2, 60, rows_each=40, apart=0)))
    assert "proven" in headline.shown.details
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
