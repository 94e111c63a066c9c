"""A solver reports these records, in the user's units. Users' pickles name their classes and fields."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lmnn_core.settings import SolverSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.notices import Notice, Remedy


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
    """A certificate is a metric's loss over all triplets, with a bound that no metric can beat."""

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
    """A round of the solver gives one point of the convergence plot."""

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
    """A solution is the outcome of one pass."""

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


def canonical_factor(components: Floats, rows: int) -> Floats:
    """Return the same metric's factor with orthogonal rows, longest first, each largest entry positive."""
    canonical = np.zeros((rows, components.shape[1]))
    if components.size:
        # Rotating the rows, not rebuilding them, keeps the digits of columns in very different units.
        rotation = np.linalg.svd(components, full_matrices=False)[0]
        rotated = (rotation.T @ components)[:rows]
        largest = rotated[np.arange(len(rotated)), np.abs(rotated).argmax(axis=1)]
        canonical[: len(rotated)] = rotated * np.where(largest < 0, -1, 1)[:, None] + 0.0
    return canonical


def fit_notices(solution: Solution, settings: SolverSettings) -> tuple[Notice, ...]:
    """Say in plain words what a user should know about a fit."""
    notices = []
    if solution.ridge > settings.ridge:
        text = (
            "In some direction no row differs from its target neighbours, so the metric could stretch it for "
            "free. This happens with more features than rows, or with a feature that is fixed within a "
            f"class. A ridge of {solution.ridge:g} was applied, and the certificate includes it. "
            "A larger ridge or PCA may predict better."
        )
        notices.append(Notice("singular", text, Remedy("Use a ridge of 1", "solver", {"ridge": 1.0})))
    if solution.status.is_unfinished:
        gap = solution.certificate.gap
        if gap <= settings.tol:
            detail = "Not every pass was made; this is the metric of the last one that was."
        elif settings.n_components:
            detail = "This is the best metric so far."
        else:
            detail = f"This is the best metric so far: its gap is {gap:.2%}, not {100 * settings.tol:g}%."
        remedy = Remedy("Remove the time limit", "solver", {"max_time": None})
        text = f"{solution.status.explanation} {detail}"
        notices.append(Notice("unfinished", text, remedy if solution.status == Status.TIME_LIMIT else None))
    if not solution.components.any():
        text = (
            "The metric is 0: no distance that was found has less loss than putting all rows in one point. "
            "The features may say nothing about the class."
        )
        notices.append(Notice("collapsed", text))
    return tuple(notices)
