"""The metrics that Auto averages with LMNN's for spectra. They see no labels, so they can't overfit."""

import numpy as np

from lmnn_core.model.maps.feature_map import Linear
from lmnn_core.model.metric import Part
from lmnn_core.utils.arrays import Floats

_FAINTEST = 1e-6  # of the largest deviation: less is rounding


def half_whitening(components: Floats) -> Floats:
    """Gives each principal component's factor: the signal often lies in those of little variance."""
    deviations = components.std(axis=0)
    shares = deviations / (deviations.max() or 1)
    return np.where(shares > _FAINTEST, shares, np.inf) ** -0.5


def _plain(features: Floats) -> Part:
    return Part(Linear(), np.eye(features.shape[1]))


def _half_whitened(features: Floats) -> Part:
    return Part(Linear(), np.diag(half_whitening(features)))


SPECTRAL_PARTS = {"plain": _plain, "half-whitened": _half_whitened}
