"""A run's verdict: from its test rows, or else from cross-fitting. A training error never decides."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.scores import UNJUDGED
from lmnn_core.evaluation.statistics import Interval, proportion, z_score
from lmnn_core.run.result import FitResult
from lmnn_core.settings import suitable_ridge
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import counted, listed, percent, quoted

_CLEAR = 1.645  # standard errors: luck alone gives such a lead once in twenty
_SLIGHT = 1.0  # a warning needs less proof than praise does


_FIRMER = 3  # times a ridge that suited the table's shape, and still overfitted
_FLATTERED = 0.6  # a training error below this share of the least likely true one is no luck
_SAMPLED = Notice("sampled", "Only a sample of the test rows was judged.")


class Outcome(StrEnum):
    BETTER = "better"
    UNCLEAR = "unclear"
    WORSE = "worse"
    GUESSING = "guessing"
    UNTESTED = "untested"

    @property
    def label(self) -> str:
        return "No better than guessing" if self is Outcome.GUESSING else self.value.capitalize()


@dataclass(frozen=True, eq=False)
class Evidence:
    """Rows that the model did not see, and what each of three ways made of them."""

    truth: Target
    ours: Ints
    plain: Ints  # the standardised Euclidean vote
    commonest: int  # the class that guessing names
    is_balanced: bool  # every class counts alike
    is_cross_fitted: bool


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    finding: str  # follows the outcome's label
    basis: str = ""  # what it was measured on, and how surely
    cautions: tuple[Notice, ...] = ()
    error: Interval | None = None
    plain_error: float | None = None
    baseline_error: float | None = None

    @property
    def headline(self) -> str:
        return f"{self.outcome.label}: {self.finding}"

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.headline, self.basis, *(each.text for each in self.cautions))))


UNTESTED = Verdict(Outcome.UNTESTED, "no rows were held out, so nothing is known of the error on new ones.")


def judge(evidence: Evidence, cautions: tuple[Notice, ...] = ()) -> Verdict:
    truth, groups = evidence.truth, evidence.truth.groups
    weights = truth.weights(evidence.is_balanced)
    ours, plain, guessed = (
        truth.losses(found) * weights for found in (evidence.ours, evidence.plain, evidence.commonest)
    )
    over_plain, over_guessing = z_score(ours, plain, groups), z_score(ours, guessed, groups)
    if ours.sum() >= guessed.sum() - 1e-12:
        outcome = Outcome.GUESSING
    elif over_plain <= -_SLIGHT:
        outcome = Outcome.WORSE
    elif over_guessing < _SLIGHT:
        outcome = Outcome.GUESSING
    else:
        outcome = Outcome.BETTER if min(over_plain, over_guessing) >= _CLEAR else Outcome.UNCLEAR

    error, low, high = proportion(truth.losses(evidence.ours), weights, groups)
    finding = (
        f"{percent(error)} wrong{' in the average class' if evidence.is_balanced else ''}, against "
        f"{percent(plain.sum())} without a learned metric and {percent(guessed.sum())} by guessing."
    )
    caveat = ""
    if outcome is Outcome.GUESSING and error < guessed.sum() - 1e-12:
        caveat = " The lead over guessing could be luck."
    elif outcome is Outcome.WORSE and -over_plain < _CLEAR:
        caveat = " That is a warning, not a proof: the difference is small."
    elif outcome is Outcome.UNCLEAR and abs(error - plain.sum()) > 1e-12 and abs(over_plain) < _CLEAR:
        caveat = " The difference could be luck."
    rows = counted(len(truth), "row" if evidence.is_cross_fitted else "test row")
    basis = (
        f"{f'Cross-fitted on {rows}' if evidence.is_cross_fitted else f'On {rows}'}, "
        f"so the true error is likely between {percent(low)} and {percent(high)}.{caveat}"
    )
    return Verdict(
        outcome, finding, basis, cautions, (error, low, high), float(plain.sum()), float(guessed.sum())
    )


def never_found(evidence: Evidence, names: tuple[str, ...]) -> tuple[Notice, ...]:
    """A notice of the classes that had rows to find, if there are any."""
    truth, sizes = evidence.truth.values, evidence.truth.sizes
    hits = np.bincount(truth[evidence.ours == truth], minlength=len(sizes))
    if not (missed := np.flatnonzero((sizes > 0) & (hits == 0))).size:
        return ()
    rows = counted(int(sizes[missed].sum()), "row" if evidence.is_cross_fitted else "test row")
    text = f"No row of {listed(names[label] for label in missed)} was found ({rows})."
    if (gain := int(hits.sum() - np.sum(truth == evidence.commonest))) <= 0 and not evidence.is_balanced:
        text += (
            f" Always answering {quoted(names[evidence.commonest])} does {'better' if gain else 'as well'}."
        )
    is_rare = sizes[missed].min() < sizes.max() / 2 and not evidence.is_balanced
    return (
        Notice(
            "rare_class", text, Remedy("Balance the classes", "fit", {"balance": True}) if is_rare else None
        ),
    )


def verdict_of(run: FitResult) -> Verdict:
    """Quick enough for any thread. Its cautions repeat the notice of a class that was never found."""
    if (evidence := evidence_of(run)) is None:
        return UNTESTED
    verdict, missed = judge(evidence), never_found(evidence, run.data.dataset.class_names)
    edited = run.edit_counts.cautions(is_cross_fitted=evidence.is_cross_fitted)
    sampled = [_SAMPLED] if run.is_sampled and not evidence.is_cross_fitted else []
    return replace(verdict, cautions=(*sampled, *_overfitting(run, verdict), *missed, *edited))


def evidence_of(run: FitResult) -> Evidence | None:
    dataset, test, is_balanced = run.data.dataset, run.data.test, run.settings.balance
    if not len(test):
        return cross_fitted_evidence(dataset, run.assessment, is_balanced) if run.assessment else None
    # A run of format 1 has only the Euclidean vote under its own scaling.
    plain = run.scores["euclidean"].test_predictions if run.plain_vote is None else run.plain_vote
    is_judged = run.score.test_predictions != UNJUDGED
    test, ours, plain = test[is_judged], run.score.test_predictions[is_judged], plain[is_judged]
    sizes = run.model.target.sizes
    is_tested = np.isin(np.arange(len(sizes)), dataset.labels[test])
    commonest = int((sizes + sizes.max() * is_tested * is_balanced).argmax())
    return Evidence(dataset.target.only(test), ours, plain, commonest, is_balanced, False)


def cross_fitted_evidence(dataset: Dataset, assessment: Assessment, is_balanced: bool) -> Evidence:
    truth = assessment.truth(dataset)
    return Evidence(truth, assessment.predictions, assessment.plain, truth.baseline, is_balanced, True)


def rival_error(run: FitResult) -> float | None:
    """The test error of the verdict's rival, where it is not that of the run's own Euclidean vote."""
    evidence, own = evidence_of(run), run.scores["euclidean"].test_error
    if evidence is None or own is None or run.settings.balance:
        return None
    error = float(np.mean(evidence.truth.losses(evidence.plain)))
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
    advice = f"{'standardise, and ' if is_raw else ''}use an equal ridge of {changes['ridge']:g}"
    return [
        Notice("overfitting", f"{text} To mend that, {advice}.", Remedy(advice.capitalize(), "fit", changes))
    ]
