"""One column's values by class, or against the outcome, as a point for each row."""

from dataclasses import dataclass, field

import numpy as np

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.preprocessing.columns import column_features, column_values
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import number, quoted

SPREAD = 0.32  # of a strip's points, to either side of its middle
_BLOCK_CELLS = 4_000_000
_WEAK = 0.1  # a rank correlation


@dataclass(frozen=True, eq=False)
class ColumnView:
    name: str
    summary: str  # which class is high, or which way the outcome goes
    points: Floats  # (rows, 2); NaN where a row has no value
    titles: tuple[str, str]  # of the axes
    strips: tuple[str, ...] = ()  # the classes or categories that stand at x = 0, 1, …
    quartiles: dict[int, Floats] = field(default_factory=dict)  # three for each strip that has rows


def view_column(data: PreparedData, name: str) -> ColumnView:
    """A band is shown by its mean after the pretreatment."""
    dataset, view, features = data.dataset, outcome_view(data.dataset), column_features(data.dataset)
    feature, place = features[name], list(features).index(name)
    blocks = np.array_split(dataset.values, dataset.values.size // _BLOCK_CELLS + 1)
    values = np.concatenate(
        [column_values(dataset, data.preparation, each)[:, place].copy() for each in blocks]
    )
    if np.isnan(values).all():
        raise InputError(f"{quoted(name)} has no single value for a row, or none that the run uses.")
    if feature and feature.categories:
        codes = np.where(values >= 0, values, -1).astype(np.int64)
        if dataset.is_numeric:
            return _strips(name, feature.categories, codes, view.values, (name, view.title))
        return _shares(name, feature.categories, codes, dataset.labels, dataset.class_names)
    title = f"{name} ({feature.unit})" if feature and feature.unit else name
    if feature is None:
        title = "Pretreated mean" if data.preparation.pretreatments else "Mean of the band"
    if not dataset.is_numeric:
        return _strips(name, dataset.class_names, dataset.labels, values, (view.title, title))
    points = np.column_stack([values, np.where(np.isnan(values), np.nan, view.values)])
    return ColumnView(name, _trend(points[~np.isnan(values)]), points, (title, view.title))


def _strips(
    name: str, names: tuple[str, ...], codes: Ints, values: Floats, titles: tuple[str, str]
) -> ColumnView:
    is_known = (codes >= 0) & ~np.isnan(values)
    quartiles = {
        code: np.quantile(values[is_known & (codes == code)], [0.25, 0.5, 0.75])
        for code in np.unique(codes[is_known]).tolist()
    }
    low, high = (end(quartiles, key=lambda code: quartiles[code][1]) for end in (min, max))
    least, most = (number(quartiles[code][1]) for code in (low, high))
    summary = f"Highest in {quoted(names[high])} (median {most}), lowest in {quoted(names[low])} ({least})"
    if low == high:
        summary = f"The median is {most} in each"
    points = np.where(is_known[:, None], np.column_stack([_jittered(codes), values]), np.nan)
    return ColumnView(name, summary, points, titles, names, quartiles)


def _shares(
    name: str, names: tuple[str, ...], codes: Ints, labels: Ints, classes: tuple[str, ...]
) -> ColumnView:
    """Stacks each category's rows by class, from 0 to 100%."""
    heights, shares = np.full(len(codes), np.nan), np.full((len(names), len(classes)), np.nan)
    for code in np.unique(codes[codes >= 0]):
        rows = np.flatnonzero(codes == code)
        heights[rows[np.argsort(labels[rows], kind="stable")]] = (
            100 * (np.arange(len(rows)) + 0.5) / len(rows)
        )
        shares[code] = np.bincount(labels[rows], minlength=len(classes)) / len(rows)
    # Told of is the class that the categories set apart most; of two, the rarer.
    overall, sizes = (
        np.bincount(labels, minlength=len(classes)) / len(labels),
        np.bincount(codes + 1, minlength=len(names) + 1)[1:],
    )
    label = int(np.argmax(sizes @ np.nan_to_num(shares - overall) ** 2 / np.maximum(overall, 1e-12)))
    high, low = np.nanargmax(shares[:, label]), np.nanargmin(shares[:, label])
    summary = (
        f"Class {quoted(classes[label])} is {shares[high, label]:.0%} of {quoted(names[high])}, "
        f"and {shares[low, label]:.0%} of {quoted(names[low])}"
    )
    points = np.column_stack([np.where(codes >= 0, _jittered(codes), np.nan), heights])
    return ColumnView(name, summary, points, (name, "Share of rows (%)"), names)


def _trend(points: Floats) -> str:
    from scipy.stats import spearmanr

    if not np.ptp(points, axis=0).all():
        return "It does not vary with the outcome"
    rho = spearmanr(*points.T).statistic
    way = "hardly rises or falls" if abs(rho) < _WEAK else "rises" if rho > 0 else "falls"
    return f"The outcome {way} with it (rank correlation {rho:z.2f})"


def _jittered(codes: Ints) -> Floats:
    return codes + np.random.default_rng(0).uniform(-SPREAD, SPREAD, len(codes))
