"""What becomes of rows when one of the user's columns takes its values from other rows."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.evaluation.assessment.folds import FoldModel
from lmnn_core.utils.arrays import Floats, Ints

_BLOCK_ROWS = 4000


def columns_of(features: tuple[Feature, ...]) -> dict[str, Ints]:
    """The features that each of the user's columns gives."""
    members: dict[str, list[int]] = {}
    for place, feature in enumerate(features):
        members.setdefault(feature.part_of or feature.name, []).append(place)
    return {name: np.array(places) for name, places in members.items()}


def falls_in_chance(
    model: FoldModel, dataset: Dataset, rows: Ints, donors: Ints, vote: Callable[[Floats], Floats]
) -> Floats:
    """(rows, columns): what each row's own class loses of the shares that `vote` gives to coordinates."""
    values, own = dataset.values[rows], []
    variants = chain([model.coordinates(values)], shuffled_coordinates(model, values, dataset.values[donors]))
    while block := list(islice(variants, max(_BLOCK_ROWS // len(rows), 1))):
        shares = vote(np.concatenate(block))
        own.append(shares[np.arange(len(shares)), np.tile(dataset.labels[rows], len(block))])
    intact, *shuffled = np.concatenate(own).reshape(-1, len(rows))
    falls: Floats = (intact - np.array(shuffled)).T
    return falls


def shuffled_coordinates(model: FoldModel, values: Floats, donors: Floats) -> Iterator[Floats]:
    """For each column in turn: the coordinates of `values`, with that column from `donors`."""
    preparation, components = model.preparation, model.pipeline.known.metric.components
    columns = columns_of(preparation.columns).values()
    if components is None or preparation.unit_length:
        changed = values.copy()
        for places in columns:
            changed[:, places] = donors[:, places]
            yield model.coordinates(changed)
            changed[:, places] = values[:, places]
        return
    # A linear metric needs only the column's own step, which spares a wide table O(columns²).
    axes = components if preparation.axes is None else components @ preparation.axes
    steps = (preparation.inputs(donors) - preparation.inputs(values)) / preparation.scale
    points, starts = (
        model.coordinates(values),
        np.searchsorted(preparation.input_columns, range(values.shape[1] + 1)),
    )
    for places in columns:
        inputs = np.concatenate([np.arange(starts[place], starts[place + 1]) for place in places])
        yield points + steps[:, inputs] @ axes[:, inputs].T
