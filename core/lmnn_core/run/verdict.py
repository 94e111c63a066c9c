"""The verdict, from held-out rows alone: how well a run predicts, and whether its learned metric helped."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lmnn_core.data.dataset import COPIES, Dataset
from lmnn_core.data.target import Numbers, Target
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.permutation import PermutationTest
from lmnn_core.evaluation.scores import NumberScores, error_interval
from lmnn_core.evaluation.statistics import OVERLAP, SIGNIFICANCE, Interval, z_score
from lmnn_core.evaluation.threshold import Counts, as_many
from lmnn_core.model.pipeline import Threshold
from lmnn_core.run.result import THRESHOLD, FitResult
from lmnn_core.settings import FitSettings, suitable_ridge
from lmnn_core.utils.arrays import Floats, Outcomes
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import counted, error_text, listed, percent, quoted

_CLEAR = 1.645  # standard errors: luck alone gives such a lead once in twenty
_CLEAR_SOMEWHERE = 2.5  # the same for the best of all thresholds, since any may have been chosen by looking
_WELL = 0.5  # of the loss of guessing, at most: for a number, R² is then 0.5
_PROMISING = 0.8  # of the loss of plain distance, at most
_FEWEST_TO_MISS = 3  # judged rows of a class
_FIRMER = 3  # times a ridge that suited the table's shape, and still overfitted
_FLATTERED = 0.6  # a training error below this share of the least likely true one is no luck
_SAMPLED = Notice("sampled", "Only a sample of the test rows was judged.")
_UNTHRESHOLDED = Notice(
    "no_threshold", "The run ended before its threshold was judged: this is of the likeliest class."
)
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
    ours: Outcomes
    plain: Outcomes
    guess: float  # the commonest class, or the mean
    is_balanced: bool  # every class counts alike
    is_cross_validated: bool
    intervals: Floats | None = None  # (rows, 2) around our numbers
    threshold: Threshold | None = None  # under which `plain` names each class as often as `ours`
    is_threshold_found: bool = False  # for a sensitivity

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
    numbers: NumberScores | None = None  # for a number, whose three errors are root mean squares in its unit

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
        *(each for each in run.notices if each.code == "groups_shared"),
        *run.edit_counts.cautions(is_cross_fitted=evidence.is_cross_validated),
    ]
    if run.is_sampled and not evidence.is_cross_validated:
        cautions.insert(0, _SAMPLED)
    if run.settings.has_threshold and not evidence.threshold:
        cautions.insert(0, _UNTHRESHOLDED)
    return with_permutation_test(replace(verdict, cautions=tuple(cautions)), run.suited_test)


def with_permutation_test(verdict: Verdict, test: PermutationTest | None) -> Verdict:
    """Tells of the test: as a caution, if it could have borne out a lead over guessing and did not."""
    if test is None:
        return verdict
    if verdict.grade is not Grade.POOR and test.p_value > SIGNIFICANCE >= 1 / (len(test.errors) + 1):
        caution = Notice("contradicted", f"{test.sentence} So the lead over guessing could be luck.")
        return replace(verdict, cautions=(caution, *verdict.cautions))
    return replace(verdict, basis=f"{verdict.basis} {test.sentence}")


def with_verdict_notices(run: FitResult) -> FitResult:
    """Lists among a run's notices the classes that it mostly misses."""
    evidence, notices = evidence_of(run), [notice for notice in run.notices if notice.code != "rare_class"]
    missed = evidence and missed_classes(evidence, run.data.dataset)
    return replace(run, notices=(*notices, missed) if missed else tuple(notices))


def evidence_of(run: FitResult) -> Evidence | None:
    if (held_out := run.held_out) is None:
        return None
    truth, is_balanced = run.data.dataset.target.only(held_out.rows), run.settings.balance
    is_cross_validated = not len(run.data.test)
    guess = (truth if is_cross_validated else run.model.target).baseline_for(truth)
    return Evidence(
        truth,
        held_out.predictions,
        held_out.plain,
        guess,
        is_balanced,
        is_cross_validated,
        held_out.intervals,
        run.model.threshold if run.score_name == THRESHOLD else None,
        bool(run.settings.sensitivity),
    )


def assessment_evidence(dataset: Dataset, assessment: Assessment, settings: FitSettings) -> Evidence:
    truth, plain = assessment.truth(dataset), assessment.plain
    if assessment.threshold and assessment.plain_probabilities is not None:
        plain = as_many(assessment.predictions, assessment.plain_probabilities)
    return Evidence(
        truth,
        assessment.predictions,
        plain,
        truth.baseline,
        settings.balance,
        True,
        assessment.intervals,
        assessment.threshold,
        bool(settings.sensitivity),
    )


