"""The multiple s of a metric that has the least loss.

With a lead δ = D(i,l) − D(i,j) for each triplet, the loss is s · pull + μ Σ max(0, 1 − s δ). It is least at
s = 1 / δ for the first lead, in rising order, at which the running sum of leads passes pull / μ.
"""

from dataclasses import dataclass

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import squared_distance
from lmnn_core.geometry.impostors import PairSet, Partners, collect_pairs
from lmnn_core.geometry.triplets import NO_TARGET, Triplets
from lmnn_core.utils.arrays import Floats, Ints

_BINS = 2048
_MOST_KEPT_DISTANCES = 4_000_000  # between sweeps, at 8 bytes each
_SAMPLED_ROWS, _FEWEST_SAMPLED, _SAMPLE_ONE_IN = 48, 16, 40
_SAMPLED_STRANGERS = 256
_SCALE_ROWS, _SCALE_STRANGERS = 32, 4096


@dataclass(frozen=True, eq=False)
class BestScale:
    scale: float  # the smallest if tied; 0 where no multiple beats putting all rows in one point
    violation: float  # the hinge sum at that scale
    pairs: PairSet  # holds every impostor at that scale, unless it is 0


def best_scale(points: Floats, triplets: Triplets, allowance: float, threads: Threads) -> BestScale:
    """`points` are sorted and padded. `allowance` is the weighted pull at scale 1, divided by μ."""
    diameter = float(np.sum(np.ptp(points, axis=0) ** 2)) or 1.0
    margin = 1.5 * _guess_lead(points, triplets, allowance, threads) or diameter
    while True:
        # In these units the margin is 1, and the scan finds every lead below 1.
        scaled = points / np.sqrt(margin)
        pairs = collect_pairs(scaled, triplets, threads, slack=1 + 1e-9)
        if found := _critical_lead(scaled, triplets, pairs, allowance / margin, threads):
            return BestScale(1 / (found[0] * margin), found[1], pairs)
        if margin >= diameter:
            return BestScale(0.0, triplets.count, pairs)
        margin *= 2.5


