"""The verdict, from held-out rows alone: how well a run predicts, and whether its learned metric helped."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.statistics import OVERLAP, Interval, proportion, z_score
from lmnn_core.run.result import FitResult
from lmnn_core.settings import suitable_ridge
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import counted, listed, percent, quoted

_CLEAR = 1.645  # standard errors: luck alone gives such a lead once in twenty
_WELL = 0.5  # of the error of guessing, at most
_PROMISING = 0.8  # of the error of plain distance, at most
_FEWEST_TO_MISS = 3  # judged rows of a class
_FIRMER = 3  # times a ridge that suited the table's shape, and still overfitted
_FLATTERED = 0.6  # a training error below this share of the least likely true one is no luck
_SAMPLED = Notice("sampled", "Only a sample of the test rows was judged.")
_TOLD_AS_READ = ("beyond_judging", "separating_column")  # the codes of the reading's notices


class Grade(StrEnum):
    """How well it predicts, against guessing. This gives the verdict its colour."""

    GOOD = "Predicts well"
    FAIR = "Better than guessing"
    POOR = "No better than guessing"
    UNTESTED = "Untested"


class Outcome(StrEnum):
    """Whether the learned metric helped, against plain distance with the same preparation and rule."""

    BETTER = "better"
    UNCLEAR = "unclear"
    WORSE = "worse"
    GUESSING = "guessing"
    UNTESTED = "untested"


@dataclass(frozen=True, eq=False)
class Evidence:
    """Rows that the model did not see, and what each of three ways made of them."""

    truth: Target
    ours: Ints
    plain: Ints
    commonest: int  # the class that guessing names
    is_balanced: bool  # every class counts alike
    is_cross_validated: bool

    @property
    def judged_by(self) -> str:
        return "cross-validation" if self.is_cross_validated else "test rows"


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    outcome: Outcome
    finding: str  # follows the grade
    on_metric: str = ""  # the outcome, as a sentence
    basis: str = ""  # how it was judged, and how surely
    cautions: tuple[Notice, ...] = ()
    missed: Notice | None = None  # of the classes that are mostly missed, which `finding` tells of
    regrouping: Remedy | None = None  # undoes a grouping that `basis` tells of
    error: Interval | None = None
    plain_error: float | None = None
    baseline_error: float | None = None

    @property
    def headline(self) -> str:
        return f"{self.grade}: {self.finding} {self.on_metric}".strip()

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.headline, self.basis, *(each.text for each in self.cautions))))

    @property
    def remedies(self) -> list[Remedy]:
        offered = (each.remedy for each in (self.missed, *self.cautions) if each)
        return [remedy for remedy in (*offered, self.regrouping) if remedy]


UNTESTED = Verdict(
    Grade.UNTESTED, Outcome.UNTESTED, "no rows were held out, so the error on new ones is unknown."
)


def verdict_of(run: FitResult, comparison: Comparison | None = None) -> Verdict:
    """This is quick enough for any thread. A `comparison` on the run's table is told of if it disagrees."""
    if (evidence := evidence_of(run)) is None:
        return replace(UNTESTED, cautions=tuple(each for each in run.notices if each.code == "unjudged"))
    verdict = judge(evidence, run.data.dataset, run.other_errors)
    cautions = [
        *_wider_tests(run, verdict, comparison),
        *_overfitting(run, verdict),
        *verdict.cautions,
        *run.edit_counts.cautions(is_cross_fitted=evidence.is_cross_validated),
    ]
    if run.is_sampled and not evidence.is_cross_validated:
        cautions.insert(0, _SAMPLED)
    return replace(verdict, cautions=tuple(cautions))


def evidence_of(run: FitResult) -> Evidence | None:
    if (held_out := run.held_out) is None:
        return None
    truth, is_balanced = run.data.dataset.target.only(held_out.rows), run.settings.balance
    is_cross_validated = not len(run.data.test)
    # Guessing never names a class that is not judged, or anything would beat it.
    sizes = np.where(truth.sizes > 0, (truth if is_cross_validated else run.model.target).sizes, -1)
    commonest = int(sizes.argmax())
    return Evidence(truth, held_out.predictions, held_out.plain, commonest, is_balanced, is_cross_validated)


