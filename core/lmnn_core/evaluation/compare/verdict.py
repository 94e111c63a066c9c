"""What a comparison shows, in one sentence."""

from collections.abc import Iterable, Sequence

from lmnn_core.evaluation.compare.error_table import Tally
from lmnn_core.evaluation.compare.records import FAMILY, Outcome
from lmnn_core.evaluation.compare.significance import LEVEL
from lmnn_core.wording import percent

_FEW_SPLITS = 5
_SUBJECTS = {
    "euclidean": "Euclidean distance",
    "standardised": "standardising the features",
    "multipass": "LMNN with several passes",
    "energy": "LMNN with the energy rule",
    "per-class": "LMNN with per-class metrics",
    "auto": "LMNN with Auto",
}


def verdict_on(outcomes: Sequence[Outcome], tally: Tally) -> str:
    baseline, *others = outcomes
    tested = [outcome for outcome in others if outcome.p_value is not None]
    if not tested:
        return "No verdict: it takes two splits of Euclidean distance and of another method."
    if not any(tally.beats_guessing(outcome.method) for outcome in (baseline, *tested)):
        return (
            "No clear difference: no method is clearly better than always naming the commonest class, "
            f"which has an error of {percent(tally.guessing.mean())}."
        )
    gains = [
        each for each in tested if each.is_clear and _change(each) < 0 and tally.beats_guessing(each.method)
    ]
    rivals = [outcome for outcome in tested if outcome.method not in FAMILY]
    family = [outcome for outcome in tested if outcome.method in FAMILY]
    if not family:
        if gain := _best(gains):
            return f"A clear gain: {_named(gain)} has a lower error than {_named(baseline)}."
        return f"No clear gain: no method clearly beats {_named(baseline)}."

    helpful = _best(outcome for outcome in family if outcome in gains)
    best = min(family, key=_change)
    level = LEVEL / (len(rivals) + 1)
    winners = [
        rival
        for rival in (*rivals, baseline)
        if tally.resampling.is_lower(tally.errors[rival.method], tally.errors[best.method], level)
        and tally.beats_guessing(rival.method)
    ]
    if winner := _best(winners):
        kind = "Another kind of classifier" if winner.method == "svm" else "A simpler method"
        return f"{kind} is better: {_named(winner)} has a clearly lower error than {_named(best)}."
    if helpful:
        sentence = (
            f"A learned metric helps: {_named(helpful)} has a clearly lower error than {_named(baseline)}"
        )
        if rival := _best(rivals):
            if tally.resampling.is_lower(tally.errors[helpful.method], tally.errors[rival.method], level):
                return f"{sentence} and than the best rival, {_named(rival)}."
            return f"{sentence}, though it is not clearly better than {_named(rival)}."
        return f"{sentence}."
    sentence = f"No clear difference between {_named(best)} and {_named(baseline)}"
    if gain := _best(gains):
        return f"{sentence}, while {_named(gain)} does clearly beat the latter."
    if best.splits_done < _FEW_SPLITS:
        return f"{sentence} yet: {best.splits_done} splits can prove little."
    if _change(best) < 0 and best.p_value is not None and best.p_value < LEVEL:
        return f"{sentence} yet: with this many methods the gap could be luck, and more splits may settle it."
    return f"{sentence}."


def _change(outcome: Outcome) -> float:
    return outcome.difference.mean if outcome.difference else 0.0


def _best(outcomes: Iterable[Outcome]) -> Outcome | None:
    """By the paired difference: after Stop, the methods' means are not all over the same splits."""
    return min(outcomes, key=_change, default=None)


def _named(outcome: Outcome) -> str:
    assert outcome.error is not None
    return f"{_SUBJECTS.get(outcome.method, outcome.title)} ({percent(outcome.error.mean)})"
