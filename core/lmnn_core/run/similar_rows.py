"""Finds the rows that are most like a typed sentence or a picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.encoded_columns import same_model
from lmnn_core.encoders.encoder import NOUNS, Kind
from lmnn_core.encoders.encoding import encode
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor


@dataclass(frozen=True, eq=False)
class SimilarRows:
    rows: Ints  # of the dataset, nearest first
    distances: Floats
    thumbnail: str  # of what was asked for, if that is a picture
    predicted: str | None  # its class, or its number; None without a run


def similar_rows(
    dataset: Dataset,
    run: FitResult | None,
    query: str | Path,
    count: int,
    monitor: Monitor = SILENT,
    *,
    may_download: bool = True,
) -> SimilarRows:
    """Measures by the metric of a `run` on the dataset, or else by the encoder's vectors alone.

    Any other fitted column is taken to have its usual value.
    """
    kind: Kind = "image" if isinstance(query, Path) else "text"
    encoders = dataset.encoders or {}
    column = next((name for name, encoder in encoders.items() if encoder.kind == kind), None)
    if column is None:
        raise InputError(f"The rows of {dataset.name} have no {NOUNS[kind]}s to compare it with.")
    found = encode(same_model(encoders[column], (), [kind], monitor, may_download), [query], monitor)
    if found.faults:
        raise InputError(f"{Path(query).name} can't be read: it is {found.faults[0]}.")
    is_own = np.array([feature.part_of == column for feature in dataset.features])
    if run is None:
        known, point, predicted = dataset.values[:, is_own], found.vectors, None
    else:
        values = np.full((1, len(is_own)), np.nan)
        values[:, is_own] = found.vectors
        known, point = run.model.transform(dataset.values), run.model.transform(values)
        found_as = run.model.predict(values, monitor)[0]
        predicted = f"{found_as:.4g}" if dataset.is_numeric else dataset.class_names[found_as]
    known -= point
    distances = np.sqrt(np.einsum("ij,ij->i", known, known))
    rows = np.argsort(distances, kind="stable")[: min(count, np.isfinite(distances).sum())]
    return SimilarRows(rows, distances[rows], found.thumbnails[0], predicted)
