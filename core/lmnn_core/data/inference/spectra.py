"""Recognises a spectrum: a run of columns whose names are in order, and whose values change smoothly."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset, ReadOptions, Role
from lmnn_core.data.inference.vocabulary import names_features
from lmnn_core.data.limits import MAX_COLUMNS
from lmnn_core.data.parsing.axis import (
    Axis,
    intensity_in,
    intensity_unit,
    is_another_axis,
    numbered_names,
    only_counts,
    unit_in,
)
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.interpolation import TrainingAxis, axis_in_names
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.parsing.numbers import read_numbers
from lmnn_core.data.spectrum import WAVENUMBERS, Spectrum
from lmnn_core.data.table import Findings, Table, reread
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError

_SAMPLED_ROWS, _SAMPLED_SPECTRA = 200, 30
_IS_UNNAMED = re.compile(r"(Unnamed: \d+)?").fullmatch  # as pandas calls a column without a name
_FEWEST_WITH_UNIT, _FEWEST_ON_AXIS, _FEWEST_COUNTED = 12, 24, 64
# Columns that are numbered like this may well be smooth, but are no spectrum.
_OTHER_SERIES = re.compile(
    r"(t|time|sec|second|ms|s|min|minute|h|hr|hour|d|day|w?k|week|month|y|yr|year|age|lag|visit|cycle|frame"
    r"|q|question|item|px|pixel|gene|pc|dim|emb|embedding)s?"
).fullmatch


def declare_points(table: Table, columns: Sequence[Column], options: ReadOptions) -> None:
    """Declares a spectrum's columns numeric before roles are guessed, so that none passes for an id.

    Without a header, or under names such as V1 for every column, the class may well be among them.
    """
    for place in table.spectrum.columns if table.spectrum else ():
        columns[place].is_point = True
    if options.no_spectrum or table.spectrum or not table.has_names or len(columns) < _FEWEST_WITH_UNIT:
        return
    titles = [each.name if each.declared in (None, Role.NUMERIC) else "" for each in columns]
    if (names := numbered_names(titles)) is None or len(names.places) == len(columns):
        return
    places = sorted(place for place in names.places.tolist() if columns[place].is_numeric)
    ends = [0, len(columns) - 1] if names.only_counts else []
    if len(places) < _FEWEST_WITH_UNIT or (names.words[0] in ("", "v", "column") and set(ends) & set(places)):
        return
    stride = -(-len(table.row_numbers) // _SAMPLED_ROWS)
    values = np.column_stack([columns[place].numbers.values[::stride] for place in places])
    if spectrum := find_spectrum([titles[place] for place in places], values):
        for column in (columns[places[index]] for index in spectrum.columns):
            column.is_point = bool(len(column.present))
            column.declared = Role.NUMERIC if column.is_point else column.declared


def with_spectrum(dataset: Dataset, table: Table, findings: Findings) -> Dataset:
    """Marks the features that are a spectrum, by the file's own word or by a guess."""
    encoded = dataset.encoders or {}
    names = ["" if each.categories or each.part_of in encoded else each.name for each in dataset.features]
    if table.spectrum is not None:
        places = {name: place for place, name in enumerate(names)}
        columns = np.array([places.get(table.names[index], -1) for index in table.spectrum.columns])
        spectrum = replace(table.spectrum, columns=columns).among(np.arange(len(names)))
    else:
        spectrum = find_spectrum(names, dataset.values, table.corner)
    if spectrum is None:
        return dataset
    subject = f"{len(spectrum.axis):,} columns, {spectrum.span(spectrum.axis[0], spectrum.axis[-1])},"
    if dataset.options.no_spectrum:
        text = f"{subject} look like a spectrum, but are taken as plain features."
        findings.add("no_spectrum", text, reread("Take them as a spectrum", no_spectrum=False))
        return dataset
    text = f"{subject} are taken as a spectrum."
    findings.add("spectrum", text, reread("They are no spectrum", no_spectrum=True))
    return replace(dataset, spectrum=spectrum)


def table_axis(table: Table, columns: Sequence[Column], fitted: Sequence[str]) -> TrainingAxis | None:
    """Gives the axis that a test file must agree with, before the training table is a `Dataset`."""
    if (spectrum := table.spectrum) is None:
        return axis_in_names(fitted) if any(column.is_point for column in columns) else None
    values = np.array([columns[place].numbers.values[:_FEWEST_WITH_UNIT] for place in spectrum.columns])
    names = [table.names[place] for place in spectrum.columns]
    return TrainingAxis(names, spectrum, intensity_unit(spectrum.intensity, values))


