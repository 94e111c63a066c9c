"""Columns that are named by points on an axis, as a spectrum's are, and the same points on another axis."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmnn_core.data.spectrum import WAVENUMBERS
from lmnn_core.utils.arrays import Floats, Ints

_POINT = re.compile(r"(\D*?)((?:^-)?\d+(?:[.,](\d+))?(?:[eE]([+-]\d\d))?)(\D*|\W*cm.?.?-?1\W*)").fullmatch
_UNITS = {
    WAVENUMBERS: r"cm\W{0,3}[1¹]|1\s*/\s*cm|wave\s*numbers?|wn|raman\s*shift",
    "µm": r"[µμu]m|micromet(er|re)s?|microns?",
    "nm": r"nm|nanomet(er|re)s?",
    "ppm": r"ppm",
    "eV": r"ev",
    "m/z": r"m/?z",
}
_FEWEST_POINTS = 8
_COARSEST = 1.5  # the widest step to interpolate over, in steps of the training axis


class Axis(NamedTuple):
    places: Ints  # of its names, in rising order of their points
    points: Floats
    rounding: float  # how far a name may be from its true point
    words: tuple[str, str]  # before and after each number

    @property
    def only_counts(self) -> bool:
        """Whether the numbers are 1, 2, 3 and so on, which say nothing of where a column lies."""
        return bool(0 <= self.points[0] <= 3 and np.median(np.diff(self.points)) == 1)


def unit_in(text: str) -> str:
    """Finds the unit of a spectrum's axis in a title such as 'Wavenumber (1/cm)', or gives empty text."""
    found = (
        unit for unit, forms in _UNITS.items() if re.search(rf"(?<![a-z])({forms})(?![a-z])", text.lower())
    )
    return next(found, "")


def numbered_names(names: Sequence[str]) -> Axis | None:
    """Finds the largest set of names that differ only by a number."""
    families: dict[tuple[str, str], list[tuple[float, int, int]]] = {}
    for place, name in enumerate(names):
        if match := _POINT(name):
            before, after = (re.sub(r"[\W_]", "", match[part]).lower() for part in (1, 5))
            point = float(match[2].replace(",", ".")), place, len(match[3] or "") - int(match[4] or 0)
            families.setdefault((before.removeprefix("x"), after), []).append(point)
    words = max(families, key=lambda each: len(families[each]), default=None)
    if words is None or len(families[words]) < _FEWEST_POINTS:
        return None
    points, places, digits = map(np.array, zip(*sorted(families[words]), strict=True))
    return Axis(places, points, 0.5001 * 10.0 ** -digits.max(), words) if np.diff(points).all() else None


def axis_of(names: Sequence[str]) -> Axis | None:
    """Finds the largest set of names that differ only by a number, unless that just counts them."""
    axis = numbered_names(names)
    return None if axis is None or axis.only_counts else axis


def resampling(old: Axis, new: Axis) -> tuple[Ints, Floats] | None:
    """For each old point, the new one at or below it and the share of the way to the next, or else NaN."""
    if any(ours and theirs and ours != theirs for ours, theirs in zip(old.words, new.words, strict=True)):
        return None
    steps = np.diff(old.points)
    step = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    position = np.interp(old.points, new.points, np.arange(len(new.points)))
    nearest = position.round().astype(np.int64)
    error = np.abs(new.points[nearest] - old.points)
    is_rounded = error <= np.minimum(max(old.rounding, new.rounding), step / 4)
    if is_rounded.all() and np.median(np.diff(nearest)) == 1:
        return nearest, np.zeros(len(nearest))
    # Between the peaks of a list of masses there is nothing to interpolate, nor between OTU_8 and OTU_10.
    is_even = np.quantile(np.abs(np.diff(steps)) / steps[1:], 0.9) < 0.2
    are_ids = old.words[0] and old.rounding > 0.5 and steps.min() == 1
    if not is_even or are_ids or np.isin(new.points, old.points).all():
        return None
    below = position.astype(np.int64)
    is_inside = (old.points >= new.points[0]) & (old.points <= new.points[-1])
    is_fine = np.append(np.diff(new.points), 0)[below] <= _COARSEST * step
    is_covered = np.where(is_inside, is_fine | (error == 0), is_rounded)
    return below, np.where(is_covered, position - below, np.nan)
