"""The user's own columns, by which importance and a row's reasons go. A spectrum counts as its bands.

A column takes another row's value among the *inputs*, after every step that mixes or bends columns: a raw
band from another spectrum would leave steps at its ends, which a derivative blows up.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Floats, Ints


def features_by_column(dataset: Dataset) -> dict[str, Ints]:
    """Gives the features of each column or band, in the table's order."""
    names = np.array([feature.column for feature in dataset.features], object)
    for band in dataset.spectrum.bands() if dataset.spectrum else ():
        names[band.columns] = band.name
    members: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        members.setdefault(name, []).append(place)
    return {name: np.array(places) for name, places in members.items()}


def fitted_columns(dataset: Dataset, preparation: PreparationSettings) -> dict[str, Ints]:
    """Gives the same, without the columns and the points that the settings leave out."""
    is_fitted = dataset.is_fitted(preparation)
    columns = features_by_column(dataset).items()
    return {name: places[is_fitted[places]] for name, places in columns if is_fitted[places].any()}


def input_owners(preparation: Preparation, columns: Collection[Ints]) -> Ints:
    """Gives each input's place among the columns, which have every fitted feature once."""
    owners = np.empty(len(preparation.columns), np.int64)
    owners[np.concatenate(list(columns))] = np.repeat(np.arange(len(columns)), [*map(len, columns)])
    return owners[preparation.input_columns]


def features_from(preparation: Preparation, inputs: Floats) -> Floats:
    """Finishes what `Preparation.inputs` began, and may overwrite the inputs."""
    return replace(preparation, steps=preparation.steps[len(preparation.nonlinear_steps) :]).transform(inputs)


def column_features(dataset: Dataset) -> dict[str, Feature | None]:
    """Gives each column's one feature. A band has none, nor has a column with many numbers in a cell."""
    points = set(dataset.spectrum.columns.tolist() if dataset.spectrum else ())
    return {
        name: dataset.features[places[0]] if len(places) == 1 and places[0] not in points else None
        for name, places in features_by_column(dataset).items()
    }


def column_values(dataset: Dataset, preparation: Preparation, values: Floats) -> Floats:
    """Gives (rows, columns): each cell, or a band's mean after the pretreatment. A vector is NaN."""
    columns = features_by_column(dataset).values()
    found = values[:, [places[0] for places in columns]]
    found[:, [feature is None for feature in column_features(dataset).values()]] = np.nan
    if dataset.spectrum:
        treated, owners = preparation.pretreated(values), input_owners(preparation, columns)
        for band in np.unique(owners[np.isin(preparation.input_columns, dataset.spectrum.columns)]):
            found[:, band] = treated[:, owners == band].mean(axis=1)
    return found
