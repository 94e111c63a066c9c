"""LMNN as a scikit-learn transformer."""

import inspect
import warnings
from collections.abc import Callable
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lmnn_core.pair_methods import PairMethods
from lmnn_core.pipeline.fitted import Pipeline, fit_pipeline
from lmnn_core.pipeline.learners.learner import Start
from lmnn_core.pipeline.metric import Metric
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError

Seed = int | np.random.RandomState | None
_UNFINISHED = ("unfinished", "per_class_stopped")
_NOT_WORTH_A_WARNING = ("per_class_no_gain",)


class LMNN(PairMethods, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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
    equal_ridge : make the ridge the same in all directions, for wide tables of scaled features.
    feature_map : "linear", "curves", "kernel", "forest", "boosted", or "blend", a weighted sum of maps.
    random_state : decides a map's landmarks and trees, and the folds that weigh a blend.

    Attributes
    ----------
    components_ : L, with rows in order of eigenvalue. Under a map it acts on the mapped columns.
    target_neighbors_ : (n, k) row indices; -1 where a class has too few rows.
    objective_, lower_bound_, gap_ : the loss over all triplets, one that no metric beats, and their gap.
    ridge_ : the ridge that was used; above `ridge` only where the problem was singular.
    status_ : "optimal", "converged" (under a rank limit), "stalled", "time_limit" or "cancelled".

    A blend has the worst `status_` and `gap_` of its parts, and None for `components_`, `objective_`,
    `lower_bound_` and `ridge_`.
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
        feature_map: str = "linear",
        random_state: Seed = 0,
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
        self.feature_map = feature_map
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None = None) -> Self:
        """`target_neighbors`, (n, k) row indices, replace the Euclidean choice."""
        self._learn(X, y, target_neighbors)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return self._coordinates(X)

    def get_mahalanobis_matrix(self) -> Floats:
        """M = LᵀL. Under a map, it is over the mapped columns."""
        check_is_fitted(self)
        if self.components_ is None:
            raise InputError("A blend has no single matrix. Use transform, or pair_distance.")
        return self.components_.T @ self.components_

    def _coordinates(self, X: ArrayLike) -> Floats:
        """`transform`, which `set_output` can't turn into a DataFrame."""
        check_is_fitted(self)
        return self._embed(validate_data(self, X, dtype=np.float64, reset=False))

    def _embed(self, rows: Floats) -> Floats:
        return self._metric.transform(rows)

    def _learn(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None) -> Pipeline:
        """Sets the fitted attributes. The pipeline's labels are indices into `classes_`."""
        settings = settings_of(self)
        if settings.feature_map == "auto":
            raise InputError('To have the map chosen, use LMNNClassifierCV(feature_map="auto").')
        if settings.feature_map == "blend" and target_neighbors is not None:
            raise InputError("Each part of a blend chooses its own targets: leave out target_neighbors.")
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        start, weights = Start(_as_indices(target_neighbors)), self._class_weights(y)
        fit = fit_pipeline(Training(rows, labels), settings, start=start, class_weights=weights)

        metric = self._metric = fit.pipeline.known.metric
        solution = metric.solution
        self.components_: Floats | None = metric.parts[0].components if solution else None
        self.objective_ = solution.certificate.objective if solution else None
        self.lower_bound_ = solution.certificate.lower_bound if solution else None
        self.ridge_ = solution.ridge if solution else None
        self.target_neighbors_, self.gap_, self.status_ = metric.targets, metric.gap, metric.status

        if target_neighbors is None and (short := np.count_nonzero(metric.targets[:, -1] < 0)):
            text = f"{short} rows are in classes too small to give them {self.n_neighbors} targets."
            warnings.warn(text, stacklevel=3)
        for notice in fit.notices:
            if notice.code not in _NOT_WORTH_A_WARNING:
                kind = ConvergenceWarning if notice.code in _UNFINISHED else UserWarning
                warnings.warn(notice.text, kind, stacklevel=3)
        return fit.pipeline

    def _class_weights(self, y: ArrayLike) -> Floats | None:
        return None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release lacks the later parameters, and that of 1.0.0 holds only L."""
        super().__setstate__(defaults_of(LMNN) | defaults_of(type(self)) | state)
        if "components_" in state and "_metric" not in state:
            self._metric = Metric.linear(state["components_"], state["target_neighbors_"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self._metric.dimensions


def settings_of(estimator: Any) -> FitSettings:
    """From its attributes that bear a setting's name. A subclass's own `__init__` may not list them all."""
    state = estimator.random_state
    seed = state if isinstance(state, Integral) else int(check_random_state(state).randint(2**31))
    kind: type = type(estimator)
    return FitSettings().changed(
        seed=seed, **{name: getattr(estimator, name) for name in _setting_names(kind)}
    )


@cache
def _setting_names(kind: type) -> set[str]:
    ours = [each for each in kind.__mro__ if each.__module__.startswith("lmnn_core.")]
    return {name for each in ours for name in defaults_of(each)} & set(SETTINGS)


def defaults_of(kind: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _as_indices(target_neighbors: ArrayLike | None) -> Ints | None:
    if target_neighbors is None:
        return None
    indices = np.asarray(target_neighbors)
    if not np.issubdtype(indices.dtype, np.integer):
        raise InputError(f"target_neighbors must hold whole row indices, not {indices.dtype}.")
    return indices.astype(np.int64)
