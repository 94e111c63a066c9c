"""What each method of a comparison is, and how its figures are written."""

from lmnn_core.evaluation.compare.records import Estimate, Outcome

READING_NOTE = (
    "Brackets hold 95% intervals, widened because the splits overlap. The difference from Euclidean is in "
    "percentage points; it is called better or worse only if it holds up given the number of methods."
)


def error_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    if (estimate.low, estimate.high) == (0, 1):  # the whole range says nothing
        return f"{estimate.mean:.1%}"
    digits = 2 if estimate.high - estimate.low < 0.01 else 1
    return f"{estimate.mean:.{digits}%} [{100 * estimate.low:.{digits}f}, {100 * estimate.high:.{digits}f}]"


def difference_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    digits = 2 if estimate.high - estimate.low < 0.01 else 1
    mean, low, high = (
        f"{100 * value:+z.{digits}f}" for value in (estimate.mean, estimate.low, estimate.high)
    )
    return mean if (estimate.low, estimate.high) == (-1, 1) else f"{mean} [{low}, {high}]"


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
    return outcome.title + " (tuned)" * outcome.is_tuned
