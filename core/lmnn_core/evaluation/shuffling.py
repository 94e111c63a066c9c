"""What a model's vote loses when a column takes its values from other rows."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.columns import features_from, input_owners
from lmnn_core.utils.arrays import Floats, Ints

_BLOCK_ROWS = 4000


def falls_in_merit(
    model: Pipeline,
    dataset: Dataset,
    columns: Collection[Ints],
    rows: Ints,
    donors: Ints,
    vote: Callable[[Floats], Floats],
) -> Floats:
    """Gives what each row loses of its merit in `vote` when each column takes its values from `donors`."""
    values, truth, own = dataset.values[rows], dataset.target.values[rows], []
    moved = shuffled_coordinates(model, columns, values, dataset.values[donors])
    variants = chain([model.transform(values)], moved)
    while block := list(islice(variants, max(_BLOCK_ROWS // len(rows), 1))):
        probabilities = vote(np.concatenate(block))
        own.append(model.target.merits(probabilities, np.tile(truth, len(block))))
    intact, *shuffled = np.concatenate(own).reshape(-1, len(rows))
    falls: Floats = (intact - np.array(shuffled)).T
    return falls


def shuffled_coordinates(
    model: Pipeline, columns: Collection[Ints], values: Floats, donors: Floats
) -> Iterator[Floats]:
    """Yields for each column in turn the coordinates of `values`, with that column from `donors`."""
    preparation, components = model.preparation, model.metric.components
    own, theirs = preparation.inputs(values), preparation.inputs(donors)
    owners = input_owners(preparation, columns)
    masks = (owners == column for column in range(len(columns)))
    if components is None:
        for is_swapped in masks:
            yield model.metric.transform(features_from(preparation, np.where(is_swapped, theirs, own)))
        return
    # A linear metric needs only the column's own step, which spares a wide table O(columns²).
    axes = components if preparation.axes is None else components @ preparation.axes
    steps, points = (theirs - own) / preparation.scale, model.transform(values)
    for inputs in map(np.flatnonzero, masks):
        yield points + steps[:, inputs] @ axes[:, inputs].T