def _guess_lead(points: Floats, triplets: Triplets, allowance: float, threads: Threads) -> float:
    n = len(points)
    count = min(max(n // _SAMPLE_ONE_IN, _FEWEST_SAMPLED), _SAMPLED_ROWS)
    rows = np.unique(np.linspace(0, n - 1, count).astype(np.int64))
    kept = min(n, _SAMPLED_STRANGERS)

    def nearest_strangers(some: Ints) -> Floats:
        return np.partition(_distances_to_strangers(points, triplets.class_ends, some), kept - 1)[:, :kept]

    parts = np.array_split(rows, min(n // 4000 * 2 + 1, 12))
    distances = np.vstack(threads.map(nearest_strangers, parts))
    targets = triplets.targets[rows]
    target_distances = np.sum((points[rows, None] - points[targets]) ** 2, axis=2)
    leads = (distances[:, None, :] - target_distances[:, :, None])[targets >= 0]
    leads = np.sort(leads[np.isfinite(leads)])
    if not len(leads) or leads[-1] <= 0:
        return float(target_distances.max())
    passed = np.flatnonzero(np.cumsum(leads) * (n / len(rows) * triplets.copies.mean() ** 2) > allowance)
    return float(leads[passed[0] if len(passed) else -1])


def _critical_lead(
    points: Floats, triplets: Triplets, pairs: PairSet, allowance: float, threads: Threads
) -> tuple[float, float] | None:
    """The lead and the hinge sum, by narrowing a histogram: the leads may be too many to hold."""
    distances = triplets.target_distances(points)
    shares = threads.worth_using(pairs.size * points.shape[1] * 4)
    low, high = 0.0, 1.0
    kept: dict[int, Floats] = {}  # by the piece's first row

    def tally_share(share: int) -> Floats:
        bins = np.zeros((_BINS + 2, 4))  # count, sum, least, greatest; the first bin is for all below `low`
        bins[:, 2] = np.inf
        for piece in pairs.share(share, shares, threads):
            apart = kept[piece.start] if piece.start in kept else _pair_distances(points, *piece)
            if pairs.size <= _MOST_KEPT_DISTANCES and len(apart):
                kept[piece.start] = apart
            _tally(apart, distances, triplets.copies, *piece, low, high, bins)
        return bins

    while True:
        parts = np.array(threads.map(tally_share, range(shares)))
        counts, sums = parts[:, :, :2].sum(axis=0).cumsum(axis=0).T
        passed = np.flatnonzero(sums[1:] > allowance) + 1
        if not len(passed) and (low, high) == (0, 1):
            return None
        # In a later sweep, rounding can leave the sum just short.
        found = passed[0] if len(passed) else np.argmax(counts)
        low, high = parts[:, found, 2].min(), parts[:, found, 3].max()
        if high - low <= 1e-13 * high:
            return float(high), max(float(counts[found - 1] - sums[found - 1] / high), 0.0)


@kernel
def _distances_to_strangers(points: Floats, class_ends: Ints, rows: Ints) -> Floats:
    distances = np.full((len(rows), len(points)), np.inf)
    for other in range(len(points)):
        for place, i in enumerate(rows):
            if class_ends[other] != class_ends[i]:
                distances[place, other] = squared_distance(points, i, points, other)
    return distances


@kernel
def _pair_distances(points: Floats, start: int, offsets: Ints, partners: Partners) -> Floats:
    distances = np.empty(offsets[-1] - offsets[0])
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            distances[pair - offsets[0]] = squared_distance(points, i, points, partners[pair])
    return distances


@kernel
def _tally(
    distances: Floats,
    target_distances: Floats,
    copies: Floats,
    start: int,
    offsets: Ints,
    partners: Partners,
    low: float,
    high: float,
    bins: Floats,
) -> None:
    density = _BINS / (high - low)
    count_below, sum_below = 0.0, 0.0
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = partners[pair]
            distance, weight = distances[pair - offsets[0]], copies[i] * copies[other]
            for slot in range(target_distances.shape[1]):
                for target in (target_distances[i, slot], target_distances[other, slot]):
                    lead = distance - target if target != NO_TARGET else np.inf
                    count_below += weight if lead < low else 0.0
                    sum_below += weight * lead if lead < low else 0.0
                    if (lead >= low) & (lead <= high):
                        place = 1 + int((lead - low) * density)
                        bins[place, 0] += weight
                        bins[place, 1] += weight * lead
                        bins[place, 2] = min(bins[place, 2], lead)
                        bins[place, 3] = max(bins[place, 3], lead)
    bins[0, 0] += count_below
    bins[0, 1] += sum_below


def estimate_scale(points: Floats, labels: Ints, targets: Ints, mu: float) -> float:
    """The multiple of the squared distances that has the least loss, as `scale.py` defines it."""
    rows = np.random.default_rng(0).permutation(len(points))[:_SCALE_ROWS]
    points = points - points[rows].mean(axis=0)
    squares, kept = np.einsum("ij,ij->i", points, points), min(_SCALE_STRANGERS, len(points))
    pull, leads = 0.0, []
    for i, products in zip(rows, points[rows] @ points.T, strict=True):
        distances = squares[i] + squares - 2 * products
        own = distances[targets[i][targets[i] >= 0]]
        strangers = np.partition(np.where(labels == labels[i], np.inf, distances), kept - 1)[:kept]
        pull += own.sum()
        leads.append(np.subtract.outer(strangers[np.isfinite(strangers)], own).ravel())
    rising = np.sort(np.concatenate(leads))
    passed = rising[np.cumsum(rising) > max(pull, 0) * (1 - mu) / mu]
    lead = passed[0] if len(passed) else rising.max(initial=0)
    return float(1 / lead) if lead > 0 else 0.0
