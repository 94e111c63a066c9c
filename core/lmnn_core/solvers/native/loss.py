"""The solver minimises the loss on a working set, with the hinge smoothed.

A triplet's dual is its multiplier α over μ, and is the derivative of its smoothed hinge:
clip(centre + (violation + bias) / width, 0, 1).

With every centre at ½ this is Huber's smoothing, whose part of the gap closes only as the width shrinks,
while the conditioning grows ever worse. Moving each centre to the triplet's last dual (the method of
multipliers) closes it at a fixed width. That costs memory for each triplet, and pays where few triplets hold
the classes apart.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import larger, load4, load8, smaller, store, total, zeros4
from lmnn_core.geometry.distances import add_edge, squared_distance
from lmnn_core.geometry.impostors import PairSet, Partners
from lmnn_core.geometry.triplets import NO_TARGET, perimeters
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Ints, Reals

_BATCH = 256  # active pairs listed at a time, to stay in the cache; not in `tuning`, since it is compiled in


@dataclass(frozen=True, eq=False)
class Smoothing:
    widths: Floats  # (n,) ε of each row's triplets
    centres: Reals = field(default_factory=lambda: np.empty((0, 2, 4)))  # (pairs, sides, slots); empty for ½
    bias: float = 0.0  # widens the margin a little, so that the slightest violations vanish
    weight: float = 1.0  # of the hinge; below 1 it is softer, and holds as long as no triplet needs more

    @classmethod
    def around(cls, duals: Reals, widths: Floats, tol: float, objective: float) -> Self:
        """Centre each triplet's smoothing on its dual, which is a step of the method of multipliers."""
        # Where classes can be separated, duals on the kink are far below ½, and a softer hinge holds them.
        free = duals[(duals > 0) & (duals < 1)]
        typical = min(float(free @ free / free.sum()), 0.5) if len(free) else 0.5
        bias = tuning.BIAS_SHARE * tol / np.clip(objective, *tuning.BIAS_OBJECTIVES)
        return cls(widths * (0.5 / typical), duals, min(bias, tuning.MOST_BIAS))

    def reweighted(self, widths: Floats, excess_weight: float) -> "Smoothing":
        """Soften the hinge where separable rows repeat: they share their multipliers, so each is minute."""
        softening = np.clip(excess_weight, *tuning.SOFTENING_RANGE)
        return Smoothing(widths, weight=min(self.weight / softening, 1.0))

    @property
    def is_huber(self) -> bool:
        return not len(self.centres) and self.weight == 1


