"""One method on one split: the job that a comparison repeats."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.prepared_data import prepare
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.compare.method_table import EVERY_METHOD
from lmnn_core.settings import AUTO_SECONDS, FitSettings
from lmnn_core.utils.arrays import Ints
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
