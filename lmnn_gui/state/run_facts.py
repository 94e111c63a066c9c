"""What the window has to know of a run in order to repeat it, or to keep it."""

from dataclasses import replace

from lmnn_core.data.dataset import Dataset
from lmnn_core.run.result import FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Status

LIVE_FIELDS = ("n_neighbors", "mu", "ridge")
LIVE_SECONDS = 1.0  # a fit that took longer follows neither the sliders nor edits


def chosen_settings(run: FitResult) -> FitSettings:
    """The settings that the side bar shows for a run."""
    return replace(run.settings, auto_seconds=None)


def refit_seconds(run: FitResult) -> float:
    """Leaves out Auto's search, where the solver's own time is all that a refit takes."""
    is_solver_alone = run.metric.components is not None and run.settings.rule == "knn"
    return (
        run.solution.history[-1].seconds if run.trials and run.solution and is_solver_alone else run.seconds
    )


def sharing_features(result: FitResult, runs: tuple[FitResult, ...]) -> FitResult:
    """Runs that prepare the rows alike hold one copy of them, which may be hundreds of megabytes."""
    for run in runs:
        is_alike = (run.settings.split, run.settings.preparation) == (
            result.settings.split,
            result.settings.preparation,
        )
        if (
            is_alike
            and run.data.dataset is result.data.dataset
            and run.data.features is not result.data.features
        ):
            return replace(result, data=replace(result.data, features=run.data.features))
    return result


def preparation_of(settings: FitSettings) -> object:
    """What `prepare` depends on."""
    return settings.split, settings.preparation, settings.solver.n_neighbors


def can_refit_live(run: FitResult, settings: FitSettings) -> bool:
    """Whether it was quick, and only sliders set the settings apart from it."""
    sliders = {name: getattr(settings.solver, name) for name in LIVE_FIELDS}
    return (
        refit_seconds(run) < LIVE_SECONDS
        and run.metric.status is not Status.CANCELLED
        and run.settings.solver.solver == "native"
        and replace(chosen_settings(run), solver=replace(run.settings.solver, **sliders)) == settings
    )


def on_dataset(run: FitResult, dataset: Dataset) -> FitResult:
    """`dataset` differs from its own at most in the rows without a class, which no fit sees."""
    return run if run.data.dataset is dataset else replace(run, data=replace(run.data, dataset=dataset))
