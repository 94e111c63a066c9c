"""scikit-learn's linear discriminant analysis."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lmnn_core.pipeline.learners.learner import Factor, Start
from lmnn_core.settings import SolverSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor


def learn(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: Start) -> Factor:
    classes = np.unique(labels)
    if not any(np.ptp(rows[labels == label], axis=0).any() for label in classes):
        raise InputError("LDA needs rows that vary within a class.")
    with np.errstate(divide="ignore", invalid="ignore"):  # where the classes' means coincide
        axes = LinearDiscriminantAnalysis().fit(rows, labels).scalings_.T[: len(classes) - 1]
    return Factor(axes[: settings.n_components] if len(axes) else np.zeros((1, rows.shape[1])))
