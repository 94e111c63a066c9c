"""LMNN as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from lmnn_core.estimator import LMNN, Seed
from lmnn_core.pipeline.fitted import Pipeline, rule_of_release_1
from lmnn_core.pipeline.rules.rule import KnownRows, class_components
from lmnn_core.pipeline.training import Training
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError


class LMNNClassifier(ClassifierMixin, LMNN):
    """Classifies by nearest neighbours under a metric that `LMNN` learns, and transforms as `LMNN` does.

    Parameters
    ----------
    rule : "knn", the vote of `n_neighbors` rows; "soft", a vote of many in which the nearer count more;
        "energy", the label that adds least to the LMNN loss; or "per-class", the vote with a metric for each
        class. `transform` always uses the global metric.
    class_weight : "balanced", or a dict of each class's weight. The probabilities are multiplied by the
        weights, and the largest wins. The metric stays the same.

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
        feature_map: str = "linear",
        random_state: Seed = 0,
        class_weight: str | dict[Any, float] | None = None,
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
            feature_map=feature_map,
            random_state=random_state,
        )
        self.rule = rule
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None = None) -> Self:
        """`target_neighbors`, (n, k) row indices, replace the Euclidean choice."""
        pipeline = self._learn(X, y, target_neighbors)
        training = pipeline.known.training
        own = replace(training, rows=training.rows.copy())  # the caller may change X later
        self._pipeline = replace(pipeline, known=replace(pipeline.known, training=own))
        self.class_components_ = class_components(pipeline.rule)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        queries = self._queries(X)
        classes: NDArray[Any] = self.classes_[self._pipeline.predict(queries)]
        return classes

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Largest at the class of `predict`. The first call may take a few fits' time, to calibrate."""
        queries = self._queries(X)
        return self._pipeline.once_calibrated.probabilities(queries)

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """As scikit-learn's: distances under the metric, and indices of the training rows."""
        check_is_fitted(self, "components_")
        distances, found = self._pipeline.neighbours(None if X is None else self._queries(X), n_neighbors)
        return (distances, found) if return_distance else found

    def _queries(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "components_")
        queries: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return queries

    def _class_weights(self, y: ArrayLike) -> Floats | None:
        if self.class_weight is None:
            return None
        weights: Floats = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(f"class_weight needs weights of 0 or more, not all 0: {self.class_weight!r}.")
        return weights

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_rows" in state:  # of release 1.0.0
            rows, labels, settings = (self.__dict__.pop(name) for name in ("_rows", "_labels", "_settings"))
            known = KnownRows(Training(rows, labels), self._metric, settings)
            self._pipeline = Pipeline(known, rule_of_release_1(settings.rule, self.class_components_))
