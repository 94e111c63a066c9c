"""Decides when a fit follows a slider or an edit by itself."""

from lmnn_core.run.result import FitResult, deciding_score
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Status

LIVE_FIELDS = ("n_neighbors", "mu", "ridge")
LIVE_SECONDS = 1.0  # a metric that took longer follows neither the sliders nor edits


def can_follow_run(run: FitResult, settings: FitSettings) -> bool:
    """Tell whether a run's metric was quick, and only sliders set the settings apart from it."""
    return (
        _metric_seconds(run) < LIVE_SECONDS
        and run.metric.status is not Status.CANCELLED
        and _differ_in_sliders(run.refit_settings, settings)
    )


def can_follow_preview(preview: FitResult, fitting: FitSettings, settings: FitSettings) -> bool:
    """Tell the same of the metric of a fit that is still under way with the settings `fitting`."""
    return preview.seconds < LIVE_SECONDS and _differ_in_sliders(fitting, settings)


def _metric_seconds(run: FitResult) -> float:
    """Estimate how long a refit takes to show its metric, which is before Auto or a rule has its turn."""
    if run.refit_settings.is_open:  # a refit first chooses the pretreatment or the ridge again
        return run.seconds
    has_more = run.trials or deciding_score(run.settings) != "lmnn"
    if has_more and run.metric.components is not None and run.passes:
        return sum(each.history[-1].seconds for each in run.passes if each.history)
    return run.seconds


def _differ_in_sliders(fitted: FitSettings, settings: FitSettings) -> bool:
    """Tell whether the native solver gets from one to the other by the sliders alone."""
    sliders = {name: getattr(settings.solver, name) for name in LIVE_FIELDS}
    moved = fitted.changed(**sliders, auto_ridge=settings.auto_ridge)
    return fitted.solver.solver == "native" and moved == settings
