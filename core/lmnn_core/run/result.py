"""The frozen records that go into and come out of `experiment.run_fit`."""

from collections.abc import Mapping
from dataclasses import dataclass

from lmnn_core.arrays import Floats
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.auto.trial import Trial
from lmnn_core.evaluation.score import Score
from lmnn_core.notices import Notice
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Solution


@dataclass(frozen=True, eq=False)
class FitRequest:
    dataset: Dataset
    settings: FitSettings


@dataclass(frozen=True)
class Impostors:
    """Pairs of a training row and an impostor, at one metric."""

    inside_perimeter: int
    in_band: int
    violation: float  # the hinge sum, not weighted by μ

    @property
    def count(self) -> int:
        return self.inside_perimeter + self.in_band


@dataclass(frozen=True, eq=False)
class FitResult:
    settings: FitSettings  # as fitted: Auto's choice, where it chose
    data: PreparedData
    passes: tuple[Solution, ...]
    euclidean_scale: float  # s: the timeline starts at s·I
    before: Impostors
    after: Impostors
    scores: Mapping[str, Score]  # "euclidean", "pca", "lmnn" (the vote), then the rule if it is another
    notices: tuple[Notice, ...]  # the data's, then the fit's
    seconds: float
    class_components: Floats | None = None  # (classes, r, d) for the per-class rule
    trials: tuple[Trial, ...] = ()

    @property
    def solution(self) -> Solution:
        return self.passes[-1]

    @property
    def score(self) -> Score:
        """Of the rule that predicts."""
        return self.scores["lmnn" if self.settings.rule == "knn" else self.settings.rule]
