"""The k-nearest-neighbour vote."""

import numpy as np

from lmnn_core.arrays import Ints
from lmnn_core.geometry.compute.kernel import kernel


def vote(neighbours: Ints, labels: Ints) -> Ints:
    """(rows, k): column c is the class that the c + 1 nearest choose. A tie is broken by lowering k.

    `neighbours` index `labels`, nearest first, as `nearest` gives them.
    """
    return _vote(np.ascontiguousarray(neighbours), np.ascontiguousarray(labels, np.int64))


@kernel
def _vote(neighbours: Ints, labels: Ints) -> Ints:
    winners = np.empty_like(neighbours)
    votes = np.zeros(labels.max() + 1, np.int64)
    for i in range(len(neighbours)):
        winner, most = 0, 0
        for place, neighbour in enumerate(neighbours[i]):
            if neighbour >= 0:
                label = labels[neighbour]
                votes[label] += 1
                # Drawing level doesn't take the lead, which is what lowering k would decide.
                if votes[label] > most:
                    winner, most = label, votes[label]
            winners[i, place] = winner
        for neighbour in neighbours[i]:
            votes[labels[neighbour]] = 0
    return winners