def assessment_evidence(dataset: Dataset, assessment: Assessment, is_balanced: bool) -> Evidence:
    truth = assessment.truth(dataset)
    return Evidence(truth, assessment.predictions, assessment.plain, truth.baseline, is_balanced, True)


def judge(evidence: Evidence, dataset: Dataset, other_errors: Mapping[str, float] | None = None) -> Verdict:
    truth, weights = evidence.truth, evidence.truth.weights(evidence.is_balanced)
    ours, plain, guessed = (
        truth.losses(each) for each in (evidence.ours, evidence.plain, evidence.commonest)
    )
    overlap = OVERLAP if evidence.is_cross_validated else 1.0
    over_plain, over_guessing = (
        z_score(ours * weights, other * weights, truth.groups) / np.sqrt(overlap)
        for other in (plain, guessed)
    )
    error, low, high = interval = proportion(ours, weights, truth.groups, overlap)
    plain_error, baseline = float(plain @ weights), float(guessed @ weights)

    if over_guessing < _CLEAR:
        outcome = Outcome.GUESSING
    elif over_plain * np.sqrt(overlap) <= -_CLEAR:  # a warning makes no allowance for the folds' overlap
        outcome = Outcome.WORSE
    else:
        outcome = Outcome.BETTER if over_plain >= _CLEAR else Outcome.UNCLEAR
    missed = missed_classes(evidence, dataset.class_names)
    if over_guessing < _CLEAR and missed and not missed.remedy:  # a guess misses half of any class
        missed = None
    is_good = error <= _WELL * baseline and outcome is not Outcome.WORSE and not missed
    grade = Grade.POOR if over_guessing < _CLEAR else Grade.GOOD if is_good else Grade.FAIR

    finding = f"{percent(error)} wrong{' in the average class' if evidence.is_balanced else ''}, against "
    finding += f"{percent(baseline)} by guessing"
    finding += ", a lead that could be luck." if grade is Grade.POOR and error < baseline - 1e-12 else "."
    grouping = next((each for each in dataset.notices if each.code == "grouped"), None)
    return Verdict(
        grade,
        outcome,
        f"{finding} {missed.text}" if missed else finding,
        _on_metric(outcome, error, plain_error),
        f"{_how_judged(evidence, dataset)}; the true error is likely "
        f"between {percent(low)} and {percent(high)}.",
        tuple(_of_reading(dataset, error, other_errors or {})),
        missed,
        grouping.remedy if grouping else None,
        interval,
        plain_error,
        baseline,
    )


def missed_classes(evidence: Evidence, names: tuple[str, ...]) -> Notice | None:
    """Tells of the classes of which most rows are taken for another."""
    truth, sizes = evidence.truth, evidence.truth.sizes
    wrong = np.bincount(truth.values, truth.losses(evidence.ours), truth.count).astype(np.int64)
    missed = np.flatnonzero((2 * wrong > sizes) & (sizes >= min(_FEWEST_TO_MISS, sizes.max())))
    if not len(missed):
        return None
    count, total = int(wrong[missed].sum()), int(sizes[missed].sum())
    which = listed((names[label] for label in missed), most=3)
    if count == total:
        text = f"No row of {which} was found ({counted(total, 'row')})."
    else:
        text = f"It misses most of {which} ({count:,} of {total:,} rows)."
    is_smaller = sizes[missed].min() < 0.8 * sizes.max() and not evidence.is_balanced
    return Notice(
        "rare_class", text, Remedy("Balance the classes", "fit", {"balance": True}) if is_smaller else None
    )


def _on_metric(outcome: Outcome, error: float, plain_error: float) -> str:
    plain = f"plain distance gets {percent(plain_error)} wrong"
    if outcome is Outcome.BETTER:
        return f"The learned metric helps: {plain}."
    if outcome is Outcome.WORSE:
        return f"The learned metric harms: {plain}."
    if outcome is Outcome.GUESSING:
        return f"{plain.capitalize()}."
    if error < _PROMISING * plain_error:
        return f"The learned metric may help: {plain}, a gap that could be luck."
    return f"The learned metric adds {'little' if error < plain_error - 1e-12 else 'nothing'}: {plain}."


