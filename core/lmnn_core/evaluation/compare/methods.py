"""One method on one split: the job that a comparison repeats."""

import time
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.choices import RULES
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.prepared_data import PreparedData, prepare
from lmnn_core.errors import Cancelled
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.compare import rivals
from lmnn_core.evaluation.compare.records import MULTIPASS_PASSES
from lmnn_core.evaluation.jobs.local import TooSlow
from lmnn_core.evaluation.rule_scoring import apply_rule
from lmnn_core.evaluation.scoring import principal_components, uncentred_components
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.monitor import Monitor
from lmnn_core.pipeline.rules.vote import vote_nearest
from lmnn_core.settings import AUTO_SECONDS, FitSettings
from lmnn_core.solvers.fitting import fit_metric


@dataclass(frozen=True)
class Errors:
    plain: float
    balanced: float  # the mean of the errors within the classes that have test rows
    caveat: str | None = None


def errors_of(predictions: Ints, truth: Ints) -> Errors:
    sizes = np.bincount(truth)
    wrong = np.bincount(truth, predictions != truth)
    return Errors(float(wrong.sum() / len(truth)), float(np.mean(wrong[sizes > 0] / sizes[sizes > 0])))


def score_method(
    method: str, settings: FitSettings, seconds: float, dataset: Dataset, monitor: Monitor
) -> Errors:
    """On the split that `settings` name, on one core. Auto has its budget on top of the `seconds` allowed."""
    settings = _settings_of(method, settings)
    deadline = time.perf_counter() + seconds + (settings.auto_seconds or 0)
    timed = replace(monitor, should_stop=lambda: monitor.should_stop() or time.perf_counter() > deadline)
    caveat = None
    try:
        if budget := settings.auto_seconds:
            tuning = tune(dataset, settings, timed)
            settings = tuning.settings
            caveat = f"Its {budget:g} s ran out on some splits." if tuning.notices else None
        data = prepare(dataset, settings)
        predictions = _predict(method, data, settings, seconds, timed)
        timed.check()  # an interrupted fit returns its best so far, which is not the method's result
    except Cancelled:
        monitor.check()
        raise TooSlow(f"Too slow: one split took more than the limit of {seconds:g} s.") from None
    return replace(errors_of(predictions, dataset.labels[data.test]), caveat=caveat)


def _settings_of(method: str, settings: FitSettings) -> FitSettings:
    solver = replace(settings.solver, n_jobs=1)
    if method == "multipass":
        solver = replace(solver, passes=max(solver.passes, MULTIPASS_PASSES))
    if method in ("standardised", "nca", "svm"):
        settings = replace(settings, preparation=replace(settings.preparation, scale="standard"))
    return replace(
        settings,
        solver=solver,
        rule=method if method in RULES else "knn",
        auto_seconds=settings.auto_seconds or AUTO_SECONDS if method == "auto" else None,
    )


def _predict(
    method: str, data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor
) -> Ints:
    labels = data.dataset.labels[data.train]
    points: Floats
    match method:
        case "svm":
            return rivals.svm_predictions(data, settings.split.seed, seconds, monitor)
        case "euclidean" | "standardised":
            points = data.features
        case "pca":
            points = (uncentred_components if settings.classroom else principal_components)(data)
        case "lda":
            points = rivals.lda_points(data)
        case "nca":
            points = rivals.nca_points(data, monitor)
        case _:
            solution = fit_metric(data.features[data.train], labels, settings.solver, monitor).solution
            if settings.rule != "knn":
                return apply_rule(data, solution, settings, monitor, monitor).score.test_predictions
            points = data.features @ solution.components.T
    return vote_nearest(points[data.test], points[data.train], labels, settings.voters, Threads(1, monitor))
