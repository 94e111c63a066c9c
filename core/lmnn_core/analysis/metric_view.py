"""The learned metric, told in terms of the table's own columns."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints

MOST_MAPPED_FEATURES = 600
RANK_SHARE = 0.99


@dataclass(frozen=True, eq=False)
class MetricView:
    names: tuple[str, ...]
    weights: Floats  # (features,) the distance that one unit of that feature alone makes
    ranking: Ints  # (features,) heaviest first
    picture: Floats | None  # the weights in the layout of the rows, where those are pictures
    mapped: Ints  # the features in the two matrices: all, or the heaviest
    matrix: Floats  # M
    components: Floats  # L
    eigenvalues: Floats  # of the whole M, largest first
    effective_rank: int  # the fewest eigenvalues that make up RANK_SHARE of their sum


def view_metric(data: PreparedData, components: Floats, *, per_deviation: bool) -> MetricView:
    """Scaling and PCA are folded in. A unit is one of the data's, or a training standard deviation."""
    preparation, layout = data.preparation, data.dataset.image_layout
    factor = components @ preparation.affine()[0]
    if per_deviation:
        factor *= preparation.inputs(data.dataset.values[data.train]).std(axis=0)
    weights = np.linalg.norm(factor, axis=0)
    ranking = np.argsort(-weights, kind="stable")
    mapped = np.sort(ranking[:MOST_MAPPED_FEATURES])
    eigenvalues = np.linalg.svd(factor, compute_uv=False) ** 2
    sum_before = np.cumsum(eigenvalues) - eigenvalues
    return MetricView(
        names=preparation.input_names,
        weights=weights,
        ranking=ranking,
        picture=None if layout is None else weights[np.searchsorted(preparation.input_columns, layout)],
        mapped=mapped,
        matrix=factor[:, mapped].T @ factor[:, mapped],
        components=factor[:MOST_MAPPED_FEATURES, mapped],
        eigenvalues=eigenvalues,
        effective_rank=int(np.count_nonzero(sum_before < RANK_SHARE * eigenvalues.sum())),
    )
