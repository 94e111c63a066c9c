"""Which rows a method gets wrong, and the class-by-class table of what it takes them for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.evaluation.scores import Score
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Ints, Outcomes

MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class ClassLines:
    """A class-by-class table has a line for each of the largest classes, and one for any others."""

    classes: Ints
    of_row: Ints

    @classmethod
    def of(cls, labels: Ints) -> Self:
        sizes = np.bincount(labels)
        classes = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_CLASSES)])
        of_class = np.full(len(sizes), len(classes))
        of_class[classes] = np.arange(len(classes))
        return cls(classes, of_class[labels])

    @property
    def count(self) -> int:
        return int(self.of_row.max()) + 1

    def names(self, class_names: tuple[str, ...]) -> list[str]:
        return [*(class_names[label] for label in self.classes), "all other classes"][: self.count]


@dataclass(frozen=True, eq=False)
class Mistakes:
    """A method's predictions beside the true classes.

    The test rows are judged. Without any, all are: by cross-validation, and until then by leave-one-out.
    Numbers count by the bins that they are drawn by.
    """

    predictions: Ints  # (n,) for every row of the dataset; -1 where there is none
    is_judged: Bools  # (n,)
    labels: Ints  # (n,)
    lines: ClassLines

    @property
    def is_wrong(self) -> Bools:
        wrong: Bools = self.is_judged & (self.predictions != self.labels)
        return wrong

    def confusion(self) -> Ints:
        """Entry [a, b] counts the rows of class a that were taken for b."""
        size = self.lines.count
        cells = self._cells()[self.is_judged]
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    def rows_in_cell(self, true: int, predicted: int) -> Ints:
        return np.flatnonzero(self.is_judged & (self._cells() == true * self.lines.count + predicted))

    def _cells(self) -> Ints:
        line_of_class = np.zeros(self.labels.max() + 1, np.int64)
        line_of_class[self.labels] = self.lines.of_row
        return self.lines.of_row * self.lines.count + line_of_class[self.predictions]


def mistakes_of(run: FitResult) -> tuple[Mistakes, Mistakes]:
    """Returns the mistakes of plain distance, then the run's own: the verdict's, where it has one."""
    data = run.data
    judged = run.held_out.rows if run.held_out else data.test if len(data.test) else data.train
    score = (
        run.score if len(data.test) else run.scores["lmnn"]
    )  # only the vote always has a form for training rows
    before, after = (_mistakes(data, each, judged) for each in predictions_by_row(run, score))
    return before, after


def predictions_by_row(run: FitResult, score: Score | None = None) -> tuple[Outcomes, Outcomes]:
    """Returns what plain distance, then the run, predicts for each row; the target's `unknown` if nothing."""
    before, after = _by_row(run.data, run.scores["euclidean"]), _by_row(run.data, score or run.score)
    if held_out := run.held_out:
        for predictions, judged in ((before, held_out.plain), (after, held_out.predictions)):
            if not len(run.data.test):
                predictions[:] = run.model.target.unknown  # a row that is beyond judging gets no class
            predictions[held_out.rows] = judged
    return before, after


def _by_row(data: PreparedData, score: Score) -> Outcomes:
    predictions = np.full(len(data.features), data.dataset.target.unknown)
    if score.train_predictions is not None:
        predictions[data.train] = score.train_predictions
    if len(data.test):
        predictions[data.test] = score.test_predictions
    return predictions


def _mistakes(data: PreparedData, predictions: Outcomes, judged: Ints) -> Mistakes:
    labels, drawn = data.dataset.labels, data.dataset.labels_of(predictions)
    return Mistakes(
        drawn, np.isin(np.arange(len(labels)), judged) & (drawn >= 0), labels, ClassLines.of(labels)
    )
