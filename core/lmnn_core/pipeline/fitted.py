"""A metric and a rule, fitted on training rows: what runs and estimators alike predict by."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lmnn_core.choices import RULES
from lmnn_core.data.limits import check_memory
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest
from lmnn_core.pipeline.learners.learner import COLD, Start
from lmnn_core.pipeline.learning import calibrate, learn_metric
from lmnn_core.pipeline.rules.rule import KnownRows, Rule
from lmnn_core.pipeline.rules.soft import SoftVote, class_shares
from lmnn_core.pipeline.training import Training
from lmnn_core.pipeline.yardstick import Yardstick
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice

_BLOCK_CELLS = 4_000_000
_COPIES_OF_ROWS, _COPIES_OF_TARGETS = 4, 4  # that a fit holds at the least
_MAPPED_COLUMNS = 40  # likewise
_LEAD = 1e-9  # of the rule's class, over one that is as likely
_UNTUNED = Notice(
    "soft_untuned",
    "The vote's width, and a blend's weights, could not be chosen on unseen rows, so they are plain guesses.",
)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Queries are prepared features. Memory does not grow with their number, but for the answers."""

    known: KnownRows
    rule: Rule
    class_weights: Floats | None = None  # what a row of each class counts for

    def predict(self, queries: Floats, monitor: Monitor = SILENT) -> Ints:
        def decide(block: Floats, threads: Threads) -> Ints:
            if self.class_weights is None:
                return self.rule.predict(self.known, block, threads)
            found: Ints = self._probabilities(block, threads).argmax(axis=1)
            return found

        return self._in_blocks(queries, decide, np.empty(len(queries), np.int64), monitor)

    def probabilities(self, queries: Floats, monitor: Monitor = SILENT) -> Floats:
        """(queries, classes), largest at the class of `predict`. The pipeline must be `calibrated`."""
        return self._in_blocks(
            queries, self._probabilities, np.empty((len(queries), self.known.training.classes)), monitor
        )

    def calibrated(self, monitor: Monitor = SILENT) -> Self:
        """Costs a few rough fits, unless a fit has needed them already."""
        known = self.known
        if known.calibration:
            return self
        calibration = calibrate(known.training, known.metric, known.settings, monitor)
        monitor.check()
        return replace(self, known=replace(known, calibration=calibration))

    @cached_property
    def once_calibrated(self) -> "Pipeline":
        """For an estimator, which may not change after its fit."""
        return replace(self.calibrated())

    def neighbours(self, queries: Floats | None, count: int | None) -> tuple[Floats, Ints]:
        """Plain distances to the nearest known rows, and their indices. Without `queries`, of those rows."""
        known, solver = self.known, self.known.settings.solver
        count, most = solver.n_neighbors if count is None else count, len(known.points) - (queries is None)
        if not (isinstance(count, Integral) and 1 <= count <= most):
            raise InputError(f"n_neighbors must be a whole number from 1 to {most:,}, not {count!r}.")
        with Threads(solver.n_jobs) as threads:
            points = None if queries is None else known.metric.transform(queries)
            found, squares = nearest(known.points, int(count), threads, points)
        return np.sqrt(squares), found

    def _probabilities(self, queries: Floats, threads: Threads) -> Floats:
        shares = class_shares(self.known, queries, threads)
        if not isinstance(self.rule, SoftVote):
            shares = led_by(shares, self.rule.predict(self.known, queries, threads))
        return shares if self.class_weights is None else weighted(shares, self.class_weights)

    def _in_blocks(
        self,
        queries: Floats,
        work: Callable[[Floats, Threads], NDArray[Any]],
        answers: NDArray[Any],
        monitor: Monitor,
    ) -> NDArray[Any]:
        known, solver = self.known, self.known.settings.solver
        widest = max(known.training.rows.shape[1], known.metric.widest, known.training.classes)
        size = _BLOCK_CELLS // (widest + 4 * solver.n_neighbors) + 1
        with Threads(solver.n_jobs, monitor) as threads:
            for start in range(0, len(queries), size):
                monitor.step("Predicting classes", start / len(queries))
                answers[start : start + size] = work(queries[start : start + size], threads)
        return answers


@dataclass(frozen=True, eq=False)
class Fit:
    pipeline: Pipeline
    notices: tuple[Notice, ...]
    euclidean_scale: float | None  # of the prepared features, if it was found on the way
    yardstick: Yardstick | None = None  # without the optimum, which only a run needs


def fit_pipeline(
    training: Training,
    settings: FitSettings,
    monitor: Monitor = SILENT,
    start: Start = COLD,
    class_weights: Floats | None = None,
) -> Fit:
    """After Stop this gives the best so far, or raises `Cancelled` if there is no metric yet."""
    _check_memory(training, settings)
    learned = learn_metric(training, settings, monitor, start)
    if settings.balance:
        class_weights = balancing_weights(training.labels, training.classes)
    calibration = learned.calibration
    if calibration is None and (settings.rule == "soft" or class_weights is not None):
        calibration = calibrate(training, learned.metric, settings, monitor)
    known = KnownRows(training, learned.metric, settings, calibration)
    kind: type[Rule] = RULES[settings.rule].load()
    rule, notices = kind.fit(known, monitor)
    untuned = [_UNTUNED] if calibration and not len(calibration.held) else []
    return Fit(
        Pipeline(known, rule, class_weights),
        (*learned.notices, *untuned, *notices),
        learned.euclidean_scale,
        learned.yardstick,
    )


def _check_memory(training: Training, settings: FitSettings) -> None:
    rows, features = training.rows.shape
    columns = features if settings.feature_map == "linear" else _MAPPED_COLUMNS
    cells = rows * (_COPIES_OF_ROWS * columns + _COPIES_OF_TARGETS * min(settings.solver.n_neighbors, rows))
    way_out = "Reduce the features by PCA" if settings.feature_map == "linear" else "Use the linear map"
    check_memory(
        f"A fit of {rows:,} rows and {features:,} features",
        cells,
        f"{way_out}, fit fewer rows with a larger test share, or close other programs.",
    )


def balancing_weights(labels: Ints, classes: int) -> Floats:
    weights: Floats = 1 / np.maximum(np.bincount(labels, minlength=classes), 1)
    return weights


def weighted(shares: Floats, class_weights: Floats) -> Floats:
    """Bayes' rule, for classes that are that many times as common."""
    products = shares * class_weights
    chances: Floats = products / products.sum(axis=1, keepdims=True)
    return chances


def led_by(shares: Floats, leaders: Ints) -> Floats:
    """The nearest shares in which each row's leader is first: it and the classes above it share alike."""
    rows = np.flatnonzero(shares.argmax(axis=1) != leaders)
    others, led = shares[rows], (np.arange(len(rows)), leaders[rows])
    own = others[led]
    others[led] = -np.inf
    pooled = np.cumsum(np.column_stack([own, -np.sort(-others)]), axis=1) / np.arange(1, others.shape[1] + 2)
    level = pooled.max(axis=1)
    others = np.minimum(others, level[:, None])
    others[led] = level * (1 + _LEAD)
    shares[rows] = others / others.sum(axis=1, keepdims=True)
    return shares


def rule_of_release_1(name: str, class_components: Floats | None) -> Rule:
    """From what its pickles hold."""
    rule: Rule = RULES[name].load()(*[class_components] * (name == "per-class"))
    return rule
