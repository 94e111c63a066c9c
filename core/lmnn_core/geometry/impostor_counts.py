"""Each row's impostors and its share of the loss, from all pairs."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.margin_tolerance import MARGIN_TOLERANCE
from lmnn_core.geometry.scan import Partners, Scan
from lmnn_core.geometry.tiles import padded, squared_distance
from lmnn_core.geometry.triplets import Triplets, perimeters

_FEWEST_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class ImpostorCounts:
    """All (n,), and none weighted by μ."""

    pull: Floats
    violation: Floats
    inside_perimeter: Ints  # impostors with D < max_j D(i,j) − MARGIN_TOLERANCE
    in_band: Ints  # the others with D < max_j D(i,j) + 1 − MARGIN_TOLERANCE


def count_impostors(
    points: Floats, labels: Ints, targets: Ints, threads: Threads, stride: int = 1
) -> ImpostorCounts:
    """`points` are the rows under the metric, X Lᵀ.

    With a `stride`, one block of pairs stands for that many. Only sums over the rows then mean anything.
    """
    triplets = Triplets.of(labels, targets)
    points = padded(points[triplets.order])
    distances = triplets.target_distances(points)
    perimeter = perimeters(distances)
    scan = Scan(points, triplets, perimeter + 1)
    stride = min(stride, max(len(scan.blocks) // _FEWEST_BLOCKS, 1))
    blocks, shares = scan.blocks[stride // 2 :: stride], threads.worth_using(scan.cost)

    def count_share(share: int) -> Floats:
        tally = np.zeros((len(points), 3))
        for block in blocks[share::shares]:
            threads.monitor.check()
            _count(points, distances, perimeter, *scan.pairs(block), tally)
            # Later rows meet fewer strangers.
            threads.count_done((block[1] - block[0]) * (2 - sum(block) / len(points)))
        return tally * (len(scan.blocks) / len(blocks))

    position = np.argsort(triplets.order)
    violation, inside, impostors = np.sum(threads.map(count_share, range(shares)), axis=0)[position].T
    pull = distances.clip(min=0).sum(axis=1)[position]
    return ImpostorCounts(pull, violation, inside.astype(np.int64), (impostors - inside).astype(np.int64))


@kernel
def _count(
    points: Floats,
    target_distances: Floats,
    perimeter: Floats,
    start: int,
    offsets: Ints,
    partners: Partners,
    tally: Floats,
) -> None:
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = int(partners[pair])
            distance = squared_distance(points, i, points, other)
            for row in (i, np.int64(other)):
                for slot in range(target_distances.shape[1]):
                    tally[row, 0] += max(1 + target_distances[row, slot] - distance, 0.0)
                tally[row, 1] += distance < perimeter[row] - MARGIN_TOLERANCE
                tally[row, 2] += distance < perimeter[row] + 1 - MARGIN_TOLERANCE
