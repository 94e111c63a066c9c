"""Impostors along M(t) = (1 − t)·sI + t·M, from the Euclidean metric to the learned one."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmnn_core.analysis.confusion import ClassLines
from lmnn_core.run.result import Impostors
from lmnn_core.utils.arrays import Bools, Floats, Ints, Singles

LAST_FRAME = 100
TIMES = np.arange(LAST_FRAME + 1) / LAST_FRAME


def blend(ends: Floats, frame: int) -> Floats:
    """Interpolates a quantity that is linear in t, as every squared distance is. `ends` is (2, ...)."""
    blended: Floats = (1 - TIMES[frame]) * ends[0] + TIMES[frame] * ends[1]
    return blended


class ImpostorChanges(NamedTuple):
    """The impostor pairs that left, stayed or entered since t = 0.

    Entry [a, b] counts rows of class b in the margins of class a.
    """

    left: Ints
    stayed: Ints
    entered: Ints

    @property
    def present(self) -> Ints:
        return self.stayed + self.entered


@dataclass(frozen=True, eq=False)
class Timeline:
    """The impostors of the n training rows at every frame. Each distance is squared."""

    inside_perimeter: Ints  # (frames,)
    in_band: Ints  # (frames,)
    violation: Floats  # (frames,)
    nearest_other_class: Singles  # (frames, n) to the nearest row of another class
    has_impostor: Bools  # (frames, n)
    target_distances: Floats  # (2, k, n) at both ends; negative where a row lacks that target
    row_impostors: Ints  # (2, n)
    row_loss: Floats  # (2, n) each row's own pull and push
    lines: ClassLines
    stayed: Ints  # (frames, lines, lines)
    entered: Ints

    def impostors(self, frame: int) -> Impostors:
        counts = int(self.inside_perimeter[frame]), int(self.in_band[frame])
        return Impostors(*counts, float(self.violation[frame]))

    def impostor_changes(self, frame: int) -> ImpostorChanges:
        return ImpostorChanges(self.stayed[0] - self.stayed[frame], self.stayed[frame], self.entered[frame])

    def clearances(self, frame: int) -> Floats:
        """Returns each row's margin radius and plain distance to another class, as (n, 2).

        A row without targets has NaN for its radius.
        """
        perimeter = blend(self.target_distances, frame).max(axis=0)
        radius = np.where(perimeter < 0, np.nan, perimeter + 1)
        distances: Floats = np.sqrt([radius, self.nearest_other_class[frame]]).T
        return distances

    @cached_property
    def clearance_ranges(self) -> Floats:
        """The least and greatest value of each column of `clearances` at any time, as (2, 2)."""
        radii = 1, max(self.target_distances.max(), 0) + 1
        return np.sqrt([radii, (self.nearest_other_class.min(), self.nearest_other_class.max())])

    @cached_property
    def largest_cell(self) -> int:
        return int((self.stayed + self.entered).max())

    def rows_with_impostors(self, frame: int, line: int) -> Ints:
        """Lists the training rows on that line of the class table that have an impostor."""
        return np.flatnonzero(self.has_impostor[frame] & (self.lines.of_row == line))

    def example_row(self) -> int:
        """Picks a training row that shows the method at work, freed from a legible number of impostors."""
        before, after = self.row_impostors
        return int(np.lexsort((self.row_loss[1], after, np.abs(before - after - 20)))[0])
