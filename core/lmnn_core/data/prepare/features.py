"""From a table's values to the features that are fitted: fill in, code one-hot, scale, then PCA."""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.limits import MAX_FITTED_FEATURES, check_memory, check_size
from lmnn_core.data.prepare.quantiles import column_quantiles
from lmnn_core.data.prepare.skew import RANK_KNOTS, log_knees, rank_knots
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError

_COMPONENTS_IF_TOO_WIDE = 1000
STANDARDISING = ("standard", "log", "rank")  # the scalings that end with mean 0 and deviation 1


@dataclass(frozen=True, eq=False)
class Preparation:
    """An *input* is a numeric column, or the 0/1 indicator of a category seen in training."""

    columns: tuple[Feature, ...]
    fill: Floats  # (columns,) what stands in for a missing cell
    input_columns: Ints  # (inputs,) the column that each input comes from
    input_categories: Ints  # (inputs,) the category that it indicates; -1 for a number
    unit_length: bool
    centre: Floats  # (inputs,)
    scale: Floats  # (inputs,)
    axes: Floats | None  # (components, inputs) principal axes
    had_missing: bool  # among the training rows
    log_knees: Floats | None = None  # (inputs,) x becomes arcsinh(x / knee); 0 leaves an input alone
    rank_values: Floats | None = None  # (inputs, knots) x becomes interp(x, values, levels)
    rank_levels: Floats | None = None  # (inputs, knots)

    @property
    def input_names(self) -> tuple[str, ...]:
        """What the matrix of `affine` acts on."""
        return tuple(
            column.name if column.categories is None else f"{column.name} = {column.categories[category]}"
            for index, category in zip(self.input_columns, self.input_categories, strict=True)
            for column in [self.columns[index]]
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.axes is None:
            return self.input_names
        return tuple(f"PC{axis + 1}" for axis in range(len(self.axes)))

    @property
    def steps_before_affine(self) -> tuple[str, ...]:
        """What has to be done to a raw row before `affine` applies, in order."""
        steps = []
        if self.had_missing:
            fills = ", ".join(
                f"{column.name} = {column.categories[int(fill)] if column.categories else float(fill)}"
                for column, fill in zip(self.columns, self.fill, strict=True)
            )
            steps.append(f"Fill in missing cells: {fills}.")
        if coded := [column.name for column in self.columns if column.categories is not None]:
            steps.append(f"Replace each of these by one 0/1 column per category: {', '.join(coded)}.")
        if self.unit_length:
            steps.append("Divide each row by its Euclidean length.")
        if self.log_knees is not None:
            steps.append(
                "Replace the value x of each input j by arcsinh(x / log_knees[j]), unless that knee is 0."
            )
        if self.rank_values is not None:
            steps.append(
                "Replace the value x of each input j by its rank, interp(x, rank_values[j], rank_levels[j]): "
                "linear between those values, and constant beyond them."
            )
        return tuple(steps)

    def inputs(self, values: Floats) -> Floats:
        """(n, columns) to a new (n, inputs) array, by the steps that are not linear."""
        inputs = np.take(np.asarray(values, dtype=np.float64), self.input_columns, axis=1)
        np.copyto(inputs, self.fill[self.input_columns], where=np.isnan(inputs))
        coded = self.input_categories >= 0
        inputs[:, coded] = inputs[:, coded] == self.input_categories[coded]
        if self.unit_length:
            lengths = np.sqrt(np.einsum("ij,ij->i", inputs, inputs))
            inputs /= np.where(lengths > 0, lengths, 1)[:, None]
        if self.log_knees is not None:
            is_logged = self.log_knees > 0
            np.divide(inputs, self.log_knees, out=inputs, where=is_logged)
            np.arcsinh(inputs, out=inputs, where=is_logged)
        if self.rank_values is not None and self.rank_levels is not None:
            for index, (knots, levels) in enumerate(zip(self.rank_values, self.rank_levels, strict=True)):
                inputs[:, index] = np.interp(inputs[:, index], knots, levels)
        return inputs

    def transform(self, values: Floats) -> Floats:
        """(n, columns), as in `Dataset.values`, to (n, features)."""
        inputs = self.inputs(values)
        inputs -= self.centre
        inputs /= self.scale
        return inputs if self.axes is None else inputs @ self.axes.T

    def affine(self) -> tuple[Floats, Floats]:
        """A and c such that a row's features are A @ inputs + c. So W = L @ A and b = L @ c."""
        matrix = np.diag(1 / self.scale) if self.axes is None else self.axes / self.scale
        return matrix, 0.0 - matrix @ self.centre


def fit_preparation(dataset: Dataset, train: Ints, settings: PreparationSettings) -> Preparation:
    """Looks at the rows `train` only."""
    preparation = _fit_coding(dataset, train, unit_length=settings.scale == "l2")
    check_size(dataset.name, len(dataset.labels), len(preparation.input_columns), "features after coding")
    components, is_standardised = settings.pca, settings.scale in STANDARDISING
    if components is None and len(preparation.input_columns) > MAX_FITTED_FEATURES:
        components = _COMPONENTS_IF_TOO_WIDE
    _check_memory(len(dataset.labels), len(train), len(preparation.input_columns), components is not None)
    if settings.scale == "log":
        preparation = _with_logs(preparation, dataset, train)
    elif settings.scale == "rank":
        preparation = _with_ranks(preparation, dataset, train)
    if not is_standardised and components is None:
        return preparation

    inputs = preparation.inputs(dataset.values[train])
    # Indicators stay 0 or 1 apart: dividing by its deviation would blow up a rare category.
    is_scaled = (preparation.input_categories < 0) & (np.ptp(inputs, axis=0) > 0)
    centre = inputs.mean(axis=0)
    scale = np.where(is_scaled & is_standardised, inputs.std(axis=0), 1.0)
    axes = None
    if components is not None:
        inputs -= centre
        inputs /= scale
        axes = _principal_axes(inputs, components)
    return replace(preparation, centre=centre, scale=scale, axes=axes)


def _check_memory(rows: int, train: int, inputs: int, has_pca: bool) -> None:
    cells = max(rows, 2 * train) * inputs
    if has_pca:  # with LAPACK's copies and its room to work
        cells = max(cells, (1 if train > inputs else 4) * train * inputs + 5 * min(train, inputs) ** 2)
    way_out = "Keep fewer rows or columns, or close other programs."
    check_memory(f"Preparing {rows:,} rows of {inputs:,} features", cells, way_out)


def _fit_coding(dataset: Dataset, train: Ints, unit_length: bool) -> Preparation:
    if not len(train):
        raise InputError("There are no training rows.")
    columns, cells = dataset.features, dataset.values[train]
    fill, had_missing = column_quantiles(cells, 0.5), bool(np.isnan(cells).any())
    sources: list[tuple[int, int]] = []
    for index, column in enumerate(columns):
        if column.categories is None:
            sources.append((index, -1))
        else:
            present = cells[~np.isnan(cells[:, index]), index]
            counts = np.bincount(present.astype(np.int64), minlength=1)
            fill[index] = counts.argmax()
            sources += [(index, int(category)) for category in np.flatnonzero(counts)]
    input_columns, input_categories = np.array(sources, dtype=np.int64).reshape(-1, 2).T
    return Preparation(
        columns=columns,
        fill=fill,
        input_columns=input_columns,
        input_categories=input_categories,
        unit_length=unit_length,
        centre=np.zeros(len(sources)),
        scale=np.ones(len(sources)),
        axes=None,
        had_missing=had_missing,
    )


def _with_logs(preparation: Preparation, dataset: Dataset, train: Ints) -> Preparation:
    knees = log_knees(dataset.values[train])[preparation.input_columns] * (preparation.input_categories < 0)
    return replace(preparation, log_knees=knees)


def _with_ranks(preparation: Preparation, dataset: Dataset, train: Ints) -> Preparation:
    count = min(max(len(train), 2), RANK_KNOTS)
    values, levels = np.ones((2, len(preparation.input_columns), count))
    values[:, 0] = levels[:, 0] = 0  # so an indicator keeps its 0 and 1
    for index in np.flatnonzero(preparation.input_categories < 0).tolist():
        cells = dataset.values[train, preparation.input_columns[index]]
        values[index], levels[index] = rank_knots(cells[~np.isnan(cells)], count)
    return replace(preparation, rank_values=values, rank_levels=levels)


def _principal_axes(centred: Floats, wanted: int) -> Floats:
    rows, width = centred.shape
    count = max(1, min(wanted, width, rows - 1))
    if rows > width:
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors.T[::-1][:count]
    else:
        axes = np.linalg.svd(centred.T, full_matrices=False).U.T[:count]  # LAPACK is quicker on the tall one
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])
    return np.ascontiguousarray(axes * signs[:, None], dtype=np.float64)
