"""The errors of the nearest-neighbour vote under a metric, and under its two rivals."""

from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.scores import Score
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import balancing_weights
from lmnn_core.model.rules.knn import vote_by_k, vote_nearest, vote_shares
from lmnn_core.preprocessing.preparation import fit_preparation
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import FitSettings, PreparationSettings
from lmnn_core.utils.arrays import Floats, Ints

PCA_VARIANCE = 0.95
_LARGEST_K_SHOWN = 15


def score_vote(points: Floats, data: PreparedData, voters: int, threads: Threads) -> Score:
    """`points` are all rows of the dataset, under the metric."""
    predictions, error, error_by_k = _judge(points, data, None, voters, threads)
    return replace(
        score_vote_on_test_rows(points, data, voters, threads),
        train_predictions=predictions,
        train_error=error,
        train_error_by_k=error_by_k,
    )


def score_vote_on_test_rows(points: Floats, data: PreparedData, voters: int, threads: Threads) -> Score:
    predictions, error, error_by_k = _judge(points, data, data.test, voters, threads)
    return Score(None, predictions, None, error, np.empty(0), error_by_k)


def _judge(
    points: Floats, data: PreparedData, rows: Ints | None, voters: int, threads: Threads
) -> tuple[Ints, float | None, Floats]:
    """Their classes, the error, and that for each k. Without `rows`, of each training row by the others."""
    labels, k = data.dataset.labels, min(max(voters, _LARGEST_K_SHOWN), len(data.train))
    queries, truth = (None, labels[data.train]) if rows is None else (points[rows], labels[rows])
    if not len(truth):
        return truth, None, np.empty(0)
    winners = vote_by_k(queries, points[data.train], labels[data.train], k, threads)
    errors, column = np.mean(winners != truth[:, None], axis=0), min(voters, k) - 1
    return winners[:, column].copy(), float(errors[column]), errors


def standardised(dataset: Dataset, known: Ints, asked: Ints) -> tuple[Floats, Floats]:
    """Those two sets of rows, by the means and deviations of the first."""
    preparation = fit_preparation(dataset, known, PreparationSettings("standard"))
    return preparation.transform(dataset.values[known]), preparation.transform(dataset.values[asked])


def plain_vote(
    queries: Floats, points: Floats, labels: Ints, settings: FitSettings, threads: Threads
) -> Ints:
    """With as many voters as `settings` give, and balanced if they are."""
    if not settings.balance:
        return vote_nearest(queries, points, labels, settings.voters, threads)
    classes = int(labels.max()) + 1
    shares = vote_shares(queries, points, labels, settings.voters, classes, threads)
    found: Ints = (shares * balancing_weights(labels, classes)).argmax(axis=1)
    return found


def principal_components(data: PreparedData, rows: Ints | None = None) -> Floats:
    """All rows on the axes that hold 95% of the variance of `rows`, which are else the training rows."""
    rows = data.train if rows is None else rows
    centred: Floats = data.features - data.features[rows[0]]
    if not (train := centred[rows]).any():
        return centred
    train -= (mean := train.mean(axis=0))
    is_tall = len(train) > train.shape[1]
    variances, vectors = np.linalg.eigh(train.T @ train if is_tall else train @ train.T)
    variances, vectors = variances[::-1].clip(min=0), vectors[:, ::-1]
    kept = np.searchsorted(np.cumsum(variances) / variances.sum(), PCA_VARIANCE, side="right") + 1
    axes = vectors[:, :kept] if is_tall else train.T @ vectors[:, :kept] / np.sqrt(variances[:kept])
    projected: Floats = centred @ axes - mean @ axes
    return projected


def uncentred_components(data: PreparedData) -> Floats:
    """The classroom's PCA, which keeps every component and so only rotates the rows."""
    train = data.features[data.train]
    rotated: Floats = data.features @ np.linalg.eigh(train.T @ train)[1]
    return rotated
