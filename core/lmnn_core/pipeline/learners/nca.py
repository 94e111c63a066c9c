"""scikit-learn's neighbourhood components analysis."""

import numpy as np
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from lmnn_core.pipeline.learners.learner import Factor, Start
from lmnn_core.settings import SolverSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError, TooSlow
from lmnn_core.utils.monitor import Monitor

MOST_ROWS, MOST_FEATURES = 5000, 2000  # about 1 GB each


def learn(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: Start) -> Factor:
    limits = zip(rows.shape, (MOST_ROWS, MOST_FEATURES), ("training rows", "features"), strict=True)
    for count, most, what in limits:
        if count > most:
            raise TooSlow(f"Too slow: NCA is run on at most {most:,} {what}, and there are {count:,}.")
    if not np.ptp(rows, axis=0).any():
        raise InputError("NCA needs a feature that varies.")
    nca = NeighborhoodComponentsAnalysis(
        settings.n_components, random_state=0, callback=lambda *_: monitor.step("Fitting NCA")
    )
    return Factor(nca.fit(rows, labels).components_)
