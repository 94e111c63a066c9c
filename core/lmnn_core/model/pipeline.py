"""A fitted model, whole: preparation → metric → rule. Runs, folds and estimators all predict through it.

The window loads this file before the compiled kernels, so those are imported where they are used.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from lmnn_core.data.target import Target, predictions_of
from lmnn_core.model.metric import Metric
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice

if TYPE_CHECKING:
    from lmnn_core.geometry.compute.threads import Threads
    from lmnn_core.model.intervals import Intervals
    from lmnn_core.model.temperature import FoldPoints
    from lmnn_core.validation.cross_validation import OutOfFold

LEVEL = 0.9  # the share of new rows that an interval, or a set of classes, is to hold
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Calibration:
    """What folds of the training rows say of a metric's distances. The defaults stand in without folds."""

    temperature: float = 1.0  # T of the soft vote, in margins
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # that were held out
    remoteness: Floats = field(default_factory=lambda: np.empty(0))  # of those rows, in `neighbours.spread`s
    score_temperature: float = 1.0  # of the softmax, under a rule that has `fold_scores`
    own_probabilities: Floats | None = None  # what the rule gave each of those rows for its own class


late_calibrations = WeakKeyDictionary[Metric, Calibration]()  # made after their fit, by a few more


@dataclass(frozen=True)
class Threshold:
    """Of two classes, `label` is named from this probability up."""

    label: int
    probability: float

    def decide(self, probabilities: Floats) -> Ints:
        is_reached = probabilities[:, self.label] >= self.probability
        return np.where(is_reached, self.label, 1 - self.label)


@dataclass(frozen=True, eq=False)
class RuleFit:
    rule: "Rule"
    notices: tuple[Notice, ...] = ()
    out_of_fold: Floats | None = None  # its probabilities for the rows of the folds


