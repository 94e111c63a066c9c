"""LMNN as scikit-learn estimators: a transformer, a classifier and a regressor, and Auto as each of those."""

import inspect
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
    is_regressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from lmnn_core.api.frames import frame_values, guess_features, has_words
from lmnn_core.api.models import Model
from lmnn_core.data.dataset import GUESS, Dataset, Feature, dataset_from_arrays
from lmnn_core.data.inference.copies import copy_groups, first_occurrences
from lmnn_core.data.target import FEWEST_NUMBERS, Classes, Numbers, Target, check_numbers
from lmnn_core.model.learners import WarmStart
from lmnn_core.model.pipeline import LEVEL, Pipeline
from lmnn_core.model.training import fit_pipeline, with_probabilities
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.options import to_keywords
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.solvers.fitting import LARGEST, check_training
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT

Seed = int | np.random.RandomState | None
_UNFINISHED = ("unfinished", "per_class_stopped", "auto_unfinished")
_NOT_WORTH_A_WARNING = ("per_class_no_gain",)


def _measurable(rows: Floats) -> Floats:
    """Refuses new rows whose distances would overflow, since the nearest rows would then be arbitrary."""
    if (is_huge := np.abs(rows) >= LARGEST).any():
        row, column = np.argwhere(is_huge)[0]
        raise InputError(
            f"Feature {column + 1} of row {row + 1} is {rows[row, column]}. "
            f"A distance needs numbers below {LARGEST:g} in size."
        )
    return rows


