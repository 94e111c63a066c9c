"""One pass records its best metric and its best bound. Only a scan of all pairs can enter a metric."""

import time

import numpy as np

from lmnn_core.solvers.problem import Problem
from lmnn_core.solvers.solution import (
    Certificate,
    ProgrammeSize,
    Round,
    Solution,
    SolverProgress,
    Status,
    canonical_factor,
)
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor


class BestSoFar:
    def __init__(
        self,
        problem: Problem,
        smoothing: float,
        started: float = 0,
        pass_number: int = 0,
        monitor: Monitor = SILENT,
    ) -> None:
        self.problem = problem
        self._started, self._pass_number, self._monitor = started, pass_number, monitor
        self._history: list[Round] = []
        self._pull, self._push, self._bound = np.inf, np.inf, 0.0
        self._components: Floats | None = None
        self.factor = problem.euclidean
        self.smoothing = smoothing  # the native solver's last width, for a refit

    @property
    def certificate(self) -> Certificate:
        # Where the two meet, rounding may put the bound a hair above.
        return Certificate(self._pull, self._push, min(self._bound, self._pull + self._push))

    def offer_metric(self, factor: Floats, violation: float) -> float:
        """Record a metric if it is the best so far, and return its objective."""
        pull, push = float(np.vdot(factor, factor)), self.problem.mu * violation
        if pull + push < self._pull + self._push:
            self.factor, self._components, self._pull, self._push = factor, None, pull, push
        return pull + push

    def offer_euclidean(self, scale: float, violation: float) -> None:
        """Offer s·I itself, with its part in the directions where all rows agree, if that is free."""
        self.offer_metric(np.sqrt(scale) * self.problem.euclidean, violation)
        if self.problem.is_identity_exact:
            self._components = np.sqrt(scale) * np.eye(len(self.problem.whitening))

    def offer_bound(self, bound: float) -> None:
        self._bound = max(self._bound, bound)

    def record_round(self, working_set: int) -> None:
        self._history.append(Round(time.perf_counter() - self._started, self.certificate, working_set))
        if self._monitor.report is not SILENT.report:
            self._monitor.report(SolverProgress(self._pass_number, tuple(self._history), self._user_factor()))

    def solution(self, targets: Ints, status: Status, rank_limit: int | None) -> Solution:
        problem, components = self.problem, self._user_factor()
        if problem.diagonal:
            components = np.abs(components[np.argsort(-np.abs(np.diag(components)), kind="stable")])
        elif self._components is None:
            components = canonical_factor(components, min(rank_limit or problem.full_rank, problem.full_rank))
        variables = problem.d if problem.diagonal else problem.d * (problem.d + 1) // 2
        size = ProgrammeSize(
            variables, problem.triplets.count, max(past.working_set for past in self._history)
        )
        return Solution(
            components,
            targets,
            status,
            self.certificate,
            problem.ridge,
            size,
            tuple(self._history),
            self.smoothing,
        )

    def _user_factor(self) -> Floats:
        return self.problem.in_user_units(self.factor) if self._components is None else self._components
