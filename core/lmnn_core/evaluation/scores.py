"""How well held-out rows were predicted: a method's errors, each class's rates, and the calibration."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.data.target import Numbers, Target, is_known
from lmnn_core.evaluation.statistics import Interval, proportion, root_mean, unit_sums, wilson
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes


@dataclass(frozen=True, eq=False)
class Score:
    """One method's predictions, in the order of a run's training rows and its `judged_rows`.

    Where Stop left time for only a sample of the rows, the others have the target's `unknown`.
    """

    train_predictions: Outcomes | None  # leave-one-out; None for a rule that has no such form
    test_predictions: Outcomes
    train_error: float | None
    test_error: float | None  # None without test rows
    train_error_by_k: Floats  # entry 0 is k = 1; empty for a rule that is no vote
    test_error_by_k: Floats

    @property
    def train_rows(self) -> int:
        """How many rows the training error is of."""
        return 0 if self.train_predictions is None else int(is_known(self.train_predictions).sum())

    @property
    def test_rows(self) -> int:
        return int(is_known(self.test_predictions).sum())

    @classmethod
    def of_test_rows(cls, predictions: Outcomes, truth: Target) -> Self:
        error = truth.error(predictions) if len(truth) else None
        return cls(None, predictions, None, error, np.empty(0), np.empty(0))


def error_interval(truth: Target, predictions: Outcomes, is_balanced: bool, overlap: float) -> Interval:
    """Gives `truth.error`, with its 95% interval."""
    if isinstance(truth, Numbers):
        return root_mean(truth.losses(predictions), truth.groups, overlap)
    return proportion(truth.losses(predictions), truth.weights(is_balanced), truth.groups, overlap)


@dataclass(frozen=True)
class NumberScores:
    """How near predicted numbers came. Errors are in the outcome's unit."""

    rmse: float
    mae: float
    r2: float | None  # None where the judged rows all have one value
    coverage: float | None  # the share of rows inside their intervals

    @classmethod
    def of(cls, truth: Target, predictions: Floats, intervals: Floats | None = None) -> Self:
        values, rmse = truth.values, truth.error(predictions)
        is_inside = None if intervals is None else (intervals[:, 0] <= values) & (values <= intervals[:, 1])
        return cls(
            rmse,
            float(np.abs(values - predictions).mean()),
            float(1 - (rmse / values.std()) ** 2) if np.ptp(values) else None,
            None if is_inside is None else float(is_inside.mean()),
        )


MEASURES = {
    "sensitivity": "Of the class's rows, the share that is found",
    "specificity": "Of the other rows, the share that is not taken for it",
    "precision": "Of the rows taken for it, the share that is right",
    "auc": "The chance that one of its rows gets a higher probability than another row does",
}
_CURVE_POINTS, _BINS = 200, 10
_MOST_WORTH = 6  # times the smaller side's rows; an area of 0.5 is worth 1.5 to 3 times


@dataclass(frozen=True, eq=False)
class ClassScores:
    label: int
    rows: int
    sensitivity: Interval
    specificity: Interval
    precision: Interval | None  # None if no row was taken for it
    auc: Interval
    roc: Floats  # (2, points): the share of other rows that is taken for it, and the sensitivity
    thresholds: Floats  # (points,) the least probability that counts at each; infinite at the first


def class_scores(
    truth: Target, probabilities: Floats, predictions: Outcomes, overlap: float
) -> list[ClassScores]:
    """Scores each class that has rows, with variances `overlap` times as large. A number has none."""
    if isinstance(truth, Numbers):
        return []
    groups, scores = truth.groups, []

    def rate(hits: Bools, among: Bools) -> Interval:
        hit = hits[among].astype(np.float64)
        return proportion(hit, np.ones(len(hit)), None if groups is None else groups[among], overlap)

    for label in np.flatnonzero(truth.sizes).tolist():
        is_own, is_taken = truth.values == label, predictions == label
        scores.append(
            ClassScores(
                label,
                int(is_own.sum()),
                rate(is_taken, is_own),
                rate(~is_taken, ~is_own),
                rate(is_own, is_taken) if is_taken.any() else None,
                _auc(probabilities[:, label], is_own, groups, overlap),
                *_roc(probabilities[:, label], is_own),
            )
        )
    return scores


def calibration_error(probabilities: Floats, truth: Ints) -> float:
    """How far confidence is from the share that is right, on average over equal bins of confidence."""
    confidence = probabilities.max(axis=1)
    places = np.minimum((confidence * _BINS).astype(np.int64), _BINS - 1)
    return float(
        np.abs(np.bincount(places, confidence - (probabilities.argmax(axis=1) == truth))).sum() / len(truth)
    )


def area_under_roc(probabilities: Floats, is_own: Bools) -> float:
    return float(_share_below(probabilities[is_own], probabilities[~is_own]).mean())


def _auc(probabilities: Floats, is_own: Bools, groups: Ints | None, overlap: float) -> Interval:
    """The variance is DeLong's, and the interval Wilson's so that it stays within 0 and 1."""
    own, others = probabilities[is_own], probabilities[~is_own]
    beaten, beaten_by = _share_below(own, others), 1 - _share_below(others, own)
    area, deviations = float(beaten.mean()), np.empty(len(probabilities))
    deviations[is_own], deviations[~is_own] = (beaten - area) / len(own), (beaten_by - area) / len(others)
    variance = np.square(unit_sums(deviations, groups)).sum()
    fewest = min(side.sum() if groups is None else len(set(groups[side])) for side in (is_own, ~is_own))
    count = area * (1 - area) / variance if variance > 1e-24 else 0
    # Near 1 the variance rests on a few misordered pairs, and fails. No area is surer than its rows allow.
    return wilson(area, float(np.clip(count, fewest, _MOST_WORTH * fewest)) / overlap)


def _share_below(values: Floats, others: Floats) -> Floats:
    """A tie counts half."""
    ordered = np.sort(others)
    below: Floats = (
        (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2 / len(others)
    )
    return below


def _roc(probabilities: Floats, is_own: Bools) -> tuple[Floats, Floats]:
    from sklearn.metrics import roc_curve

    curve = np.array(roc_curve(is_own, probabilities))
    if curve.shape[1] > _CURVE_POINTS:
        along = curve[:2].sum(axis=0).searchsorted(np.linspace(0, 2, _CURVE_POINTS))
        curve = curve[:, np.unique(along.clip(max=curve.shape[1] - 1))]
    return curve[:2], curve[2]