def judge(evidence: Evidence, dataset: Dataset, other_errors: Mapping[str, float] | None = None) -> Verdict:
    """Under a threshold the grade goes by the average class, in which any guess gets half wrong."""
    truth, threshold = evidence.truth, evidence.threshold
    weights = truth.weights(evidence.is_balanced or threshold is not None)
    clear = _CLEAR_SOMEWHERE if threshold else _CLEAR
    ways: tuple[Outcomes | float, ...] = evidence.ours, evidence.plain, evidence.guess
    ours, plain, guessed = map(truth.comparable_losses, ways)
    if threshold:  # a coin, which makes this the Kolmogorov–Smirnov test, as keen at any threshold
        guessed = np.full(len(truth), 0.5)
    overlap = OVERLAP if evidence.is_cross_validated else 1.0
    over_plain, over_guessing = (
        z_score(ours * weights, other * weights, truth.groups) / np.sqrt(overlap)
        for other in (plain, guessed)
    )
    error, low, high = interval = error_interval(truth, evidence.ours, evidence.is_balanced, overlap)
    plain_error, baseline = (truth.error(each, evidence.is_balanced) for each in ways[1:])
    loss, plain_loss, guessing_loss = (float(each @ weights) for each in (ours, plain, guessed))

    if over_guessing < clear:
        outcome = Outcome.GUESSING
    elif over_plain * np.sqrt(overlap) <= -_CLEAR:  # a warning makes no allowance for the folds' overlap
        outcome = Outcome.WORSE
    else:
        outcome = Outcome.BETTER if over_plain >= clear else Outcome.UNCLEAR
    missed = missed_classes(evidence, dataset)
    if over_guessing < clear and missed and not missed.remedy:  # a guess misses half of any class
        missed = None
    is_good = loss <= _WELL * guessing_loss and outcome is not Outcome.WORSE and not missed
    grade = Grade.POOR if over_guessing < clear else Grade.GOOD if is_good else Grade.FAIR

    unit, numbers, wild, held = dataset.unit, None, "", ""
    if isinstance(truth, Numbers):
        numbers, wild = (
            NumberScores.of(truth, evidence.ours, evidence.intervals),
            _of_wild(truth, evidence, unit),
        )
        finding = (
            f"a typical error of {_with_r2(numbers, unit)}, against {error_text(baseline, unit)} by the mean"
        )
        if numbers.coverage is not None:
            held = f" The 90% intervals hold {percent(numbers.coverage)} of those rows."
    else:
        wrong = f"{percent(error)} wrong{' in the average class' if evidence.is_balanced else ''}"
        finding = f"{wrong}, against {percent(baseline)} by guessing"
        if threshold:
            finding = f"{_found(evidence, threshold, dataset)} ({wrong})"
            held = f" {threshold_sentence(threshold, dataset, evidence.is_threshold_found)}"
    finding += ", a lead that could be luck." if grade is Grade.POOR and loss < guessing_loss - 1e-12 else "."
    errs = truth.words.errs.format(error_text(plain_error, unit))
    rival = "plain distance, naming each class as often," if threshold else "plain distance"
    grouping = next((each for each in dataset.notices if each.code == "grouped"), None)
    return Verdict(
        grade,
        outcome,
        " ".join(filter(None, (finding, wild, missed.text if missed else ""))),
        _on_metric(outcome, loss, plain_loss, f"{rival} {errs}"),
        f"{_how_judged(evidence, dataset)}; the true error is likely "
        f"between {error_text(low, unit)} and {error_text(high, unit)}.{held}",
        tuple(_of_reading(dataset, error, other_errors or {}, threshold)),
        missed,
        grouping.remedy if grouping else None,
        interval,
        plain_error,
        baseline,
        numbers,
    )


def _found(evidence: Evidence, threshold: Threshold, dataset: Dataset) -> str:
    counts = Counts.of(evidence.truth, evidence.ours, threshold.label)
    found, missed, alarms, cleared = counts
    return (
        f"it finds {found:,} of {found + missed:,} {quoted(dataset.class_names[threshold.label])}, "
        f"with {counted(alarms, 'false alarm')} among {counted(alarms + cleared, 'other')}"
    )


def threshold_sentence(threshold: Threshold, dataset: Dataset, is_found: bool) -> str:
    digits = 3 if is_found and threshold.probability < 0.999 else 10
    name = quoted(dataset.class_names[threshold.label])
    rule = f"It says {name} from a probability of {threshold.probability:.{digits}g}"
    if is_found:
        return f"{rule}; each row was judged by a threshold found on others."
    return f"{rule}, which flatters if it was chosen on these rows."


def _with_r2(scores: NumberScores, unit: str | None) -> str:
    return error_text(scores.rmse, unit) + ("" if scores.r2 is None else f" (R² {scores.r2:z.2f})")


def _of_wild(truth: Numbers, evidence: Evidence, unit: str | None) -> str:
    """Tells of wild outcomes, which make up most of a root mean square, and count little in the grade."""
    if not (count := int(truth.is_wild.sum())):
        return ""
    rest = np.flatnonzero(~truth.is_wild)
    without = _with_r2(NumberScores.of(truth.only(rest), evidence.ours[rest]), unit)
    return f"Without {counted(count, 'wild value')}, far beyond all others, it is {without}."


