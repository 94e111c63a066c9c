"""Every method's errors on every split, and how LMNN stands against the best rival and Euclidean."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.evaluation.compare.method_table import BASELINE, EVERY_METHOD, Family
from lmnn_core.evaluation.compare.records import Outcome, corrected_p_values
from lmnn_core.evaluation.statistics import SIGNIFICANCE, Resampling
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.wording import error_text


class ErrorTable:
    def __init__(self, methods: list[str], resampling: Resampling, guessing: Floats) -> None:
        """`guessing` has the plain and the balanced errors, on each split, of naming the commonest class."""
        self.resampling = resampling
        self.guessing, self._balanced_guessing = guessing
        self.errors = {method: np.full(len(self.guessing), np.nan) for method in methods}
        self._balanced = {method: np.full(len(self.guessing), np.nan) for method in methods}
        self.problems: dict[str, dict[int, str]] = {method: {} for method in methods}  # by split

    def add(self, method: str, split: int, error: float, balanced_error: float) -> None:
        self.errors[method][split], self._balanced[method][split] = error, balanced_error

    def beats_guessing(self, method: str) -> bool:
        """Where one class dominates, a method can beat its rivals just by naming that class more often."""
        is_lower = self.resampling.is_lower
        return is_lower(self.errors[method], self.guessing) or is_lower(
            self._balanced[method], self._balanced_guessing
        )

    def outcomes(self) -> tuple[Outcome, ...]:
        outcomes = [self._outcome(method) for method in self.errors]
        return tuple(
            replace(each, is_clear=p_value is not None and p_value < SIGNIFICANCE)
            for each, p_value in zip(outcomes, corrected_p_values(outcomes), strict=True)
        )

    def _outcome(self, method: str) -> Outcome:
        errors, problems, resampling = self.errors[method], self.problems[method], self.resampling
        differences = errors - self.errors[BASELINE] if method != BASELINE else errors[:0]
        return Outcome(
            method,
            tuple(None if np.isnan(error) else float(error) for error in errors),
            resampling.estimate(errors),
            resampling.estimate(self._balanced[method]) if resampling.unit is None else None,
            resampling.estimate(differences, lowest=-1.0),
            resampling.p_value(differences),
            problem=problems[min(problems)] if problems else None,
        )


_FEW_SPLITS = 5


def conclude(outcomes: Sequence[Outcome], table: ErrorTable) -> str:
    verdict = _sentences(outcomes, table)
    if len({each.splits_done for each in outcomes if each.error and _named(each) in verdict}) > 1:
        verdict += (
            " These errors are over unequal numbers of splits; the verdict goes by those that they share."
        )
    return verdict


def _sentences(outcomes: Sequence[Outcome], table: ErrorTable) -> str:
    (baseline, *others), words = outcomes, table.resampling.words
    tested = [outcome for outcome in others if outcome.p_value is not None]
    if not tested:
        return "No verdict: it takes two splits of Euclidean distance and of another method."
    if not any(table.beats_guessing(outcome.method) for outcome in (baseline, *tested)):
        return (
            f"No clear difference: no method is clearly better than {words.guessing}, "
            f"which has an error of {error_text(table.guessing.mean(), table.resampling.unit)}."
        )
    gains = [
        each for each in tested if each.is_clear and _change(each) < 0 and table.beats_guessing(each.method)
    ]
    family = [outcome for outcome in tested if outcome.is_ours]
    if not family:
        if gains:
            return f"A clear gain: {_named(_best(gains))} has a lower error than {_named(baseline)}."
        return f"No clear gain: no method clearly beats {_named(baseline)}."

    ours, rival = _best(family), _best(each for each in (baseline, *tested) if not each.is_ours)
    # Both are the best of several, so a gap between them must be wider to count.
    level = SIGNIFICANCE / max(len(family), len(tested) - len(family) + 1)

    def beats(first: Outcome, second: Outcome) -> bool:
        errors = table.errors[first.method], table.errors[second.method]
        return table.resampling.is_lower(*errors, level) and table.beats_guessing(first.method)

    if beats(rival, ours):
        is_other_kind = EVERY_METHOD[rival.method].family is Family.CLASSIFIER
        kind = f"Another kind of {words.model}" if is_other_kind else "A simpler method"
        lead = f"{kind} is better: {_named(rival)} has a clearly lower error than {_named(ours)}."
    elif rival is baseline:
        return _against_baseline(ours, baseline, ours in gains)
    elif beats(ours, rival):
        lead = (
            f"LMNN is ahead: {_named(ours)} has a clearly lower error than the best rival, {_named(rival)}."
        )
    else:
        standing = "ahead of" if _change(ours) < _change(rival) else "behind"
        standing = "level with" if _error_of(ours) == _error_of(rival) else standing
        lead = f"No clear winner: {_named(ours)} is {standing} the best rival, {_named(rival)}"
        lead += "." if standing == "level with" else ", by a gap that could be luck."
    if rival is baseline:
        return lead
    clearly = "clearly" if ours in gains else "not clearly"
    return f"{lead} LMNN is {clearly} better than plain neighbours by {_named(baseline)}."


def _against_baseline(ours: Outcome, baseline: Outcome, is_gain: bool) -> str:
    if is_gain:
        return f"LMNN helps: {_named(ours)} has a clearly lower error than {_named(baseline)}."
    sentence = f"No clear difference between {_named(ours)} and {_named(baseline)}"
    if ours.splits_done < _FEW_SPLITS:
        return f"{sentence} yet: {ours.splits_done} splits can prove little."
    if _change(ours) < 0 and ours.p_value is not None and ours.p_value < SIGNIFICANCE:
        return f"{sentence} yet: with this many methods the gap could be luck, and more splits may settle it."
    return f"{sentence}."


def _change(outcome: Outcome) -> float:
    return outcome.difference.mean if outcome.difference else 0.0


def _best(outcomes: Iterable[Outcome]) -> Outcome:
    """Goes by the paired difference: after Stop, the methods' means are not all over the same splits."""
    return min(outcomes, key=_change)


def _error_of(outcome: Outcome) -> str:
    assert outcome.error is not None
    return error_text(outcome.error.mean, outcome.error.unit)


def _named(outcome: Outcome) -> str:
    return f"{EVERY_METHOD[outcome.method].subject or outcome.title} ({_error_of(outcome)})"
