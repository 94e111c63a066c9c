"""One spectrum as its file has it, on an axis of its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError

FEWEST_POINTS = 12


@dataclass(frozen=True, eq=False)
class Scan:
    x: Floats  # rising or falling
    y: Floats  # NaN at a gap
    unit: str  # these two as in `Spectrum`
    intensity: str
    title: str = ""  # among the several of one file
    file: str = ""  # its path within the folder


def checked_scan(name: str, x: ArrayLike, y: ArrayLike, unit: str, intensity: str, title: str = "") -> Scan:
    axis, values = np.asarray(x, np.float64), np.asarray(y, np.float64)
    if len(axis) != len(values):
        raise InputError(
            f"{name} has {len(values):,} values for {len(axis):,} points. It may be damaged or cut short."
        )
    if (is_value := np.isfinite(values)).sum() < FEWEST_POINTS:
        raise InputError(f"{name} has fewer than {FEWEST_POINTS} points, so it is no spectrum.")
    steps = np.diff(axis) * np.sign(axis[-1] - axis[0])
    if len(wrong := np.flatnonzero(~(steps > 0) | np.isinf(steps))):
        raise InputError(
            f"{name} is no spectrum: its axis must rise or fall throughout, "
            f"and {axis[wrong[0] + 1]:g} follows {axis[wrong[0]]:g}."
        )
    return Scan(axis, np.where(is_value, values, np.nan), unit, intensity, title)
