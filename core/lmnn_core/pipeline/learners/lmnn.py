"""The semidefinite programme, solved and certified."""

from lmnn_core.pipeline.learners.learner import Factor, Start
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor


def learn(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: Start) -> Factor:
    fitted = fit_metric(rows, labels, settings, monitor, start.targets, start.solution)
    return Factor(fitted.solution.components, fitted.passes, fitted.euclidean_scale)
