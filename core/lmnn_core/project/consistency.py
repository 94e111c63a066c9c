"""Checks that the parts of an opened file fit each other. The compiled kernels trust every index."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.limits import check_size
from lmnn_core.data.prepare.features import Preparation
from lmnn_core.project.archive import Damaged
from lmnn_core.run.result import FitResult


def require(holds: object, what: str) -> None:
    if not holds:
        raise Damaged(f"{what} do not fit the rest")


def check_dataset(dataset: Dataset) -> None:
    rows, columns = dataset.values.shape
    require(rows and 0 < columns == len(dataset.features), "the features")
    require(not np.isinf(dataset.values).any(), "the values")
    for values, feature in zip(dataset.values.T, dataset.features, strict=True):
        if feature.categories is not None:
            require(_are_indices(values[~np.isnan(values)], len(feature.categories)), "the categories")
    per_row = dataset.labels, dataset.row_numbers, dataset.groups, dataset.is_test, *dataset.notes.values()
    require(all(column is None or len(column) == rows for column in per_row), "the lengths of the columns")
    require(_are_indices(dataset.labels, len(dataset.class_names)), "the classes")
    require(dataset.image_layout is None or _are_indices(dataset.image_layout, columns), "the pixels")


def check_split(dataset: Dataset, train: NDArray[Any], test: NDArray[Any], preparation: Preparation) -> None:
    for rows in (train, test):
        require(_are_indices(rows, len(dataset.labels)) and (np.diff(rows) > 0).all(), "the rows of a split")
    require(len(train), "the rows of a split")
    inputs, what = len(preparation.input_columns), "the steps of a preparation"
    check_size(dataset.name, len(dataset.labels), inputs, "features after coding")
    require(preparation.columns == dataset.features, what)
    require(inputs and _are_indices(preparation.input_columns, len(dataset.features)), what)
    require(_is_finite(preparation.fill, len(dataset.features)), what)
    for numbers in (preparation.centre, preparation.scale, preparation.input_categories):
        require(_is_finite(numbers, inputs), what)
    require((preparation.scale > 0).all(), what)
    counts = np.array([len(feature.categories or ()) for feature in dataset.features])
    require((preparation.input_categories < counts[preparation.input_columns]).all(), what)
    if (axes := preparation.axes) is not None:
        require(0 < len(axes) <= inputs and _is_finite(axes, len(axes), inputs), what)


def check_run(run: FitResult) -> None:
    data, rule = run.data, run.settings.rule
    labels, width = data.dataset.labels, data.features.shape[1]
    require(run.passes and 0 <= run.euclidean_scale < np.inf, "the passes of a run")
    for solution in run.passes:
        factor, targets = solution.components, solution.targets
        require(len(factor) and _is_finite(factor, len(factor), width), "the numbers of a metric")
        require(len(targets) == len(data.train), "the target neighbours")
        require(_are_indices(targets + 1, len(data.train) + 1), "the target neighbours")
    require({"euclidean", "pca", "lmnn", "lmnn" if rule == "knn" else rule} <= set(run.scores), "the scores")
    for score in run.scores.values():
        for predictions, rows in ((score.train_predictions, data.train), (score.test_predictions, data.test)):
            if predictions is not None:
                require(len(predictions) == len(rows), "the predictions")
                require(_are_indices(predictions, len(data.dataset.class_names)), "the predictions")
    if (factors := run.class_components) is None:
        require(rule != "per-class", "the per-class metrics")
    else:
        has_every_class = labels[data.train].max() < len(factors) <= len(data.dataset.class_names)
        require(has_every_class and _is_finite(factors, *factors.shape[:2], width), "the per-class metrics")


def _are_indices(indices: NDArray[Any], count: int) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())


def _is_finite(array: NDArray[Any], *shape: int) -> bool:
    return array.shape == shape and bool(np.isfinite(array).all())
