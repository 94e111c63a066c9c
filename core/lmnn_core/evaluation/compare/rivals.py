"""scikit-learn's LDA, NCA and SVM, as rivals of LMNN."""

import threading
import time
from concurrent.futures import Future, wait

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.svm import SVC

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.prepare.folds import deal_folds
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.errors import InputError
from lmnn_core.evaluation.jobs.local import POLL_SECONDS, TooSlow
from lmnn_core.monitor import Monitor

NCA_MOST_ROWS, NCA_MOST_FEATURES = 5000, 2000  # about 1 GB each
_SVM_COSTS = (1.0, 10.0, 100.0, 0.1)  # the first wins a tie
_SVM_WIDTHS = (1.0, 0.2)  # times scikit-learn's default gamma
_SVM_TUNING_ROWS, _SVM_FOLDS = 2000, 3


def lda_points(data: PreparedData) -> Floats:
    rows, labels = data.features[data.train], data.dataset.labels[data.train]
    if not any(np.ptp(rows[labels == label], axis=0).any() for label in np.unique(labels)):
        raise InputError("LDA needs rows that vary within a class.")
    with np.errstate(divide="ignore", invalid="ignore"):  # where the classes' means coincide
        points: Floats = LinearDiscriminantAnalysis().fit(rows, labels).transform(data.features)
    return points


def nca_points(data: PreparedData, monitor: Monitor) -> Floats:
    rows, labels = data.features[data.train], data.dataset.labels[data.train]
    for count, most, what in zip(
        rows.shape, (NCA_MOST_ROWS, NCA_MOST_FEATURES), ("training rows", "features"), strict=True
    ):
        if count > most:
            raise TooSlow(f"Too slow: NCA is run on at most {most:,} {what}, and there are {count:,}.")
    if not np.ptp(rows, axis=0).any():
        raise InputError("NCA needs a feature that varies.")
    nca = NeighborhoodComponentsAnalysis(random_state=0, callback=lambda *_: monitor.check())
    points: Floats = nca.fit(rows, labels).transform(data.features)
    return points


def svm_predictions(data: PreparedData, seed: int, seconds: float, monitor: Monitor) -> Ints:
    """libsvm can't be interrupted, so it runs on a thread that Stop leaves to finish its present fit."""
    outcome: Future[Ints] = Future()

    def work() -> None:
        try:
            outcome.set_result(_tuned_svm(data, seed, seconds, monitor))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while wait([outcome], POLL_SECONDS).not_done:
        monitor.check()
    return outcome.result()


def _tuned_svm(data: PreparedData, seed: int, seconds: float, monitor: Monitor) -> Ints:
    """An RBF kernel, with C and gamma chosen by cross-validation on a sample of the training rows."""
    dataset, random = data.dataset, np.random.default_rng(seed)
    sample = np.sort(random.permutation(data.train)[:_SVM_TUNING_ROWS])
    groups = None if dataset.groups is None else dataset.groups[sample]
    folds = deal_folds(dataset.labels[sample], groups, _SVM_FOLDS, random)
    gamma = 1 / (data.features.shape[1] * data.features[data.train].var() or 1)

    def predict(choice: tuple[float, float], train: Ints, test: Ints) -> Ints:
        monitor.check()
        svm = SVC(C=choice[0], gamma=choice[1] * gamma, random_state=0)
        predictions: Ints = svm.fit(data.features[train], dataset.labels[train]).predict(data.features[test])
        return predictions

    def mistakes(choice: tuple[float, float]) -> int:
        pairs = ((sample[kept], sample[held]) for kept, held in folds)
        return sum(int(np.sum(predict(choice, kept, held) != dataset.labels[held])) for kept, held in pairs)

    best = min(((cost, width) for width in _SVM_WIDTHS for cost in _SVM_COSTS), key=mistakes)
    if (growth := len(data.train) / len(sample)) > 2:
        started = time.thread_time()
        predict(best, sample, sample[:1])
        if (expected := (time.thread_time() - started) * growth**2) > 2 * seconds:
            raise TooSlow(
                f"Too slow: one split would take about {expected:,.0f} s, and the limit is {seconds:g} s."
            )
    return predict(best, data.train, data.test)
