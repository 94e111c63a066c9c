"""Recognises a spectrum: a run of columns whose names are in order, and whose values change smoothly."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.parsing.axis import Axis, numbered_names, unit_in
from lmnn_core.data.spectrum import WAVENUMBERS, Spectrum
from lmnn_core.data.table import Findings, Table, reread
from lmnn_core.utils.arrays import Floats

_SAMPLED_ROWS = 200
_FEWEST_WITH_UNIT, _FEWEST_ON_AXIS, _FEWEST_COUNTED = 12, 24, 64
# Columns that are numbered like this may well be smooth, but are no spectrum.
_OTHER_SERIES = re.compile(
    r"(t|time|sec|second|ms|s|min|minute|h|hr|hour|d|day|w?k|week|month|y|yr|year|age|lag|visit|cycle|frame"
    r"|q|question|item|px|pixel|gene|pc|dim|emb|embedding)s?"
).fullmatch
_INTENSITIES = {"abs": "absorbance", "refl": "reflectance", "trans": "transmittance"}


def with_spectrum(dataset: Dataset, table: Table, findings: Findings) -> Dataset:
    """Marks the features that are a spectrum, by the file's own word or by a guess."""
    if dataset.options.no_spectrum:
        return dataset
    if table.spectrum is not None:
        places = {
            feature.name: place for place, feature in enumerate(dataset.features) if not feature.categories
        }
        columns = np.array([places.get(table.names[index], -1) for index in table.spectrum.columns])
        fitted = np.arange(len(dataset.features))
        return replace(dataset, spectrum=replace(table.spectrum, columns=columns).among(fitted))
    encoded = dataset.encoders or {}
    names = ["" if each.categories or each.part_of in encoded else each.name for each in dataset.features]
    if spectrum := find_spectrum(names, dataset.values):
        span = spectrum.span(spectrum.axis[0], spectrum.axis[-1])
        text = f"{len(spectrum.axis):,} columns, {span}, are taken as a spectrum."
        findings.add("spectrum", text, reread("They are no spectrum", no_spectrum=True))
    return replace(dataset, spectrum=spectrum)


def find_spectrum(titles: Sequence[str], values: Floats) -> Spectrum | None:
    """Finds the columns of a spectrum. The less their names say, the more their values must show."""
    names = numbered_names(titles)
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
    intensity = next((name for start, name in _INTENSITIES.items() if start in words), "")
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
