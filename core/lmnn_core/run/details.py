"""All that can be said of new rows: their class, how likely it is, how familiar they are, and who is near."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.data.limits import check_memory
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest, remoteness
from lmnn_core.run.applying import blocks, calibrated, pipeline_of
from lmnn_core.run.novelty import UNFAMILIAR, Familiar, Ranges
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed, numbered_rows

NEAREST = 3


@dataclass(frozen=True, eq=False)
class Details:
    chances: Floats  # (rows, classes)
    novelty: Floats
    nearest: Ints  # (rows, NEAREST) training rows of the dataset; -1 where they run out
    odd_features: dict[int, tuple[int, ...]]  # for each unfamiliar row, the features that make it so

    @property
    def predictions(self) -> Ints:
        found: Ints = self.chances.argmax(axis=1)
        return found

    @property
    def confidence(self) -> Floats:
        most: Floats = self.chances.max(axis=1)
        return most

    @property
    def is_unfamiliar(self) -> Bools:
        flagged: Bools = self.novelty > UNFAMILIAR
        return flagged


def describe_rows(run: FitResult, values: Floats, monitor: Monitor = SILENT) -> Details:
    """`values` are as in `Dataset.values`. A run that is not `calibrated` costs a few rough fits first."""
    monitor, classes = monitor.timed(), len(run.data.dataset.class_names)
    work = f"Giving {len(values):,} rows their chances of {classes:,} classes"
    check_memory(work, len(values) * classes, "Leave out the details, or take fewer rows at a time.")
    run = calibrated(run, monitor)
    pipeline, count = pipeline_of(run), len(values)
    known, train = pipeline.known.points, np.append(run.data.train, -1)
    details = Details(
        np.empty((count, pipeline.known.training.classes)),
        np.empty(count),
        np.empty((count, NEAREST), np.int64),
        {},
    )
    with Threads(run.settings.solver.n_jobs, monitor) as threads:
        familiar = Familiar.of(run, known, threads)
        for block in blocks(run, values):
            monitor.step("Judging the new rows", block.start / count)
            queries = run.data.preparation.transform(values[block])
            points = run.metric.transform(queries)
            details.chances[block] = pipeline.probabilities(queries, monitor.quiet())
            details.nearest[block] = train[nearest(known, NEAREST, threads, points)[0]]
            novelty = details.novelty[block] = familiar.novelty(
                values[block], remoteness(points, known, threads), threads
            )
            strange = block.start + np.flatnonzero(novelty > UNFAMILIAR)
            details.odd_features.update(
                zip(strange.tolist(), familiar.odd_columns(values[strange], threads), strict=True)
            )
    return details


def strange_rows(
    run: FitResult, values: Floats, numbers: Ints, details: Details | None
) -> tuple[Notice, ...]:
    """Without `details`, only values far out of range are seen, which takes no search."""
    outside = Ranges.of(run).exceeded_by(values)
    is_far = outside.any(axis=1)
    if not (strange := numbers[details.is_unfamiliar if details else is_far].tolist()):
        return ()
    columns = listed(run.data.dataset.column_names(np.flatnonzero(outside.any(axis=0))))
    count, far = counted(len(strange), "row is", "rows are"), int(is_far.sum())
    text = f"{count} unlike the training rows, and may be of no known class: {numbered_rows(strange)}."
    text += f" Values far outside the training range are in {columns}." * bool(far)
    text += " One ordinary row in a hundred is flagged too." * (len(strange) > far)
    return (Notice("unfamiliar", text),)
