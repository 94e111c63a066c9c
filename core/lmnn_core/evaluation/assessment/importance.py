"""Which columns matter: what held-out rows lose when a column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Importance
from lmnn_core.evaluation.shuffling import falls_in_merit
from lmnn_core.evaluation.statistics import Z_95, unit_sums
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Pipeline, reweighted
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.preprocessing.columns import features_by_column, fitted_columns
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.validation.splits import FOLDS, Fold

_TRIALS, _FEWEST_TRIALS, _MOST_REPEATS = 300, 20, 8  # shuffled rows for each column, in one fold
_MOST_VOTES = 10**8  # in one fold, unless the fewest trials need more
_OVERLAP = 1 + FOLDS / (FOLDS - 1)  # of the variance, since the folds share training rows (Nadeau and Bengio)
_CORRELATED, _CORRELATED_ROWS, _CORRELATED_BLOCK = 0.9, 2000, 500


@dataclass(frozen=True, eq=False)
class Losses:
    rows: Ints  # some of a fold's held-out rows
    falls: Floats  # (rows, columns) in the probability of the row's own class, or in R²


def measure_losses(model: Pipeline, dataset: Dataset, fold: Fold, threads: Threads) -> Losses:
    assert model.calibration
    random, columns = np.random.default_rng(fold.seed), fitted_columns(dataset, model.settings.preparation)
    count = len(columns)
    trials = int(np.clip(_MOST_VOTES // (count * len(fold.train)), _FEWEST_TRIALS, _TRIALS))
    weights = dataset.target.only(fold.validation).weights(model.settings.balance)
    rows = random.choice(fold.validation, min(trials, len(weights)), replace=False, p=weights)
    tried, temperature = np.tile(rows, min(trials // len(rows), _MOST_REPEATS)), model.calibration.temperature

    def vote(points: Floats) -> Floats:
        return reweighted(
            soft_vote(points, model.points, model.target, temperature, threads), model.class_weights
        )

    found = falls_in_merit(
        model, dataset, columns.values(), tried, random.choice(fold.train, len(tried)), vote
    )
    is_fitted = [name in columns for name in features_by_column(dataset)]
    falls = np.zeros((len(rows), len(is_fitted)))
    falls[:, is_fitted] = found.reshape(-1, len(rows), count).mean(axis=0)
    return Losses(rows, falls)


def importance_of(dataset: Dataset, folds: Sequence[Losses], is_balanced: bool) -> tuple[Importance, ...]:
    rows, falls = (
        np.concatenate([fold.rows for fold in folds]),
        np.concatenate([fold.falls for fold in folds]),
    )
    truth = dataset.target.only(rows)
    weights = truth.weights(is_balanced)
    means = weights @ falls
    by_unit = unit_sums((falls - means) * weights[:, None], truth.groups)
    reaches = Z_95 * np.sqrt(_OVERLAP * np.square(by_unit).sum(axis=0))
    stand_ins = _stand_ins(dataset)
    return tuple(
        Importance(column, mean, mean - reach, mean + reach, stand_ins.get(column))
        for column, mean, reach in zip(
            features_by_column(dataset), means.tolist(), reaches.tolist(), strict=True
        )
    )


def _stand_ins(dataset: Dataset) -> dict[str, str]:
    """Finds for each column, if there is one, the column whose ranks follow its own most closely."""
    from scipy.stats import rankdata  # slow to load, and a plain fit imports this file

    features, own = dataset.features, features_by_column(dataset)
    places = [i for i, each in enumerate(features) if each.name in own and len(each.categories or ()) <= 2]
    sample = dataset.values[:: len(dataset.values) // _CORRELATED_ROWS + 1][:, places]
    ranks = rankdata(sample, axis=0, nan_policy="omit") - (np.sum(~np.isnan(sample), axis=0) + 1) / 2
    ranks = np.nan_to_num(ranks).astype(np.float32)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
    found = {}
    for start in range(0, len(places), _CORRELATED_BLOCK):
        likeness = np.abs(ranks[:, start : start + _CORRELATED_BLOCK].T @ ranks)
        np.fill_diagonal(likeness[:, start:], 0)
        for row in np.flatnonzero(likeness.max(axis=1) >= _CORRELATED):
            found[features[places[start + row]].name] = features[places[likeness[row].argmax()]].name
    return found
