"""From training rows to a metric, under any choice of map."""

from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.pipeline.blend import learn_blend
from lmnn_core.pipeline.learners.learner import COLD, Start
from lmnn_core.pipeline.one_map import Learned, learn_on_map
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings


def learn_metric(
    training: Training, settings: FitSettings, monitor: Monitor = SILENT, start: Start = COLD
) -> Learned:
    """After Stop this gives the best metric so far, or raises `Cancelled` if there is none yet."""
    if settings.feature_map == "blend":
        return learn_blend(training, settings, monitor)
    return learn_on_map(training, settings, monitor, start)
