"""A few far rows can shrink the best metric until most pairs are impostors. This solver is for that case.

A pass over so many pairs is slow, and the far rows' hinges are too steep for L-BFGS. But the other rows' loss
is then smooth, and a sample of pairs tells its shape. Each round minimises a quadratic model of that loss,
plus the far rows' hinges in groups. Only the last few rounds scan all pairs, to correct the sample's gradient
and to certify.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import PairSet, sample_pairs
from lmnn_core.geometry.scale import BestScale
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.all_pairs import sum_all_pairs
from lmnn_core.solvers.native.far_rows import TripletGroups, far_patterns
from lmnn_core.solvers.native.far_scale import far_scale
from lmnn_core.solvers.native.interior_point import Model, Packing, minimise
from lmnn_core.solvers.native.loss import SmoothedLoss, Smoothing
from lmnn_core.solvers.native.preconditioner import near_kink
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Bools, Floats


def is_collapsed(problem: Problem, pairs: PairSet) -> bool:
    """Say whether far rows have crowded these pairs together, in a problem that is small enough to model."""
    return _are_crowded(problem, pairs.size) and _far_rows(problem) is not None


def collapsed_scale(problem: Problem, threads: Threads) -> BestScale | None:
    """Find the best multiple of the identity quickly, if it is collapsed. Its pairs are only counted."""
    if problem.triplets.later_rows.sum() < tuning.SLOW_SCALE_PAIRS:
        return None
    glance = len(problem.points) // tuning.GLANCED_ROWS + 1
    if _far_rows(problem, glance) is None or (is_far := _far_rows(problem)) is None:
        return None
    sizes = np.bincount(problem.triplets.class_ends[~is_far])
    pairs = PairSet(None, int(sizes @ (sizes.sum() - sizes)) // 2, None, np.nan)
    found = _are_crowded(problem, pairs.size) and far_scale(problem, is_far, threads)
    return BestScale(*found, pairs) if found else None


def _are_crowded(problem: Problem, pairs: int) -> bool:
    least = max(tuning.COLLAPSED_PAIRS, tuning.COLLAPSED_SHARE * problem.triplets.later_rows.sum())
    return bool(pairs >= least)


def _far_rows(problem: Problem, stride: int = 1) -> Bools | None:
    """Mark the far rows, unless there are none, or the problem is too large to model."""
    if problem.diagonal or not 0 < problem.d <= tuning.COLLAPSED_MOST_FEATURES:
        return None
    is_far = far_patterns(problem, stride) > 0
    is_few = is_far.mean() <= tuning.MOST_FAR_SHARE
    is_small = 0 < is_far.sum() * problem.triplets.targets.size <= tuning.MOST_FAR_TRIPLETS
    return is_far if is_few and is_small else None


class CollapsedSolver:
    def __init__(self, best: BestSoFar, tol: float, threads: Threads) -> None:
        problem, triplets = best.problem, best.problem.triplets
        self._best, self._problem, self._tol, self._threads = best, problem, tol, threads
        patterns, self._packing = far_patterns(problem), Packing(problem.d)
        self._groups = TripletGroups(problem, patterns, self._packing, threads.monitor)
        ordinary = replace(triplets, multiplicity=triplets.multiplicity * (patterns == 0))
        self._ordinary = replace(problem, triplets=ordinary)
        self._loss = SmoothedLoss(self._ordinary, np.float64, threads)
        self._width = tuning.COLLAPSED_WIDTH * tol**0.5
        self._stride = int(triplets.later_rows.sum()) // tuning.SAMPLED_PAIRS + 1
        self._sample = sample_pairs(triplets, self._stride)
        self._correction = np.zeros((problem.d, problem.d))  # the true gradient less the sample's
        self._move_to(np.eye(problem.d) * tuning.FIRST_PULL * best.certificate.objective / problem.d)
        self._estimate_hessian()
        self._split(tol)

    def solve(self) -> Floats:
        """Run until the gap is within `tol` or stops closing, and return the last factor."""
        idle_rounds, least_gap, scan_gap = 0, np.inf, tuning.SCAN_GAP
        for _ in range(tuning.MOST_MODELS):
            before, negligible = self._objective, self._tol / tuning.TOL_OVER_NEGLIGIBLE
            self._step()
            self._split(negligible)
            gap = 1 - self._bound(self._multipliers, self._gradient) / self._objective
            is_idle = abs(self._objective - before) < negligible * before
            idle_rounds = idle_rounds + 1 if is_idle and gap > tuning.GAP_PROGRESS * least_gap else 0
            least_gap = min(least_gap, gap)
            if idle_rounds > tuning.MODEL_PATIENCE:
                break
            if gap <= max(scan_gap, self._tol):
                scan_gap = tuning.SCAN_GAP * min(self._certify(), 1)
                if self._best.certificate.gap <= self._tol:
                    return self._factor
                idle_rounds, least_gap = 0, np.inf
        self._certify()
        return self._factor

    def _step(self) -> None:
        """Move towards the model's optimum, and keep its groups' Σ α and their part of the gradient."""
        packing, start, before = self._packing, self._metric, self._modelled
        size = min(before, self._best.certificate.objective)  # a new group can raise the loss a thousandfold
        drift = packing.pack(start - self._hessian_at)
        if drift @ self._hessian @ drift > tuning.HESSIAN_DRIFT * size:
            self._estimate_hessian()
        linear = packing.pack(self._gradient) - self._hessian @ packing.pack(start)
        model = Model(linear, self._hessian, *self._groups.hinges())
        rough = min(tuning.ROUGH_MODEL_GAP * size, tuning.HIDDEN_SHARE * self._hidden)
        gap = max(tuning.MODEL_SHARE * self._tol * size, rough)
        end, multipliers = minimise(model, packing, start, before, gap, self._threads.monitor)
        self._far_multipliers = float(multipliers.sum())
        self._far_gradient = packing.unpack(multipliers @ model.slopes)
        for halvings in range(tuning.MOST_BACKTRACKS):
            self._move_to(start + (end - start) / 2**halvings)
            if self._modelled <= before + gap:
                return
        self._move_to(start)

    def _split(self, negligible: float) -> None:
        """Find the loss that the groups hide, and split them until no more than this share is left."""
        modelled = self._modelled
        self._hidden = self._groups.split(self._factor, negligible * modelled)
        self._objective = modelled + self._hidden

    def _move_to(self, metric: Floats) -> None:
        """Measure the ordinary rows' loss and gradient there, on the sample."""
        self._metric, self._factor = metric, np.asarray(np.linalg.cholesky(metric).T, np.float64)
        smoothing = Smoothing(np.full(len(self._problem.points), self._width))
        sampled = self._loss.evaluate(self._factor, self._sample, smoothing)
        linear = (1 - self._stride) * np.eye(len(metric)) + self._correction  # the pull counts only once
        self._gradient = self._stride * sampled.gradient + linear
        self._multipliers = self._stride * sampled.multiplier_sum
        self._ordinary_loss = self._stride * sampled.smoothed + float(np.vdot(linear, metric))

    def _estimate_hessian(self) -> None:
        """Estimate the ordinary rows' Hessian from the sample's triplets near the kink."""
        problem, triplets, half_width = self._problem, self._ordinary.triplets, tuning.MODEL_HALF_WIDTH
        assert self._sample.stored
        search = partial(near_kink, problem.embed(self._factor), triplets.targets, *self._sample.stored)
        probe = self._sample.size // tuning.PROBED_PAIRS + 1
        least = tuning.LEAST_NEAR_KINK * len(search(probe, np.inf))
        while (count := len(search(probe, half_width))) < least:
            half_width *= 2
        found = search(stride := probe * count // tuning.MODEL_TRIPLETS + 1, half_width)
        counts = triplets.multiplicity[found[:, 0]] * triplets.multiplicity[found[:, 2]]
        drawn, hessian = np.flatnonzero(counts), np.zeros((self._packing.size, self._packing.size))
        for some in np.array_split(drawn, len(drawn) // tuning.HESSIAN_CHUNK + 1):
            rows, targets, impostors = problem.points[found[some].T]
            slopes = self._packing.squares((rows - targets).astype(np.float32))
            slopes -= self._packing.squares((rows - impostors).astype(np.float32))
            slopes *= np.sqrt(counts[some], dtype=np.float32)[:, None]
            hessian += slopes.T @ slopes
        hessian += tuning.FLOAT32_NOISE * np.diag(np.diag(hessian))  # keeps it positive
        self._hessian = hessian * problem.mu * self._stride * stride / (2 * half_width)
        self._hessian_at = self._metric

    def _certify(self) -> float:
        """Scan all pairs, and offer the metric and its bound. Correct and return the sample's error."""
        best = self._best
        whole = sum_all_pairs(self._ordinary, self._factor, self._width, self._threads)
        objective = best.offer_metric(self._factor, whole.violation + self._groups.violation)
        best.offer_bound(self._bound(whole.multiplier_sum, whole.gradient))
        best.record_round(whole.active_pairs)
        error = whole.gradient - self._gradient
        self._correction += error
        loss = np.trace(self._metric) + self._problem.mu * whole.violation
        smoothing_gap = loss - whole.multiplier_sum - np.vdot(whole.gradient, self._metric)
        if smoothing_gap > tuning.SMOOTHING_SHARE * self._tol * objective:
            self._width /= 2
        self._move_to(self._metric)
        return -float(np.linalg.eigvalsh(error)[0])

    def _bound(self, multipliers: float, gradient: Floats) -> float:
        """Bound the loss, given the ordinary rows' Σ α and gradient."""
        return self._problem.lower_bound(multipliers + self._far_multipliers, gradient + self._far_gradient)

    @property
    def _modelled(self) -> float:
        return self._ordinary_loss + self._groups.push(self._factor)
