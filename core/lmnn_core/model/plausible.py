"""The classes that can't be ruled out: conformal sets, with a cut-off for each class.

A class is ruled out where its probability is lower than nearly all of its own held-out rows gave it.
"""

import numpy as np

from lmnn_core.data.target import Target
from lmnn_core.model.pipeline import LEVEL, Pipeline, reweighted
from lmnn_core.utils.arrays import Bools, Floats, Outcomes

# A model that is nearly always right has cut-offs near 1, which would rule out the loser of a close call.
LIKELY = 0.25  # the probability from which no class is ruled out


def plausible_classes(model: Pipeline, probabilities: Floats, predictions: Outcomes) -> Bools:
    """Gives (rows, classes) for a calibrated model's own probabilities. The predicted class is always in."""
    weights = model.class_weights
    unweighted = probabilities if weights is None else reweighted(probabilities, 1 / weights)
    is_in: Bools = (unweighted >= least_probabilities(model)) | (probabilities >= LIKELY)
    is_in &= model.target.sizes > 0
    is_in[np.arange(len(predictions)), predictions] = True
    return is_in


def least_probabilities(model: Pipeline) -> Floats:
    """Gives each class's cut-off. It is 0 where nothing rules the class out, as when its rows are few."""
    assert model.calibration, "The model is not calibrated."
    target, own = model.target, model.calibration.own_probabilities
    cutoffs = (
        np.zeros(target.count) if own is None else conformal_cutoffs(own, target.only(model.calibration.rows))
    )
    # Rules share out one part in n + 1 among all classes, and n was smaller in the folds.
    slack = (cutoffs + np.maximum(target.sizes / len(target), 1 / np.count_nonzero(target.sizes))) / len(
        target
    )
    least: Floats = np.maximum(cutoffs - slack, 0)
    return least


def conformal_cutoffs(own: Floats, truth: Target) -> Floats:
    """Gives for each class of m rows the ⌊(1 − LEVEL)(m + 1)⌋-th lowest of their probabilities of it.

    The rows of a group share the weight of one.
    """
    cutoffs, units, order = np.zeros(truth.count), truth.units, np.argsort(own)
    for label in np.unique(truth.labels):
        rows = order[truth.labels[order] == label]
        _, unit, sizes = np.unique(units[rows], return_inverse=True, return_counts=True)
        if (room := (1 - LEVEL) * (len(sizes) + 1) - 1 + 1e-9) >= 0:
            cutoffs[label] = own[rows[np.searchsorted(np.cumsum(1 / sizes[unit]), room)]]
    return cutoffs
