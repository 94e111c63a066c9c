"""Everything that a user chooses about a fit. Each record refuses values that make no sense.

A field's name is its keyword in `fit_file` and its key in a .lmnn file. Users' pickles name this module.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from lmnn_core.choices import FILTERS, LEARNERS, MAP_CHOICES, MISSING, PRETREATMENTS, RULES, SCALES, SOLVERS
from lmnn_core.utils.declarations import (
    COUNT,
    FLAG,
    PATH,
    POSITIVE,
    TEXT,
    Allowed,
    Dial,
    Setting,
    check_declared,
    declared,
    one_of,
    real,
    setting,
    whole,
)
from lmnn_core.utils.errors import InputError

TEST_SHARE = 0.3
AUTO_SECONDS = 60.0
ROUGH_GAP = 0.25  # of fits that only guide. The bound lags: by then the loss is within a few % of the least
_RIDGE_BY_ROWS_PER_FEATURE = ((20, 0.3), (4, 1.0), (0, 3.0))
_ROWS = whole("a whole number", lambda rows: True)  # the split knows how many there are
_MOST_VOTERS_BESIDE_SOFT = 9
_RIDGES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)


def class_and_share(text: str) -> tuple[str, float]:
    """Reads CLASS=P, where the class may hold = too. The share is NaN where it is no number."""
    name, _, share = text.rpartition("=")
    try:
        return name, float(share)
    except ValueError:
        return name, math.nan


def _is_class_and_share(value: object) -> bool:
    name, share = class_and_share(value) if isinstance(value, str) else ("", 0.0)
    return bool(name) and 0 < share <= 1


_CLASS_AND_SHARE = Allowed(str, "CLASS=P, with P above 0 and at most 1", _is_class_and_share)


@dataclass(frozen=True)
class SplitSettings:
    test_share: float | None = setting(
        TEST_SHARE,
        real("at least 0 and below 1", lambda share: 0 <= share < 1).or_none(),
        "--test-share",
        "Test share",
        "The share of rows kept out of the fit to measure its error; 0 fits on every row. Without one, a "
        "small table is cross-validated, and a large one gives 30%.",
        Dial(-5, 90, step=5, percent=True, unset="Automatic"),
        called="The test share",
    )
    seed: int = setting(
        0,
        whole("from 0 to 4294967295", lambda seed: 0 <= seed < 2**32),
        "--seed",
        "Seed",
        "Decides which rows are held out, and every other random draw.",
        Dial(0, 2**32 - 1),
        called="The seed",
    )
    train_rows: int | None = setting(None, _ROWS, None, None, "One plain draw of this many training rows.")
    test_rows: int | None = setting(None, _ROWS, None, None, "And of this many test rows.")

    def __post_init__(self) -> None:
        check_declared(self)


@dataclass(frozen=True)
class PreparationSettings:
    scale: str = setting("none", one_of(SCALES), "--scale", "Scaling", "How the features are scaled first.")
    missing: str = setting(
        "impute", one_of(MISSING), "--missing", "Missing cells", "What is done about empty cells."
    )
    pca: int | None = setting(
        None,
        COUNT,
        "--pca",
        "PCA",
        "Replace the features by this many principal components, which are quicker to fit.",
        Dial(0, 100_000, suffix=" components", unset="Off"),
    )
    pretreat: str = setting(
        "none",
        TEXT,
        "--pretreat",
        "Pretreatment",
        "What is done to each spectrum first, against baseline and scatter: auto, which the training rows "
        f"decide; none; or steps in order, such as snv,d1, from {', '.join(PRETREATMENTS)}. The last three "
        "may name their window in points, as in d1:25.",
        is_rare=False,
        usual=("auto", "none", "smooth", "snv", "msc", "snv,detrend", "d1", "d2", "snv,d1", "snv,d2"),
    )
    range: str | None = setting(
        None,
        TEXT,
        "--range",
        "Range",
        "The part of the spectrum's axis to keep, as FROM:TO, such as 1200:1800. The rest is not fitted.",
        is_rare=False,
        usual=("all",),
    )
    best_columns: int | None = setting(
        None,
        COUNT,
        "--best-columns",
        "Best columns",
        "Fit only this many columns, which the training rows choose. Each fold of the verdict chooses again.",
        Dial(0, 100_000, unset="All"),
    )
    # In a fitted model's own settings: the features of those columns, and what each fold of its rule chose.
    chosen_features: tuple[int, ...] | None = None
    fold_features: tuple[tuple[int, ...], ...] = ()

    def __post_init__(self) -> None:
        if self.best_columns is None:
            object.__setattr__(self, "chosen_features", None)
            object.__setattr__(self, "fold_features", ())
        if isinstance(self.range, tuple | list):
            object.__setattr__(self, "range", ":".join(map(str, self.range)))
        check_declared(self)
        object.__setattr__(self, "pretreat", re.sub(r"[\s,+]+", ",", self.pretreat.strip().lower()))
        _ = self.pretreatments, self.limits

    @property
    def pretreatments(self) -> dict[str, int | None]:
        """The steps in their order, each with its window if that is given."""
        steps: dict[str, int | None] = {}
        for word in () if self.pretreat in ("auto", "none") else self.pretreat.split(","):
            name, colon, window = word.partition(":")
            if name not in PRETREATMENTS or name in steps:
                raise InputError(
                    f"The pretreatment must be auto, none, or steps from {', '.join(PRETREATMENTS)}, "
                    f"each at most once, not {self.pretreat!r}."
                )
            if colon and not (name in FILTERS and window.isdecimal() and int(window) in range(3, 10**6, 2)):
                raise InputError(
                    f"{word} is no pretreatment: {', '.join(FILTERS)} take a window, which is an odd number "
                    "of points from 3."
                )
            steps[name] = int(window) if colon else None
        return steps

    @property
    def pretreatment_title(self) -> str:
        """The steps in words, such as "SNV, then 1st derivative over 25 points"."""
        steps = self.pretreatments.items()
        titles = (
            PRETREATMENTS[name].title + (f" over {size} points" if size else "") for name, size in steps
        )
        return ", then ".join(titles) or self.pretreat

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of the range, the lower first. One that is left out is infinite."""
        try:
            first, last = re.split(r":|–|\bto\b|(?<=\d)\s*-", self.range or ":")
            low, high = sorted((float(first.strip() or "-inf"), float(last.strip() or "inf")))
        except ValueError:
            low = high = math.nan
        if not low < high:
            raise InputError(
                f"The range must be two places on the axis, as in 1200:1800, not {self.range!r}."
            )
        return low, high


