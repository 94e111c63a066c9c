"""One multiple s of a metric has the least loss, and it can be found exactly.

With a separation δ = D(i,l) − D(i,j) for each triplet, the loss is s · pull + μ Σ max(0, 1 − s δ). It is
least at s = 1 / δ for the first δ, in rising order, at which their running sum passes pull / μ.
"""

from dataclasses import dataclass

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import squared_distance
from lmnn_core.geometry.impostors import PairSet, Partners, collect_pairs, pair_distances
from lmnn_core.geometry.triplets import NO_TARGET, Triplets, perimeters
from lmnn_core.utils.arrays import Floats, Ints

_BINS = 2048
_MOST_CACHED_DISTANCES = 4_000_000  # between sweeps, at 8 bytes each
_SAMPLED_ROWS, _FEWEST_SAMPLED, _SAMPLE_ONE_IN = 48, 16, 40
_SAMPLED_OTHERS = 256
_ESTIMATE_ROWS, _ESTIMATE_OTHERS = 32, 4096


@dataclass(frozen=True, eq=False)
class BestScale:
    scale: float  # the smallest if tied; 0 where no multiple beats putting all rows in one point
    violation: float  # the hinge sum at that scale
    pairs: PairSet  # holds every impostor at that scale, unless it is 0


def best_scale(points: Floats, triplets: Triplets, pull_over_mu: float, threads: Threads) -> BestScale:
    """Find the best multiple for sorted and padded `points`, given their weighted pull divided by μ."""
    diameter = float(np.sum(np.ptp(points, axis=0) ** 2)) or 1.0
    margin = 1.5 * _guess_separation(points, triplets, pull_over_mu, threads) or diameter
    while True:
        # In these units the margin is 1, and the scan finds every separation below 1.
        scaled = points / np.sqrt(margin)
        pairs = collect_pairs(scaled, triplets, threads, reach=1 + 1e-9)
        if found := critical_separation(scaled, triplets, pairs, pull_over_mu / margin, threads):
            return BestScale(1 / (found[0] * margin), found[1], pairs)
        if margin >= diameter:
            return BestScale(0.0, triplets.count, pairs)
        # Small steps keep the pairs few, which is in vain once an outlier has brought nearly all of them in.
        margin = diameter if pairs.size > 0.9 * triplets.later_rows.sum() else 2.5 * margin


def estimate_scale(points: Floats, labels: Ints, targets: Ints, mu: float) -> float:
    """Estimate the best multiple from a few rows, where all pairs would take too long."""
    rows = np.random.default_rng(0).permutation(len(points))[:_ESTIMATE_ROWS]
    points = points - points[rows].mean(axis=0)
    squares, most = np.einsum("ij,ij->i", points, points), min(_ESTIMATE_OTHERS, len(points))
    pull, separations = 0.0, []
    for i, products in zip(rows, points[rows] @ points.T, strict=True):
        distances = squares[i] + squares - 2 * products
        own = distances[targets[i][targets[i] >= 0]]
        others = np.partition(np.where(labels == labels[i], np.inf, distances), most - 1)[:most]
        pull += own.sum()
        separations.append(np.subtract.outer(others[np.isfinite(others)], own).ravel())
    rising = np.sort(np.concatenate(separations))
    passed = rising[np.cumsum(rising) > max(pull, 0) * (1 - mu) / mu]
    separation = passed[0] if len(passed) else rising.max(initial=0)
    return float(1 / separation) if separation > 0 else 0.0


