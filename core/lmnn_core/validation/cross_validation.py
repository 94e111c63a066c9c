"""The one cross-validation, and its record. The vote's temperature, a blend's weights, Auto, the
assessment and Compare differ only in their folds, their methods and where the jobs run.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from lmnn_core.data.target import Target
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.splits import Fold


class _HasTarget(Protocol):
    @property
    def target(self) -> Target: ...


Data = TypeVar("Data", bound=_HasTarget)
Key = TypeVar("Key", bound=Hashable)
Kept = TypeVar("Kept")
Other = TypeVar("Other")


@dataclass(frozen=True, eq=False)
class FoldResult(Generic[Kept]):
    """What a method made of one fold's validation rows, having seen only its training rows."""

    kept: Kept  # whatever its caller needs of the fitted model
    predictions: Outcomes = field(default_factory=lambda: np.empty(0, np.int64))  # none from a bare metric
    probabilities: Floats | None = None  # (rows, classes)
    seconds: float = 0.0


@dataclass(frozen=True)
class Failure:
    text: str
    is_too_slow: bool = False  # the method's other folds are then not worth starting


@dataclass(frozen=True, eq=False)
class OutOfFold(Generic[Kept]):
    """One method on some folds. Rows are in the order of the folds, of which some may be unfinished."""

    target: Target  # of the whole table
    folds: Sequence[Fold]
    results: Mapping[int, FoldResult[Kept]] = field(default_factory=dict)  # by the fold's number
    failures: Mapping[int, Failure] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return len(self.results) == len(self.folds)

    @property
    def finished(self) -> list[tuple[Fold, FoldResult[Kept]]]:
        return [(self.folds[number], self.results[number]) for number in sorted(self.results)]

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([fold.validation for fold, _ in self.finished])

    @cached_property
    def truth(self) -> Target:
        return self.target.only(self.rows)

    @cached_property
    def predictions(self) -> Outcomes:
        return np.concatenate([result.predictions for _, result in self.finished])

    @cached_property
    def probabilities(self) -> Floats:
        return np.concatenate(
            [each for _, result in self.finished if (each := result.probabilities) is not None]
        )

    def error(self, is_balanced: bool = False) -> float:
        return self.truth.error(self.predictions, is_balanced)

    def only(self, numbers: Iterable[int]) -> "OutOfFold[Kept]":
        return replace(self, results={number: self.results[number] for number in numbers}, failures={})

    def map(self, change: Callable[[Fold, FoldResult[Kept]], FoldResult[Other]]) -> "OutOfFold[Other]":
        results = {number: change(self.folds[number], result) for number, result in self.results.items()}
        return OutOfFold(self.target, self.folds, results, self.failures)


Method = Callable[[Data, Fold, Monitor], FoldResult[Kept]]
Job = Callable[[Any, Monitor], Any]  # of the data
Executor = Callable[[Any, Iterable[tuple[Any, Job]], Monitor], Iterator[tuple[Any, Any]]]


def in_turn(data: Any, jobs: Iterable[tuple[Key, Job]], monitor: Monitor) -> Iterator[tuple[Key, Any]]:
    """The executor for work that spreads over the cores by itself. `jobs.py` has the others."""
    for key, job in jobs:
        monitor.check()
        yield key, job(data, monitor)


def cross_validate_all(
    data: Data,
    methods: Mapping[Key, Method[Data, Kept]],
    folds: Sequence[Fold],
    monitor: Monitor,
    execute: Executor = in_turn,
    order: Callable[[Key, int], Any] = lambda key, number: 0,
) -> Iterator[tuple[Key, int, OutOfFold[Kept]]]:
    """Yields a method's key, the number of the fold that it has just ended, and its record so far.

    Jobs start method by method, unless `order` sorts them otherwise. Stop raises `Cancelled`.
    """
    records = {key: OutOfFold[Kept](data.target, folds) for key in methods}
    plan = sorted(
        ((key, number) for key in methods for number in range(len(folds))), key=lambda job: order(*job)
    )
    jobs = (
        ((key, number), partial(_timed, methods[key], folds[number]))
        for key, number in plan
        if not any(failure.is_too_slow for failure in records[key].failures.values())
    )
    for (key, number), result in execute(data, jobs, monitor):
        record = records[key]
        if isinstance(result, Failure):
            records[key] = replace(record, failures={**record.failures, number: result})
        else:
            records[key] = replace(record, results={**record.results, number: result})
        yield key, number, records[key]


def cross_validate(
    data: Data,
    method: Method[Data, Kept],
    folds: Sequence[Fold],
    monitor: Monitor,
    text: str,
    share: float = 1,
) -> OutOfFold[Kept]:
    """Runs one method, fold after fold. Its progress is called `text`, and is this `share` of all."""
    record = OutOfFold[Kept](data.target, folds)
    arrivals = cross_validate_all(data, {text: method}, folds, monitor.quiet())
    for number in range(len(folds)):
        monitor.step(f"{text}: fold {number + 1} of {len(folds)}", share * number / len(folds))
        *_, record = next(arrivals)
    return record


def _timed(method: Method[Data, Kept], fold: Fold, data: Data, monitor: Monitor) -> FoldResult[Kept]:
    started = time.perf_counter()
    return replace(method(data, fold, monitor), seconds=time.perf_counter() - started)
