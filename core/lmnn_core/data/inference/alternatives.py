"""The same rows read another way, for a second error: with the leaks, or with the batch held out."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.rows import Rows
from lmnn_core.utils.arrays import Floats, Ints, Texts


def with_leaks(dataset: Dataset) -> Dataset:
    """Gives the same rows, with the columns that restate the class as the last features."""
    return dataset.changed_as_read(_with_leaks)


def grouped_by_batch(dataset: Dataset) -> Dataset:
    """Gives the same rows, grouped by the batch, which is then no feature."""
    return dataset.changed_as_read(_grouped_by_batch)


def _with_leaks(dataset: Dataset) -> Dataset:
    rows = every_row(dataset)
    parsed = [_parsed(name, (rows.asides or {})[name]) for name in dataset.leaks]
    values = np.column_stack([rows.values, *(column for _, column in parsed)])
    features = (*dataset.features, *(feature for feature, _ in parsed))
    return with_rows(replace(dataset, features=features, leaks=()), replace(rows, values=values))


def _grouped_by_batch(dataset: Dataset) -> Dataset:
    if (batch := dataset.batch) is None:
        return dataset
    dataset = set_aside(dataset, [batch])
    rows = every_row(dataset)
    groups = groups_of({**rows.notes, **(rows.asides or {})}[batch])
    return with_rows(replace(dataset, group_name=batch, batch=None), replace(rows, groups=groups))


def every_row(dataset: Dataset) -> Rows:
    """Gives the rows that have a class, followed by those that have none."""
    return dataset.rows.followed_by(dataset.unlabelled)


def with_rows(dataset: Dataset, rows: Rows) -> Dataset:
    """Puts back what `every_row` gave, after a change to its columns."""
    if dataset.unlabelled is None:
        return replace(dataset, **vars(rows))
    labelled, unlabelled = np.split(np.arange(len(rows)), [len(dataset.labels)])
    own = replace(rows.only(labelled), origins=dataset.origins)
    return replace(dataset, **vars(own), unlabelled=rows.only(unlabelled))


def set_aside(dataset: Dataset, names: Collection[str], *, as_notes: bool = False) -> Dataset:
    """Moves the features with these names to the asides, or to the notes."""
    places = [place for place, feature in enumerate(dataset.features) if feature.name in names]
    if not places:
        return dataset
    rows = every_row(dataset)
    texts = {dataset.features[i].name: _spelt(dataset.features[i], rows.values[:, i]) for i in places}
    rows = replace(rows, values=np.delete(rows.values, places, axis=1))
    if as_notes:
        rows = replace(rows, notes={**rows.notes, **texts})
    else:
        rows = replace(rows, asides={**(rows.asides or {}), **texts})
    features = tuple(feature for feature in dataset.features if feature.name not in names)
    spectrum = dataset.spectrum and dataset.spectrum.among(
        np.delete(np.arange(len(dataset.features)), places)
    )
    return with_rows(replace(dataset, features=features, image_layout=None, spectrum=spectrum), rows)


def groups_of(texts: Texts) -> Ints:
    """Numbers the texts as they first appear. Each empty one is a group of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(text or row, len(numbers)) for row, text in enumerate(texts)])


def _spelt(feature: Feature, column: Floats) -> Texts:
    values, codes = np.unique(column, return_inverse=True)

    def spell(value: float) -> str:
        if not np.isfinite(value):
            return ""
        if feature.categories is None:
            return repr(value).removesuffix(".0")
        return feature.categories[int(value)] if value >= 0 else ""

    return np.array([spell(value) for value in values.tolist()], dtype=object)[codes]


def _parsed(name: str, texts: Texts) -> tuple[Feature, Floats]:
    names, codes = np.unique(texts.astype(str), return_inverse=True)
    try:
        return Feature(name), np.array([float(text or "nan") for text in names])[codes]
    except ValueError:
        blanks = int(names[0] == "")
        categories = tuple(names[blanks:].tolist())
        return Feature(name, categories), np.where(codes < blanks, np.nan, codes - blanks)
