"""One candidate on Auto's folds: the fits, which run as jobs, and the predictions that they make."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target, predictions_of
from lmnn_core.evaluation.auto.candidates import Candidate
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.metric import Euclidean, Metric, Part
from lmnn_core.model.pipeline import Calibration
from lmnn_core.model.temperature import FoldPoints, learn_rates, side_by_side
from lmnn_core.model.training import Learned, learn_metric, with_rule, within_width
from lmnn_core.preprocessing.prepared_data import PreparedData, Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold
from lmnn_core.validation.splits import Fold, first_folds, k_fold

_FOLDS, _MOST_REPEATS = 5, 3
_FEWEST_VALIDATED, _MOST_VALIDATED = 350, 3000  # predictions for a candidate: repeat below, skip folds above
_MANY_ROWS, _FOLDS_IF_MANY = 600, 3  # a Brier score needs fewer rows than an error does

Fits = dict[Candidate, FoldResult[FoldPoints]]  # one fit gives those with fewer passes too


def auto_folds(target: Target, random: np.random.Generator, is_planned: bool) -> list[Fold]:
    repeats = 1 if is_planned else min(math.ceil(_FEWEST_VALIDATED / len(target)), _MOST_REPEATS)
    is_costly = is_planned and len(target) >= _MANY_ROWS
    count, most = (_FOLDS_IF_MANY, _MOST_VALIDATED * 2 // 3) if is_costly else (_FOLDS, _MOST_VALIDATED)
    folds = [fold for _ in range(repeats) for fold in k_fold(target, count, random)]
    if not folds:
        raise InputError(f"Auto has nothing to hold out: the training rows have too few {target.scarce}.")
    return first_folds(folds, target, most)


def fit_candidate(
    candidate: Candidate, settings: FitSettings, dataset: Dataset, fold: Fold, monitor: Monitor
) -> FoldResult[Fits]:
    """Fits a candidate of one map. Only the energy rule predicts here, since it needs more than points."""
    settings = candidate.applied_to(settings).rough().changed(n_jobs=1)
    data = PreparedData.of(dataset, fold.train, fold.validation, settings, monitor)
    settings = within_width(settings, data.training)
    metric = learn_metric(data.training, settings, monitor).metric
    monitor.check()  # a fit that was stopped gives its best so far, which is not the candidate's
    (part,), fits = metric.parts, {}
    for step in candidate.with_fewer_passes():
        if passes := part.passes[: step.passes]:
            metric = Metric((Part(part.feature_map, passes[-1].components, passes),), passes[-1].targets)
        fits[step] = FoldResult(FoldPoints.of(metric, data.features, fold))
        if candidate.rule == "energy":
            model, _ = with_rule(
                data.training, settings.changed(passes=step.passes), Learned(metric), monitor
            )
            fits[step] = replace(
                fits[step], predictions=model.predict(dataset.values[fold.validation], monitor)
            )
    return FoldResult(fits)


def predict_out_of_fold(
    parts: Sequence[OutOfFold[FoldPoints]], settings: FitSettings, monitor: Monitor
) -> OutOfFold[Any]:
    """Predicts by a `Pipeline` on each fold's points, with one temperature for all folds, which is kept.

    The soft vote stands in for the smoother, and the plain vote for per-class metrics and a blend's energy.
    """
    if settings.rule == "energy" and len(parts) == 1:
        return parts[0]
    record, rates = side_by_side(parts), np.ones(1)
    settings = settings.changed(n_jobs=1, rule="soft" if settings.has_graded_rule else "knn")
    if settings.rule == "soft" or len(parts) > 1:
        with Threads(1, monitor) as threads:
            rates = learn_rates(record, threads)
    calibration = Calibration(float(1 / rates.sum()))

    def predict(fold: Fold, result: FoldResult[FoldPoints]) -> FoldResult[Calibration]:
        queries, points = result.kept.weighted(rates / rates.sum())
        learned = Learned(Euclidean.of(points), calibration=calibration)
        model, _ = with_rule(Training(points, record.target.only(fold.train)), settings, learned)
        if settings.rule != "soft":
            return FoldResult(calibration, model.predict(queries, monitor.quiet()))
        probabilities = model.predict_proba(queries, monitor.quiet())
        return FoldResult(calibration, predictions_of(probabilities), probabilities)

    return record.map(predict)
