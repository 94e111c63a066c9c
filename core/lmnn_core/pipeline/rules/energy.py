"""The energy rule: a new row takes the label under which it would add the least to the LMNN loss."""

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.tiles import padded, squared_distance
from lmnn_core.geometry.triplets import Triplets, perimeters

_BLOCK_PAIRS = 2_000_000  # bounds the wait after Stop


def least_energy(
    queries: Floats,
    rows: Floats,
    labels: Ints,
    components: Floats,
    targets: Ints,
    mu: float,
    threads: Threads,
    learned_targets: bool = False,
) -> tuple[Ints, Floats]:
    """Each query's label, and its energy under that label.

    A query's targets are its Euclidean neighbours in a class, or those under the metric if `learned_targets`.
    """
    triplets = Triplets.of(labels, targets)
    rows = rows[triplets.order]
    points, query_points = padded(rows @ components.T), padded(queries @ components.T)
    rows, queries = (points[:0], query_points[:0]) if learned_targets else (padded(rows), padded(queries))
    target_distances = triplets.target_distances(points)
    radii = perimeters(target_distances) + 1
    bounds = np.append(0, np.unique(triplets.class_ends))
    classes = labels[triplets.order[bounds[:-1]]]
    counts = np.minimum(np.diff(bounds), targets.shape[1])
    # Or a class too small to give k targets would win by having fewer terms.
    weights = targets.shape[1] / counts
    training = bounds, counts, weights, target_distances, radii
    count, size = len(query_points), _BLOCK_PAIRS // len(points) + 1
    winners, energies = np.zeros(count, np.int64), np.empty(count)

    def judge(start: int) -> None:
        span = start, min(start + size, count)
        _judge(points, query_points, rows, queries, *training, float(mu), *span, winners, energies)

    threads.map(judge, range(0, count, size), cost=count * points.size)
    return classes[winners], energies


@inlined
def _keep_nearest(keys: Floats, values: Floats, key: float, value: float) -> None:
    """Inserts into a list in order of key. An earlier entry wins a tie."""
    place = len(keys) - 1
    while place and key < keys[place - 1]:
        keys[place], values[place] = keys[place - 1], values[place - 1]
        place -= 1
    keys[place], values[place] = key, value


@kernel
def _judge(
    points: Floats,
    query_points: Floats,
    rows: Floats,
    queries: Floats,
    bounds: Ints,
    counts: Ints,
    weights: Floats,
    target_distances: Floats,
    radii: Floats,
    mu: float,
    start: int,
    stop: int,
    winners: Ints,
    energies: Floats,
) -> None:
    """`rows` and `queries` are empty where targets are chosen under the metric."""
    (n, k), classes = target_distances.shape, len(bounds) - 1
    distances, keys, own_targets = np.empty(n), np.empty(k), np.empty((classes, k))
    invaded, least = np.empty(classes), np.empty(classes)
    for query in range(start, stop):
        for c in range(classes):
            keys[:], invasion, chosen = np.inf, 0.0, own_targets[c]
            for i in range(bounds[c], bounds[c + 1]):
                distances[i] = distance = squared_distance(query_points, query, points, i)
                key = squared_distance(queries, query, rows, i) if len(rows) else distance
                if key < keys[k - 1]:
                    _keep_nearest(keys, chosen, key, distance)
                if distance < radii[i]:
                    for slot in range(k):
                        invasion += max(1 + target_distances[i, slot] - distance, 0.0)
            invaded[c], least[c] = invasion, (1 - mu) * weights[c] * chosen[: counts[c]].sum()
        all_invaded = invaded.sum()
        for c in range(classes):
            least[c] += mu * (all_invaded - invaded[c])

        # The query's own impostors cost a pass over all rows, and most classes have lost without them.
        best, winner = np.inf, 0
        while least.min() < best:
            c = int(least.argmin())
            energy, chosen, least[c] = least[c], own_targets[c, : counts[c]], np.inf
            radius = chosen.max() + 1
            for i in range(n):
                if distances[i] < radius and not bounds[c] <= i < bounds[c + 1]:
                    for target in chosen:
                        energy += mu * weights[c] * max(1 + target - distances[i], 0.0)
                    if energy > best:
                        break
            if energy < best:
                best, winner = energy, c
        winners[query], energies[query] = winner, best
