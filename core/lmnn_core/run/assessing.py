"""What follows a fit: the cross-validation that gives a small table its verdict, and the assessment."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.inference.alternatives import grouped_by_batch, with_leaks
from lmnn_core.data.target import predictions_of
from lmnn_core.evaluation.assessment.cross_fitting import assess, rival_predictions
from lmnn_core.evaluation.assessment.subsets import try_subsets
from lmnn_core.evaluation.auto.search import fit_roughly
from lmnn_core.evaluation.permutation import permutation_test
from lmnn_core.evaluation.scores import Score
from lmnn_core.model.training import calibrated, with_probabilities
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.fold_models import keep_fold_model
from lmnn_core.run.result import CrossValidation, FitRequest, FitResult, TwoClasses, deciding_score
from lmnn_core.run.scores import every_method, rival_spaces, score_vote_on_test_rows
from lmnn_core.run.threshold import with_decisions, with_own_threshold, with_test_probabilities
from lmnn_core.run.verdict import with_verdict_notices
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Outcomes
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.validation.cross_validation import FoldResult, cross_validate
from lmnn_core.validation.splits import Fold, folds_of, split_rows

_HURRIED = Notice(
    "auto_unfinished",
    "Auto ran out of time in some of the verdict's folds, so a faster computer may give another error.",
)


@dataclass(frozen=True, eq=False)
class _Findings:
    """What is kept of a fold's model, for its validation rows."""

    settings: FitSettings
    plain: Outcomes
    plain_probabilities: Floats | None
    intervals: Floats | None
    votes: Mapping[str, Score]
    points: Floats  # aligned to the run's own coordinates


def fit_and_judge(request: FitRequest, monitor: Monitor = SILENT) -> FitResult:
    """Fits, and then judges where that is due. After Stop, this gives the run as far as it has come."""
    run = run_fit(request, monitor)
    if run.awaits_judging and not monitor.should_stop():
        monitor.report(run)
        with suppress(Cancelled):
            return judged(run, monitor)
    return run


def judged(run: FitResult, monitor: Monitor = SILENT) -> FitResult:
    """Gives the run with all that its verdict needs. Stop raises `Cancelled`.

    A run without test rows is cross-validated. If that can't be done, a notice says why.
    """
    started, monitor = time.perf_counter(), monitor.timed()
    try:
        if not len(run.data.test) and not run.cross_validation:
            run = _cross_validated(run, monitor)
    except (InputError, MemoryError) as error:
        cause = (
            str(error) if isinstance(error, InputError) else "There is not enough memory to cross-validate."
        )
        if run.settings.sensitivity:
            raise InputError(f"{cause} So no threshold can be found for that sensitivity.") from None
        return replace(run, notices=(*run.notices, Notice("unjudged", cause)))
    run = with_own_threshold(run, monitor)
    errors = run.other_errors or other_errors(run.data.dataset, run.asked_settings, monitor)
    return with_verdict_notices(
        replace(run, other_errors=errors, judging_seconds=time.perf_counter() - started)
    )


def assessed(
    run: FitResult, monitor: Monitor = SILENT, *, with_subsets: bool = False, counts: Sequence[int] = ()
) -> FitResult:
    """Gives the run judged, calibrated and with its assessment. Stop raises `Cancelled`.

    Its subsets then have the usual numbers of columns, those that were tried before, and `counts`.
    """
    if run.judging_seconds is None:
        run = judged(run, monitor)
    assessment = run.assessment
    if assessment is None:
        # With the choices that Auto made in those folds, the predictions are the verdict's again.
        chosen = run.cross_validation.settings if run.cross_validation else ()
        assessment = assess(
            run.data.dataset, run.asked_settings, monitor, chosen, partial(keep_fold_model, run)
        )
    tried = {len(each.columns) for each in assessment.subsets}
    if with_subsets and not (tried and tried.issuperset(counts)):
        subsets = try_subsets(run.data.dataset, run.asked_settings, monitor, [*tried, *counts])
        assessment = replace(assessment, subsets=subsets)
    run = with_test_probabilities(replace(run, model=calibrated(run.model, monitor.quiet())), monitor)
    return replace(run, assessment=with_decisions(assessment, run.data.dataset, run.settings))


def with_permutations(run: FitResult, count: int, monitor: Monitor = SILENT) -> FitResult:
    """Gives the run with a permutation test. Auto has seen the labels, so each fold chooses again."""
    test = permutation_test(run.data.dataset, run.asked_settings, count, monitor)
    return replace(run, permutation_test=test)


