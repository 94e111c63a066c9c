"""The lines of a class-by-class table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.utils.arrays import Ints

MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class ClassLines:
    """One line for each of the largest classes, and a last one for all others, if there are any."""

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