def _guess_separation(points: Floats, triplets: Triplets, pull_over_mu: float, threads: Threads) -> float:
    n = len(points)
    count = min(max(n // _SAMPLE_ONE_IN, _FEWEST_SAMPLED), _SAMPLED_ROWS)
    rows = np.unique(np.linspace(0, n - 1, count).astype(np.int64))
    most = min(n, _SAMPLED_OTHERS)

    def nearest_others(some: Ints) -> Floats:
        return np.partition(_distances_to_other_classes(points, triplets.class_ends, some), most - 1)[
            :, :most
        ]

    parts = np.array_split(rows, min(n // 4000 * 2 + 1, 12))
    distances = np.vstack(threads.map(nearest_others, parts))
    targets = triplets.targets[rows]
    target_distances = np.sum((points[rows, None] - points[targets]) ** 2, axis=2)
    separations = (distances[:, None, :] - target_distances[:, :, None])[targets >= 0]
    separations = np.sort(separations[np.isfinite(separations)])
    if not len(separations) or separations[-1] <= 0:
        return float(target_distances.max())
    passed = np.flatnonzero(
        np.cumsum(separations) * (n / len(rows) * triplets.multiplicity.mean() ** 2) > pull_over_mu
    )
    return float(separations[passed[0] if len(passed) else -1])


def critical_separation(
    points: Floats, triplets: Triplets, pairs: PairSet, pull_over_mu: float, threads: Threads
) -> tuple[float, float] | None:
    """Find the separation and the hinge sum by narrowing a histogram, since the triplets may be too many."""
    distances = triplets.target_distances(points)
    shards = threads.worth_using(pairs.size * points.shape[1] * 4)
    low, high = 0.0, 1.0
    cached: dict[int, Floats] = {}  # by the piece's first row

    def histogram_of_shard(shard: int) -> Floats:
        bins = np.zeros((_BINS + 2, 4))  # count, sum, least, greatest; the first bin is for all below `low`
        bins[:, 2] = np.inf
        for piece in pairs.shard(shard, shards, threads):
            apart = cached[piece.start] if piece.start in cached else pair_distances(points, *piece)
            if pairs.size <= _MOST_CACHED_DISTANCES and len(apart):
                cached[piece.start] = apart
            _add_to_histogram(apart, distances, triplets.multiplicity, *piece, low, high, bins)
        return bins

    while True:
        parts = np.array(threads.map(histogram_of_shard, range(shards)))
        counts, sums = parts[:, :, :2].sum(axis=0).cumsum(axis=0).T
        passed = np.flatnonzero(sums[1:] > pull_over_mu) + 1
        if not len(passed) and (low, high) == (0, 1):
            return None
        # In a later sweep, rounding can leave the sum just short.
        found = passed[0] if len(passed) else np.argmax(counts)
        low, high = parts[:, found, 2].min(), parts[:, found, 3].max()
        if high - low <= 1e-13 * high:
            return float(high), max(float(counts[found - 1] - sums[found - 1] / high), 0.0)


@kernel
def _distances_to_other_classes(points: Floats, class_ends: Ints, rows: Ints) -> Floats:
    distances = np.full((len(rows), len(points)), np.inf)
    for other in range(len(points)):
        for place, i in enumerate(rows):
            if class_ends[other] != class_ends[i]:
                distances[place, other] = squared_distance(points, i, points, other)
    return distances


@kernel
def _add_to_histogram(
    distances: Floats,
    target_distances: Floats,
    multiplicity: Floats,
    start: int,
    offsets: Ints,
    partners: Partners,
    low: float,
    high: float,
    bins: Floats,
) -> None:
    density = _BINS / (high - low)
    count_below, sum_below, farthest = 0.0, 0.0, perimeters(target_distances)
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = partners[pair]
            distance, weight = distances[pair - offsets[0]], multiplicity[i] * multiplicity[other]
            if distance - max(farthest[i], farthest[other]) > high:
                continue
            for slot in range(target_distances.shape[1]):
                for target in (target_distances[i, slot], target_distances[other, slot]):
                    separation = distance - target if target != NO_TARGET else np.inf
                    count_below += weight if separation < low else 0.0
                    sum_below += weight * separation if separation < low else 0.0
                    if (separation >= low) & (separation <= high):
                        place = 1 + int((separation - low) * density)
                        bins[place, 0] += weight
                        bins[place, 1] += weight * separation
                        bins[place, 2] = min(bins[place, 2], separation)
                        bins[place, 3] = max(bins[place, 3], separation)
    bins[0, 0] += count_below
    bins[0, 1] += sum_below
