"""A round on the working set is a projected gradient step in M, then preconditioned L-BFGS over L."""

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import TooManyImpostors
from lmnn_core.solvers.native import lbfgs, tuning
from lmnn_core.solvers.native.loss import Evaluation, SmoothedLoss, Smoothing
from lmnn_core.solvers.native.preconditioner import (
    estimate_curvature,
    is_hessian_worth_forming,
    projected_step,
    with_hessian,
)
from lmnn_core.solvers.native.working_set import WorkingSet
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats


class Descent:
    """Descent is in float32 until that is not enough, and its estimate of the curvature outlasts a round."""

    def __init__(
        self,
        problem: Problem,
        working: WorkingSet,
        float64_loss: SmoothedLoss,
        threads: Threads,
        rank_limit: int | None,
    ) -> None:
        self._problem, self._working, self._threads = problem, working, threads
        self._rank = rank_limit or problem.d
        self._float64_loss = float64_loss
        self._loss, self._noise = SmoothedLoss(problem, np.float32, threads), tuning.FLOAT32_NOISE
        self._estimated_at = np.inf  # the objective at which the curvature was last estimated
        self._correction = 1.0  # of that estimate, as L-BFGS finds it

    def use_float64(self) -> None:
        self._loss, self._noise = self._float64_loss, tuning.FLOAT64_NOISE

    def improve(
        self, factor: Floats, evaluation: Evaluation, smoothing: Smoothing, iterations: int
    ) -> Floats:
        if not self._is_low_rank(factor) or iterations < tuning.LEAST_ITERATIONS:
            return self._descend(factor, evaluation, smoothing, iterations)[1]
        # An error within the span of L costs the bound in proportion, and one outside it only its square.
        few = max(int(tuning.FULL_ITERATIONS * iterations), tuning.LEAST_FULL_ITERATIONS)
        origin, factor = self._descend(factor, evaluation, smoothing, few)
        axes: Floats = np.linalg.qr(np.vstack([factor, origin]).T).Q
        return self._descend_within(axes, factor @ axes, smoothing, iterations) @ axes.T

    def _is_low_rank(self, factor: Floats) -> bool:
        """Say whether passes within the span of L cost far less."""
        problem, working = self._problem, self._working
        products = problem.points.size / tuning.COLUMNS_PER_PAIR
        return (
            len(factor) <= tuning.SPAN_MOST_RANK * problem.d
            and products > tuning.SPAN_LEAST_SAVING * working.pairs.size
            and not working.scans_every_step
        )

    def _descend_within(self, axes: Floats, factor: Floats, smoothing: Smoothing, iterations: int) -> Floats:
        problem = self._problem.within(axes)
        loss = SmoothedLoss(problem, np.float64, self._threads)
        inner = Descent(problem, self._working, loss, self._threads, min(self._rank, problem.d))
        inner._correction = self._correction
        if self._loss is self._float64_loss:
            inner.use_float64()
        evaluation = loss.evaluate(factor, self._working.pairs, smoothing)
        return inner._descend(factor, evaluation, smoothing, int(tuning.SPAN_ITERATIONS * iterations))[1]

    def _descend(
        self, factor: Floats, evaluation: Evaluation, smoothing: Smoothing, iterations: int
    ) -> tuple[Floats, Floats]:
        """Return the factor after the projected step, and after L-BFGS."""
        problem, working = self._problem, self._working
        has_hessian = smoothing.is_huber and is_hessian_worth_forming(problem, working.pairs)
        curvature = self._curvature_at(factor, evaluation.objective)
        if not has_hessian:
            curvature = curvature * self._correction**0.5

        present = max(evaluation.smoothed, evaluation.objective if smoothing.is_huber else 0)
        ceiling = tuning.PROJECTED_CEILING * present
        rank = min(self._rank, tuning.RANK_GROWTH * len(factor) + tuning.LEAST_NEW_ROWS)
        for trial in range(tuning.PROJECTED_TRIALS):
            inverse_step = tuning.FIRST_INVERSE_STEP * tuning.INVERSE_STEP_GROWTH**trial
            preconditioner = projected_step(factor, evaluation.gradient, curvature, inverse_step, rank)
            loss, gradient = self._loss_at(preconditioner.origin, smoothing, ceiling)
            if loss <= ceiling:
                break
        if has_hessian:
            preconditioner = with_hessian(
                preconditioner, problem, working.pairs, smoothing.widths, self._threads
            )

        def preconditioned_loss(point: Floats) -> tuple[float, Floats]:
            loss, gradient = self._loss_at(preconditioner.factor(point), smoothing, ceiling)
            return loss, preconditioner.gradient(gradient)

        found = lbfgs.minimise(
            preconditioned_loss, loss, preconditioner.gradient(gradient), iterations, self._noise
        )
        if not has_hessian:
            self._correction *= float(np.clip(found.curvature, *tuning.CORRECTION_RANGE))
        if found.is_stuck:
            self.use_float64()
        factor = preconditioner.factor(found.point)
        working.pairs = working.pairs_for_step(factor)
        return preconditioner.origin, factor

    def _curvature_at(self, factor: Floats, objective: float) -> Floats:
        if abs(objective - self._estimated_at) > tuning.STALE_CURVATURE * objective:
            self._curvature = estimate_curvature(self._problem, factor, self._working.pairs, self._threads)
            self._estimated_at = objective
        return self._curvature

    def _loss_at(self, factor: Floats, smoothing: Smoothing, ceiling: float) -> tuple[float, Floats]:
        try:
            pairs = self._working.pairs_for_step(factor, tuning.HOPELESS_LOSS * ceiling)
        except TooManyImpostors:
            return np.inf, np.zeros_like(factor)
        return self._loss.with_gradient(factor, pairs, smoothing)
