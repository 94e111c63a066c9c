"""One cross-validation over all rows, which gives every figure of an assessment but the subsets."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.limits import check_memory
from lmnn_core.evaluation.assessment.importance import Losses, importance_of, measure_losses
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.auto.search import fit_roughly
from lmnn_core.evaluation.baselines import plain_vote, standardised
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import remoteness
from lmnn_core.model.pipeline import reweighted
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.model.training import calibrated
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold, cross_validate
from lmnn_core.validation.splits import Fold, k_fold_of_all_rows, usable_rows

_SHARE_OF_FOLDS = 0.9  # of the time; the second vote takes the rest
_TABLES_OF_PROBABILITIES = 3  # that the second vote holds at once
_SILENCED = 0.5  # the lead of another class at which a row loses its vote


@dataclass(frozen=True, eq=False)
class _Findings:
    """What is kept of a fold's model. Arrays are of its validation rows, but for `known`."""

    known: Floats  # the training rows' coordinates
    points: Floats
    temperature: float
    class_weights: Floats | None
    plain: Ints  # by the standardised Euclidean vote
    remoteness: Floats
    losses: Losses


def assess(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Assessment:
    """Judges all rows, whatever the split. It reports `Step`s, and Stop raises `Cancelled`."""
    rows = usable_rows(dataset, settings.preparation.missing)
    dataset, monitor = dataset.only(rows), monitor.timed()
    target, classes = dataset.target, len(dataset.class_names)
    work = f"Cross-fitting {len(rows):,} rows of {classes:,} classes"
    check_memory(work, _TABLES_OF_PROBABILITIES * len(rows) * classes, "Keep fewer rows or classes.")
    folds = k_fold_of_all_rows(target, settings.split.seed)
    record = cross_validate(
        dataset, partial(_judge, settings), folds, monitor, "Cross-fitting", _SHARE_OF_FOLDS
    )

    monitor.step("Cross-fitting: checking the labels", _SHARE_OF_FOLDS)
    order, findings = record.rows.argsort(), [result.kept for _, result in record.finished]
    probabilities = record.probabilities[order]
    with Threads(settings.solver.n_jobs, monitor.quiet()) as threads:
        doubts, suggested = _vote_again(record, probabilities, threads)
    plain = np.concatenate([each.plain for each in findings])[order]
    distances = np.concatenate([each.remoteness for each in findings])[order]
    distances /= np.median(distances[distances > 0]) if distances.any() else 1.0
    importance = importance_of(dataset, [each.losses for each in findings], settings.balance)
    return Assessment(rows, probabilities, plain, doubts, suggested, distances, importance)


def _judge(settings: FitSettings, dataset: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[_Findings]:
    model = calibrated(fit_roughly(dataset.only(fold.train), settings, monitor), monitor)
    assert model.calibration
    values = dataset.values[fold.validation]
    probabilities = model.predict_proba(values, monitor)
    known, asked = standardised(dataset, fold.train, fold.validation)
    with model.threads(monitor) as threads:
        findings = _Findings(
            model.points,
            model.transform(values),
            model.calibration.temperature,
            model.class_weights,
            plain_vote(asked, known, model.target, model.settings, threads),
            remoteness(asked, known, threads),
            measure_losses(model, dataset, fold, threads),
        )
    return FoldResult(findings, probabilities.argmax(axis=1), probabilities)


def _vote_again(record: OutOfFold[_Findings], probabilities: Floats, threads: Threads) -> tuple[Floats, Ints]:
    """Gives each row's doubt and suggested class, from a vote without the doubtful rows, which mislead.

    These tune nothing, so every row may have a part in them.
    """
    labels, again = record.target.labels, probabilities.copy()
    own = np.arange(len(labels)), labels
    again[own] = 0
    is_trusted = again.max(axis=1) - probabilities[own] < _SILENCED
    again[own] = probabilities[own]
    for fold, result in record.finished:
        if (is_voter := is_trusted[fold.train]).any():
            found, voters = result.kept, record.target.only(fold.train[is_voter])
            votes = soft_vote(found.points, found.known[is_voter], voters, found.temperature, threads)
            again[fold.validation] = reweighted(votes, found.class_weights)
    is_checked = probabilities[own] > 0  # the only row of a class has none to be checked against
    return np.where(is_checked, 1 - again[own], 0.0), np.where(is_checked, again.argmax(axis=1), labels)
