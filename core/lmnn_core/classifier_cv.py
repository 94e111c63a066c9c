"""Auto as a scikit-learn classifier."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from lmnn_core.data.dataset import GUESS, dataset_from_arrays
from lmnn_core.estimator import Seed, defaults_of, settings_of
from lmnn_core.model import Model
from lmnn_core.options import to_keywords
from lmnn_core.pair_methods import PairMethods
from lmnn_core.run.applying import calibrated, classify, coordinates, probabilities
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.solvers.fitting import check_training
from lmnn_core.utils.arrays import Floats

_CHOSEN = ("feature_map", "scale", "n_neighbors", "ridge", "equal_ridge", "passes", "rule")
_UNFINISHED = ("unfinished", "auto_unfinished")


class LMNNClassifierCV(
    PairMethods, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Chooses its own settings by cross-validation inside the rows that it is fitted on, scaling included.

    Parameters
    ----------
    feature_map : "auto" also chooses the map and the rule. Any other is kept, and so is `rule`.
    time_limit : seconds for the search and the final fit.
    balance : every class counts alike, in the vote and in the choice.
    rule, mu, tol, n_jobs, random_state : as in `LMNNClassifier`.

    Attributes
    ----------
    classes_ : the labels, sorted.
    best_params_ : what was chosen, as keywords of `fit_file`.
    trials_ : each setting that was tried, with its cross-validated "error".
    status_, gap_ : the certificate of the final fit; for a blend, the worst of its parts'.
    model_ : the fit as `load_model` gives one; its `save` writes a file for the window.
    """

    def __init__(
        self,
        feature_map: str = "auto",
        time_limit: float = 60,
        *,
        rule: str = "knn",
        balance: bool = False,
        mu: float = 0.5,
        tol: float = 1e-3,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.feature_map = feature_map
        self.time_limit = time_limit
        self.rule = rule
        self.balance = balance
        self.mu = mu
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that agree in `groups` stay in one fold."""
        settings = settings_of(self).changed(test_share=0, auto_seconds=self.time_limit)
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        check_consistent_length(rows, groups)
        self.classes_ = np.unique(y)
        dataset = dataset_from_arrays(
            rows, y, feature_names=getattr(self, "feature_names_in_", None), groups=groups
        )
        check_training(dataset.values, dataset.labels)
        run = calibrated(run_fit(FitRequest(dataset, settings)))

        self.model_ = Model(run)
        self.status_, self.gap_ = run.metric.status, run.metric.gap
        self.best_params_ = {name: run.settings.value(name) for name in _CHOSEN} | to_keywords(
            GUESS, run.settings
        )
        self.trials_ = [
            {name: trial.settings.value(name) for name in _CHOSEN} | {"error": trial.error}
            for trial in run.trials
        ]
        for notice in run.notices:
            if notice.code in _UNFINISHED:
                warnings.warn(notice.text, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        values = self._values(X)
        classes: NDArray[Any] = self.classes_[classify(self.model_._run, values)]
        return classes

    def predict_proba(self, X: ArrayLike) -> Floats:
        values = self._values(X)
        return probabilities(self.model_._run, values)

    def transform(self, X: ArrayLike) -> Floats:
        values = self._values(X)
        return coordinates(self.model_._run, values)

    def _embed(self, rows: Floats) -> Floats:
        return coordinates(self.model_._run, rows)

    def _values(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return values

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(defaults_of(LMNNClassifierCV) | state)

    @property
    def _n_features_out(self) -> int:
        return self.model_._run.metric.dimensions
