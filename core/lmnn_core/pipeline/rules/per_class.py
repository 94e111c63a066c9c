"""One metric for each class, stopped early. Their programme's optimum would overfit."""

import time
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.prepare.folds import can_train
from lmnn_core.data.prepare.splits import split_rows
from lmnn_core.errors import Cancelled
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.notices import Notice
from lmnn_core.pipeline.rules.predicting import vote_nearest, vote_per_class
from lmnn_core.settings import FitSettings, SplitSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.per_class.descent import check_size, descend
from lmnn_core.solvers.solution import Solution

_HELD_OUT = 0.3
_MOST_STEPS, _PATIENCE = 100, 12
_NO_GAIN = Notice(
    "per_class_no_gain",
    "A metric for each class did no better on held-out training rows, so each keeps the global metric.",
)
INTERRUPTED = Notice(
    "per_class_stopped", "The per-class metrics were stopped early: they are at or near the global metric."
)


@dataclass(frozen=True, eq=False)
class ClassMetrics:
    components: Floats  # (labels.max() + 1, r, features)
    notices: tuple[Notice, ...]


def fit_class_metrics(
    rows: Floats,
    labels: Ints,
    groups: Ints | None,
    start: Solution,
    settings: FitSettings,
    monitor: Monitor = SILENT,
) -> ClassMetrics:
    """A rehearsal on 70% of the rows finds how many steps help the other 30%. All rows then take that many.

    After Stop or `max_time`, this gives the metrics reached so far.
    """
    check_size(labels.max() + 1, len(rows), rows.shape[1], settings.solver)
    deadline = time.perf_counter() + (settings.solver.max_time or np.inf)
    timed = replace(monitor, should_stop=lambda: monitor.should_stop() or time.perf_counter() > deadline)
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
        return ClassMetrics(reached, (INTERRUPTED,))
    return ClassMetrics(reached, () if taken else (_NO_GAIN,))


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
    start = fit_metric(rows, labels, solver, replace(monitor, report=SILENT.report)).solution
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
