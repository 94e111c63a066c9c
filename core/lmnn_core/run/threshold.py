"""A run's threshold. It needs no new fit, only the probabilities of the rows that were held out."""

from dataclasses import replace

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.scores import Score
from lmnn_core.evaluation.threshold import decide_held_out, given_threshold, has_two_classes
from lmnn_core.run.result import THRESHOLD, FitResult, TwoClasses
from lmnn_core.run.verdict import with_verdict_notices
from lmnn_core.settings import FitSettings
from lmnn_core.utils.monitor import Monitor


def with_threshold(run: FitResult, threshold: str | None, sensitivity: str | None) -> FitResult:
    """Gives the run as if these two settings had been asked for. It is quick enough for any thread."""
    settings = run.settings.changed(threshold=threshold, sensitivity=sensitivity)
    dataset, scores = run.data.dataset, {name: each for name, each in run.scores.items() if name != THRESHOLD}
    found = given_threshold(dataset, settings)
    if settings.has_threshold and run.two_classes:
        found, predictions = decide_held_out(dataset, settings, run.judged_rows, run.two_classes.ours)
        scores[THRESHOLD] = Score.of_test_rows(predictions, dataset.target.only(run.judged_rows))
    run = replace(
        run,
        model=replace(run.model, settings=settings, threshold=found),
        searched=run.searched and run.searched.changed(threshold=threshold, sensitivity=sensitivity),
        scores=scores,
        assessment=run.assessment and with_decisions(run.assessment, dataset, settings),
    )
    return with_verdict_notices(run)


def with_own_threshold(run: FitResult, monitor: Monitor) -> FitResult:
    """Sets the threshold that the run's settings ask for, as far as its held-out rows allow."""
    from lmnn_core.model.training import with_probabilities

    if not run.settings.has_threshold:
        return run
    run = with_test_probabilities(replace(run, model=with_probabilities(run.model, monitor)), monitor)
    return with_threshold(run, run.settings.threshold, run.settings.sensitivity)


def with_test_probabilities(run: FitResult, monitor: Monitor) -> FitResult:
    """Adds what a threshold needs of the test rows. A cross-validation keeps that of its own."""
    from lmnn_core.model.training import fit_rival, with_probabilities

    dataset = run.data.dataset
    if run.two_classes or run.is_sampled or not (len(run.data.test) and has_two_classes(dataset)):
        return run
    ours, plain = (
        with_probabilities(model, monitor).predict_proba(dataset.values[run.data.test], monitor.quiet())
        for model in (run.model, fit_rival(run.model, monitor))
    )
    return replace(run, two_classes=TwoClasses(ours, plain[:, 1]))


def with_decisions(assessment: Assessment, dataset: Dataset, settings: FitSettings) -> Assessment:
    """Gives an assessment whose rows have their classes by the threshold of these settings, if any."""
    if not settings.has_threshold:
        return replace(assessment, threshold=None, decisions=None)
    threshold, decisions = decide_held_out(dataset, settings, assessment.rows, assessment.probabilities)
    return replace(assessment, threshold=threshold, decisions=decisions)
