"""One method on one split: the job that a comparison repeats."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lmnn_core.choices import LEARNERS
from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.baselines import principal_components, uncentred_components
from lmnn_core.evaluation.compare.method_table import EVERY_METHOD
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.learners import COLD, Learner
from lmnn_core.model.maps.feature_map import Linear
from lmnn_core.model.metric import Part
from lmnn_core.model.pipeline import fit_pipeline
from lmnn_core.model.rules.knn import vote_nearest
from lmnn_core.preprocessing.prepared_data import PreparedData, Training, prepare
from lmnn_core.settings import AUTO_SECONDS, FitSettings, SolverSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError, TooSlow
from lmnn_core.utils.monitor import Monitor


@dataclass(frozen=True)
class Errors:
    plain: float
    balanced: float  # the mean of the errors within the classes that have test rows
    caveat: str | None = None
    seconds: float = 0.0


def errors_of(predictions: Ints, truth: Ints) -> Errors:
    sizes = np.bincount(truth)
    wrong = np.bincount(truth, predictions != truth)
    return Errors(float(wrong.sum() / len(truth)), float(np.mean(wrong[sizes > 0] / sizes[sizes > 0])))


def score_method(
    method: str, settings: FitSettings, seconds: float, dataset: Dataset, monitor: Monitor
) -> Errors:
    """On the split that `settings` name, on one core. Auto has its budget on top of the `seconds` allowed."""
    settings, started = _settings_of(method, settings), time.perf_counter()
    timed = monitor.within(seconds + (settings.auto_seconds or 0))
    caveat = None
    try:
        if budget := settings.auto_seconds:
            tuning = tune(dataset, settings, timed)
            settings = tuning.settings
            caveat = f"Its {budget:g} s ran out on some splits." if tuning.notices else None
        data = prepare(dataset, settings)
        predictions = EVERY_METHOD[method].load()(data, settings, seconds, timed)
        timed.check()  # an interrupted fit returns its best so far, which is not the method's result
    except Cancelled:
        monitor.check()
        raise TooSlow(f"Too slow: one split took more than the limit of {seconds:g} s.") from None
    errors = errors_of(predictions, dataset.labels[data.test])
    return replace(errors, caveat=caveat, seconds=time.perf_counter() - started)


def _settings_of(name: str, settings: FitSettings) -> FitSettings:
    """A rule, a learner and Auto are rows of their own, so the user's choice of them is set aside."""
    method = EVERY_METHOD[name]
    changes: dict[str, Any] = {"n_jobs": 1, "rule": "knn", "learner": "lmnn", "auto_seconds": None}
    if name != "imported":
        changes["metric"] = None
    elif settings.metric is None:
        raise InputError("No matrix was given.")
    if name == "auto":
        return settings.changed(**changes | {"auto_seconds": settings.auto_seconds or AUTO_SECONDS})
    if settings.feature_map == "auto" or (settings.feature_map, name) == ("blend", "per-class"):
        changes["feature_map"] = "linear"
    raised = {setting: max(settings.value(setting), least) for setting, least in method.at_least.items()}
    return settings.changed(**changes | dict(method.changes) | raised)


def by_plain_distance(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    return _vote(data.features, data, settings, monitor)


def by_pca(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    points = (uncentred_components if settings.classroom else principal_components)(data)
    return _vote(points, data, settings, monitor)


def by_learner(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    """At the learner's own defaults, whatever LMNN is set to."""
    learn: Learner = LEARNERS[settings.learner].load()
    training = Training.of(data)
    factor = learn(training.rows, training.labels, SolverSettings(n_jobs=1), monitor, COLD)
    return _vote(Part(Linear(), factor.components).transform(data.features), data, settings, monitor)


def by_pipeline(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    pipeline = fit_pipeline(Training.of(data), settings, monitor).pipeline
    return pipeline.predict(data.features[data.test], monitor)


def _vote(points: Floats, data: PreparedData, settings: FitSettings, monitor: Monitor) -> Ints:
    labels = data.dataset.labels[data.train]
    return vote_nearest(points[data.test], points[data.train], labels, settings.voters, Threads(1, monitor))
