"""One metric for each class, stopped early. Their programme's optimum would overfit."""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.target import Target
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Pipeline, Rule, RuleFit
from lmnn_core.model.probabilities import softmax
from lmnn_core.model.rules.knn import vote_nearest, vote_per_class, vote_probabilities
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.per_class import check_size, descend
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.validation.cross_validation import OutOfFold
from lmnn_core.validation.splits import hold_out

_HELD_OUT = 0.3
_MOST_STEPS, _PATIENCE = 100, 12
_NO_GAIN = Notice(
    "per_class_no_gain",
    "A metric for each class did no better on held-out training rows, so each keeps the global metric.",
)
_INTERRUPTED = Notice(
    "per_class_stopped", "The per-class metrics were stopped early: they are at or near the global metric."
)


@dataclass(frozen=True, eq=False)
class PerClassVote(Rule):
    """A class's score is its share of the votes."""

    has_softmax = True

    class_components: Floats  # (labels.max() + 1, r, mapped columns)

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        (part,) = model.metric.parts
        rows = part.feature_map.transform(model.training.features)
        components, notices = fit_class_metrics(rows, model.target, part.passes[-1], model.settings, monitor)
        return RuleFit(cls(components), notices)

    @classmethod
    def fold_scores(
        cls, queries: Floats, points: Floats, target: Target, settings: FitSettings, threads: Threads
    ) -> Floats:
        """The global metric stands in, since each class's stays near it."""
        return vote_probabilities(queries, points, target.labels, settings.voters, target.count, threads)

    def predict(self, model: Pipeline, features: Floats, threads: Threads) -> Ints:
        found: Ints = self._scores(model, features, threads).argmax(axis=1)
        return found

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        return softmax(self._scores(model, features, threads), model.score_temperature, model.target)

    def _scores(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        mapped = model.metric.parts[0].feature_map.transform
        known = mapped(model.training.features), model.target.labels
        votes = vote_per_class(
            mapped(features), *known, self.class_components, model.settings.voters, threads
        )
        return np.pad(votes, ((0, 0), (0, model.target.count - votes.shape[1])))


def fit_class_metrics(
    rows: Floats,
    target: Target,
    start: Solution,
    settings: FitSettings,
    monitor: Monitor = SILENT,
) -> tuple[Floats, tuple[Notice, ...]]:
    """A rehearsal on 70% of the rows finds how many steps help the other 30%. All rows then take that many.

    After Stop or `max_time`, this gives the metrics reached so far.
    """
    labels = target.labels
    check_size(labels.max() + 1, len(rows), rows.shape[1], settings.solver)
    timed = monitor.within(settings.solver.max_time)
    shared = start.components[: min(rows.shape)] if not settings.solver.diagonal else start.components
    reached, taken = np.repeat(shared[None], labels.max() + 1, axis=0), 0

    def keep(components: Floats) -> bool:
        nonlocal reached, taken
        reached, taken = components, taken + 1
        timed.step("Fitting a metric for each class", taken / steps)
        return True

    try:
        with Threads(settings.solver.n_jobs, timed) as threads:
            if steps := _rehearse(rows, target, settings, threads):
                descend(rows, labels, start, settings.solver, threads, steps, keep)
    except Cancelled:
        return reached, (_INTERRUPTED,)
    return reached, () if taken else (_NO_GAIN,)


def _rehearse(rows: Floats, target: Target, settings: FitSettings, threads: Threads) -> int:
    """Finds the first step with the fewest mistakes on the held-out rows."""
    monitor = threads.monitor
    monitor.step("Trying a metric for each class")
    fold = hold_out(target, _HELD_OUT, settings.split.seed)
    if not len(fold.validation) or not target.only(fold.train).can_train:
        return 0
    queries, truth = rows[fold.validation], target.labels[fold.validation]
    rows, labels = rows[fold.train], target.labels[fold.train]
    # The global metric has seen the held-out rows, so the rehearsal needs one of its own.
    solver = replace(settings.solver, solver="native", tol=max(settings.solver.tol, 0.01))
    start = fit_metric(rows, labels, solver, monitor.quiet()).solution
    factor = start.components.T
    mistakes = [
        np.sum(vote_nearest(queries @ factor, rows @ factor, labels, settings.voters, threads) != truth)
    ]

    def judge(components: Floats) -> bool:
        monitor.step(f"Trying a metric for each class: step {len(mistakes)}")
        votes = vote_per_class(queries, rows, labels, components, settings.voters, threads)
        mistakes.append(np.sum(votes.argmax(axis=1) != truth))
        return bool(len(mistakes) - np.argmin(mistakes) <= _PATIENCE and mistakes[-1])

    if mistakes[0]:
        descend(rows, labels, start, solver, threads, _MOST_STEPS, judge)
    return int(np.argmin(mistakes))