def other_errors(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> dict[str, float]:
    """Gives the error with the columns that restate the class ("leaks"), and for a new batch ("batch")."""
    tables = {"leaks": with_leaks(dataset)} if dataset.leaks and not settings.metric else {}
    if dataset.batch and dataset.is_test is None and not settings.metric:
        tables["batch"] = grouped_by_batch(dataset)

    def predict(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[None]:
        model = fit_roughly(table.only(fold.train), settings, monitor)
        return FoldResult(None, model.predict(table.values[fold.validation], monitor))

    errors = {}
    for name, table in tables.items():
        with suppress(InputError):  # the verdict then goes without that figure
            train, test = split_rows(table, settings.split, settings.preparation)
            folds = [Fold(train, test)] if len(test) else folds_of(table, settings)
            case = "with the columns that were left out" if name == "leaks" else "for a new batch"
            record = cross_validate(table, predict, folds, monitor, f"Measuring the error {case}")
            errors[name] = record.error(settings.balance)
    return errors


def _cross_validated(run: FitResult, monitor: Monitor) -> FitResult:
    """Auto chooses again in each fold, or its luck would count."""
    dataset, final = run.data.dataset, run.metric.transform(run.data.features)
    notices = list(run.notices)

    def hear(event: object) -> None:
        if isinstance(event, Notice) and _HURRIED not in notices:
            notices.append(_HURRIED)

    def judge_fold(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[_Findings]:
        listening = replace(monitor, report=hear)
        model = with_probabilities(
            fit_roughly(table.only(fold.train), run.asked_settings, listening), monitor
        )
        keep_fold_model(run, fold, model)
        values, preparation = table.values[fold.validation], model.preparation
        data = PreparedData(
            table, fold.train, fold.validation, preparation, preparation.transform(table.values)
        )
        points = model.metric.transform(data.features)
        with model.threads(monitor) as threads:
            spaces = rival_spaces(data, model.settings, threads.monitor.quiet()) | {"lmnn": points}
            votes = {
                name: score_vote_on_test_rows(each, data, model.settings.voters, threads)
                for name, each in spaces.items()
            }
        plain = rival_predictions(model, values, monitor)
        probabilities = model.predict_proba(values, monitor)
        aligned = procrustes(points[fold.train], final[fold.train], points[fold.validation])
        predictions = predictions_of(probabilities)
        intervals = model.intervals(values, predictions, monitor)
        findings = _Findings(model.settings, *plain, intervals, every_method(votes), aligned)
        return FoldResult(findings, predictions, probabilities)

    record = cross_validate(dataset, judge_fold, folds_of(dataset, run.settings), monitor, "Cross-validating")
    order, findings = record.rows.argsort(), [result.kept for _, result in record.finished]
    truth, scores = record.truth.only(order), dict(run.scores)
    for name in findings[0].votes:
        votes = [each.votes[name] for each in findings]
        predictions = np.concatenate([vote.test_predictions for vote in votes])[order]
        ks = min(len(vote.test_error_by_k) for vote in votes)
        by_k = np.average(
            [vote.test_error_by_k[:ks] for vote in votes], 0, [vote.test_rows for vote in votes]
        )
        scores[name] = replace(
            scores[name],
            test_predictions=predictions,
            test_error=truth.error(predictions),
            test_error_by_k=by_k,
        )
    if (name := deciding_score(run.settings)) not in findings[0].votes:
        scores[name] = Score.of_test_rows(record.predictions[order], truth)
    validation = CrossValidation(
        record.rows[order],
        record.probabilities.max(axis=1)[order],
        np.vstack([each.points for each in findings])[order],
        tuple(each.settings for each in findings) if run.searched else (),
    )
    plain = np.concatenate([each.plain for each in findings])[order]
    ends = [each.intervals for each in findings if each.intervals is not None]
    intervals = np.vstack(ends)[order] if ends else None
    two_classes = None
    if of_second := [each.plain_probabilities for each in findings if each.plain_probabilities is not None]:
        two_classes = TwoClasses(record.probabilities[order], np.concatenate(of_second)[order])
    return replace(
        run,
        two_classes=two_classes,
        scores=scores,
        plain_vote=plain,
        cross_validation=validation,
        intervals=intervals,
        notices=tuple(notices),
    )


def procrustes(source: Floats, goal: Floats, others: Floats) -> Floats:
    """Moves `others` by the shift, rotation and scale that best lay `source` on `goal`."""
    from_mean, to_mean = source.mean(axis=0), goal.mean(axis=0)
    left, sizes, right = np.linalg.svd((source - from_mean).T @ (goal - to_mean), full_matrices=False)
    scale = sizes.sum() / (np.square((source - from_mean) @ left).sum() or 1)
    moved: Floats = scale * (others - from_mean) @ left @ right + to_mean
    return moved
