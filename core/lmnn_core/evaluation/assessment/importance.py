"""Which columns matter: what held-out rows lose when a column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.folds import Fold
from lmnn_core.evaluation.assessment.folds import FOLDS, FoldModel
from lmnn_core.evaluation.assessment.record import Importance
from lmnn_core.evaluation.assessment.shuffling import columns_of, falls_in_chance
from lmnn_core.evaluation.intervals import Z_95, row_weights, unit_sums
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.fitted import weighted
from lmnn_core.pipeline.soft.shares import soft_shares
from lmnn_core.utils.arrays import Floats, Ints

_TRIALS, _FEWEST_TRIALS, _MOST_REPEATS = 300, 20, 8  # shuffled rows for each column, in one fold
_MOST_VOTES = 10**8  # in one fold, unless the fewest trials need more
_OVERLAP = 1 + FOLDS / (FOLDS - 1)  # of the variance, since the folds share training rows (Nadeau and Bengio)
_ALIKE, _CORRELATED_ROWS, _CORRELATED_BLOCK = 0.9, 2000, 500


@dataclass(frozen=True, eq=False)
class Losses:
    rows: Ints  # some of a fold's held-out rows
    falls: Floats  # (rows, columns) in the probability of the row's own class


def measure_losses(model: FoldModel, dataset: Dataset, fold: Fold, seed: int, threads: Threads) -> Losses:
    (kept, held), pipeline, random = fold, model.pipeline, np.random.default_rng(seed)
    known, count = pipeline.known, len(columns_of(dataset.features))
    trials = int(np.clip(_MOST_VOTES // (count * len(kept)), _FEWEST_TRIALS, _TRIALS))
    chances = row_weights(dataset.labels[held], known.settings.balance)
    rows = random.choice(held, min(trials, len(held)), replace=False, p=chances)
    tried = np.tile(rows, min(trials // len(rows), _MOST_REPEATS))
    voters = known.points, known.training.labels, known.training.classes, known.width

    def vote(points: Floats) -> Floats:
        shares = soft_shares(points, *voters, threads)
        return shares if pipeline.class_weights is None else weighted(shares, pipeline.class_weights)

    falls = falls_in_chance(model, dataset, tried, random.choice(kept, len(tried)), vote)
    return Losses(rows, falls.reshape(-1, len(rows), count).mean(axis=0))


def importance_of(dataset: Dataset, folds: Sequence[Losses], is_balanced: bool) -> tuple[Importance, ...]:
    rows, falls = (
        np.concatenate([fold.rows for fold in folds]),
        np.concatenate([fold.falls for fold in folds]),
    )
    weights = row_weights(dataset.labels[rows], is_balanced)
    means = weights @ falls
    by_unit = unit_sums(
        (falls - means) * weights[:, None], None if dataset.groups is None else dataset.groups[rows]
    )
    reaches = Z_95 * np.sqrt(_OVERLAP * np.square(by_unit).sum(axis=0))
    stand_ins = _stand_ins(dataset)
    return tuple(
        Importance(column, mean, mean - reach, mean + reach, stand_ins.get(column))
        for column, mean, reach in zip(
            columns_of(dataset.features), means.tolist(), reaches.tolist(), strict=True
        )
    )


def _stand_ins(dataset: Dataset) -> dict[str, str]:
    """For each column that has one, the column whose ranks follow its own most closely."""
    features = dataset.features
    places = [i for i, each in enumerate(features) if not each.part_of and len(each.categories or ()) <= 2]
    sample = dataset.values[:: len(dataset.values) // _CORRELATED_ROWS + 1][:, places]
    ranks = rankdata(sample, axis=0, nan_policy="omit") - (np.sum(~np.isnan(sample), axis=0) + 1) / 2
    ranks = np.nan_to_num(ranks).astype(np.float32)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
    found = {}
    for start in range(0, len(places), _CORRELATED_BLOCK):
        likeness = np.abs(ranks[:, start : start + _CORRELATED_BLOCK].T @ ranks)
        np.fill_diagonal(likeness[:, start:], 0)
        for row in np.flatnonzero(likeness.max(axis=1) >= _ALIKE):
            found[features[places[start + row]].name] = features[places[likeness[row].argmax()]].name
    return found