def missed_classes(evidence: Evidence, dataset: Dataset) -> Notice | None:
    """Tells of the classes of which most rows are taken for another."""
    if dataset.is_numeric:
        return None
    truth, sizes, names = evidence.truth, evidence.truth.sizes, dataset.class_names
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
    is_smaller = sizes[missed].min() < 0.8 * sizes.max() and not (evidence.is_balanced or evidence.threshold)
    return Notice(
        "rare_class", text, Remedy("Balance the classes", "fit", {"balance": True}) if is_smaller else None
    )


def _on_metric(outcome: Outcome, loss: float, plain_loss: float, plain: str) -> str:
    if outcome is Outcome.BETTER:
        return f"The learned metric helps{'' if loss < _PROMISING * plain_loss else ' a little'}: {plain}."
    if outcome is Outcome.WORSE:
        return f"The learned metric harms: {plain}."
    if outcome is Outcome.GUESSING:
        return f"{plain[0].upper()}{plain[1:]}."
    if loss < _PROMISING * plain_loss:
        return f"The learned metric may help: {plain}, a gap that could be luck."
    return f"The learned metric adds {'little' if loss < plain_loss - 1e-12 else 'nothing'}: {plain}."


def _how_judged(evidence: Evidence, dataset: Dataset) -> str:
    count = len(evidence.truth)
    text = (
        f"Cross-validated on {counted(count, 'row')}"
        if evidence.is_cross_validated
        else f"On {counted(count, 'test row')}"
    )
    if dataset.groups is None and evidence.is_cross_validated:
        return f"{text}, each unseen by its fit"
    if dataset.groups is None or (dataset.is_test is not None and not evidence.is_cross_validated):
        return text
    if dataset.group_name == COPIES:
        return f"{text}, with copies held out together"
    count = evidence.truth.unit_count
    return f"{text}, with each {quoted(dataset.group_name)} held out whole ({count:,} of them)"


def _of_reading(
    dataset: Dataset, error: float, other_errors: Mapping[str, float], threshold: Threshold | None
) -> Iterator[Notice]:
    """Tells what the reading decided that bears on the error, with the error under the other decision."""
    words, unit = dataset.words, dataset.unit
    of_others = {name: words.error_is.format(error_text(each, unit)) for name, each in other_errors.items()}
    if threshold:
        of_others = {name: f"{text} without the threshold" for name, text in of_others.items()}
    for notice in dataset.notices:
        if notice.code == "leak" and dataset.leaks:
            them = "it" if len(dataset.leaks) == 1 else "them"
            text = f"Left out for restating the {words.noun}: {listed(dataset.leaks)}."
            if "leaks" in of_others:
                text += f" With {them}, {of_others['leaks']}."
            yield replace(notice, text=text)
        elif notice.code == "batch" and "batch" in of_others:
            yield replace(
                notice,
                text=f"{error_text(error, unit)} is for a known {quoted(dataset.batch)}; "
                f"for a new one, {of_others['batch']}. Which do you mean?",
            )
        elif notice.code in ("batch", *_TOLD_AS_READ):
            yield notice


def _wider_tests(run: FitResult, verdict: Verdict, comparison: Comparison | None) -> Iterator[Notice]:
    """Tells of a test on more rows that puts the error outside the interval, or reverses the outcome."""
    assert verdict.error
    (_, low, high), dataset = verdict.error, run.data.dataset
    unit, wrong = dataset.unit, dataset.words.wrong
    if run.assessment and len(run.data.test):
        wider = judge(assessment_evidence(dataset, run.assessment, run.settings), dataset)
        is_reversed = {wider.outcome, verdict.outcome} == {Outcome.BETTER, Outcome.WORSE}
        if wider.error and (is_reversed or not low <= wider.error[0] <= high):
            text = f"A wider test, over all rows, disagrees: {error_text(wider.error[0], unit)}{wrong}."
            yield Notice("contradicted", f"{text} {wider.on_metric}")
    if comparison and not run.settings.has_threshold and (own := comparison.outcome_of(run.asked_settings)):
        estimate = own.balanced_error if run.settings.balance else own.error
        if estimate and own.splits_done > 1 and not low <= estimate.mean <= high:
            text = f"A wider test, Compare, disagrees: {error_text(estimate.mean, unit)}{wrong}."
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
    has_lost = verdict.outcome is Outcome.GUESSING or error > verdict.plain_error * (1 + 1e-9)
    if run.data.dataset.groups is not None:  # whose rows give each other away under plain distance too
        low = min(low, run.scores["euclidean"].train_error or 0)
    if not has_lost or seen >= _FLATTERED * low or settings.balance or settings.has_threshold:
        return []
    flattered = error_text(seen, run.data.dataset.unit)
    text = f"It overfits: on the rows that it was fitted on, its error is {flattered}."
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
