"""LMNN as a scikit-learn classifier."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from lmnn_core.estimator import LMNN
from lmnn_core.pipeline.rules.per_class import INTERRUPTED, fit_class_metrics
from lmnn_core.pipeline.rules.predicting import predict
from lmnn_core.settings import FitSettings


class LMNNClassifier(ClassifierMixin, LMNN):
    """Classifies by nearest neighbours under a metric that `LMNN` learns, and transforms as `LMNN` does.

    Parameters
    ----------
    rule : "knn", the vote of `n_neighbors` rows; "energy", the label that adds least to the LMNN loss; or
        "per-class", the vote with a metric for each class. `transform` always uses the global metric.

    The other parameters are those of `LMNN`.

    Attributes
    ----------
    classes_ : the labels, sorted.
    class_components_ : (classes, r, features), each class's L under the per-class rule; otherwise None.

    The other attributes are those of `LMNN`, and describe the global metric.
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        rule: str = "knn",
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
        super().__init__(
            n_neighbors,
            mu=mu,
            solver=solver,
            tol=tol,
            max_time=max_time,
            ridge=ridge,
            passes=passes,
            diagonal=diagonal,
            n_components=n_components,
            n_jobs=n_jobs,
            equal_ridge=equal_ridge,
        )
        self.rule = rule

    def fit(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None = None) -> Self:
        """`target_neighbors`, (n, k) row indices, replace the Euclidean choice."""
        self._settings = FitSettings(solver=self._solver_settings(), rule=self.rule)
        rows, self._labels, solution = self._learn(X, y, target_neighbors)
        self._rows = rows.copy()  # the caller may change X later
        self.class_components_ = None
        if self.rule == "per-class":
            metrics = fit_class_metrics(rows, self._labels, None, solution, self._settings)
            self.class_components_ = metrics.components
            if INTERRUPTED in metrics.notices:
                warnings.warn(INTERRUPTED.text, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self, "components_")
        queries = validate_data(self, X, dtype=np.float64, reset=False)
        model = self.components_, self.target_neighbors_, self.class_components_
        classes: NDArray[Any] = self.classes_[
            predict(queries, self._rows, self._labels, *model, self._settings)
        ]
        return classes
