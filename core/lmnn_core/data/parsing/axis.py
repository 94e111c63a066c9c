"""Columns that are named by points on an axis, as a spectrum's are, and the units of spectra."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmnn_core.data.spectrum import LARGEST_FRACTION, LIGHT, WAVENUMBERS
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
_INTENSITIES = {
    "absorbance": r"abs(orbance|orption)?|^a$|log\W*1\W*[rt]|optical density",
    "transmittance": r"trans(mittance|mission|\W*$)|^%? ?t\W*$",
    "reflectance": r"refl(ectance|ection)?|^%? ?r\W*$",
    "Kubelka–Munk": r"kubelka",
    "counts": r"counts?|cps",
}
_FEWEST_POINTS = 8


class Axis(NamedTuple):
    places: Ints  # of its names, in rising order of their points
    points: Floats
    rounding: float  # how far a name may be from its true point
    words: tuple[str, str]  # before and after each number

    @property
    def only_counts(self) -> bool:
        return only_counts(self.points)


def only_counts(points: Floats) -> bool:
    """Whether rising numbers are 1, 2, 3 and so on, which say nothing of where a column lies."""
    return bool(0 <= points[0] <= 3 and np.median(np.diff(points)) == 1)


def is_another_axis(values: Floats, axis: Floats) -> bool:
    """Whether a column is no intensity, but follows from the axis: shifted, or as wavenumbers from nm."""
    is_known = ~np.isnan(values + axis)
    values, axis = values[is_known], axis[is_known]
    steps = np.diff(values)
    if len(values) < _FEWEST_POINTS or not ((steps > 0).all() or (steps < 0).all()) or not np.ptp(axis):
        return False
    forms = (axis, 1 / axis) if axis.all() else (axis,)
    misses = (np.abs(np.polynomial.Polynomial.fit(form, values, 1)(form) - values).max() for form in forms)
    return bool(min(misses) < np.abs(steps).min() / 2)


def unit_in(text: str) -> str:
    """Finds the unit of a spectrum's axis in a title such as 'Wavenumber (1/cm)', or gives empty text."""
    found = (
        unit for unit, forms in _UNITS.items() if re.search(rf"(?<![a-z])({forms})(?![a-z])", text.lower())
    )
    return next(found, "")


def intensity_in(text: str) -> str:
    """Finds what a spectrum measures in a title such as '%T' or 'Absorbance (AU)', or gives empty text."""
    text = text.lower().strip(" \t,;:=")
    return next(
        (
            kind
            for kind, forms in _INTENSITIES.items()
            if re.search(rf"\b({forms})(?![a-z])|^(?=%)({forms})", text)
        ),
        "",
    )


def intensity_unit(intensity: str, values: Floats) -> str:
    """Tells percentages from fractions, which files call by one name."""
    is_percent = intensity in LIGHT and np.nanquantile(values, 0.9) > LARGEST_FRACTION
    return f"% {intensity}" if is_percent else intensity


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
