"""The semidefinite programme, solved and certified."""

from lmnn_core.arrays import Floats, Ints
from lmnn_core.monitor import Monitor
from lmnn_core.pipeline.learners.learner import Factor, Start
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fitting import fit_metric


def learn(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: Start) -> Factor:
    fitted = fit_metric(rows, labels, settings, monitor, start.targets, start.solution)
    return Factor(fitted.solution.components, fitted.passes, fitted.euclidean_scale)