@dataclass(frozen=True, eq=False)
class Rule:
    """The base of `choices.RULES`. A rule's fields are what it has learned, and are stored by their names."""

    needs_folds: ClassVar[bool] = False  # to be fitted at all
    has_softmax: ClassVar[bool] = False  # of its `fold_scores`, so that its probabilities need a calibration

    @classmethod
    def fit(cls, model: "Pipeline", folds: "OutOfFold[FoldPoints] | None", monitor: Monitor) -> RuleFit:
        """`folds` are None if no row could be held out. After Stop, this gives what it has reached."""
        return RuleFit(cls())

    @classmethod
    def fold_scores(
        cls, queries: Floats, points: Floats, target: Target, settings: FitSettings, threads: "Threads"
    ) -> Floats:
        """Gives (queries, classes) in a fold's coordinates, under a rule that is fitted without folds."""
        raise NotImplementedError

    def predict(self, model: "Pipeline", features: Floats, threads: "Threads") -> Outcomes:
        return predictions_of(self.predict_proba(model, features, threads))

    def predict_proba(self, model: "Pipeline", features: Floats, threads: "Threads") -> Floats:
        """Gives (rows, classes), largest at the class of `predict`. A number is its own one column."""
        raise NotImplementedError

    @property
    def intervals(self) -> "Intervals | None":
        """What says how far off a predicted number may be."""
        return None

    def weighted_metrics(self, model: "Pipeline") -> list[tuple[Metric, float]]:
        """Gives the metrics that it predicts by, the model's own first, with their shares in a prediction."""
        return [(model.metric, 1.0)]

    def part_names(self, model: "Pipeline") -> list[str]:
        """Names the parts of `weighted_metrics`, in their order."""
        return [part.map_name for metric, _ in self.weighted_metrics(model) for part in metric.parts]

    def heaviest_rows(self, model: "Pipeline", features: Floats, count: int, threads: "Threads") -> Ints:
        """Gives the training rows that weigh most in each prediction. In a vote those are the nearest."""
        from lmnn_core.geometry.neighbours import nearest

        return nearest(model.points, count, threads, model.metric.transform(features))[0]


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Its methods take values as the table has them, and work in blocks so that memory stays bounded."""

    settings: FitSettings  # as fitted: Auto's choice, where it chose
    training: Training
    metric: Metric
    rule: Rule
    calibration: Calibration | None = None  # `training.calibrated` adds it, where the fit needed none
    class_weights: Floats | None = None  # what a row of each class counts for
    threshold: Threshold | None = None  # `run/threshold.py` sets it, after the fit

    @property
    def preparation(self) -> Preparation:
        return self.training.preparation

    @property
    def target(self) -> Target:
        return self.training.target

    @property
    def is_calibrated(self) -> bool:
        """Whether `training.calibrated` takes no further fits."""
        found = self.calibration or Calibration()
        is_whole = len(found.rows) > 0 if self.target.count == 1 else found.own_probabilities is not None
        return is_whole or self.metric in late_calibrations

    @property
    def score_temperature(self) -> float:
        assert self.calibration, "The model is not calibrated."
        return self.calibration.score_temperature

    @cached_property
    def points(self) -> Floats:
        """The training rows in the learned coordinates."""
        return self.metric.transform(self.training.features)

    @property
    def class_components(self) -> Floats | None:
        """Each class's L, as (classes, r, mapped columns), under a rule that learns one."""
        return getattr(self.rule, "class_components", None)

    def transform(self, values: Floats) -> Floats:
        """Gives the coordinates in which plain distance is the learned one."""
        points = np.empty((len(values), self.metric.dimensions))
        for block, features in self.blocks(values):
            points[block] = self.metric.transform(features)
        return points

    def predict(self, values: Floats, monitor: Monitor = SILENT) -> Outcomes:
        predictions = np.empty(len(values), self.target.values.dtype)
        with self.threads(monitor) as threads:
            for block, features in self.blocks(values, monitor):
                if self.class_weights is None and self.threshold is None:
                    predictions[block] = self.rule.predict(self, features, threads)
                else:
                    predictions[block] = self.decide(self.probabilities_of(features, threads))
        return predictions

    def decide(self, probabilities: Floats) -> Outcomes:
        """Turns the result of `predict_proba` into that of `predict`."""
        return self.threshold.decide(probabilities) if self.threshold else predictions_of(probabilities)

    def predict_proba(self, values: Floats, monitor: Monitor = SILENT) -> Floats:
        """Gives (rows, classes), largest at the class of `predict` unless there is a threshold."""
        probabilities = np.empty((len(values), self.target.count))
        with self.threads(monitor) as threads:
            for block, features in self.blocks(values, monitor):
                probabilities[block] = self.probabilities_of(features, threads)
        return probabilities

    def intervals(
        self, values: Floats, predictions: Outcomes, monitor: Monitor = SILENT, level: float = LEVEL
    ) -> Floats | None:
        """Gives (rows, 2), the ends of an interval around each predicted number; None for classes."""
        if (intervals := self.rule.intervals) is None:
            return None
        if not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(f"level must be above 0 and below 1, not {level!r}.")
        ends = np.empty((len(values), 2))
        with self.threads(monitor) as threads:
            for block, features in self.blocks(values, monitor):
                points = self.metric.transform(features)
                ends[block] = intervals.around(predictions[block], points, self.points, level, threads)
        return ends

    def probabilities_of(self, features: Floats, threads: "Threads") -> Floats:
        return reweighted(self.rule.predict_proba(self, features, threads), self.class_weights)

    def kneighbors(self, values: Floats | None, count: int | None) -> tuple[Floats, Ints]:
        """Gives the distances to the nearest training rows, and their indices. None asks for those rows'."""
        from lmnn_core.geometry.neighbours import nearest

        count = self.settings.solver.n_neighbors if count is None else count
        most = len(self.points) - (values is None)
        if not (isinstance(count, Integral) and 1 <= count <= most):
            raise InputError(f"n_neighbors must be a whole number from 1 to {most:,}, not {count!r}.")
        with self.threads() as threads:
            queries = None if values is None else self.transform(values)
            found, squares = nearest(self.points, int(count), threads, queries)
        return np.sqrt(squares), found

    def blocks(self, values: Floats, monitor: Monitor = SILENT) -> Iterator[tuple[slice, Floats]]:
        """Yields each block's place among the rows, and its prepared features."""
        widths = values.shape[1], self.training.features.shape[1], self.metric.widest, self.target.count
        size = _BLOCK_CELLS // (max(widths) + 4 * self.settings.solver.n_neighbors) + 1
        for start in range(0, len(values), size):
            monitor.step("Predicting", start / len(values))
            block = slice(start, min(start + size, len(values)))
            yield block, self.preparation.transform(values[block])

    def threads(self, monitor: Monitor = SILENT) -> "Threads":
        from lmnn_core.geometry.compute.threads import Threads

        return Threads(self.settings.solver.n_jobs, monitor)


def reweighted(probabilities: Floats, class_weights: Floats | None) -> Floats:
    """Applies Bayes' rule, for classes that are that many times as common."""
    if class_weights is None:
        return probabilities
    products = probabilities * class_weights
    posterior: Floats = products / products.sum(axis=1, keepdims=True)
    return posterior
