"""Gives new rows their class and their coordinates under a run's metric."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lmnn_core.pipeline.fitted import Pipeline, balancing_weights
from lmnn_core.pipeline.rules.rule import KnownRows
from lmnn_core.pipeline.training import Training
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor, Step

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
