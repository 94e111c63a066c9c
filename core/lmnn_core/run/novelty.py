"""How unlike the training rows a new row is, and in which columns.

Every threshold comes from training rows that were left out of what they are measured against.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest, remoteness, spread
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.preprocessing.steps import Encode
from lmnn_core.utils.arrays import Bools, Floats

UNFAMILIAR = 0.99  # the novelty above which a row is flagged
_USUAL = 0.9  # each distance is taken over this quantile of its own, so that both have like tails
_RARE = 0.996  # the quantile of the training rows' own overshoots that a value has to pass
_LEAST_SLACK = 0.5  # ranges
_FOLDS_DIFFER = 0.1  # from the final metric, in scale. In many dimensions, ordinary rows differ by less
_PIECES = 20  # each is left out in turn
_ODD_SHARE, _MOST_ODD = 0.5, 3


@dataclass(frozen=True, eq=False)
class Ranges:
    """Outside these ends, a value is far from all that its column held. They are NaN where there are none."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, data: PreparedData) -> Self:
        """The ends are half a range beyond the training values, or more where those overshoot each other."""
        cells = data.dataset.values[data.train]
        counts, ends = np.sum(~np.isnan(cells), axis=0), np.full((2, cells.shape[1]), np.nan)
        encoding = data.preparation.encoding
        columns = encoding.input_columns[
            (encoding.input_categories < 0) & (counts[encoding.input_columns] >= 3)
        ]
        places = np.array([0, 1, -2, -1])[:, None] % counts[columns]
        rows = np.take_along_axis(np.argsort(cells[:, columns], axis=0), places, axis=0)
        least, second, last_but_one, most = cells[rows, columns]
        steps, rests = (
            np.array([second - least, most - last_but_one]),
            np.array([most - second, last_but_one - least]),
        )
        overshoots, is_lone = np.zeros(len(cells)), np.zeros(len(cells), bool)
        np.maximum.at(overshoots, rows[[0, -1]], steps / np.where(rests > 0, rests, np.inf))
        is_lone[rows[[0, -1]][(steps > 0) & (rests == 0)]] = True

        # Where the rows are too few to show so rare an overshoot, a long tail is assumed.
        rare = np.quantile(overshoots, _RARE) * max(1 / ((1 - _RARE) * len(cells)), 1)
        slack = max(rare, _LEAST_SLACK) * (most - least)
        if is_lone.mean() > 1 - _RARE:  # ordinary rows do stray from a column that all others agree in
            slack[(rests == 0).any(axis=0)] = np.nan
        slack += 1e-6 * np.maximum(np.abs(least), np.abs(most))
        ends[:, columns] = least - slack, most + slack
        return cls(*ends)

    def exceeded_by(self, values: Floats) -> Bools:
        """Tells for each cell whether it is outside."""
        outside: Bools = (values < self.low) | (values > self.high)
        return outside


@dataclass(frozen=True, eq=False)
class Familiar:
    """What training rows look like to others that they were held out from."""

    ranges: Ranges
    encoding: Encode
    weights: Floats  # that standardise the encoded rows
    standard: Floats  # the training rows, standardised
    usual: Floats  # (2,) remoteness under the metric, and standardised
    scores: Floats  # sorted, of held-out training rows

    @classmethod
    def of(cls, data: PreparedData, model: Pipeline, threads: Threads) -> Self:
        """The metric drops the very directions in which a strange row may differ, so both distances count."""
        assert model.calibration
        encoding, rows, units = data.preparation.encoding, model.calibration.rows, model.target.units
        inputs, plain = encoding.transform(data.dataset.values[data.train]), np.zeros(len(rows))
        for piece in range(min(units.max() + 1, _PIECES) if len(rows) else 0):
            # A row that has a say in the deviations looks nearer than a new one, which adds up over columns.
            is_out = units % _PIECES == piece
            others, is_asked = inputs[~is_out], is_out[rows]
            weights = _standardising(others, encoding)
            plain[is_asked] = remoteness(inputs[rows[is_asked]] * weights, others * weights, threads)
        blur = np.exp(_FOLDS_DIFFER * np.random.default_rng(0).normal(size=len(rows)))
        both = np.array([model.calibration.remoteness * spread(model.points) * blur, plain])
        usual = np.quantile(both, _USUAL, axis=1) if len(rows) else np.ones(2)
        usual = np.where(usual > 0, usual, np.maximum(both.max(axis=1, initial=0), 1e-9))
        weights, scores = _standardising(inputs, encoding), np.sort((both.T / usual).max(axis=1))
        return cls(Ranges.of(data), encoding, weights, inputs * weights, usual, scores)

    def novelty(self, values: Floats, learned: Floats, threads: Threads) -> Floats:
        """Gives the share of known rows that are nearer to their neighbours, and 1 far out of range."""
        plain = remoteness(self.encoding.transform(values) * self.weights, self.standard, threads)
        scores = np.maximum(learned / self.usual[0], plain / self.usual[1])
        count = len(self.scores)
        shares = self.scores.searchsorted(scores * (1 - 1e-9)) / (count + 1)
        if count:  # beyond all known rows, the tail fades as that of their farthest tenth does
            tail = self.scores[-max(count // 10, 2) :]
            beyond = np.maximum(scores - tail[-1], 0) / max(tail.mean() - tail[0], 1e-9)
            shares -= np.expm1(-beyond) / (count + 1)
        return np.where(self.ranges.exceeded_by(values).any(axis=1), 1.0, shares)

    def odd_columns(self, values: Floats, threads: Threads) -> list[tuple[int, ...]]:
        """Names for each row the features that are out of range, or else set it apart from its nearest."""
        queries, outside = self.encoding.transform(values) * self.weights, self.ranges.exceeded_by(values)
        near = nearest(self.standard, min(_MOST_ODD, len(self.standard)), threads, queries)[0]
        found = []
        for query, rows, is_out in zip(queries, near, outside, strict=True):
            step = query - self.standard[rows].mean(axis=0)
            sizes = np.sqrt(np.bincount(self.encoding.input_columns, step**2, len(is_out)))
            odd = np.flatnonzero(is_out if is_out.any() else sizes >= _ODD_SHARE * sizes.max())
            found.append(tuple(odd[np.argsort(-sizes[odd], kind="stable")][:_MOST_ODD].tolist()))
        return found


def _standardising(inputs: Floats, encoding: Encode) -> Floats:
    """Gives each input's weight. Indicators keep theirs, and a constant is left to `Ranges`."""
    deviations = np.where(np.ptp(inputs, axis=0) > 0, inputs.std(axis=0), np.inf)
    weights: Floats = 1 / np.where(encoding.input_categories < 0, np.maximum(deviations, 1e-300), 1.0)
    return weights
