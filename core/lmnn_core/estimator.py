"""LMNN as a scikit-learn transformer."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lmnn_core.arrays import Floats, Ints
from lmnn_core.errors import InputError
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fit_notices import fit_notices
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.solution import Solution


class LMNN(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Large Margin Nearest Neighbour metric learning (Weinberger and Saul, 2009), with a certificate.

    Parameters
    ----------
    n_neighbors : target neighbours for each row, k.
    mu : the weight of pushing impostors away, between 0 and 1; pulling targets in has 1 − mu.
    solver : "native", or "cvxpy" for the semidefinite programme as written, on small data.
    tol : the relative gap between objective and lower bound at which a fit is optimal.
    max_time : seconds after which the best metric so far is kept.
    ridge : a penalty on M that is free of the features' units.
    passes : the most times that targets are chosen, each time under the last metric.
    diagonal : learn one weight for each feature.
    n_components : a limit on the rows of L. The problem is then not convex, and the gap stays wide.
    n_jobs : threads; -1 for all cores.

    Attributes
    ----------
    components_ : L, with rows in order of eigenvalue.
    target_neighbors_ : (n, k) row indices; -1 where a class has too few rows.
    objective_, lower_bound_, gap_ : the loss over all triplets, one that no metric beats, and their gap.
    ridge_ : the ridge that was used; above `ridge` only where the problem was singular.
    status_ : "optimal", "converged" (under a rank limit), "stalled", "time_limit" or "cancelled".
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        mu: float = 0.5,
        solver: str = "native",
        tol: float = 1e-3,
        max_time: float | None = None,
        ridge: float = 0.0,
        passes: int = 1,
        diagonal: bool = False,
        n_components: int | None = None,
        n_jobs: int | None = -1,
        equal_ridge: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.solver = solver
        self.tol = tol
        self.max_time = max_time
        self.ridge = ridge
        self.passes = passes
        self.diagonal = diagonal
        self.n_components = n_components
        self.n_jobs = n_jobs
        self.equal_ridge = equal_ridge

    def fit(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None = None) -> Self:
        """`target_neighbors`, (n, k) row indices, replace the Euclidean choice."""
        self._learn(X, y, target_neighbors)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        points: Floats = validate_data(self, X, dtype=np.float64, reset=False) @ self.components_.T
        return points

    def get_mahalanobis_matrix(self) -> Floats:
        """M = LᵀL."""
        check_is_fitted(self)
        return self.components_.T @ self.components_

    def _solver_settings(self) -> SolverSettings:
        return SolverSettings(**{field.name: getattr(self, field.name) for field in fields(SolverSettings)})

    def _learn(
        self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None
    ) -> tuple[Floats, Ints, Solution]:
        """Sets the fitted attributes. Gives the rows, their indices into `classes_`, and the last pass."""
        settings = self._solver_settings()
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        solution = fit_metric(rows, labels, settings, targets=_as_indices(target_neighbors)).solution

        self.components_: Floats = solution.components
        self.target_neighbors_ = solution.targets
        self.objective_ = solution.certificate.objective
        self.lower_bound_ = solution.certificate.lower_bound
        self.gap_ = solution.certificate.gap
        self.ridge_ = solution.ridge
        self.status_ = solution.status

        if target_neighbors is None and (short := np.count_nonzero(solution.targets[:, -1] < 0)):
            text = f"{short} rows are in classes too small to give them {settings.n_neighbors} targets."
            warnings.warn(text, stacklevel=3)
        for notice in fit_notices(solution, settings):
            warnings.warn(
                notice.text, ConvergenceWarning if notice.code == "unfinished" else UserWarning, stacklevel=3
            )
        return rows, labels, solution

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


def _as_indices(target_neighbors: ArrayLike | None) -> Ints | None:
    if target_neighbors is None:
        return None
    indices = np.asarray(target_neighbors)
    if not np.issubdtype(indices.dtype, np.integer):
        raise InputError(f"target_neighbors must hold whole row indices, not {indices.dtype}.")
    return indices.astype(np.int64)
