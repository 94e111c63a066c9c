"""Each row's impostors and its share of the loss, from all pairs."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.margin_tolerance import MARGIN_TOLERANCE
from lmnn_core.geometry.scan import Partners, Scan
from lmnn_core.geometry.tiles import TILE_ROWS, padded, squared_distance
from lmnn_core.geometry.triplets import Triplets, perimeters
from lmnn_core.utils.arrays import Floats, Ints

# Of a sample: groups of rows at the least, and the close pairs after which it ends early.
_FEWEST_GROUPS, _ENOUGH_PAIRS = 16, 2_000_000


@dataclass(frozen=True, eq=False)
class ImpostorCounts:
    """All (n,), and none weighted by μ."""

    pull: Floats
    violation: Floats
    inside_perimeter: Ints  # impostors with D < max_j D(i,j) − MARGIN_TOLERANCE
    in_band: Ints  # the others with D < max_j D(i,j) + 1 − MARGIN_TOLERANCE


def count_impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> ImpostorCounts:
    """`points` are the rows under the metric, X Lᵀ."""
    triplets = Triplets.of(labels, targets)
    scan, points, distances, perimeter = _set_up(points, triplets)
    shares = threads.worth_using(scan.cost)

    def count_share(share: int) -> Floats:
        tally = np.zeros((len(points), 3))
        for block in scan.blocks[share::shares]:
            threads.monitor.check()
            _count(points, distances, perimeter, *scan.pairs(block), tally)
            # Later rows meet fewer strangers.
            threads.count_done((block[1] - block[0]) * (2 - sum(block) / len(points)))
        return tally

    position = np.argsort(triplets.order)
    violation, inside, impostors = np.sum(threads.map(count_share, range(shares)), axis=0)[position].T
    pull = distances.clip(min=0).sum(axis=1)[position]
    return ImpostorCounts(pull, violation, inside.astype(np.int64), (impostors - inside).astype(np.int64))


def estimate_impostors(points: Floats, labels: Ints, targets: Ints, rows: int) -> tuple[int, int, float]:
    """The sums of `inside_perimeter`, `in_band` and `violation`, from the pairs of at most so many rows."""
    scan, points, distances, perimeter = _set_up(points, Triplets.of(labels, targets))
    starts, tally = np.arange(0, len(points), TILE_ROWS), np.zeros((len(points), 3))
    # Steps of the golden ratio spread evenly over the classes, wherever they end.
    chosen = starts[np.argsort(np.arange(1, len(starts) + 1) * 0.6180339887498949 % 1)]
    groups = found = 0
    for start in chosen[: max(rows // TILE_ROWS, _FEWEST_GROUPS)].tolist():
        pairs = scan.pairs((start, min(start + TILE_ROWS, len(points))))
        _count(points, distances, perimeter, *pairs, tally)
        groups, found = groups + 1, found + len(pairs.partners)
        if groups >= _FEWEST_GROUPS and found > _ENOUGH_PAIRS:
            break
    violation, inside, impostors = (tally.sum(axis=0) * len(starts) / groups).tolist()
    return round(inside), round(impostors - inside), violation


def _set_up(points: Floats, triplets: Triplets) -> tuple[Scan, Floats, Floats, Floats]:
    points = padded(points[triplets.order])
    distances = triplets.target_distances(points)
    perimeter = perimeters(distances)
    return Scan(points, triplets, perimeter + 1), points, distances, perimeter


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
