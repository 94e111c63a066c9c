"""The loss on a working set, with the hinge smoothed."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.hinge_kernels import measure_margins, pull_targets, push_impostors
from lmnn_core.solvers.native.smoothing import Smoothing
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Reals


class Evaluation(NamedTuple):
    """Of one factor on one working set."""

    pairs: PairSet
    smoothed: float
    objective: float  # with the true hinge; too low if the set has missed an impostor
    lower_bound: float  # true whatever the set has missed
    smoothing_gap: float  # the part of the gap that is due to the smoothing
    gradient: Floats  # G = C + S, with respect to M
    excess_weight: float  # how many times softer the hinge could be: 0 if a triplet is violated
    triplet_slopes: Reals  # shaped like `Smoothing.centres`; empty unless asked for


class SmoothedLoss:
    def __init__(self, problem: Problem, dtype: type[np.floating[Any]], threads: Threads) -> None:
        self._problem, self._threads = problem, threads
        self._points = problem.points.astype(dtype, copy=False)
        n, k = problem.triplets.targets.shape
        self._margins, self._limits = np.empty((n, -(-k // 4) * 4), dtype), np.empty((n, 4), dtype)
        self._limits[:, 3] = problem.triplets.copies
        self._no_slopes = np.empty((0, 2, 4), dtype)
        self._buffers: dict[str, Reals] = {}
        self._spans: dict[int, list[tuple[int, int]]] = {}
        self._smoothing: Smoothing | None = None

    def with_gradient(self, factor: Floats, pairs: PairSet, smoothing: Smoothing) -> tuple[float, Floats]:
        smoothed, _, _, moment = self._sweep(factor, pairs, smoothing, self._no_slopes, for_factor=True)
        return smoothed, 2 * (factor + moment)

    def evaluate(
        self, factor: Floats, pairs: PairSet, smoothing: Smoothing, by_triplet: bool = False
    ) -> Evaluation:
        problem = self._problem
        slopes = np.zeros((pairs.size * by_triplet, 2, self._margins.shape[1]), self._points.dtype)
        smoothed, unsmoothed, multiplier_sum, moment = self._sweep(
            factor, pairs, smoothing, slopes, for_factor=False
        )
        gradient = 1 + moment if problem.diagonal else np.eye(len(moment)) + (moment + moment.T) / 2
        product = float(
            np.vdot(factor, factor * gradient if problem.diagonal else factor @ gradient)
        )  # ⟨G, M⟩
        bound = problem.lower_bound(multiplier_sum, gradient)
        pull = float(np.vdot(factor, factor))
        # Short of the kink, a triplet's loss is its multiplier × its slope × ε / 2.
        typical_slope = 2 * (smoothed - pull) / (multiplier_sum * smoothing.widths.min() or 1)
        excess_weight = (
            0.0 if unsmoothed > pull else tuning.WANTED_SLOPE / max(typical_slope, tuning.LEAST_SLOPE)
        )
        smoothing_gap = unsmoothed - multiplier_sum - product
        return Evaluation(pairs, smoothed, unsmoothed, bound, smoothing_gap, gradient, excess_weight, slopes)

    def _sweep(
        self, factor: Floats, pairs: PairSet, smoothing: Smoothing, triplet_slopes: Reals, for_factor: bool
    ) -> tuple[float, float, float, Floats]:
        """The smoothed and the true loss, Σ α, and L S or else S."""
        problem, threads, points = self._problem, self._threads, self._points
        targets, (n, columns), rank = problem.triplets.targets, points.shape, len(factor)
        if smoothing is not self._smoothing:
            self._smoothing, self._centres = smoothing, smoothing.centres.astype(points.dtype, copy=False)
            highest = smoothing.centres.max() if len(smoothing.centres) else 0.5
            self._tail = float(highest + smoothing.bias / smoothing.widths.min())
        projection = self._projection(factor)
        size = projection.shape[-1]
        pairs_per_row = tuning.ROW_COST + columns / tuning.COLUMNS_PER_PAIR
        shares = threads.worth_using((pairs.size + n * pairs_per_row) * (size + tuning.HINGE_COST))
        embedded = self._buffer("embedded", n, size)
        vectors = embedded if for_factor else points
        slopes = self._buffer("slopes", shares, *self._margins.shape)
        flows = self._buffer("flows", shares, *vectors.shape)
        hinges = self._margins, self._limits, self._centres, smoothing.bias

        def embed(span: tuple[int, int]) -> None:
            rows = slice(*span)
            (np.multiply if problem.diagonal else np.matmul)(points[rows], projection, out=embedded[rows])
            measure_margins(embedded, targets, smoothing.widths, self._tail, *span, *hinges[:2])

        def push(share: int) -> tuple[float, float]:
            slopes[share], flows[share] = 0, 0
            smoothed = unsmoothed = 0.0
            for piece in pairs.share(share, shares, threads):
                sums = push_impostors(
                    embedded, vectors, *hinges, *piece, triplet_slopes, slopes[share], flows[share]
                )
                smoothed, unsmoothed = smoothed + sums[0], unsmoothed + sums[1]
            return smoothed, unsmoothed

        def gather(span: tuple[int, int]) -> tuple[float, Any]:
            slope_sum = pull_targets(vectors, targets, *span, slopes, flows)
            flow, rows = flows[0, slice(*span)], points[slice(*span)]
            return slope_sum, np.einsum("ij,ij->j", flow, rows) if problem.diagonal else flow.T @ rows

        spans = self._class_spans(shares)
        threads.map(embed, spans)
        smoothed, unsmoothed = map(sum, zip(*threads.map(push, range(shares)), strict=True))
        slope_sums, moments = zip(*threads.map(gather, spans), strict=True)
        moment = sum(moments[1:], moments[0])[: rank if for_factor else problem.d][..., : problem.d]
        mu, pull = problem.mu * smoothing.weight, float(np.vdot(factor, factor))
        return (
            pull + mu * smoothed,
            pull + problem.mu * unsmoothed,
            mu * sum(slope_sums),
            mu * moment.astype(float),
        )

    def _projection(self, factor: Floats) -> Reals:
        """Lᵀ, padded."""
        columns, rank = self._points.shape[1], len(factor)
        shape = (columns,) if self._problem.diagonal else (columns, -(-rank // 8) * 8)
        projection = np.zeros(shape, self._points.dtype)
        projection[tuple(map(slice, factor.T.shape))] = factor.T
        return projection

    def _buffer(self, name: str, *shape: int) -> Reals:
        """Reused, since fresh memory costs a page fault for every 4 KB."""
        size = math.prod(shape)
        if len(self._buffers.get(name, ())) < size:
            self._buffers[name] = np.empty(size, self._points.dtype)
        return self._buffers[name][:size].reshape(shape)

    def _class_spans(self, shares: int) -> list[tuple[int, int]]:
        """Runs of whole classes, of about equal length."""
        if shares not in self._spans:
            edges = np.unique(np.append(self._problem.triplets.class_ends, 0))
            wanted = np.linspace(0, edges[-1], shares + 1)
            cuts = np.unique(edges[np.abs(edges - wanted[:, None]).argmin(axis=1)])
            self._spans[shares] = list(pairwise(cuts.tolist()))
        return self._spans[shares]