def outlier_widths(problem: Problem, factor: Floats) -> Floats:
    """Return a factor for each row's width. An outlier's few triplets near the kink have much curvature."""
    radii = perimeters(problem.triplets.target_distances(problem.embed(factor))).clip(min=0) + 1
    widths: Floats = np.sqrt(radii / np.partition(radii, len(radii) // 2)[len(radii) // 2]).clip(min=1)
    return widths


def has_room_for_centres(problem: Problem, pairs: PairSet) -> bool:
    return pairs.stored is not None and pairs.size * problem.triplets.targets.shape[1] <= tuning.MOST_CENTRES


def carried_over(duals: Reals, old: PairSet, new: PairSet) -> Reals:
    """Return the duals of the pairs that stay in the new set. A new pair starts from 0."""
    if old is new:
        return duals
    indices = (pairs.stored.as_indices() for pairs in (old, new) if pairs.stored)
    old_keys, new_keys = (first << 32 | second for first, second in indices)
    _, was, now = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
    carried = np.zeros((new.size, *duals.shape[1:]))
    carried[now] = duals[was]
    return carried


class Evaluation(NamedTuple):
    """An evaluation describes one factor on one working set."""

    pairs: PairSet
    smoothed: float
    objective: float  # with the true hinge; too low if the set has missed an impostor
    lower_bound: float  # true whatever the set has missed
    multiplier_sum: float  # Σ α
    smoothing_gap: float  # the part of the gap that is due to the smoothing
    gradient: Floats  # G = C + S, with respect to M
    excess_weight: float  # how many times softer the hinge could be: 0 if a triplet is violated
    triplet_duals: Reals  # shaped like `Smoothing.centres`; empty unless asked for


class SmoothedLoss:
    def __init__(self, problem: Problem, dtype: type[np.floating[Any]], threads: Threads) -> None:
        self._problem, self._threads = problem, threads
        self._points = problem.points.astype(dtype, copy=False)
        n, k = problem.triplets.targets.shape
        self._margins, self._limits = np.empty((n, -(-k // 4) * 4), dtype), np.empty((n, 4), dtype)
        self._limits[:, 3] = problem.triplets.multiplicity
        self._no_duals = np.empty((0, 2, 4), dtype)
        self._buffers: dict[str, Reals] = {}
        self._spans: dict[int, list[tuple[int, int]]] = {}
        self._smoothing: Smoothing | None = None

    def with_gradient(self, factor: Floats, pairs: PairSet, smoothing: Smoothing) -> tuple[float, Floats]:
        smoothed, _, _, moment = self._sweep(factor, pairs, smoothing, self._no_duals, for_factor=True)
        return smoothed, 2 * (factor + moment)

    def evaluate(
        self, factor: Floats, pairs: PairSet, smoothing: Smoothing, by_triplet: bool = False
    ) -> Evaluation:
        problem = self._problem
        recorded_pairs = pairs.size if by_triplet else 0
        duals = np.zeros((recorded_pairs, 2, self._margins.shape[1]), self._points.dtype)
        smoothed, unsmoothed, multiplier_sum, moment = self._sweep(
            factor, pairs, smoothing, duals, for_factor=False
        )
        gradient = 1 + moment if problem.diagonal else np.eye(len(moment)) + (moment + moment.T) / 2
        applied = factor * gradient if problem.diagonal else factor @ gradient
        complementarity = float(np.vdot(factor, applied))  # ⟨G, M⟩
        bound = problem.lower_bound(multiplier_sum, gradient)
        pull = float(np.vdot(factor, factor))
        # Short of the kink, a triplet's loss is its multiplier × its dual × ε / 2.
        typical_dual = 2 * (smoothed - pull) / (multiplier_sum * smoothing.widths.min() or 1)
        excess_weight = (
            0.0 if unsmoothed > pull else tuning.WANTED_DUAL / max(typical_dual, tuning.LEAST_DUAL)
        )
        smoothing_gap = unsmoothed - multiplier_sum - complementarity
        return Evaluation(
            pairs, smoothed, unsmoothed, bound, multiplier_sum, smoothing_gap, gradient, excess_weight, duals
        )

    def _sweep(
        self, factor: Floats, pairs: PairSet, smoothing: Smoothing, triplet_duals: Reals, for_factor: bool
    ) -> tuple[float, float, float, Floats]:
        """Return the smoothed and the true loss, Σ α, and L S if `for_factor` or else S."""
        problem, threads, points = self._problem, self._threads, self._points
        targets, (n, columns), rank = problem.triplets.targets, points.shape, len(factor)
        if smoothing is not self._smoothing:
            self._smoothing, self._centres = smoothing, smoothing.centres.astype(points.dtype, copy=False)
            highest = smoothing.centres.max() if len(smoothing.centres) else 0.5
            self._tail = float(highest + smoothing.bias / smoothing.widths.min())
        projection = self._projection(factor)
        size = projection.shape[-1]
        pairs_per_row = tuning.ROW_COST + columns / tuning.COLUMNS_PER_PAIR
        shards = threads.worth_using((pairs.size + n * pairs_per_row) * (size + tuning.HINGE_COST))
        embedded = self._buffer("embedded", n, size)
        vectors = embedded if for_factor else points
        duals = self._buffer("duals", shards, *self._margins.shape)
        products = self._buffer("products", shards, *vectors.shape)
        hinges = self._margins, self._limits, self._centres, smoothing.bias

        def embed(span: tuple[int, int]) -> None:
            rows = slice(*span)
            (np.multiply if problem.diagonal else np.matmul)(points[rows], projection, out=embedded[rows])
            _measure_margins(embedded, targets, smoothing.widths, self._tail, *span, *hinges[:2])

        def push(shard: int) -> tuple[float, float]:
            duals[shard], products[shard] = 0, 0
            smoothed = unsmoothed = 0.0
            for piece in pairs.shard(shard, shards, threads):
                sums = _push_impostors(
                    embedded, vectors, *hinges, *piece, triplet_duals, duals[shard], products[shard]
                )
                smoothed, unsmoothed = smoothed + sums[0], unsmoothed + sums[1]
            return smoothed, unsmoothed

        def gather(span: tuple[int, int]) -> tuple[float, Any]:
            dual_sum = _pull_targets(vectors, targets, *span, duals, products)
            product, rows = products[0, slice(*span)], points[slice(*span)]
            return dual_sum, np.einsum("ij,ij->j", product, rows) if problem.diagonal else product.T @ rows

        spans = self._class_spans(shards)
        threads.map(embed, spans)
        smoothed, unsmoothed = map(sum, zip(*threads.map(push, range(shards)), strict=True))
        dual_sums, moments = zip(*threads.map(gather, spans), strict=True)
        moment = sum(moments[1:], moments[0])[: rank if for_factor else problem.d][..., : problem.d]
        mu, pull = problem.mu * smoothing.weight, float(np.vdot(factor, factor))
        return (
            pull + mu * smoothed,
            pull + problem.mu * unsmoothed,
            mu * sum(dual_sums),
            mu * moment.astype(float),
        )

    def _projection(self, factor: Floats) -> Reals:
        """Return Lᵀ, padded."""
        columns, rank = self._points.shape[1], len(factor)
        shape = (columns,) if self._problem.diagonal else (columns, -(-rank // 8) * 8)
        projection = np.zeros(shape, self._points.dtype)
        projection[tuple(map(slice, factor.T.shape))] = factor.T
        return projection

    def _buffer(self, name: str, *shape: int) -> Reals:
        """Return an array that is reused, since fresh memory costs a page fault for every 4 KB."""
        size = math.prod(shape)
        if len(self._buffers.get(name, ())) < size:
            self._buffers[name] = np.empty(size, self._points.dtype)
        return self._buffers[name][:size].reshape(shape)

    def _class_spans(self, shards: int) -> list[tuple[int, int]]:
        """Cut the rows into runs of whole classes, of about equal length."""
        if shards not in self._spans:
            edges = np.unique(np.append(self._problem.triplets.class_ends, 0))
            wanted = np.linspace(0, edges[-1], shards + 1)
            cuts = np.unique(edges[np.abs(edges - wanted[:, None]).argmin(axis=1)])
            self._spans[shards] = list(pairwise(cuts.tolist()))
        return self._spans[shards]


@kernel
def _measure_margins(
    points: Reals,
    targets: Ints,
    widths: Floats,
    tail: float,
    start: int,
    stop: int,
    margins: Reals,
    limits: Reals,
) -> None:
    """Fill `margins`, which has a multiple of 4 columns, with D(i,j) + 1.

    `limits` gets the distance past which all of a row's hinges are flat, which is `tail` widths past its
    margin, then ε and 1 / ε. Its last column, the row's multiplicity, is left as it is.
    """
    for i in range(start, stop):
        farthest = NO_TARGET
        for slot in range(margins.shape[1]):
            margin = NO_TARGET
            if slot < targets.shape[1] and targets[i, slot] >= 0:
                margin = squared_distance(points, i, points, targets[i, slot]) + 1
            margins[i, slot] = margin
            farthest = max(farthest, margin)
        limits[i, 0], limits[i, 1], limits[i, 2] = farthest + tail * widths[i], widths[i], 1 / widths[i]


@kernel
def _push_impostors(
    points: Reals,
    vectors: Reals,
    margins: Reals,
    limits: Reals,
    centres: Reals,
    bias: float,
    start: int,
    offsets: Ints,
    partners: Partners,
    triplet_duals: Reals,
    duals: Reals,
    product: Reals,
) -> tuple[float, float]:
    """Return the smoothed and the true hinge sum over these pairs, in float32 or float64.

    Each target's sum of duals is added to `duals`, and each pair to `product`: the Laplacian of the pairs,
    weighted by their duals, times `vectors`. `triplet_duals` is filled unless it is empty.
    """
    slots, stop = margins.shape[1], start + len(offsets) - 1
    firsts, places = np.empty((2, len(points) + _BATCH), np.uint32)
    distances, weights = np.empty((2, len(points) + _BATCH), points.dtype)
    smoothed_sum, unsmoothed_sum, count = 0.0, 0.0, 0
    for i in range(start, stop):
        # Whether a pair is active can't be predicted, so the active ones are listed without a branch.
        for pair in range(np.uint64(offsets[i - start]), np.uint64(offsets[i - start + 1])):
            other, end = partners[pair], np.uint64(count)
            distance = squared_distance(points, i, points, other)
            firsts[end], places[end], distances[end] = i, pair, distance
            count += distance < max(limits[i, 0], limits[other, 0])
        if count < _BATCH and i < stop - 1:
            continue
        smoothed, unsmoothed = zeros4(points), zeros4(points)
        for active in range(count):
            weight, place = zeros4(points), places[active]
            multiplicity = limits[firsts[active], 3] * limits[partners[place], 3]
            for slot in range(0, slots, 4):
                for side in range(2):
                    row = partners[place] if side else firsts[active]
                    triplet, width = (2 * place + side) * slots + slot, limits[row, 1]
                    violation = load4(margins, row * slots + slot) - distances[active]
                    centre = load4(centres, triplet) if len(centres) else zeros4(points) + 0.5
                    depth = larger(violation + bias + centre * width, 0.0)
                    dual = smaller(depth * limits[row, 2], 1.0)
                    pull = dual * multiplicity
                    store(duals, row * slots + slot, load4(duals, row * slots + slot) + pull)
                    if len(triplet_duals):
                        store(triplet_duals, triplet, dual)
                    weight = weight + pull
                    smoothed = smoothed + pull * (depth - dual * 0.5 * width)
                    unsmoothed = unsmoothed + larger(violation, 0.0) * multiplicity
            weights[active] = total(weight)
        for active in range(count):
            add_edge(vectors, firsts[active], partners[places[active]], -weights[active], product)
        smoothed_sum += total(smoothed)
        unsmoothed_sum += total(unsmoothed)
        count = 0
    return smoothed_sum, unsmoothed_sum


@kernel
def _pull_targets(
    vectors: Reals, targets: Ints, start: int, stop: int, duals: Reals, products: Reals
) -> float:
    """Gather every shard into `products[0]`, add the targets' edges, and return the sum of the duals.

    Targets stay within a class, so threads that take whole classes don't meet.
    """
    width, product, dual_sum = vectors.shape[1], products[0], 0.0
    for shard in range(1, len(products)):
        part = products[shard]
        for position in range(start * width, stop * width, 8):
            store(product, position, load8(product, position) + load8(part, position))
    for i in range(start, stop):
        for slot in range(targets.shape[1]):
            dual = 0.0
            for shard in range(len(duals)):
                dual += duals[shard, i, slot]
            if dual > 0:
                add_edge(vectors, i, targets[i, slot], dual, product)
                dual_sum += dual
    return dual_sum
