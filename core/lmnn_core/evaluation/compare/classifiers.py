"""scikit-learn's usual classifiers and regressors, as rivals of LMNN. Each predicts the test rows."""

import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from lmnn_core.data.target import Numbers, Target, predictions_of
from lmnn_core.preprocessing.prepared_data import PreparedData, Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.errors import TooSlow
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.jobs import POLL_SECONDS
from lmnn_core.validation.splits import Fold, k_fold

_TREES, _TREES_AT_ONCE = 300, 20
_LOGISTIC_STEPS = 2000  # the default of 100 often ends early
_LEAF_RIDGE = 1.0  # of boosting, as in XGBoost: at the default of 0, a tiny class can make it diverge
_SVM_COSTS = (1.0, 10.0, 100.0, 0.1)  # the first wins a tie
_SVM_WIDTHS = (1.0, 0.2)  # times scikit-learn's default gamma
_SVM_TUNING_ROWS, _SVM_FOLDS = 2000, 3
_PENALTIES = np.logspace(-3, 5, 17)
_MOST_COMPONENTS, _PLS_FOLDS = 20, 5


def logistic(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _aside(lambda: _tested(LogisticRegression(max_iter=_LOGISTIC_STEPS), data), monitor)


def ridge(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    def work() -> Outcomes:
        fitted = RidgeCV(_PENALTIES).fit(data.training.features, data.training.target.outcomes)
        return predictions_of(fitted.predict(data.features[data.test]).reshape(len(data.test), -1))

    return _aside(work, monitor)


def pls(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    """The number of components has the least squared error on folds of the training rows."""
    training = data.training
    folds = k_fold(training.target, _PLS_FOLDS, np.random.default_rng(settings.split.seed))

    def work() -> Outcomes:
        count = int(_pls_errors(training, folds, monitor).argmin()) + 1
        return predictions_of(_pls_scores(training, data.features[data.test], count)[-1])

    return _aside(work, monitor)


def pls_loss(training: Training, folds: list[Fold], monitor: Monitor) -> float:
    return float(_pls_errors(training, folds, monitor).min())


def _pls_errors(training: Training, folds: list[Fold], monitor: Monitor) -> Floats:
    """Gives the squared error with 1, 2, … components."""
    rows, outcomes = training.features, training.target.outcomes
    most = min(_MOST_COMPONENTS, rows.shape[1], *(len(fold.train) - 1 for fold in folds), len(rows) - 1)
    errors, unit = np.zeros(most), outcomes.std() or 1.0
    for fold in folds:
        monitor.check()
        scores = _pls_scores(training.only(fold.train), rows[fold.validation], most)
        errors += np.square((scores - outcomes[fold.validation]) / unit).sum(axis=(1, 2))
    return np.nan_to_num(errors, nan=np.inf)


def _pls_scores(training: Training, queries: Floats, count: int) -> Floats:
    """Gives (components, queries, outputs). One fit serves all, since each adds to those before."""
    outcomes = training.target.outcomes
    mean, unit = outcomes.mean(axis=0), outcomes.std() or 1.0
    # It warns where nothing is left to explain, and the further components are then noise or NaN.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        fitted = PLSRegression(count, scale=False).fit(training.features, (outcomes - mean) / unit)
    steps = np.einsum("qc,oc->cqo", fitted.transform(queries), fitted.y_loadings_)
    scores: Floats = mean + unit * np.cumsum(steps, axis=0)
    return scores


def random_forest(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    kind = RandomForestRegressor if data.dataset.is_numeric else RandomForestClassifier
    forest = kind(warm_start=True, random_state=settings.split.seed)
    rows, (labels, restore) = data.training.features, _to_learn(data.training.target)
    for forest.n_estimators in range(_TREES_AT_ONCE, _TREES + 1, _TREES_AT_ONCE):
        monitor.check()
        forest.fit(rows, labels)
    return restore(forest.predict(data.features[data.test]))


def boosting(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    # On large tables it holds out a stratified share, which a class of one row would make fail.
    sizes = data.training.target.sizes
    kind = HistGradientBoostingRegressor if data.dataset.is_numeric else HistGradientBoostingClassifier
    stopping = False if 1 in sizes else "auto"
    trees = kind(l2_regularization=_LEAF_RIDGE, early_stopping=stopping, random_state=settings.split.seed)

    def work() -> Outcomes:
        with threadpool_limits(1, "openmp"):
            return _tested(trees, data)

    return _aside(work, monitor)


def svm(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    return _aside(lambda: _tuned_svm(data, settings.split.seed, seconds, monitor), monitor)


def _tested(estimator: Any, data: PreparedData) -> Outcomes:
    return _predicted(estimator, data, data.train, data.test)


def _predicted(estimator: Any, data: PreparedData, train: Ints, test: Ints) -> Outcomes:
    values, restore = _to_learn(data.dataset.target.only(train))
    return restore(estimator.fit(data.features[train], values).predict(data.features[test]))


def _to_learn(target: Target) -> tuple[Outcomes, Callable[[Outcomes], Outcomes]]:
    """Gives what to fit, and the way back. Numbers are standardised, since tolerances have no unit."""
    if not isinstance(target, Numbers):
        return target.values, lambda classes: classes
    mean, deviation = target.baseline, target.deviation
    return (target.tame - mean) / deviation, lambda numbers: mean + deviation * numbers


def _aside(work: Callable[[], Outcomes], monitor: Monitor) -> Outcomes:
    """Runs a fit that can't be interrupted on a thread that Stop leaves to finish."""
    outcome: Future[Outcomes] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while wait([outcome], POLL_SECONDS).not_done:
        monitor.check()
    return outcome.result()


def _tuned_svm(data: PreparedData, seed: int, seconds: float, monitor: Monitor) -> Outcomes:
    """Uses an RBF kernel, with C and gamma chosen by cross-validation on a sample of the training rows."""
    dataset, random = data.dataset, np.random.default_rng(seed)
    sample = np.sort(random.permutation(data.train)[:_SVM_TUNING_ROWS])
    folds = k_fold(dataset.target.only(sample), _SVM_FOLDS, random)
    gamma = 1 / (data.features.shape[1] * data.features[data.train].var() or 1)

    def predict(choice: tuple[float, float], train: Ints, test: Ints) -> Outcomes:
        monitor.check()
        kind = SVR if dataset.is_numeric else partial(SVC, random_state=0)
        return _predicted(kind(C=choice[0], gamma=choice[1] * gamma), data, train, test)

    def mistakes(choice: tuple[float, float]) -> float:
        pairs = ((sample[fold.train], sample[fold.validation]) for fold in folds)
        return sum(
            float(dataset.target.only(test).losses(predict(choice, train, test)).sum())
            for train, test in pairs
        )

    best = min(((cost, width) for width in _SVM_WIDTHS for cost in _SVM_COSTS), key=mistakes)
    if (growth := len(data.train) / len(sample)) > 2:
        started = time.thread_time()
        predict(best, sample, sample[:1])
        if (expected := (time.thread_time() - started) * growth**2) > 2 * seconds:
            raise TooSlow(
                f"Too slow: one split would take about {expected:,.0f} s, and the limit is {seconds:g} s."
            )
    return predict(best, data.train, data.test)
