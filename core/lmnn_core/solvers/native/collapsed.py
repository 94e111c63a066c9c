"""A few far rows can shrink the best metric until most pairs are impostors. This solver is for that case.

A pass over so many pairs is slow, and the far rows' hinges are too steep for L-BFGS. But the other rows' loss
is then smooth, and a sample of pairs tells its shape. Each round minimises a quadratic model of that loss,
plus the far rows' hinges in groups. Only the last few rounds scan all pairs, to correct the sample's gradient
and to certify.
"""

from dataclasses import replace

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import PairSet, collect_pairs, sample_pairs
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.far_rows import TripletGroups, find_far_rows
from lmnn_core.solvers.native.interior_point import Model, Packing, minimise
from lmnn_core.solvers.native.loss import SmoothedLoss, Smoothing
from lmnn_core.solvers.native.preconditioner import near_kink
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats


def is_collapsed(problem: Problem, pairs: PairSet) -> bool:
    """Say whether far rows have crowded these pairs together, in a problem that is small enough to model."""
    least = max(tuning.COLLAPSED_PAIRS, tuning.COLLAPSED_SHARE * problem.triplets.later_rows.sum())
    if problem.diagonal or problem.d > tuning.COLLAPSED_MOST_FEATURES or pairs.size < least:
        return False
    is_far = find_far_rows(problem)
    is_few = is_far.mean() <= tuning.MOST_FAR_SHARE
    return bool(is_few and 0 < is_far.sum() * problem.triplets.targets.size <= tuning.MOST_FAR_TRIPLETS)


class CollapsedSolver:
    def __init__(self, best: BestSoFar, tol: float, threads: Threads) -> None:
        problem, triplets = best.problem, best.problem.triplets
        self._best, self._problem, self._tol, self._threads = best, problem, tol, threads
        is_far, self._packing = find_far_rows(problem), Packing(problem.d)
        self._groups = TripletGroups(problem, is_far, self._packing, threads.monitor)
        self._ordinary = replace(triplets, multiplicity=triplets.multiplicity * ~is_far)
        self._loss = SmoothedLoss(replace(problem, triplets=self._ordinary), np.float64, threads)
        self._width = tuning.COLLAPSED_WIDTH * tol**0.5
        self._stride = int(triplets.later_rows.sum()) // tuning.SAMPLED_PAIRS + 1
        self._sample = sample_pairs(triplets, self._stride)
        self._correction = np.zeros((problem.d, problem.d))  # the true gradient less the sample's
        self._move_to(np.eye(problem.d) * tuning.FIRST_PULL * best.certificate.objective / problem.d)
        self._hidden = self._groups.split(self._factor, tol * self._modelled)

    def solve(self) -> tuple[Floats, PairSet]:
        """Run until the gap is within `tol` or stops closing, and return the last factor with its pairs."""
        scans = idle_rounds = 0
        for _ in range(tuning.MOST_MODELS):
            before = self._modelled + self._hidden
            self._step()
            negligible = self._tol * self._modelled / tuning.TOL_OVER_NEGLIGIBLE
            self._hidden = self._groups.split(self._factor, negligible)
            objective = self._modelled + self._hidden
            idle_rounds = idle_rounds + 1 if abs(objective - before) < negligible else 0
            if idle_rounds > tuning.MODEL_PATIENCE:
                break
            sampled_gap = 1 - self._bound(self._multipliers, self._gradient) / objective
            if sampled_gap <= max(self._tol, 0 if scans else tuning.FIRST_SCAN_GAP):
                pairs, scans, idle_rounds = self._certify(), scans + 1, 0
                if self._best.certificate.gap <= self._tol or scans == tuning.MOST_MODEL_SCANS:
                    return self._factor, pairs
        return self._factor, self._certify()

    def _step(self) -> None:
        """Move towards the model's optimum, and keep its groups' Σ α and their part of the gradient."""
        packing, start, before, hessian = self._packing, self._metric, self._modelled, self._hessian()
        linear = packing.pack(self._gradient) - hessian @ packing.pack(start)
        model = Model(linear, hessian, *self._groups.hinges())
        rough = min(tuning.ROUGH_MODEL_GAP * before, tuning.HIDDEN_SHARE * self._hidden)
        gap = max(tuning.MODEL_SHARE * self._tol * before, rough)
        end, multipliers = minimise(model, packing, start, before, gap, self._threads.monitor)
        self._far_multipliers = float(multipliers.sum())
        self._far_gradient = packing.unpack(multipliers @ model.slopes)
        for halvings in range(tuning.MOST_BACKTRACKS):
            self._move_to(start + (end - start) / 2**halvings)
            if self._modelled <= before + gap:
                break

    def _move_to(self, metric: Floats) -> None:
        """Measure the ordinary rows' loss and gradient there, on the sample."""
        self._metric, self._factor = metric, np.asarray(np.linalg.cholesky(metric).T, np.float64)
        sampled = self._loss.evaluate(self._factor, self._sample, self._smoothing)
        linear = (1 - self._stride) * np.eye(len(metric)) + self._correction  # the pull counts only once
        self._gradient = self._stride * sampled.gradient + linear
        self._multipliers = self._stride * sampled.multiplier_sum
        self._ordinary_loss = self._stride * sampled.smoothed + float(np.vdot(linear, metric))

    def _hessian(self) -> Floats:
        """Estimate the ordinary rows' Hessian from the sample's triplets near the kink."""
        problem, ordinary, half_width = self._problem, self._ordinary, tuning.MODEL_HALF_WIDTH
        assert self._sample.stored
        found = near_kink(problem.embed(self._factor), ordinary.targets, *self._sample.stored, 1, half_width)
        counts = ordinary.multiplicity[found[:, 0]] * ordinary.multiplicity[found[:, 2]]
        stride = np.count_nonzero(counts) // tuning.MODEL_TRIPLETS + 1
        drawn = np.flatnonzero(counts)[::stride]
        rows, targets, impostors = problem.points.astype(np.float32)[found[drawn].T]
        slopes = self._packing.squares(rows - targets) - self._packing.squares(rows - impostors)
        slopes *= np.sqrt(counts[drawn], dtype=np.float32)[:, None]
        density = problem.mu * self._stride * stride / (2 * half_width)
        hessian: Floats = density * (slopes.T @ slopes).astype(float)
        return hessian + tuning.FLOAT32_NOISE * np.diag(np.diag(hessian))  # keeps it positive

    def _certify(self) -> PairSet:
        """Scan all pairs, offer the metric and its bound, and correct the sample's gradient."""
        problem, best, reach = self._problem, self._best, 1 + self._width / 2
        pairs = collect_pairs(problem.embed(self._factor), problem.triplets, self._threads, reach)
        objective = best.offer_metric(self._factor, pairs.violation)
        whole = self._loss.evaluate(self._factor, pairs, self._smoothing)
        best.offer_bound(self._bound(whole.multiplier_sum, whole.gradient))
        best.record_round(pairs.size)
        self._correction += whole.gradient - self._gradient
        if whole.smoothing_gap > tuning.SMOOTHING_SHARE * self._tol * objective:
            self._width /= 2
        self._move_to(self._metric)
        return pairs

    def _bound(self, multipliers: float, gradient: Floats) -> float:
        """Bound the loss, given the ordinary rows' Σ α and gradient."""
        return self._problem.lower_bound(multipliers + self._far_multipliers, gradient + self._far_gradient)

    @property
    def _modelled(self) -> float:
        return self._ordinary_loss + self._groups.push(self._factor)

    @property
    def _smoothing(self) -> Smoothing:
        return Smoothing(np.full(len(self._problem.points), self._width))
