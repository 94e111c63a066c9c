"""Holds the one selection that every plot and table shares."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from lmnn_core.analysis.margin import ChosenRow
from lmnn_core.analysis.matching import places_in
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Ints


class Selection(QObject):
    """Rows are indices into the dataset. `current` is the selected row whose margin is shown.

    `new_rows` are indices into its rows without a class, and `current_new` is one of them.
    """

    changed = Signal()
    new_changed = Signal()
    hover_changed = Signal()
    hidden_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.rows: Ints = np.empty(0, np.int64)
        self.new_rows: Ints = np.empty(0, np.int64)
        self.current: int | None = None
        self.current_new: int | None = None
        self.hovered: int | None = None
        self.hidden_classes: frozenset[int] = frozenset()

    @property
    def chosen(self) -> ChosenRow | None:
        """Return the row to tell about: the current one, or else the current new one."""
        if self.current is not None:
            return ChosenRow(self.current)
        return None if self.current_new is None else ChosenRow(self.current_new, is_new=True)

    @property
    def with_chosen(self) -> Ints:
        """Return the selected rows of the chosen one's kind."""
        return self.rows if len(self.rows) else self.new_rows

    def select(self, rows: ArrayLike, current: int | None = None, new_rows: ArrayLike = ()) -> None:
        """Without any `rows`, `current` is one of the `new_rows`."""
        rows = _distinct(rows)
        self.select_new(new_rows, None if len(rows) else current)
        current = _among(rows, current)
        if current != self.current or not np.array_equal(rows, self.rows):
            self.rows, self.current = rows, current
            self.changed.emit()

    def select_new(self, rows: ArrayLike, current: int | None = None) -> None:
        """Select these new rows. The rows with a class stay selected."""
        rows = _distinct(rows)
        current = _among(rows, current)
        if current != self.current_new or not np.array_equal(rows, self.new_rows):
            self.new_rows, self.current_new = rows, current
            self.new_changed.emit()

    def add(self, rows: Ints) -> None:
        self.select(np.concatenate([self.rows, rows]), self.current, self.new_rows)

    def toggle(self, row: int) -> None:
        self.select(np.setxor1d(self.rows, [row]), self.current if row in self.rows else row, self.new_rows)

    def clear(self) -> None:
        self.select([])

    def step(self, by: int) -> None:
        """Make another of the selected rows the current one."""
        if chosen := self.chosen:
            rows = self.with_chosen
            index = int(np.searchsorted(rows, chosen.place)) + by
            self.select(self.rows, int(rows[index % len(rows)]), self.new_rows)

    def carried(
        self, earlier: Dataset, dataset: Dataset, *, with_hidden: bool
    ) -> tuple[Ints, Ints, frozenset[int]]:
        """Return what `reset` takes, so that the same rows stay selected in another dataset."""
        places = places_in(dataset, earlier)[self.rows]
        hidden = _same_classes(self.hidden_classes, earlier, dataset) if with_hidden else frozenset()
        return places[places >= 0], _same_new_rows(self.new_rows, earlier, dataset), hidden

    def reset(
        self, rows: ArrayLike = (), new_rows: ArrayLike = (), hidden: frozenset[int] = frozenset()
    ) -> None:
        """Start afresh for other data. Nothing is signalled: every panel is about to be redrawn."""
        self.rows, self.hovered = _distinct(rows), None
        self.new_rows = _distinct(new_rows)
        self.current, self.current_new = _among(self.rows, None), _among(self.new_rows, None)
        self.hidden_classes = hidden

    def hover(self, row: int | None) -> None:
        if row != self.hovered:
            self.hovered = row
            self.hover_changed.emit()

    def hide_classes(self, labels: frozenset[int]) -> None:
        if labels != self.hidden_classes:
            self.hidden_classes = labels
            self.hidden_changed.emit()


def _distinct(rows: ArrayLike) -> Ints:
    """Sort the rows and drop repeats, some ten times as fast as `np.unique`."""
    return np.flatnonzero(np.bincount(np.asarray(rows, np.int64).ravel()))


def _among(rows: Ints, current: int | None) -> int | None:
    """Return `current` if it is one of the rows, and else the first."""
    if current is not None and current in rows:
        return current
    return int(rows[0]) if len(rows) else None


def _same_new_rows(new_rows: Ints, earlier: Dataset, dataset: Dataset) -> Ints:
    if not (earlier.unlabelled and dataset.unlabelled):
        return new_rows[:0]
    return np.flatnonzero(np.isin(dataset.unlabelled.row_keys, earlier.unlabelled.row_keys[new_rows]))


def _same_classes(labels: frozenset[int], earlier: Dataset, dataset: Dataset) -> frozenset[int]:
    """Match classes by their colours, which a class keeps when it is renamed or others go."""
    is_same = np.isin(dataset.colour_indices, earlier.colour_indices[list(labels)])
    return frozenset(np.flatnonzero(is_same).tolist())
