"""The spaces that a learned metric is compared with: standardised features, and principal components."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.preprocessing.pca import leading_axes, pieces
from lmnn_core.preprocessing.preparation import fit_preparation
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

PCA_VARIANCE = 0.95


def standardised(dataset: Dataset, known: Ints, asked: Ints) -> tuple[Floats, Floats]:
    """Standardises those two sets of rows by the means and deviations of the first."""
    preparation = fit_preparation(dataset, known, PreparationSettings("standard"))
    return preparation.transform(dataset.values[known]), preparation.transform(dataset.values[asked])


def principal_components(data: PreparedData, monitor: Monitor, rows: Ints | None = None) -> Floats:
    """Projects all rows on the axes that hold 95% of the variance of `rows`, or of the training rows."""
    rows = data.train if rows is None else rows
    centred: Floats = data.features - data.features[rows[0]]
    if not (train := centred[rows]).any():
        return centred
    train -= (mean := train.mean(axis=0))
    axes = leading_axes(train, min(train.shape), monitor, PCA_VARIANCE).T
    parts = pieces(len(centred), axes.size, "Projecting the rows", monitor)
    projected: Floats = np.vstack([centred[piece] @ axes for piece in parts]) - mean @ axes
    return projected


def uncentred_components(data: PreparedData) -> Floats:
    """The classroom's PCA, which keeps every component and so only rotates the rows."""
    train = data.features[data.train]
    rotated: Floats = data.features @ np.linalg.eigh(train.T @ train)[1]
    return rotated