WHOLE = PreparationSettings()  # which leaves out no feature


@dataclass(frozen=True)
class SolverSettings:
    """The parameters of `LMNN`, under the same names."""

    n_neighbors: int = setting(
        3,
        COUNT,
        "-k",
        "Neighbours k",
        "How many near rows like itself each row is pulled towards, and how many of the nearest vote.",
        Dial(1, 999, stops=tuple(range(1, 16))),
        called="n_neighbors (k)",
    )
    mu: float = setting(
        0.5,
        real("above 0 and below 1", lambda mu: 0 < mu < 1),
        "--mu",
        "Push μ",
        "Near 0, pulling like rows close counts most; near 1, pushing unlike ones away.",
        Dial(0.001, 0.999, decimals=3, step=0.05, stops=tuple(step / 20 for step in range(1, 20))),
    )
    solver: str = setting("native", one_of(SOLVERS), "--solver", "Solver", "Both reach the same optimum.")
    tol: float = setting(
        1e-3,
        real("above 0", lambda tol: tol > 0),
        "--tol",
        "Tolerance",
        "The fit ends once its loss is proved to be this close to the least possible.",
        Dial(0.0001, 50, decimals=4, step=0.05, percent=True),
    )
    max_time: float | None = setting(
        None,
        POSITIVE,
        "--max-time",
        "Time limit",
        "Seconds after which the fit ends, and keeps the best metric so far.",
        Dial(0, 86_400, decimals=1, step=10, suffix=" s", unset="None"),
    )
    ridge: float = setting(
        0.0,
        real("0 or more", lambda ridge: ridge >= 0),
        "--ridge",
        "Ridge",
        "A penalty that keeps the metric modest, which helps where there are many features and few rows.",
        Dial(0, 10_000, decimals=6, step=0.1, stops=_RIDGES),
    )
    passes: int = setting(
        1,
        COUNT,
        "--passes",
        "Passes",
        "Each further pass chooses the neighbours again under the learned metric, and refits.",
        Dial(1, 99),
    )
    diagonal: bool = setting(
        False,
        FLAG,
        "--diagonal",
        "Diagonal",
        "Learn one weight for each feature and never mix features, which is easier to read.",
    )
    n_components: int | None = setting(
        None,
        COUNT,
        "--n-components",
        "Dimensions",
        "Learn a map into this many dimensions, where 2 gives a picture with true distances. "
        "It needs the native solver, rules out a diagonal metric and has no certificate.",
        Dial(0, 100_000, unset="All"),
    )
    n_jobs: int | None = setting(
        -1,
        whole("a number of threads, or -1 for all cores", lambda count: count != 0).or_none(),
        "--jobs",
        None,
        "Cores to use; -1 for all.",
    )
    equal_ridge: bool = setting(
        False,
        FLAG,
        "--equal-ridge",
        "Equal ridge",
        "The ridge holds back every direction alike, also after PCA. It suits wide, scaled tables.",
    )

    def __post_init__(self) -> None:
        check_declared(self)
        if self.n_components is not None:
            if self.diagonal:
                raise InputError("A diagonal metric keeps every feature: choose diagonal or n_components.")
            if self.solver == "cvxpy":
                raise InputError("A rank limit (n_components) is not convex: use the native solver for it.")


