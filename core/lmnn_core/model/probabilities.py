"""Turns a rule's scores into probabilities, and several rules' probabilities into one, by held-out rows."""

import numpy as np

from lmnn_core.data.target import Target
from lmnn_core.utils.arrays import Floats

_LEAST_PROBABILITY = 0.01  # added to each row's, so that a wrong label can't decide
_LOG_RANGE = -5.0, 7.0  # of a temperature, around its start
_PULL_TO_START = 0.3  # settles a temperature about which the rows say nothing
PRIOR_ROWS = 3.0  # that each part of an average has on its side, which pulls few rows towards equal weights
_STACKING_STEPS, _LEAST_WEIGHT = 200, 0.03


def softmax(scores: Floats, temperature: float, target: Target) -> Floats:
    """Gives (rows, classes). n rows can't show that a probability is below 1 / n, so that share is even."""
    is_known = target.sizes > 0
    scores = np.where(is_known, scores, -np.inf)
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / temperature)
    odds *= len(target) / odds.sum(axis=1, keepdims=True)
    probabilities: Floats = (odds + is_known / is_known.sum()) / (len(target) + 1)
    return probabilities


def softmax_temperature(scores: Floats, truth: Target, target: Target) -> float:
    """Gives the temperature with the least log loss on held-out rows. `target` is of the training rows."""
    from scipy.optimize import minimize_scalar

    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    leads = (first - second)[np.isfinite(second) & (first > second)]
    start, own = (np.median(leads) / 3 if len(leads) else 1.0), (np.arange(len(truth)), truth.labels)

    def loss(log: float) -> float:
        probabilities = softmax(scores, start * np.exp(log), target)[own]
        return float(_PULL_TO_START * log**2 - np.log(probabilities + _LEAST_PROBABILITY).sum())

    return float(start * np.exp(minimize_scalar(loss, bounds=_LOG_RANGE, options={"xatol": 0.02}).x))


def stacking_weights(probabilities: Floats, truth: Target, prior_rows: float = PRIOR_ROWS) -> Floats:
    """Gives the weights of an average of (parts, rows, classes) that has the least log loss, by EM.

    A part that would count for next to nothing gets 0, so that it need not be computed.
    """
    own = probabilities[:, np.arange(len(truth)), truth.labels] + _LEAST_PROBABILITY
    weights = np.full(len(own), 1 / len(own))
    for _ in range(_STACKING_STEPS):
        weights = weights * (own @ (1 / (weights @ own))) + prior_rows
        weights /= weights.sum()
    weights[weights < _LEAST_WEIGHT] = 0
    normalised: Floats = weights / weights.sum()
    return normalised
