"""Which rows a method gets wrong, and the class-by-class table of what it takes them for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.evaluation.scores import Score
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Ints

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


def find_mistakes(data: PreparedData, score: Score) -> Mistakes:
    """Judges the test rows, or without any the training rows by each other."""
    labels = data.dataset.labels
    predictions = np.full(len(labels), -1)
    if score.train_predictions is not None:
        predictions[data.train] = score.train_predictions
    is_judged = np.zeros(len(labels), bool)
    is_judged[data.test if len(data.test) else data.train] = True
    if len(data.test):
        predictions[data.test] = score.test_predictions
    return Mistakes(predictions, is_judged & (predictions >= 0), labels, ClassLines.of(labels))


def mistakes_of(run: FitResult) -> tuple[Mistakes, Mistakes]:
    """Returns the mistakes of plain distance, then the run's own: the verdict's, where it has one."""
    own = run.score if len(run.data.test) else run.scores["lmnn"]
    before, after = find_mistakes(run.data, run.scores["euclidean"]), find_mistakes(run.data, own)
    if held_out := run.held_out:
        is_judged = np.isin(np.arange(len(after.labels)), held_out.rows)
        before, after = (replace(each, is_judged=is_judged) for each in (before, after))
        for mistakes, classes in ((before, held_out.plain), (after, held_out.predictions)):
            if not len(run.data.test):
                mistakes.predictions[:] = -1  # a row that is beyond judging gets no class
            mistakes.predictions[held_out.rows] = classes
    return before, after