@dataclass(frozen=True)
class FitSettings:
    split: SplitSettings = SplitSettings()
    preparation: PreparationSettings = PreparationSettings()
    solver: SolverSettings = SolverSettings()
    rule: str = setting("knn", one_of(RULES), "--rule", "Predict by", "How a new row is predicted.")
    auto_seconds: float | None = setting(
        None,
        POSITIVE,
        None,
        None,
        "Auto's time budget. None leaves the settings as they are, unless the map is auto.",
        called="Auto's time budget",
    )
    classroom: bool = setting(
        False, FLAG, None, None, "Vote with one neighbour, against uncentred PCA with every component."
    )
    feature_map: str = setting(
        "linear",
        one_of(MAP_CHOICES),
        "--map",
        "Map",
        "What the features are turned into before the metric is learned. All but Linear let it bend.",
    )
    learner: str = setting("lmnn", one_of(LEARNERS), "--learner", "Learner", "Who learns the metric.")
    metric: str | None = setting(
        None, PATH, "--metric", None, "A file with a matrix M or L, to explore in place of a learned one."
    )
    balance: bool = setting(
        False,
        FLAG,
        "--balance",
        "Balance classes",
        "Every class counts alike, in the vote and in Auto's choice, so that a rare one is found more often.",
    )
    auto_ridge: bool = setting(
        False,
        FLAG,
        "--auto-ridge",
        "Choose ridge",
        "The training rows decide the ridge, as they do for spectra until you give one.",
    )
    threshold: str | None = setting(
        None, _CLASS_AND_SHARE, "--threshold", None, "With two classes: say CLASS from the probability P up."
    )
    sensitivity: str | None = setting(
        None,
        _CLASS_AND_SHARE,
        "--sensitivity",
        None,
        "With two classes: take the threshold that finds the share P of CLASS.",
    )

    def __post_init__(self) -> None:
        check_declared(self)
        if self.threshold and self.sensitivity:
            raise InputError("A sensitivity finds its own threshold: give only one of the two.")
        if self.rule == "per-class" and (self.feature_map == "blend" or self.learner != "lmnn"):
            raise InputError(
                "Per-class metrics start from one LMNN metric: choose another rule for a blend, NCA or LDA."
            )
        if self.metric is not None:
            object.__setattr__(self, "metric", str(Path(self.metric).absolute()))  # for saved work
            if self.learner != "lmnn" or self.rule == "per-class" or self.feature_map != "linear":
                raise InputError(
                    "A matrix from a file is taken as it is, so it can't go with another learner, a map "
                    "or per-class metrics."
                )
            if self.preparation.best_columns:
                raise InputError("A matrix from a file needs all of its columns, so none can be left out.")

    @property
    def learner_title(self) -> str:
        return "Imported" if self.metric else LEARNERS[self.learner].title

    @property
    def has_threshold(self) -> bool:
        return bool(self.threshold or self.sensitivity)

    @property
    def has_graded_rule(self) -> bool:
        """Whether all rows have a say in a prediction, and not only k."""
        return self.rule not in ("knn", "energy", "per-class")

    @property
    def plain_rule(self) -> str:
        """The rule as far as it needs no learned metric, for plain distance as the rival."""
        return {"per-class": "knn", "ensemble": "mix"}.get(self.rule, self.rule)

    @property
    def voters(self) -> int:
        """The plain vote's k. Under a graded rule k only counts targets, and may be far too many for that."""
        k = self.solver.n_neighbors
        return 1 if self.classroom else min(k, _MOST_VOTERS_BESIDE_SOFT) if self.has_graded_rule else k

    @property
    def auto_budget(self) -> float | None:
        """Auto's seconds, or None if it is not asked for."""
        return self.auto_seconds or (AUTO_SECONDS if self.feature_map == "auto" else None)

    @property
    def is_open(self) -> bool:
        """Whether the training rows have yet to decide some of these."""
        is_prepared_freely = self.preparation.pretreat == "auto" or self.preparation.best_columns is not None
        return self.auto_budget is not None or self.auto_ridge or is_prepared_freely

    def changed(self, **changes: Any) -> Self:
        """Changes fields by their own names, whichever record they are in. A given ridge is not chosen."""
        if "ridge" in changes:
            changes.setdefault("auto_ridge", False)
        by_part: dict[str, dict[str, Any]] = {}
        for name, value in changes.items():
            by_part.setdefault(SETTINGS[name][0], {})[name] = value
        own = by_part.pop("", {})
        return replace(
            self, **own, **{part: replace(getattr(self, part), **new) for part, new in by_part.items()}
        )

    def on_features(self, chosen: tuple[int, ...] | None, *by_fold: tuple[int, ...]) -> Self:
        """Fixes the features of the best columns. None opens that choice again."""
        preparation = replace(self.preparation, chosen_features=chosen, fold_features=by_fold)
        return replace(self, preparation=preparation)

    def rough(self) -> Self:
        """Gives the settings for a fit in a fold, where a closer one would change few predictions."""
        return self.changed(tol=max(self.solver.tol, ROUGH_GAP), solver="native")

    def value(self, name: str) -> Any:
        part = SETTINGS[name][0]
        return getattr(getattr(self, part) if part else self, name)


def suitable_ridge(rows: float, features: int) -> float:
    """The fewer training rows each feature has, the more a metric can overfit."""
    return next(ridge for least, ridge in _RIDGE_BY_ROWS_PER_FEATURE if rows >= least * features)


def _all_declared() -> Iterator[tuple[str, tuple[str, Setting]]]:
    for part in ("split", "preparation", "solver", ""):
        for name, each in declared(getattr(FitSettings, part) if part else FitSettings).items():
            yield name, (part, each)


# For each name: the part of `FitSettings` that holds it ("" for its own fields), and its declaration.
SETTINGS = dict(_all_declared())
