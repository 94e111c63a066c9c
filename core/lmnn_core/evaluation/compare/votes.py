"""The methods that classify by neighbours. Each gives the classes of the test rows."""

from lmnn_core.choices import LEARNERS
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.scoring import principal_components, uncentred_components
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.maps.linear import Linear
from lmnn_core.pipeline.fitted import fit_pipeline
from lmnn_core.pipeline.learners.learner import COLD, Learner
from lmnn_core.pipeline.metric import Part
from lmnn_core.pipeline.rules.vote import vote_nearest
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings, SolverSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor


def by_plain_distance(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    return _vote(data.features, data, settings, monitor)


def by_pca(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    points = (uncentred_components if settings.classroom else principal_components)(data)
    return _vote(points, data, settings, monitor)


def by_learner(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    """At the learner's own defaults, whatever LMNN is set to."""
    learn: Learner = LEARNERS[settings.learner].load()
    training = Training.of(data)
    factor = learn(training.rows, training.labels, SolverSettings(n_jobs=1), monitor, COLD)
    return _vote(Part(Linear(), factor.components).transform(data.features), data, settings, monitor)


def by_pipeline(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Ints:
    pipeline = fit_pipeline(Training.of(data), settings, monitor).pipeline
    return pipeline.predict(data.features[data.test], monitor)


def _vote(points: Floats, data: PreparedData, settings: FitSettings, monitor: Monitor) -> Ints:
    labels = data.dataset.labels[data.train]
    return vote_nearest(points[data.test], points[data.train], labels, settings.voters, Threads(1, monitor))
