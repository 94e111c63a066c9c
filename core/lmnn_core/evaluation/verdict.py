"""Does the learned metric help? The answer from held-out rows, in plain words."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lmnn_core.evaluation.intervals import Interval, lead, row_weights, share
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import counted, listed, percent, quoted

_CLEAR = 1.645  # standard errors: luck alone gives such a lead once in twenty
_SLIGHT = 1.0  # a warning needs less proof than praise does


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

    truth: Ints
    ours: Ints
    plain: Ints  # the standardised Euclidean vote
    commonest: int  # the class that guessing names
    groups: Ints | None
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
    truth, groups = evidence.truth, evidence.groups
    weights = row_weights(truth, evidence.is_balanced)
    ours, plain, guessed = (
        (found != truth) * weights for found in (evidence.ours, evidence.plain, evidence.commonest)
    )
    over_plain, over_guessing = lead(ours, plain, groups), lead(ours, guessed, groups)
    if ours.sum() >= guessed.sum() - 1e-12:
        outcome = Outcome.GUESSING
    elif over_plain <= -_SLIGHT:
        outcome = Outcome.WORSE
    elif over_guessing < _SLIGHT:
        outcome = Outcome.GUESSING
    else:
        outcome = Outcome.BETTER if min(over_plain, over_guessing) >= _CLEAR else Outcome.UNCLEAR

    error, low, high = share((evidence.ours != truth).astype(np.float64), weights, groups)
    finding = (
        f"{percent(error)} wrong{' in the average class' * evidence.is_balanced}, against "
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
    truth, sizes = evidence.truth, np.bincount(evidence.truth)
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
