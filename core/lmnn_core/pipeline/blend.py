"""The metrics of several maps, added up."""

from dataclasses import replace

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.monitor import Monitor
from lmnn_core.pipeline.metric import Metric
from lmnn_core.pipeline.one_map import Learned, learn_on_map
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings

PARTS = ("curves", "kernel", "forest")


def learn_blend(training: Training, settings: FitSettings, monitor: Monitor) -> Learned:
    """Its targets, which the panels and the energy rule need, are each row's nearest under the blend."""
    learned = []
    for place, name in enumerate(PARTS):
        monitor.step(f"Fitting the {name} part", place / len(PARTS))
        learned.append(learn_on_map(training, replace(settings, feature_map=name), monitor.quiet()))
    parts = tuple(replace(each.metric.parts[0], weight=1 / len(PARTS)) for each in learned)
    metric = Metric(parts, learned[0].metric.targets, is_blend=True)
    with Threads(settings.solver.n_jobs, monitor.finishing()) as threads:
        targets = find_targets(
            metric.transform(training.rows), training.labels, settings.solver.n_neighbors, threads
        )
    notices = {notice.code: notice for each in learned for notice in each.notices}
    return Learned(replace(metric, targets=targets), tuple(notices.values()))
