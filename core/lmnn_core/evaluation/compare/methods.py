"""One method on one split, which is the job that a comparison repeats, and the methods that vote."""

from typing import Any

from lmnn_core.choices import LEARNERS
from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.auto.spectra import with_pretreatment
from lmnn_core.evaluation.baselines import principal_components, uncentred_components
from lmnn_core.evaluation.compare.method_table import EVERY_METHOD, Family
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.learners import COLD, Learner
from lmnn_core.model.maps.feature_map import Linear
from lmnn_core.model.metric import Part
from lmnn_core.model.rules.knn import predict_by_k
from lmnn_core.model.training import fit_pipeline
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import AUTO_SECONDS, FitSettings, SolverSettings
from lmnn_core.utils.arrays import Floats, Outcomes
from lmnn_core.utils.errors import Cancelled, InputError, TooSlow
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.cross_validation import FoldResult
from lmnn_core.validation.splits import Fold


def predict_split(
    method: str, settings: FitSettings, seconds: float, dataset: Dataset, fold: Fold, monitor: Monitor
) -> FoldResult[str | None]:
    """Works on one core, and keeps a caveat if there is one. Auto has its budget on top of the `seconds`."""
    settings = _settings_of(method, settings.changed(seed=fold.seed))
    timed, caveat = monitor.within(seconds + (settings.auto_seconds or 0)), None
    try:
        if settings.is_open:
            training, budget = dataset.only(fold.train), settings.auto_seconds or 0
            if method == "pls":  # it would be no fair rival with a pretreatment that was chosen for another
                from lmnn_core.evaluation.compare.classifiers import pls_loss

                settings = with_pretreatment(training, settings, timed, pls_loss)
            tuning = tune(training, settings, timed)
            settings = tuning.settings
            caveat = f"Its {budget:g} s ran out on some splits." if tuning.notices else None
        data = PreparedData.of(dataset, fold.train, fold.validation, settings, timed)
        predictions = EVERY_METHOD[method].load()(data, settings, seconds, timed)
        timed.check()  # an interrupted fit returns its best so far, which is not the method's result
    except Cancelled:
        monitor.check()
        raise TooSlow(f"Too slow: one split took more than the limit of {seconds:g} s.") from None
    return FoldResult(caveat, predictions)


def _settings_of(name: str, settings: FitSettings) -> FitSettings:
    """A rule, a learner and Auto are rows of their own, so the others set the user's choice of them aside."""
    method = EVERY_METHOD[name]
    changes: dict[str, Any] = {"n_jobs": 1, "rule": "knn", "learner": "lmnn", "auto_seconds": None}
    if method.family is not Family.LMNN:
        changes["auto_ridge"] = False
    if name != "imported":
        changes["metric"] = None
    elif settings.metric is None:
        raise InputError("No matrix was given.")
    if name == "auto":
        if settings.auto_budget is None:
            return settings.changed(**changes | {"feature_map": "auto", "auto_seconds": AUTO_SECONDS})
        return settings.changed(**changes | {"rule": settings.rule, "auto_seconds": settings.auto_budget})
    if settings.feature_map == "auto" or (settings.feature_map, name) == ("blend", "per-class"):
        changes["feature_map"] = "linear"
    raised = {setting: max(settings.value(setting), least) for setting, least in method.at_least.items()}
    return settings.changed(**changes | dict(method.changes) | raised)


def by_plain_distance(
    data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor
) -> Outcomes:
    return _vote(data.features, data, settings, monitor)


def by_pca(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    points = uncentred_components(data) if settings.classroom else principal_components(data, monitor)
    return _vote(points, data, settings, monitor)


def by_learner(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    """The learner has its own defaults, whatever LMNN is set to."""
    learn: Learner = LEARNERS[settings.learner].load()
    factor = learn(
        data.training.features, data.training.target.labels, SolverSettings(n_jobs=1), monitor, COLD
    )
    return _vote(Part(Linear(), factor.components).transform(data.features), data, settings, monitor)


def by_pipeline(data: PreparedData, settings: FitSettings, seconds: float, monitor: Monitor) -> Outcomes:
    model, _ = fit_pipeline(data.training, settings, monitor)
    return model.predict(data.dataset.values[data.test], monitor)


def _vote(points: Floats, data: PreparedData, settings: FitSettings, monitor: Monitor) -> Outcomes:
    target, threads = data.training.target, Threads(1, monitor)
    return predict_by_k(points[data.test], points[data.train], target, settings.voters, threads)[:, -1]
