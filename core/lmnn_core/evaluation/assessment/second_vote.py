"""A wrong label misleads the vote on its neighbours too, so labels are judged without doubtful voters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmnn_core.data.prepare.folds import Fold
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.fitted import weighted
from lmnn_core.pipeline.soft.shares import soft_shares
from lmnn_core.utils.arrays import Floats, Ints

_SILENCED = 0.5  # the lead of another class at which a row loses its vote


@dataclass(frozen=True, eq=False)
class FoldVote:
    fold: Fold
    known: Floats  # coordinates under the fold's metric
    held: Floats
    width: float
    class_weights: Floats | None


def vote_again(
    votes: Sequence[FoldVote], labels: Ints, chances: Floats, threads: Threads
) -> tuple[Floats, Ints]:
    """Each row's doubt and suggested class. They tune nothing, so every row may have a part in them."""
    is_trusted, again = _leads(chances, labels) < _SILENCED, chances.copy()
    for vote in votes:
        kept, held = vote.fold
        if (voters := is_trusted[kept]).any():
            shares = soft_shares(
                vote.held, vote.known[voters], labels[kept][voters], chances.shape[1], vote.width, threads
            )
            again[held] = shares if vote.class_weights is None else weighted(shares, vote.class_weights)
    # The only row of a class has none to be checked against.
    own = np.arange(len(labels)), labels
    is_checked = chances[own] > 0
    return np.where(is_checked, 1 - again[own], 0.0), np.where(is_checked, again.argmax(axis=1), labels)


def _leads(chances: Floats, labels: Ints) -> Floats:
    others, own = chances.copy(), (np.arange(len(labels)), labels)
    others[own] = 0
    leads: Floats = others.max(axis=1) - chances[own]
    return leads
