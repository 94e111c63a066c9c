"""scikit-learn's usual classifiers, as rivals of LMNN. Each gives the classes of the test rows."""

import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import TooSlow
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.jobs import POLL_SECONDS
from lmnn_core.validation.splits import k_fold

_TREES, _TREES_AT_ONCE = 300, 20
_LOGISTIC_STEPS = 2000  # the default of 100 often ends early
_LEAF_RIDGE = 1.0  # of boosting, as in XGBoost: at the default of 0, a tiny class can make it diverge
_SVM_COSTS = (1.0, 10.0, 100.0, 0.1)  # the first wins a tie
_SVM_WIDTHS = (1.0, 0.2)  # times scikit-learn's default gamma
_SVM_TUNING_ROWS, _SVM_FOLDS = 2000, 3


def logistic(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _aside(lambda: _tested(LogisticRegression(max_iter=_LOGISTIC_STEPS), data), monitor)


def random_forest(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    forest = RandomForestClassifier(warm_start=True, random_state=settings.split.seed)
    rows, labels = data.features[data.train], data.dataset.labels[data.train]
    for forest.n_estimators in range(_TREES_AT_ONCE, _TREES + 1, _TREES_AT_ONCE):
        monitor.check()
        forest.fit(rows, labels)
    predictions: Ints = forest.predict(data.features[data.test])
    return predictions


def boosting(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    # On large tables it holds out a stratified share, which a class of one row would make fail.
    sizes = np.bincount(data.dataset.labels[data.train])
    stopping = False if 1 in sizes else "auto"
    trees = HistGradientBoostingClassifier(
        l2_regularization=_LEAF_RIDGE, early_stopping=stopping, random_state=settings.split.seed
    )

    def work() -> Ints:
        with threadpool_limits(1, "openmp"):
            return _tested(trees, data)

    return _aside(work, monitor)


def svm(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    return _aside(lambda: _tuned_svm(data, settings.split.seed, seconds, monitor), monitor)


def _tested(classifier: Any, data: PreparedData) -> Ints:
    classifier.fit(data.features[data.train], data.dataset.labels[data.train])
    predictions: Ints = classifier.predict(data.features[data.test])
    return predictions


def _aside(work: Callable[[], Ints], monitor: Monitor) -> Ints:
    """Runs a fit that can't be interrupted on a thread that Stop leaves to finish."""
    outcome: Future[Ints] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while wait([outcome], POLL_SECONDS).not_done:
        monitor.check()
    return outcome.result()


def _tuned_svm(data: PreparedData, seed: int, seconds: float, monitor: Monitor) -> Ints:
    """Uses an RBF kernel, with C and gamma chosen by cross-validation on a sample of the training rows."""
    dataset, random = data.dataset, np.random.default_rng(seed)
    sample = np.sort(random.permutation(data.train)[:_SVM_TUNING_ROWS])
    folds = k_fold(dataset.target.only(sample), _SVM_FOLDS, random)
    gamma = 1 / (data.features.shape[1] * data.features[data.train].var() or 1)

    def predict(choice: tuple[float, float], train: Ints, test: Ints) -> Ints:
        monitor.check()
        svm = SVC(C=choice[0], gamma=choice[1] * gamma, random_state=0)
        predictions: Ints = svm.fit(data.features[train], dataset.labels[train]).predict(data.features[test])
        return predictions

    def mistakes(choice: tuple[float, float]) -> int:
        pairs = ((sample[fold.train], sample[fold.validation]) for fold in folds)
        return sum(int(np.sum(predict(choice, train, test) != dataset.labels[test])) for train, test in pairs)

    best = min(((cost, width) for width in _SVM_WIDTHS for cost in _SVM_COSTS), key=mistakes)
    if (growth := len(data.train) / len(sample)) > 2:
        started = time.thread_time()
        predict(best, sample, sample[:1])
        if (expected := (time.thread_time() - started) * growth**2) > 2 * seconds:
            raise TooSlow(
                f"Too slow: one split would take about {expected:,.0f} s, and the limit is {seconds:g} s."
            )
    return predict(best, data.train, data.test)
