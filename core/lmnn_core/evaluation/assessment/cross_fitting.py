"""One cross-validation over all rows, which gives every figure of an assessment but the subsets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.limits import check_memory
from lmnn_core.data.target import predictions_of
from lmnn_core.evaluation.assessment.importance import Losses, importance_of, measure_losses
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.auto.search import fit_roughly
from lmnn_core.evaluation.baselines import standardised
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import remoteness
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.model.training import calibrated, fit_rival, with_probabilities
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold, cross_validate
from lmnn_core.validation.splits import Fold, folds_of

_SHARE_OF_FOLDS = 0.9  # of the time; the second vote takes the rest
_TABLES_OF_PROBABILITIES = 3  # that the second vote holds at once
_WRONG_LABELS = 0.05  # the share of them that costs the vote none of its confidence
_SILENCED = 0.5  # the lead of another class at which a row loses its vote
_FAR_OFF = 2.5  # times the reach of a row's 90% interval: four deviations of a normal error


@dataclass(frozen=True, eq=False)
class _Findings:
    """What is kept of a fold's model. Arrays are of its validation rows, but for `known`."""

    known: Floats  # the training rows' coordinates
    points: Floats
    temperature: float
    intervals: Floats | None
    plain: Outcomes  # by plain distance
    plain_probabilities: Floats | None
    remoteness: Floats
    losses: Losses


def assess(
    dataset: Dataset,
    settings: FitSettings,
    monitor: Monitor = SILENT,
    chosen: Sequence[FitSettings] = (),
    on_fitted: Callable[[Fold, Pipeline], None] = lambda fold, model: None,
) -> Assessment:
    """Judges all rows, whatever the split. `chosen` has each fold's own settings, if Auto has found them.

    It reports `Step`s, and Stop raises `Cancelled`.
    """
    monitor, folds = monitor.timed(), folds_of(dataset, settings)
    count, classes = len(dataset.labels), len(dataset.class_names)
    work = f"Cross-validating {count:,} rows of {classes:,} classes"
    check_memory(work, _TABLES_OF_PROBABILITIES * count * classes, "Keep fewer rows or classes.")
    by_fold = dict(zip(folds, chosen, strict=False))

    def judge(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[_Findings]:
        model = calibrated(fit_roughly(table.only(fold.train), by_fold.get(fold, settings), monitor), monitor)
        on_fitted(fold, model)
        return _judge(model, table, fold, monitor)

    record = cross_validate(dataset, judge, folds, monitor, "Cross-validating", _SHARE_OF_FOLDS)
    monitor.step("Cross-validating: checking the labels", _SHARE_OF_FOLDS)
    order, findings = record.rows.argsort(), [result.kept for _, result in record.finished]
    if ends := [each.intervals for each in findings if each.intervals is not None]:
        doubts, suggested = _doubts_of_numbers(record, np.vstack(ends)), record.predictions
    else:
        with Threads(settings.solver.n_jobs, monitor.quiet()) as threads:
            doubts, suggested = _vote_again(record, threads)
    plain = np.concatenate([each.plain for each in findings])[order]
    of_second = [each.plain_probabilities for each in findings if each.plain_probabilities is not None]
    distances = np.concatenate([each.remoteness for each in findings])[order]
    distances /= np.median(distances[distances > 0]) if distances.any() else 1.0
    importance = importance_of(dataset, [each.losses for each in findings], settings.balance)
    return Assessment(
        record.rows[order],
        record.probabilities[order],
        plain,
        doubts[order],
        suggested[order],
        distances,
        importance,
        intervals=np.vstack(ends)[order] if ends else None,
        plain_probabilities=np.concatenate(of_second)[order] if of_second else None,
    )


def rival_predictions(model: Pipeline, values: Floats, monitor: Monitor) -> tuple[Outcomes, Floats | None]:
    """Gives what plain distance predicts, and of two classes its probability of the second."""
    rival = fit_rival(model, monitor)
    if model.target.count != 2:
        return rival.predict(values, monitor), None
    probabilities = with_probabilities(rival, monitor).predict_proba(values, monitor)
    return predictions_of(probabilities), probabilities[:, 1]


def _judge(model: Pipeline, dataset: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[_Findings]:
    assert model.calibration
    values = dataset.values[fold.validation]
    probabilities = model.predict_proba(values, monitor)
    predictions = predictions_of(probabilities)
    if model.training.is_of_spectra:  # whose baseline, or a part outside the range, makes no row unusual
        known, asked = model.training.features, model.preparation.transform(values)
    else:
        known, asked = standardised(dataset, fold.train, fold.validation)
    with model.threads(monitor) as threads:
        findings = _Findings(
            model.points,
            model.transform(values),
            model.calibration.temperature,
            model.intervals(values, predictions, monitor),
            *rival_predictions(model, values, monitor),
            remoteness(asked, known, threads),
            measure_losses(model, dataset, fold, threads),
        )
    return FoldResult(findings, predictions, probabilities)


def _doubts_of_numbers(record: OutOfFold[_Findings], intervals: Floats) -> Floats:
    """Gives 0 for a number that was predicted exactly, and 0.9 for one that is `_FAR_OFF`."""
    errors = np.abs(record.truth.values - record.predictions)
    reaches = np.maximum(np.diff(intervals)[:, 0] / 2, 1e-6 * np.ptp(record.target.outcomes))
    odds = 9 * np.square(errors / reaches / _FAR_OFF)
    doubts: Floats = odds / (1 + odds)
    return doubts


def _vote_again(record: OutOfFold[_Findings], threads: Threads) -> tuple[Floats, Ints]:
    """Gives each row's doubt and suggested class, from a vote without the doubtful rows, which mislead.

    These tune nothing, so every row may have a part in them.
    """
    labels, probabilities = record.truth.labels, record.probabilities
    own, is_trusted = (np.arange(len(labels)), labels), np.ones(len(record.target), bool)
    others = np.where(record.truth.outcomes > 0, 0, probabilities)
    is_trusted[record.rows] = others.max(axis=1) - probabilities[own] < _SILENCED
    votes = []
    for fold, result in record.finished:
        found, is_voter = result.kept, is_trusted[fold.train] | ~is_trusted[fold.train].any()
        voters = record.target.only(fold.train[is_voter])
        votes.append(soft_vote(found.points, found.known[is_voter], voters, found.temperature, threads))
    again = _no_surer_than_right(np.vstack(votes), labels)
    is_seen = np.concatenate(
        [
            np.isin(record.target.labels[fold.validation], record.target.labels[fold.train])
            for fold in record.folds
        ]
    )
    return np.where(is_seen, 1 - again[own], 0.0), np.where(is_seen, again.argmax(axis=1), labels)


def _no_surer_than_right(probabilities: Floats, labels: Ints) -> Floats:
    """Flattens the probabilities of an overfitted model, which would call right labels wrong."""

    def flattened(power: float) -> Floats:
        odds = probabilities**power
        flat: Floats = odds / odds.sum(axis=1, keepdims=True)
        return flat

    own = np.arange(len(labels)), labels
    powers = np.geomspace(1, 0.03, 16).tolist()
    return flattened(max(powers, key=lambda power: np.log(flattened(power)[own] + _WRONG_LABELS).sum()))