class _Learner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """What the estimators share: metric-learn's ways of measuring pairs, and pickles that last."""

    n_features_in_: int
    _cell_type: type = np.float64

    def pair_distance(self, pairs: ArrayLike) -> Floats:
        """Gives the learned distance, not squared, within each pair of an (n_pairs, 2, n_features) array."""
        check_is_fitted(self)
        rows: NDArray[Any] = np.asarray(pairs, self._cell_type)
        if rows.shape[1:] != (2, self.n_features_in_):
            raise InputError(
                f"pairs must have the shape (n_pairs, 2, {self.n_features_in_}), not {rows.shape}."
            )
        firsts, seconds = (self._embed(self._values(rows[:, side])) for side in (0, 1))
        distances: Floats = np.linalg.norm(firsts - seconds, axis=1)
        return distances

    def pair_score(self, pairs: ArrayLike) -> Floats:
        """Gives minus the distance, so that pairs that are more alike score higher."""
        return -self.pair_distance(pairs)

    def get_metric(self) -> Callable[..., float]:
        """Gives a function `(u, v, squared=False)` for scikit-learn's `metric=`, safe from later fits."""
        check_is_fitted(self)
        return copy(self)._distance

    def _embed(self, rows: Floats) -> Floats:
        """Transforms rows that are already checked."""
        raise NotImplementedError

    def _distance(self, u: Any, v: Any, squared: bool = False) -> float:
        rows: list[Any] = [np.atleast_1d(np.asarray(each, self._cell_type).squeeze()) for each in (u, v)]
        if any(row.shape != (self.n_features_in_,) for row in rows):
            raise InputError(f"u and v must each be one row of {self.n_features_in_} numbers.")
        square = float(np.sum(np.subtract(*self._embed(self._values(np.array(rows)))) ** 2))
        return square if squared else float(np.sqrt(square))

    def _values(self, rows: Any) -> Floats:
        """Checks the cells of rows whose columns are known to be right."""
        return _measurable(check_array(rows, dtype=np.float64))

    def _checked(self, X: ArrayLike, y: ArrayLike, **checks: Any) -> Any:
        """Gives `X` and `y` as arrays, and notes the columns' number and names."""
        return validate_data(self, X, y, dtype=np.float64, **checks)

    def _examples(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any], Target]:
        """Checks the training rows, and gives them with `y` and its target, whose classes are `classes_`."""
        rows, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return rows, np.asarray(y), Classes.of(labels)

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return _measurable(validate_data(self, X, dtype=np.float64, reset=False))

    def __getstate__(self) -> dict[str, Any]:
        from lmnn_core.project.plain_state import to_plain_state

        return to_plain_state(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release lacks the later parameters, which get their defaults."""
        from lmnn_core.project.plain_state import from_plain_state

        super().__setstate__(_parameters(type(self).__mro__) | from_plain_state(state))


class LMNN(_Learner):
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
        return self._embed(self._rows(X))

    def get_mahalanobis_matrix(self) -> Floats:
        """Gives M = LᵀL. Under a map, it is over the mapped columns."""
        check_is_fitted(self)
        if self.components_ is None:
            raise InputError("A blend has no single matrix. Use transform, or pair_distance.")
        return self.components_.T @ self.components_

    def _embed(self, rows: Floats) -> Floats:
        return self._metric.transform(rows)

    def _learn(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None) -> Pipeline:
        """Sets the fitted attributes. The pipeline's labels are indices into `classes_`."""
        settings = _settings_of(self)
        if settings.feature_map == "auto":
            raise InputError("To have the map chosen, use LMNNClassifierCV or LMNNRegressorCV.")
        if settings.feature_map == "blend" and target_neighbors is not None:
            raise InputError("Each part of a blend chooses its own targets: leave out target_neighbors.")
        rows, y, target = self._examples(X, y)
        start, weights = WarmStart(_as_indices(target_neighbors)), self._class_weights(y)
        model, learned = fit_pipeline(Training(rows, target), settings, SILENT, start, weights)

        metric = self._metric = model.metric
        solution = metric.solution
        self.components_: Floats | None = metric.parts[0].components if solution else None
        self.objective_ = solution.certificate.objective if solution else None
        self.lower_bound_ = solution.certificate.lower_bound if solution else None
        self.ridge_ = solution.ridge if solution else None
        self.target_neighbors_, self.gap_, self.status_ = metric.targets, metric.gap, str(metric.status)

        if (
            target_neighbors is None
            and not is_regressor(self)
            and (short := np.count_nonzero(metric.targets[:, -1] < 0))
        ):
            text = f"{short} rows are in classes too small to give them {self.n_neighbors} targets."
            warnings.warn(text, stacklevel=3)
        for notice in learned.notices:
            if notice.code not in _NOT_WORTH_A_WARNING:
                kind = ConvergenceWarning if notice.code in _UNFINISHED else UserWarning
                warnings.warn(notice.text, kind, stacklevel=3)
        return model

    def _class_weights(self, y: ArrayLike) -> Floats | None:
        return None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self._metric.dimensions


class _Predictor(LMNN):
    """Keeps the training rows, to predict by."""

    def fit(self, X: ArrayLike, y: ArrayLike, target_neighbors: ArrayLike | None = None) -> Self:
        """`target_neighbors`, (n, k) row indices, replace the Euclidean choice."""
        model = self._learn(X, y, target_neighbors)
        own = replace(
            model.training, features=model.training.features.copy()
        )  # the caller may change X later
        self._pipeline = replace(model, training=own)
        return self

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Gives, as scikit-learn does, the distances under the metric, and indices of the training rows."""
        check_is_fitted(self, "components_")
        distances, found = self._pipeline.kneighbors(None if X is None else self._rows(X), n_neighbors)
        return (distances, found) if return_distance else found


class LMNNClassifier(ClassifierMixin, _Predictor):
    """Classifies by nearest neighbours under a metric that `LMNN` learns, and transforms as `LMNN` does.

    Parameters
    ----------
    rule : "knn", the vote of `n_neighbors` rows; "soft", a vote of many in which the nearer count more;
        "smooth", a kernel smoother; "mix", the average of those two; "ensemble", with feature maps as well;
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
        super().fit(X, y, target_neighbors)
        self.class_components_ = self._pipeline.class_components
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        queries = self._rows(X)
        classes: NDArray[Any] = self.classes_[self._pipeline.predict(queries)]
        return classes

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The class of `predict` is the likeliest. The energy and per-class rules calibrate on first use."""
        queries = self._rows(X)
        return with_probabilities(self._pipeline).predict_proba(queries)

    def _class_weights(self, y: ArrayLike) -> Floats | None:
        if self.class_weight is None:
            return None
        weights: Floats = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(f"class_weight needs weights of 0 or more, not all 0: {self.class_weight!r}.")
        return weights


class _Regressor(RegressorMixin, _Learner):
    """What the two regressors share."""

    _pipeline: Pipeline

    def predict(self, X: ArrayLike) -> Floats:
        values = self._rows(X)
        return self._fitted.predict(values)

    def predict_interval(self, X: ArrayLike, level: float = LEVEL) -> Floats:
        """Gives (n, 2): the ends of intervals that hold this share of new rows' numbers."""
        values = self._rows(X)
        ends = self._fitted.intervals(values, self._fitted.predict(values), level=level)
        assert ends is not None
        return ends

    @property
    def _fitted(self) -> Pipeline:
        return self._pipeline

    def _examples(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any], Target]:
        rows, y = self._checked(X, y, y_numeric=True, ensure_min_samples=FEWEST_NUMBERS)
        outcomes = np.array(y, np.float64)
        check_numbers(outcomes, "y")
        return rows, outcomes, Numbers(outcomes)