def _how_judged(evidence: Evidence, dataset: Dataset) -> str:
    count = len(evidence.truth)
    text = (
        f"Cross-validated on {counted(count, 'row')}"
        if evidence.is_cross_validated
        else f"On {counted(count, 'test row')}"
    )
    if dataset.groups is None or (dataset.is_test is not None and not evidence.is_cross_validated):
        return text
    if dataset.group_name == "copies":
        return f"{text}, with copies held out together"
    count = evidence.truth.unit_count
    return f"{text}, with each {quoted(dataset.group_name)} held out whole ({count:,} of them)"


def _of_reading(dataset: Dataset, error: float, other_errors: Mapping[str, float]) -> Iterator[Notice]:
    """Tells what the reading decided that bears on the error, with the error under the other decision."""
    for notice in dataset.notices:
        if notice.code == "leak" and dataset.leaks:
            them = "it" if len(dataset.leaks) == 1 else "them"
            text = f"Left out for restating the class: {listed(dataset.leaks)}."
            if "leaks" in other_errors:
                text += f" With {them}, {percent(other_errors['leaks'])} is wrong."
            yield replace(notice, text=text)
        elif notice.code == "batch" and "batch" in other_errors:
            yield replace(
                notice,
                text=f"{percent(error)} is for a known {quoted(dataset.batch)}; for a new one, "
                f"{percent(other_errors['batch'])} is wrong. Which do you mean?",
            )
        elif notice.code in ("batch", *_TOLD_AS_READ):
            yield notice


def _wider_tests(run: FitResult, verdict: Verdict, comparison: Comparison | None) -> Iterator[Notice]:
    """Tells of a test on more rows that puts the error outside the interval, or reverses the outcome."""
    assert verdict.error
    _, low, high = verdict.error
    if run.assessment and len(run.data.test):
        wider = judge(
            assessment_evidence(run.data.dataset, run.assessment, run.settings.balance), run.data.dataset
        )
        is_reversed = {wider.outcome, verdict.outcome} == {Outcome.BETTER, Outcome.WORSE}
        if wider.error and (is_reversed or not low <= wider.error[0] <= high):
            text = (
                f"A wider test, over all rows, disagrees: {percent(wider.error[0])} wrong. {wider.on_metric}"
            )
            yield Notice("contradicted", text)
    if comparison and (own := comparison.outcome_of(run.searched or run.settings)):
        estimate = own.balanced_error if run.settings.balance else own.error
        if estimate and own.splits_done > 1 and not low <= estimate.mean <= high:
            text = f"A wider test, Compare, disagrees: {percent(estimate.mean)} wrong."
            yield Notice("contradicted", text)
        elif (
            own.is_clear
            and own.difference
            and own.difference.mean > 0
            and verdict.outcome is not Outcome.WORSE
        ):
            yield Notice(
                "contradicted", "A wider test, Compare, disagrees: plain distance is clearly better."
            )


def _overfitting(run: FitResult, verdict: Verdict) -> list[Notice]:
    seen, settings = run.scores["lmnn"].train_error, run.settings
    if verdict.error is None or verdict.plain_error is None or seen is None:
        return []
    error, low, _ = verdict.error
    has_lost = verdict.outcome is Outcome.GUESSING or error > verdict.plain_error + 1e-12
    if run.data.dataset.groups is not None:  # whose rows give each other away under plain distance too
        low = min(low, run.scores["euclidean"].train_error or 0)
    if not has_lost or seen >= _FLATTERED * low or settings.balance:
        return []
    text = f"It overfits: on the rows that it was fitted on, its error is {percent(seen)}."
    if settings.learner != "lmnn" or settings.metric:
        return [Notice("overfitting", text)]
    ridge = max(
        suitable_ridge(len(run.data.train), run.data.features.shape[1]), _FIRMER * settings.solver.ridge
    )
    changes: dict[str, object] = {"ridge": float(f"{ridge:.2g}"), "equal_ridge": True}
    advice = f"use an equal ridge of {changes['ridge']:g}"
    if settings.preparation.scale == "none":
        changes["scale"], advice = "standard", f"standardise, and {advice}"
    return [
        Notice("overfitting", f"{text} To mend that, {advice}.", Remedy(advice.capitalize(), "fit", changes))
    ]
