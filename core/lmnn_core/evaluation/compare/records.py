"""The plain records that go into and come out of `run_comparison`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.compare.method_table import EVERY_METHOD, METHODS, Family
from lmnn_core.evaluation.statistics import Estimate, holm
from lmnn_core.settings import SETTINGS, FitSettings, SplitSettings
from lmnn_core.utils.errors import InputError

MOST_SPLITS = 1000


@dataclass(frozen=True, eq=False)
class CompareRequest:
    dataset: Dataset
    settings: FitSettings
    methods: tuple[str, ...] = tuple(METHODS)  # the baseline runs whether it is named or not
    splits: int = 10
    time_limit: float = 120.0  # seconds for one method on one split
    scheduler: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        if self.settings.has_threshold:
            raise InputError("Compare judges every method by its likeliest class: leave out the threshold.")
        for method in self.methods:
            if method not in EVERY_METHOD:
                raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
        if not (isinstance(self.splits, Integral) and 1 <= self.splits <= MOST_SPLITS):
            raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS:,}, not {self.splits!r}.")
        if not (isinstance(self.time_limit, Real) and self.time_limit > 0):
            raise InputError(f"The time limit must be above 0, not {self.time_limit!r}.")


@dataclass(frozen=True)
class Outcome:
    """One method's row of the table. Errors are shares of the test rows, or root mean squares."""

    method: str
    errors: tuple[float | None, ...]  # for each split; None where it did not finish
    error: Estimate | None = None
    balanced_error: Estimate | None = None  # every class counts equally
    difference: Estimate | None = None  # from the baseline on the same splits; below 0 is better
    p_value: float | None = None  # of that difference
    is_clear: bool = False  # the difference holds up, given how many methods were tried
    problem: str | None = None  # why the method has fewer splits than the others, or fell short on some

    @property
    def title(self) -> str:
        return EVERY_METHOD[self.method].title

    @property
    def is_tuned(self) -> bool:
        return EVERY_METHOD[self.method].is_tuned

    @property
    def is_ours(self) -> bool:
        return EVERY_METHOD[self.method].family is Family.LMNN

    @property
    def splits_done(self) -> int:
        return sum(error is not None for error in self.errors)


def corrected_p_values(outcomes: Sequence[Outcome]) -> list[float | None]:
    corrected = holm({each.method: each.p_value for each in outcomes if each.p_value is not None})
    return [corrected.get(each.method) for each in outcomes]


@dataclass(frozen=True)
class Comparison:
    settings: FitSettings
    splits: int
    outcomes: tuple[Outcome, ...]  # the baseline first
    verdict: str
    design: str  # how the rows were split, in a sentence
    guessing_error: float  # of always naming the commonest class of the training rows
    is_complete: bool  # False while it runs, and after Stop

    def differences(self, settings: FitSettings) -> list[str]:
        """Names the settings that it had otherwise. A ridge that both leave to be chosen is the same."""
        is_chosen = settings.auto_ridge and self.settings.auto_ridge
        aside = ("auto_seconds", "ridge") if is_chosen else ("auto_seconds",)
        return [
            name
            for name in SETTINGS
            if name not in aside and settings.value(name) != self.settings.value(name)
        ]

    def outcome_of(self, settings: FitSettings) -> Outcome | None:
        """Finds the row that was fitted as `settings` ask, if there is one."""

        def method_of(each: FitSettings) -> FitSettings:
            feature_map = "linear" if each.feature_map == "auto" else each.feature_map
            plain = replace(each, split=SplitSettings(), rule="knn", feature_map=feature_map)
            ridge = {"ridge": 0.0, "auto_ridge": True} if each.auto_ridge else {}
            return plain.changed(auto_seconds=None, n_jobs=1, **ridge)

        if settings.auto_budget is not None:
            name = "auto"
        elif method_of(settings) != method_of(self.settings) or settings.learner != "lmnn" or settings.metric:
            return None
        else:
            name = "lmnn" if settings.rule == "knn" else settings.rule
        return next((outcome for outcome in self.outcomes if outcome.method == name), None)

    def table(self) -> dict[str, list[str | float | bool | None]]:
        """Gives columns by name, with a row for each method."""
        columns: dict[str, list[str | float | bool | None]] = {}
        for outcome, corrected in zip(self.outcomes, corrected_p_values(self.outcomes), strict=True):
            row: dict[str, str | float | bool | None] = {
                "method": outcome.method,
                "tuned": outcome.is_tuned,
                "splits": outcome.splits_done,
            }
            for name in ("error", "balanced_error", "difference"):
                estimate: Estimate | None = getattr(outcome, name)
                row[name] = estimate.mean if estimate else None
                row[f"{name}_low"] = estimate.low if estimate else None
                row[f"{name}_high"] = estimate.high if estimate else None
            row |= {"p_value": outcome.p_value, "clear": outcome.is_clear, "problem": outcome.problem}
            row["corrected_p"] = corrected
            for name, value in row.items():
                columns.setdefault(name, []).append(value)
        return columns
