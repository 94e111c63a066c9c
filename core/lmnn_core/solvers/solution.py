"""What a solver reports, in the user's units."""

from dataclasses import dataclass
from enum import StrEnum

from lmnn_core.utils.arrays import Floats, Ints


class Status(StrEnum):
    OPTIMAL = "optimal"
    CONVERGED = "converged"
    STALLED = "stalled"
    TIME_LIMIT = "time_limit"
    CANCELLED = "cancelled"
    UNCERTIFIED = "uncertified"

    @property
    def label(self) -> str:
        return _WORDING[self][0]

    @property
    def explanation(self) -> str:
        return _WORDING[self][1]

    @property
    def is_unfinished(self) -> bool:
        """The metric is the best so far, and more work might have bettered it."""
        return self in (Status.STALLED, Status.TIME_LIMIT, Status.CANCELLED)


_WORDING = {
    Status.OPTIMAL: ("Optimal", "The gap is within the tolerance."),
    Status.CONVERGED: ("Local optimum", "The fit reached a local optimum under a rank limit."),
    Status.STALLED: ("Stalled", "The solver stopped making progress."),
    Status.TIME_LIMIT: ("Out of time", "The fit reached its time limit."),
    Status.CANCELLED: ("Stopped early", "The fit was stopped."),
    Status.UNCERTIFIED: ("No certificate", "This metric comes with no proof of how good it is."),
}


@dataclass(frozen=True)
class Certificate:
    """The loss of a metric over all triplets, and a bound that no metric can beat."""

    pull: float  # weighted by 1 − μ, with the ridge term
    push: float  # weighted by μ
    lower_bound: float

    @property
    def objective(self) -> float:
        return self.pull + self.push

    @property
    def gap(self) -> float:
        return max(self.objective - self.lower_bound, 0.0) / max(self.objective, 1.0)


@dataclass(frozen=True)
class Round:
    """One point of the convergence plot."""

    seconds: float  # since the fit began, over all passes
    certificate: Certificate
    working_set: int  # pairs for the native solver, triplets for cvxpy


@dataclass(frozen=True, eq=False)
class SolverProgress:
    pass_number: int  # from 1
    history: tuple[Round, ...]  # of this pass; never empty
    components: Floats  # the best L so far


@dataclass(frozen=True)
class ProgrammeSize:
    matrix_variables: int
    triplets: int  # in the whole programme, each with a slack and a constraint
    working_set: int  # the most that the solver held, counted as in `Round`


@dataclass(frozen=True, eq=False)
class Solution:
    """The outcome of one pass."""

    components: Floats  # L: (rank limit, span or d, d), rows in order of eigenvalue, with fixed signs
    targets: Ints  # (n, k) indices into the training rows; -1 where a class has too few
    status: Status
    certificate: Certificate
    ridge: float  # above the one asked for only where the problem was singular
    size: ProgrammeSize
    history: tuple[Round, ...]
    smoothing: float = 1.0  # the width of the smoothed hinge at the end, where a refit takes up

    @property
    def matrix(self) -> Floats:
        return self.components.T @ self.components
