"""How unlike the training rows a new row is, and in which columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest, remoteness, usual_remoteness
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.preparation import Preparation, fit_preparation
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Bools, Floats, Ints

UNFAMILIAR = 0.99  # the novelty above which a row is flagged
_USUAL = 0.9  # each distance is taken over this quantile of its own, so that both have like tails
_RARE_OVERSHOOT, _OVERSHOOT_RANGE = 0.996, (0.5, 3.0)
_ODD_DEVIATIONS, _ODD_SHARE, _MOST_ODD = 2.0, 0.5, 3


@dataclass(frozen=True, eq=False)
class Ranges:
    """Outside these ends, a value is far from all that its column validated. NaN for a category."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, data: PreparedData) -> Self:
        """The ends are half a range beyond the training values, or up to three where those scatter so."""
        dataset, train = data.dataset, data.train
        ends, overshoots = np.full((2, len(dataset.features)), np.nan), np.zeros(len(train))
        for column, feature in enumerate(dataset.features):
            cells = dataset.values[train, column]
            if feature.categories is not None or len(rows := np.flatnonzero(~np.isnan(cells))) < 3:
                continue
            rows = rows[np.argpartition(cells[rows], [0, 1, -2, -1])[[0, 1, -2, -1]]]
            least, second, last_but_one, most = cells[rows]
            ends[:, column] = least, most
            for row, step, rest in (
                (rows[0], second - least, most - second),
                (rows[3], most - last_but_one, last_but_one - least),
            ):
                overshoots[row] = max(overshoots[row], min(step / rest, 1e6) if rest else 1e6 * (step > 0))
        slack = np.clip(np.quantile(overshoots, _RARE_OVERSHOOT), *_OVERSHOOT_RANGE) * (ends[1] - ends[0])
        slack += 1e-6 * np.abs(ends).max(axis=0)
        return cls(ends[0] - slack, ends[1] + slack)

    def exceeded_by(self, values: Floats) -> Bools:
        """Tells for each cell whether it is outside."""
        outside: Bools = (values < self.low) | (values > self.high)
        return outside


@dataclass(frozen=True, eq=False)
class Familiar:
    """What training rows look like to others that they were validated out from."""

    ranges: Ranges
    standardising: Preparation
    standard: Floats  # the training rows, standardised
    usual: Floats  # (2,) remoteness under the metric, and standardised
    scores: Floats  # sorted, of validated-out training rows

    @classmethod
    def of(cls, data: PreparedData, model: Pipeline, threads: Threads) -> Self:
        """The metric drops the very directions in which a strange row may differ, so both distances count."""
        assert model.calibration
        dataset, train, validated = data.dataset, data.train, model.calibration.rows
        standardising = fit_preparation(dataset, train, PreparationSettings("standard"))
        standard = standardising.transform(dataset.values[train])
        learned = model.calibration.remoteness * usual_remoteness(model.points, threads)
        both = np.array([learned, _from_others(standard, validated, model.target.units, threads)])
        usual = np.quantile(both, _USUAL, axis=1) if len(validated) else np.ones(2)
        usual = np.where(usual > 0, usual, np.maximum(both.max(axis=1, initial=0), 1e-9))
        return cls(Ranges.of(data), standardising, standard, usual, np.sort((both.T / usual).max(axis=1)))

    def novelty(self, values: Floats, learned: Floats, threads: Threads) -> Floats:
        """The share of known rows that are nearer to their neighbours, and 1 for a value far out of range."""
        plain = remoteness(self.standardising.transform(values), self.standard, threads)
        scores = np.maximum(learned / self.usual[0], plain / self.usual[1])
        # Below 100 known rows, one that is beyond them all must still be flagged.
        shares = self.scores.searchsorted(scores * (1 - 1e-9)) / max(len(self.scores), 1)
        return np.where(self.ranges.exceeded_by(values).any(axis=1), 1.0, shares)

    def odd_columns(self, values: Floats, threads: Threads) -> list[tuple[int, ...]]:
        """Names for each row the features that are out of range, or else set it apart from its nearest."""
        preparation, outside = self.standardising, self.ranges.exceeded_by(values)
        queries = preparation.transform(values)
        near = nearest(self.standard, min(_MOST_ODD, len(self.standard)), threads, queries)[0]
        found = []
        for query, rows, is_out in zip(queries, near, outside, strict=True):
            step = query - self.standard[rows].mean(axis=0)
            step = step if preparation.axes is None else step @ preparation.axes
            sizes = np.sqrt(np.bincount(preparation.input_columns, step**2, len(is_out)))
            is_odd = is_out if is_out.any() else sizes >= _ODD_SHARE * sizes.max()
            found.append(tuple(int(i) for i in np.argsort(-sizes, kind="stable") if is_odd[i])[:_MOST_ODD])
        return found


def _from_others(points: Floats, validated: Ints, units: Ints, threads: Threads) -> Floats:
    """The remoteness of the rows `validated` from the rest, but for their own group."""
    distances = np.empty(len(validated))
    pieces = min(units.max() + 1, 20)  # each search leaves out only a twentieth of the rows
    for piece in range(pieces):
        is_out = units % pieces == piece
        if not is_out.all():
            distances[is_out[validated]] = remoteness(
                points[validated[is_out[validated]]], points[~is_out], threads
            )
    return distances