class LMNNRegressor(_Regressor, _Predictor):
    """Predicts a number under a metric that `LMNN` learns on bins of it, and transforms as `LMNN` does.

    Its ridge is the same in all directions, so put a scaler in front where the features' units differ.

    Parameters
    ----------
    rule : "smooth", a kernel smoother; "knn", the mean of `n_neighbors` rows; "soft", a mean of many in which
        the nearer count more; "mix", the average of the smoother and that; or "ensemble", Auto's rule.

    The other parameters, and the attributes, are those of `LMNN`.
    """

    def __init__(
        self,
        n_neighbors: int = 9,
        *,
        rule: str = "smooth",
        mu: float = 0.5,
        solver: str = "native",
        tol: float = 1e-3,
        max_time: float | None = None,
        ridge: float = 0.3,
        passes: int = 1,
        diagonal: bool = False,
        n_components: int | None = None,
        n_jobs: int | None = -1,
        equal_ridge: bool = True,
        feature_map: str = "linear",
        random_state: Seed = 0,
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


_CHOSEN = ("feature_map", "scale", "n_neighbors", "ridge", "equal_ridge", "passes", "rule")


class _Auto(_Learner):
    """Fits as `lmnn fit --auto` does, on all the rows that it is given, with any categories and gaps."""

    time_limit: float
    _cell_type = object

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that agree in `groups` stay in one fold. Without them, copies of a row do."""
        settings = _settings_of(self).changed(test_share=0, auto_seconds=self.time_limit)
        dataset = self._dataset(X, y, groups)
        check_training(np.nan_to_num(dataset.values), dataset.labels)
        run = run_fit(FitRequest(dataset, settings))

        self.model_ = Model(replace(run, model=with_probabilities(run.model)))
        self.status_, self.gap_ = str(run.metric.status), run.metric.gap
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

    def transform(self, X: ArrayLike) -> Floats:
        return self._embed(self._rows(X))

    def _dataset(self, X: Any, y: ArrayLike, groups: ArrayLike | None) -> Dataset:
        label = getattr(y, "name", None)
        if has_words(X):
            self._examples(X.isna(), y)  # checks all but the cells
            features = guess_features(X, self._names)
            rows, y = frame_values(X, self._names, features), np.ravel(y)
        else:
            rows, y, _ = self._examples(X, y)
            features = tuple(map(Feature, self._names))
        check_consistent_length(rows, groups)
        dataset = dataset_from_arrays(
            rows,
            y,
            label_name="y" if label is None else str(label),
            groups=copy_groups(rows, first_occurrences(rows)) if groups is None else groups,
            is_numeric=is_regressor(self),
        )
        return replace(dataset, features=features, has_header=hasattr(self, "feature_names_in_"))

    @property
    def _names(self) -> list[str]:
        numbered = (f"x{place + 1}" for place in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", numbered))

    @property
    def _takes_only_numbers(self) -> bool:
        features = self.model_._run.data.dataset.features
        return len(features) == self.n_features_in_ and not any(f.categories or f.unit for f in features)

    def _checked(self, X: ArrayLike, y: ArrayLike, **checks: Any) -> Any:
        return super()._checked(X, y, ensure_all_finite="allow-nan", **checks)

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        # scikit-learn's checks of the shape come before those of the cells, which may be words.
        cells = X.isna() if has_words(X) else X
        validate_data(self, cells, dtype=None, ensure_all_finite=False, reset=False)
        return self._values(X)

    def _values(self, rows: Any) -> Floats:
        if has_words(rows) or not self._takes_only_numbers:
            return frame_values(rows, self._names, self.model_._run.data.dataset.features)
        return _measurable(check_array(rows, dtype=np.float64, ensure_all_finite="allow-nan"))

    def _embed(self, rows: Floats) -> Floats:
        return self.model_._run.model.transform(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.model_._run.metric.dimensions


class LMNNClassifierCV(ClassifierMixin, _Auto):
    """Chooses its own settings by cross-validation inside the rows that it is fitted on, scaling included.

    `X` may have gaps and, as a DataFrame, columns of categories.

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

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        values = self._rows(X)
        classes: NDArray[Any] = self.classes_[self.model_._run.model.predict(values)]
        return classes

    def predict_proba(self, X: ArrayLike) -> Floats:
        values = self._rows(X)
        return self.model_._run.model.predict_proba(values)


class LMNNRegressorCV(_Regressor, _Auto):
    """Auto for a number: it scales the rows, and averages LMNN's smoother with a few further parts.

    Parameters
    ----------
    feature_map : any but "auto" is kept, and so is `rule`; the scaling, k and the ridge are then searched.
    time_limit : seconds, after which the parts that are ready are averaged.
    rule, mu, tol, n_jobs, random_state : as in `LMNNRegressor`.

    The attributes are those of `LMNNClassifierCV`, without `classes_`. Only a search has `trials_`.
    """

    def __init__(
        self,
        feature_map: str = "auto",
        time_limit: float = 60,
        *,
        rule: str = "smooth",
        mu: float = 0.5,
        tol: float = 1e-3,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.feature_map = feature_map
        self.time_limit = time_limit
        self.rule = rule
        self.mu = mu
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def _fitted(self) -> Pipeline:
        return self.model_._run.model


_ESTIMATORS = LMNN, LMNNClassifier, LMNNClassifierCV, LMNNRegressor, LMNNRegressorCV


def _settings_of(estimator: _Learner) -> FitSettings:
    state = estimator.random_state
    seed = state if isinstance(state, Integral) else int(check_random_state(state).randint(2**31))
    names = _parameters(type(estimator).__mro__).keys() & SETTINGS.keys()
    return FitSettings().changed(seed=seed, **{name: getattr(estimator, name) for name in names})


@cache
def _parameters(bases: tuple[type, ...]) -> dict[str, Any]:
    """Gives the defaults of our own classes, since a subclass's `__init__` may not list them all."""
    ours = (each for each in reversed(bases) if each in _ESTIMATORS)
    parameters = (each for own in ours for each in inspect.signature(own).parameters.values())
    return {each.name: each.default for each in parameters}


def _as_indices(target_neighbors: ArrayLike | None) -> Ints | None:
    if target_neighbors is None:
        return None
    indices = np.asarray(target_neighbors)
    if not np.issubdtype(indices.dtype, np.integer):
        raise InputError(f"target_neighbors must hold whole row indices, not {indices.dtype}.")
    return indices.astype(np.int64)


# Pickles name a class by its module, and only this name is promised to stay.
for _estimator in _ESTIMATORS:
    _estimator.__module__ = "lmnn_core"
