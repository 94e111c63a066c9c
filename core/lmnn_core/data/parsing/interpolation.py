"""Brings a spectrum from one axis to another, and refuses it where it does not cover that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.parsing.axis import Axis, intensity_unit, numbered_names
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.data.table import Findings, Table
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import numbered_rows

# The widest step to interpolate over, in steps of the training axis: of any table, and of a smooth spectrum.
_COARSEST, _COARSEST_IF_SMOOTH = 1.5, 5.0
_HOLE = 3  # a step of so many usual ones is a stretch that was cut out
OTHER_SIZE = 20  # a ratio between intensities, as between percentages and fractions
_SAMPLED_ROWS = 20


def extent(points: Floats) -> str:
    return f"{len(points):,} points from {points.min():g} to {points.max():g}"


def same_points(old: Axis, new: Axis) -> Ints | None:
    """Finds each old point among the new ones, if their names differ only by rounding."""
    nearest = np.interp(old.points, new.points, np.arange(len(new.points))).round().astype(np.int64)
    error = np.abs(new.points[nearest] - old.points)
    is_rounded = error <= np.minimum(max(old.rounding, new.rounding), _steps(old.points) / 4)
    return nearest if is_rounded.all() and np.median(np.diff(nearest)) == 1 else None


def is_continuous(axis: Axis) -> bool:
    """Between the peaks of a list of masses there is nothing to interpolate, nor between OTU_8 and OTU_10."""
    steps = np.diff(axis.points)
    are_ids = axis.words[0] and axis.rounding > 0.5 and steps.min() == 1
    return bool(np.quantile(np.abs(np.diff(steps)) / steps[1:], 0.9) < 0.2 and not are_ids)


def _steps(points: Floats) -> Floats:
    """Gives each point's distance from its nearer neighbour."""
    steps = np.abs(np.diff(points))
    nearer: Floats = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    return nearer


def interpolation(wanted: Floats, given: Floats, is_smooth: bool = True) -> tuple[Ints, Floats]:
    """For each wanted point, the given one at or below it and the share of the way to the next, or else NaN.

    `given` rises. Instruments end a range at their own nearest point, so an end serves for less than a step.
    """
    step, own = _steps(wanted), np.diff(given)
    position = np.interp(wanted, given, np.arange(len(given)))
    error = np.abs(given[position.round().astype(np.int64)] - wanted)
    is_inside = (wanted >= given[0]) & (wanted <= given[-1])
    if (error < step / 100)[is_inside].all():  # the same points, but for rounding
        position = position.round()
    below, widest = position.astype(np.int64), _COARSEST * step
    if is_smooth:
        widest = np.maximum(widest, np.minimum(_HOLE * np.median(own), _COARSEST_IF_SMOOTH * step))
    is_fine = (np.append(own, 0)[below] <= widest) | (position == below)
    reach = 0.99 * np.minimum(np.maximum(step, np.median(own)), widest) if is_smooth else step / 4
    return below, np.where(np.where(is_inside, is_fine, error <= reach), position - below, np.nan)


def interpolated(wanted: Floats, x: Floats, y: Floats) -> Floats:
    """Gives a spectrum's values at other points, with NaN at those that it does not cover."""
    order = np.argsort(x)
    (below, shares), y = interpolation(wanted, x[order]), y[order]
    values: Floats = y[below] + shares * (y[below + (shares > 0)] - y[below])
    return values


class TrainingAxis(NamedTuple):
    """What new spectra must agree with."""

    names: Sequence[str]  # of the points
    spectrum: Spectrum
    intensity: str  # as `intensity_unit` gives it
    is_fitted: Bools | None = None  # (points,), unless all are
    is_smooth: bool = True

    @property
    def is_needed(self) -> Bools:
        return np.ones(len(self.names), bool) if self.is_fitted is None else self.is_fitted

    def is_among(self, points: Floats) -> bool:
        """Whether these points include all that are needed, so that nothing is interpolated."""
        return not interpolation(self.spectrum.axis, np.sort(points))[1][self.is_needed].any()

    def check_units(self, name: str, unit: str, intensity: str) -> None:
        for theirs, ours in ((unit, self.spectrum.unit), (intensity, self.intensity)):
            if theirs and ours and theirs != ours:
                raise InputError(
                    f"{name} is in {theirs}, but the training rows were in {ours}. Export it in that unit."
                )

    def interpolation_from(self, name: str, given: Floats) -> tuple[Ints, Floats]:
        """Gives the `interpolation` from these rising points, unless they leave out some that are needed."""
        axis = self.spectrum.axis
        below, shares = interpolation(axis, given, self.is_smooth)
        if len(lacking := axis[np.isnan(shares) & self.is_needed]):
            where = " to ".join(dict.fromkeys(f"{end:g}" for end in (lacking.min(), lacking.max())))
            raise InputError(
                f"{name} has {extent(given)}, and the training rows had {extent(axis[self.is_needed])}. "
                f"Its spectra must cover that range about as finely, and they don't at {where}."
                + (" A fit on a shorter range (--range) needs only that part." if self.is_smooth else "")
            )
        return below, shares

    def report(self, findings: Findings, name: str, given: Floats) -> None:
        axis = self.spectrum.axis[self.is_needed]
        text = (
            f"The spectra of {name}, {extent(given)}, are interpolated to the training rows' {extent(axis)}."
        )
        if np.median(_steps(given)) > _COARSEST * np.median(_steps(axis)):
            text += " They are coarser, so narrow bands may be lost."
        findings.add("interpolated", text, doubt=True)


def training_axis(trained: Dataset, is_fitted: Bools) -> TrainingAxis | None:
    """Gives the axis of a table's spectrum, if it has one. `is_fitted` marks the table's features."""
    if (spectrum := trained.spectrum) is None:
        return None
    names = [trained.features[column].name for column in spectrum.columns]
    rows = trained.values[:: 1 + len(trained.values) // _SAMPLED_ROWS, spectrum.columns]
    return TrainingAxis(
        names, spectrum, intensity_unit(spectrum.intensity, rows), is_fitted[spectrum.columns]
    )


def heights(rows: Floats) -> Floats:
    """Gives each spectrum's largest magnitude."""
    found: Floats = np.fmax(np.fmax.reduce(rows, axis=1, initial=0), -np.fmin.reduce(rows, axis=1, initial=0))
    return found


def doubt_heights(values: Floats, trained: Dataset, table: Table) -> None:
    """Doubts new spectra of quite another size, which SNV or a derivative would hide."""
    if trained.spectrum is None:
        return
    known = heights(trained.values[:: 1 + len(trained.values) // 500, trained.spectrum.columns])
    new = heights(values[:, trained.spectrum.columns])
    if (is_odd := (new > 0) & ((new > OTHER_SIZE * known.max()) | (OTHER_SIZE * new < known.min()))).any():
        rows = numbered_rows(table.row_numbers[is_odd].tolist())
        text = f"In {rows}, the intensities differ from the training rows' over {OTHER_SIZE}-fold."
        table.findings.add("unit", f"{text} They may be in another unit.", doubt=True)


def axis_in_names(names: Sequence[str]) -> TrainingAxis | None:
    """Gives the axis that columns' names spell, whatever their values are."""
    if (axis := numbered_names(names)) is None:
        return None
    return TrainingAxis([names[place] for place in axis.places], Spectrum(axis.places, axis.points), "")
