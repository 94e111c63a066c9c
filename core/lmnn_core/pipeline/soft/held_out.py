"""Training rows under metrics that did not see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.data.prepare.folds import Fold, deal_folds
from lmnn_core.pipeline.metric import Part
from lmnn_core.pipeline.training import Training
from lmnn_core.presets import ROUGH_GAP
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints

_FOLDS, _FOLDS_IF_FEW, _FEW_ROWS = 3, 5, 1000
_ENOUGH_HELD, _MOST_HELD = 1500, 5000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One fold, in the coordinates of each part of a metric."""

    known: tuple[Floats, ...]
    known_labels: Ints
    queries: tuple[Floats, ...]
    query_labels: Ints

    @classmethod
    def of(cls, parts: Sequence[Part], training: Training, fold: Fold) -> Self:
        known, held = map(training.only, fold)
        placed = [(part.transform(known.rows), part.transform(held.rows)) for part in parts]
        used = [
            points.any(axis=0) | (np.arange(points.shape[1]) == 0) for points, _ in placed
        ]  # L's null rows
        return cls(
            tuple(points[:, kept] for (points, _), kept in zip(placed, used, strict=True)),
            known.labels,
            tuple(points[:, kept] for (_, points), kept in zip(placed, used, strict=True)),
            held.labels,
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        known, queries = (sum((getattr(each, name) for each in parts), ()) for name in ("known", "queries"))
        return cls(known, parts[0].known_labels, queries, parts[0].query_labels)

    def weighted(self, weights: Floats) -> tuple[Floats, Floats]:
        """The queries and the known rows, where squared distance is the weighted sum of the parts'."""
        queries, known = (
            np.hstack([points * root for points, root in zip(side, np.sqrt(weights), strict=True)])
            for side in (self.queries, self.known)
        )
        return queries, known


def plan_folds(training: Training, seed: int) -> list[Fold]:
    """As many as give enough held-out rows; none where nothing can be held out."""
    random = np.random.default_rng(seed)
    count = _FOLDS_IF_FEW if len(training.labels) < _FEW_ROWS else _FOLDS
    folds = deal_folds(training.labels, training.groups, count, random)
    # Rows of one group are no independent evidence.
    sizes = [len(held if training.groups is None else set(training.groups[held])) for _, held in folds]
    folds = folds[: np.searchsorted(np.cumsum(sizes), _ENOUGH_HELD) + 1]
    return [(kept, np.sort(random.permutation(held)[:_MOST_HELD])) for kept, held in folds]


def rough(settings: FitSettings) -> FitSettings:
    return settings.changed(tol=max(settings.solver.tol, ROUGH_GAP), solver="native")
