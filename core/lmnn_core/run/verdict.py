"""A run's verdict: from its test rows, or else from cross-fitting. A training error never decides."""

from dataclasses import replace

import numpy as np

from lmnn_core.evaluation.score import UNJUDGED
from lmnn_core.evaluation.verdict import UNTESTED, Evidence, Outcome, Verdict, judge, never_found
from lmnn_core.presets import suitable_ridge
from lmnn_core.run.result import FitResult
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import percent

_FIRMER = 3  # times a ridge that suited the table's shape, and still overfitted
_FLATTERED = 0.6  # a training error below this share of the least likely true one is no luck
_SAMPLED = Notice("sampled", "Only a sample of the test rows was judged.")


def verdict_of(run: FitResult) -> Verdict:
    """Quick enough for any thread. Its cautions repeat the notice of a class that was never found."""
    if (evidence := evidence_of(run)) is None:
        return UNTESTED
    verdict, missed = judge(evidence), never_found(evidence, run.data.dataset.class_names)
    edited = run.edit_counts.cautions(is_cross_fitted=evidence.is_cross_fitted)
    sampled = [_SAMPLED] * (run.is_sampled and not evidence.is_cross_fitted)
    return replace(verdict, cautions=(*sampled, *_overfitting(run, verdict), *missed, *edited))


def evidence_of(run: FitResult) -> Evidence | None:
    dataset, test, is_balanced = run.data.dataset, run.data.test, run.settings.balance
    if not len(test):
        return run.assessment.evidence(dataset, is_balanced) if run.assessment else None
    # A run of release 1.0.0 has only the Euclidean vote under its own scaling.
    plain = run.scores["euclidean"].test_predictions if run.plain_vote is None else run.plain_vote
    is_judged = run.score.test_predictions != UNJUDGED
    test, ours, plain = test[is_judged], run.score.test_predictions[is_judged], plain[is_judged]
    groups = None if dataset.groups is None else dataset.groups[test]
    sizes = np.bincount(dataset.labels[run.data.train], minlength=len(dataset.class_names))
    is_tested = np.isin(np.arange(len(sizes)), dataset.labels[test])
    commonest = int((sizes + sizes.max() * is_tested * is_balanced).argmax())
    return Evidence(dataset.labels[test], ours, plain, commonest, groups, is_balanced, False)


def rival_error(run: FitResult) -> float | None:
    """The test error of the verdict's rival, where it is not that of the run's own Euclidean vote."""
    evidence, own = evidence_of(run), run.scores["euclidean"].test_error
    if evidence is None or own is None or run.settings.balance:
        return None
    error = float(np.mean(evidence.plain != evidence.truth))
    return None if np.isclose(error, own) else error


def _overfitting(run: FitResult, verdict: Verdict) -> list[Notice]:
    seen, settings = run.scores["lmnn"].train_error, run.settings
    if verdict.error is None or verdict.plain_error is None or seen is None:
        return []
    error, low, _ = verdict.error
    has_lost = verdict.outcome is Outcome.GUESSING or error > verdict.plain_error + 1e-12
    if not has_lost or seen >= _FLATTERED * low or settings.balance:
        return []
    text = f"It overfits: on the rows that it was fitted on, its error is {percent(seen)}."
    if settings.learner != "lmnn" or settings.metric:
        return [Notice("overfitting", text)]
    ridge = max(
        suitable_ridge(len(run.data.train), run.data.features.shape[1]), _FIRMER * settings.solver.ridge
    )
    changes: dict[str, object] = {"ridge": float(f"{ridge:.2g}"), "equal_ridge": True}
    if is_raw := settings.preparation.scale == "none":
        changes["scale"] = "standard"
    advice = f"{'standardise, and ' * is_raw}use an equal ridge of {changes['ridge']:g}"
    return [
        Notice("overfitting", f"{text} To mend that, {advice}.", Remedy(advice.capitalize(), "fit", changes))
    ]
