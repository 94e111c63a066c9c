"""The errors of the nearest-neighbour vote under a metric, and under its two rivals."""

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.features import fit_preparation
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.score import Score
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.fitted import balancing_weights
from lmnn_core.pipeline.rules.vote import vote_by_k, vote_nearest, vote_shares
from lmnn_core.settings import FitSettings, PreparationSettings

PCA_VARIANCE = 0.95
_LARGEST_K_SHOWN = 15


def score_vote(points: Floats, data: PreparedData, voters: int, threads: Threads) -> Score:
    """`points` are all rows of the dataset, under the metric."""
    labels, train = data.dataset.labels, points[data.train]
    k = min(max(voters, _LARGEST_K_SHOWN), len(train))
    column = min(voters, k) - 1
    on_train = vote_by_k(None, train, labels[data.train], k, threads)
    on_test = vote_by_k(points[data.test], train, labels[data.train], k, threads)
    train_errors = np.mean(on_train != labels[data.train, None], axis=0)
    test_errors = np.mean(on_test != labels[data.test, None], axis=0) if len(data.test) else np.empty(0)
    return Score(
        on_train[:, column].copy(),
        on_test[:, column].copy(),
        float(train_errors[column]),
        float(test_errors[column]) if len(data.test) else None,
        train_errors,
        test_errors,
    )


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


def principal_components(data: PreparedData) -> Floats:
    """All rows on the axes that hold 95% of the training rows' variance."""
    centred: Floats = data.features - data.features[data.train[0]]
    train = centred[data.train]
    if not train.any():
        return centred
    from sklearn.decomposition import PCA

    solver = "covariance_eigh" if len(train) > train.shape[1] else "full"
    projected: Floats = PCA(PCA_VARIANCE, svd_solver=solver).fit(train).transform(centred)
    return projected


def uncentred_components(data: PreparedData) -> Floats:
    """The classroom's PCA, which keeps every component and so only rotates the rows."""
    train = data.features[data.train]
    rotated: Floats = data.features @ np.linalg.eigh(train.T @ train)[1]
    return rotated