def has_spectra_down(table: Table) -> bool:
    """Whether the first column is an axis, and the other columns are spectra along it."""
    corner = table.names[0] if table.has_names else ""
    if not _FEWEST_WITH_UNIT <= len(table.row_numbers) <= MAX_COLUMNS or _OTHER_SERIES(corner.lower()):
        return False
    sampled = [table.columns[0], *table.columns[1 :: 1 + len(table.columns) // _SAMPLED_SPECTRA]]
    axis = read_numbers(sampled[0], ".", False).values
    axis = axis[is_point := ~np.isnan(axis)]  # the others may be rows of classes
    steps = np.diff(axis)
    if is_point.mean() < 0.9 or not ((steps > 0).all() or (steps < 0).all()) or only_counts(np.sort(axis)):
        return False
    # Rows in the order of a concentration are smooth downwards too, but fewer than a spectrum's points.
    is_even = np.quantile(np.abs(np.diff(steps) / steps[1:]), 0.9) < 0.2
    if not (names_features(corner) or unit_in(corner) or (is_even and len(axis) > len(table.columns))):
        return False
    values = np.array([read_numbers(cells, ".", False).values[is_point] for cells in sampled[1:]])
    if not values.size or np.isnan(values).mean() > 0.5:
        return False
    return find_spectrum([np.format_float_positional(x) for x in axis], values, corner) is not None


def with_one_axis(name: str, table: Table) -> Table:
    """Keeps only the first axis of a table that repeats it before each spectrum, as Cary's exports do."""
    if len(table.columns) < 4 or table.declares_class or len(table.row_numbers) > MAX_COLUMNS:
        return table
    count = len(table.columns) // 2 * 2  # a separator at each line's end may leave an empty column
    first, axes = read_numbers(table.columns[0], ".", False).values, []
    for cells in table.columns[2:count:2]:
        axes.append(read_numbers(cells, ".", False).values)
        if not is_another_axis(axes[-1], first):
            return table
    if any(any(as_texts(cells).to_pylist()) for cells in table.columns[count:]):
        return table
    kept = [0, *range(1, count, 2)]
    heading = [[row[place] for place in kept] for row in table.rows_above]
    for row, whole in zip(heading, table.rows_above, strict=True):
        if all(map(_IS_UNNAMED, row[1:])):  # each name stands above its spectrum's axis
            row[:] = ["", *whole[:count:2]]
    single = replace(
        table,
        names=[table.names[place] for place in kept],
        columns=[table.columns[place] for place in kept],
        declared={},
        heading=heading,
        column_numbers=(np.arange(1, count + 1) if table.column_numbers is None else table.column_numbers)[
            kept
        ],
    )
    if not has_spectra_down(single):
        return table
    if np.nanmax(np.abs(np.array(axes) - first)) > np.nanmin(np.abs(np.diff(first))) / 2:
        raise InputError(
            f"Each spectrum in {name} has an axis of its own, and those differ. "
            "Save each in a file of its own, and open their folder."
        )
    return single


def find_spectrum(titles: Sequence[str], values: Floats, corner: str = "") -> Spectrum | None:
    """Finds the columns of a spectrum. The less their names say, the more their values must show.

    The `corner` is a title for all the names, such as 'Wavelength (nm)'.
    """
    names = numbered_names(titles)
    if names and unit_in(corner) and not any(names.words):
        names = names._replace(words=("", corner.lower()))
    if names is None or not (spectrum := as_spectrum(names)):
        return None
    count = len(spectrum.axis)
    is_stated = bool(unit_in(" ".join(names.words))) and not names.only_counts
    fewest = _FEWEST_WITH_UNIT if is_stated else _FEWEST_COUNTED if names.only_counts else _FEWEST_ON_AXIS
    if count < fewest or (not is_stated and _is_other_series(names)):
        return None
    rows = _filled(values[:: -(-len(values) // _SAMPLED_ROWS), spectrum.columns])
    if names.only_counts:
        is_spectrum = (_varies_smoothly(rows, 0.2) or _has_bands(rows)) and not _has_lines(rows)
    else:
        is_spectrum = _varies_smoothly(rows, 0.5) or _has_bands(rows)
    return spectrum if is_spectrum else None


def as_spectrum(names: Axis) -> Spectrum | None:
    """Takes the columns as a spectrum, if they stand in the order of their numbers."""
    steps = np.diff(names.places)
    if not ((steps > 0).all() or (steps < 0).all()):
        return None
    order, words = np.argsort(names.places), " ".join(names.words)
    unit = "" if names.only_counts else unit_in(words) or ("" if any(names.words) else _usual_unit(names))
    intensity = intensity_in(words) if len(words.strip()) > 1 else ""  # A1 and T1 may be anything
    return Spectrum(names.places[order], names.points[order], unit, intensity)


def _usual_unit(names: Axis) -> str:
    """Knows the ranges that only one kind of instrument has: mid and near infrared."""
    low, high = names.points[[0, -1]]
    if (350 <= low <= 1000 and 3500 <= high <= 8000) or (3500 <= low <= 4500 and 7000 <= high <= 13000):
        return WAVENUMBERS
    return "nm" if 340 <= low <= 1400 and 2400 <= high <= 2502 else ""


def _is_other_series(names: Axis) -> bool:
    low, high = names.points[[0, -1]]
    are_years = low >= 1800 and high <= 2100 and np.median(np.diff(names.points)) in (1, 5)
    return bool(are_years or any(map(_OTHER_SERIES, names.words)))


def _filled(rows: Floats) -> Floats:
    """Bridges each row's gaps along the axis, and scales the whole so that no square overflows."""
    rows, places = rows[~np.isnan(rows).all(axis=1)], np.arange(rows.shape[1])
    for row in rows:
        if (is_gap := np.isnan(row)).any():
            row[is_gap] = np.interp(places[is_gap], places[~is_gap], row[~is_gap])
    return rows / (np.abs(rows).max(initial=0) or 1)


def _change(rows: Floats, lag: int) -> Floats:
    """For each column, the mean square of the difference from the column `lag` further on."""
    changes: Floats = np.square(rows[:, lag:] - rows[:, :-lag]).mean(axis=0)
    return changes


def _varies_smoothly(rows: Floats, share: float) -> bool:
    """Whether neighbouring columns vary together far more than distant ones.

    Sorted genes and the items of a questionnaire also vary together, but as much at any distance.
    """
    if len(rows) < 3 or (varies := np.ptp(rows, axis=0) > 0).mean() < 0.5:
        return False
    scores = (rows[:, varies] - rows[:, varies].mean(axis=0)) / rows[:, varies].std(axis=0)
    near, middle, far = (
        float(np.median(_change(scores, max(lag, 1))))
        for lag in (1, min(4, varies.sum() // 4), varies.sum() // 3)
    )
    return near < share * min(far, 1.0) and near < 0.9 * middle


def _has_bands(rows: Floats) -> bool:
    """Whether the mean rises and falls in rounded bands, as it does even where each row is noisy."""
    if not len(rows):
        return False
    mean = rows.mean(axis=0, keepdims=True)
    steps, (one, two) = np.diff(mean[0]), (float(_change(mean, lag).mean()) for lag in (1, 2))
    turns = min(steps.clip(min=0).sum(), -steps.clip(max=0).sum()) > 0.25 * np.ptp(mean)
    # Over two steps, noise changes as much as over one, a staircase twice as much, and a curve four times.
    is_shared = float(np.median(rows.var(axis=0))) < mean.var()
    return bool(turns and is_shared and two > 2.5 * one and one < 0.3 * mean.var())


def _has_lines(rows: Floats) -> bool:
    """Whether a column is as like one further on as like its neighbour, as in a flattened picture."""
    rows, count = rows - rows.mean(axis=0), rows.shape[1]
    lags, squares = np.arange(count // 4 + 1), np.cumsum(np.square(rows).sum(axis=0))
    products = np.fft.irfft(np.square(np.abs(np.fft.rfft(rows, 2 * count))).sum(axis=0))[lags]
    ends = squares[count - 1 - lags] + squares[-1] - np.append(0, squares)[lags]
    change, lines = (ends - 2 * products) / (count - lags), lags[6:]
    return bool(((change[lines] < 4 * change[1]) & (change[lines] < 0.6 * change[lines // 2])).any())
