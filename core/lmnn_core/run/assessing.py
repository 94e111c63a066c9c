"""What follows a fit at leisure: the calibration that new rows need, and cross-fitting."""

from dataclasses import replace

from lmnn_core.evaluation.assessment.cross_fitting import assess
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.assessment.subsets import try_subsets
from lmnn_core.model.training import calibrated
from lmnn_core.run.result import FitResult
from lmnn_core.settings import AUTO_SECONDS, FitSettings
from lmnn_core.utils.monitor import SILENT, Monitor


def assessed(run: FitResult, monitor: Monitor = SILENT, *, with_subsets: bool = False) -> FitResult:
    """Gives the same run, with what it lacked of these. Stop raises `Cancelled`."""
    assessment = assessment_of(run, monitor)
    if with_subsets and not assessment.subsets:
        subsets = try_subsets(run.data.dataset, _settings_to_assess(run), monitor)
        assessment = replace(assessment, subsets=subsets)
    return replace(run, model=calibrated(run.model, monitor.quiet()), assessment=assessment)


def assessment_of(run: FitResult, monitor: Monitor = SILENT) -> Assessment:
    return run.assessment or assess(run.data.dataset, _settings_to_assess(run), monitor)


def _settings_to_assess(run: FitResult) -> FitSettings:
    """Where cross-fitting gives the verdict, Auto chooses again in each fold, or its luck would count."""
    if not run.trials or len(run.data.test):
        return run.settings
    searched_maps = len({trial.settings.rule for trial in run.trials}) > 1
    return run.settings.changed(auto_seconds=AUTO_SECONDS, **{"feature_map": "auto"} if searched_maps else {})
