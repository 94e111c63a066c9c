"""One metric for each class, stopped early. Their programme's optimum would overfit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.prepare.folds import can_train
from lmnn_core.data.prepare.splits import split_rows
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.rules.rule import KnownRows
from lmnn_core.pipeline.rules.vote import vote_nearest, vote_per_class
from lmnn_core.settings import FitSettings, SplitSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.per_class import check_size, descend
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice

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
class PerClassVote:
    class_components: Floats  # (labels.max() + 1, r, mapped columns)

    @classmethod
    def fit(cls, known: KnownRows, monitor: Monitor) -> tuple[Self, tuple[Notice, ...]]:
        training, part = known.training, known.metric.parts[0]
        rows = part.feature_map.transform(training.rows)
        components, notices = fit_class_metrics(
            rows, training.labels, training.groups, part.passes[-1], known.settings, monitor
        )
        return cls(components), notices

    def predict(self, known: KnownRows, queries: Floats, threads: Threads) -> Ints:
        training, mapped = known.training, known.metric.parts[0].feature_map.transform
        known_rows = mapped(training.rows), training.labels
        return vote_per_class(
            mapped(queries), *known_rows, self.class_components, known.settings.voters, threads
        )


def fit_class_metrics(
    rows: Floats,
    labels: Ints,
    groups: Ints | None,
    start: Solution,
    settings: FitSettings,
    monitor: Monitor = SILENT,
) -> tuple[Floats, tuple[Notice, ...]]:
    """A rehearsal on 70% of the rows finds how many steps help the other 30%. All rows then take that many.

    After Stop or `max_time`, this gives the metrics reached so far.
    """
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
            if steps := _rehearse(rows, labels, groups, settings, threads):
                descend(rows, labels, start, settings.solver, threads, steps, keep)
    except Cancelled:
        return reached, (_INTERRUPTED,)
    return reached, () if taken else (_NO_GAIN,)


def _rehearse(
    rows: Floats, labels: Ints, groups: Ints | None, settings: FitSettings, threads: Threads
) -> int:
    """The first step with the fewest mistakes on the held-out rows."""
    monitor = threads.monitor
    monitor.step("Trying a metric for each class")
    outline = dataset_from_arrays(rows[:, :0], labels, groups=groups)
    kept, held = split_rows(outline, SplitSettings(_HELD_OUT, settings.split.seed))
    if not len(held) or not can_train(labels[kept]):
        return 0
    queries, truth, rows, labels = rows[held], labels[held], rows[kept], labels[kept]
    # The global metric has seen the held-out rows, so the rehearsal needs one of its own.
    solver = replace(settings.solver, solver="native", tol=max(settings.solver.tol, 0.01))
    start = fit_metric(rows, labels, solver, monitor.quiet()).solution
    factor = start.components.T
    mistakes = [
        np.sum(vote_nearest(queries @ factor, rows @ factor, labels, settings.voters, threads) != truth)
    ]

    def judge(components: Floats) -> bool:
        monitor.step(f"Trying a metric for each class: step {len(mistakes)}")
        mistakes.append(
            np.sum(vote_per_class(queries, rows, labels, components, settings.voters, threads) != truth)
        )
        return bool(len(mistakes) - np.argmin(mistakes) <= _PATIENCE and mistakes[-1])

    if mistakes[0]:
        descend(rows, labels, start, solver, threads, _MOST_STEPS, judge)
    return int(np.argmin(mistakes))
