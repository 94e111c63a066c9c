"""Finding rows by what is typed."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Bools


def find_rows(dataset: Dataset, query: str) -> Bools:
    """Rows whose number is `query`, or whose class, category or text contains it, in any case."""
    query = query.strip().casefold()

    def matches(names: tuple[str, ...]) -> list[int]:
        return [index for index, name in enumerate(names) if query in name.casefold()]

    found = np.isin(dataset.labels, matches(dataset.class_names))
    if query.isdecimal() and len(query) < 18:
        found |= dataset.row_numbers == int(query)
    for column, feature in enumerate(dataset.features):
        if feature.categories is not None:
            found |= np.isin(dataset.values[:, column], matches(feature.categories))
    for texts in dataset.notes.values():
        found |= np.fromiter((query in str(text).casefold() for text in texts), bool, len(texts))
    return found
