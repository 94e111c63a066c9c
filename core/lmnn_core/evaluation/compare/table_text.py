"""The cells of a comparison's table in words, alike in the window, the command and the report."""

from collections.abc import Callable

from lmnn_core.evaluation.compare.records import Outcome
from lmnn_core.evaluation.statistics import Estimate
from lmnn_core.utils.wording import number

READING_NOTE = (
    "Brackets hold 95% intervals, widened because the splits overlap. The difference from Euclidean is in "
    "percentage points, or for a number in its unit, as its root mean square errors are. "
    "Its p is corrected for that overlap (Nadeau and Bengio) and for the number of methods (Holm); "
    "it is called better or worse below 0.05."
)


def error_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    if estimate.unit is not None:
        return _in_unit(estimate, number)
    if (estimate.low, estimate.high) == (0, 1):  # the whole range says nothing
        return f"{estimate.mean:.1%}"
    digits = 2 if estimate.high - estimate.low < 0.01 else 1
    return f"{estimate.mean:.{digits}%} [{100 * estimate.low:.{digits}f}, {100 * estimate.high:.{digits}f}]"


def difference_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    if estimate.unit is not None:
        return _in_unit(estimate, lambda value: f"+{number(value)}" if value > 0 else number(value))
    digits = 2 if estimate.high - estimate.low < 0.01 else 1
    mean, low, high = (
        f"{100 * value:+z.{digits}f}" for value in (estimate.mean, estimate.low, estimate.high)
    )
    return mean if (estimate.low, estimate.high) == (-1, 1) else f"{mean} [{low}, {high}]"


def _in_unit(estimate: Estimate, spell: Callable[[float], str]) -> str:
    ends = f" [{spell(estimate.low)}, {spell(estimate.high)}]" if estimate.low < estimate.high else ""
    return spell(estimate.mean) + ends


def p_text(p_value: float | None) -> str:
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def remark(outcome: Outcome, splits: int) -> str:
    parts = []
    if outcome.is_clear and outcome.difference:
        parts.append("better" if outcome.difference.mean < 0 else "worse")
    if outcome.splits_done < splits and (outcome.splits_done or not outcome.problem):
        parts.append(f"{outcome.splits_done} of {splits} splits")
    return "; ".join(filter(None, [*parts, outcome.problem]))


def method_text(outcome: Outcome) -> str:
    return f"{outcome.title} (tuned)" if outcome.is_tuned else outcome.title
