"""All that can be said of new rows: their class, how likely it is, how familiar they are, and who is near."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lmnn_core.data.memory import check_memory
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest, remoteness
from lmnn_core.model.pipeline import KnownRows, Pipeline, balancing_weights
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.run.novelty import UNFAMILIAR, Familiar, Ranges
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor, Step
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


_BLOCK_CELLS = 2**19
_CLASSIFYING = "Finding each row's class"


def pipeline_of(run: FitResult) -> Pipeline:
    training = Training.of(run.data)
    weights = balancing_weights(training.labels, training.classes) if run.settings.balance else None
    return Pipeline(KnownRows(training, run.metric, run.settings, run.calibration), run.rule, weights)


def calibrated(run: FitResult, monitor: Monitor = SILENT) -> FitResult:
    """Ready to give probabilities. That costs a few rough fits, unless it is so already."""
    return (
        run
        if run.calibration
        else replace(run, calibration=pipeline_of(run).calibrated(monitor).known.calibration)
    )


def probabilities(run: FitResult, values: Floats) -> Floats:
    """(rows, classes), of a `calibrated` run."""
    pipeline, chances = pipeline_of(run), np.empty((len(values), len(run.data.dataset.class_names)))
    for block in blocks(run, values):
        chances[block] = pipeline.probabilities(run.data.preparation.transform(values[block]))
    return chances


def coordinates(run: FitResult, values: Floats) -> Floats:
    points = np.empty((len(values), run.metric.dimensions), order="F")
    for block in blocks(run, values):
        points[block] = run.metric.transform(run.data.preparation.transform(values[block]))
    return points


def classify(run: FitResult, values: Floats, monitor: Monitor = SILENT) -> Ints:
    """By the run's rule, among its training rows."""
    pipeline, labels = pipeline_of(run), np.empty(len(values), np.int64)
    monitor = monitor.timed()

    def report(block: slice, event: object) -> None:
        share = (isinstance(event, Step) and event.fraction) or 0
        monitor.report(Step(_CLASSIFYING, (block.start + share * (block.stop - block.start)) / len(values)))

    for block in blocks(run, values):
        monitor.step(_CLASSIFYING, block.start / len(values))
        queries = run.data.preparation.transform(values[block])
        labels[block] = pipeline.predict(queries, replace(monitor, report=partial(report, block)))
    return labels


def blocks(run: FitResult, values: Floats) -> Iterator[slice]:
    step = max(_BLOCK_CELLS // max(len(run.data.preparation.input_columns), run.metric.widest), 2048)
    for start in range(0, len(values), step):
        yield slice(start, min(start + step, len(values)))
