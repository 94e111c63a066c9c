"""The frozen records that go into and come out of `experiment.run_fit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.auto.candidates import Trial
from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.evaluation.scores import Score
from lmnn_core.model.loss_comparison import LossComparison
from lmnn_core.model.metric import Metric
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.edit_counts import EditCounts, count_edits
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import InputFile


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


def deciding_score(settings: FitSettings) -> str:
    """The key in `FitResult.scores` of what predicts."""
    return "balanced" if settings.balance else "lmnn" if settings.rule == "knn" else settings.rule


@dataclass(frozen=True, eq=False)
class FitResult:
    """A run. Through `data` it holds its own reading of the table, so it outlives a change of roles."""

    data: PreparedData
    model: Pipeline
    euclidean_scale: float  # s: the timeline starts at s·I, on the prepared features
    before: Impostors
    after: Impostors
    scores: Mapping[str, Score]  # "euclidean", "pca", "lmnn" (the vote), then the rule if it is another
    notices: tuple[Notice, ...]  # the data's, then the fit's
    seconds: float
    trials: tuple[Trial, ...] = ()
    loss_comparison: LossComparison | None = None  # for NCA, LDA or an imported matrix, unless in a blend
    plain_vote: Ints | None = None  # the test rows' classes by the standardised Euclidean vote
    assessment: Assessment | None = None
    is_sampled: bool = False  # after Stop: the impostors are estimates, and most rows are `UNJUDGED`
    matrix_file: InputFile | None = None  # that `settings.metric` names

    @property
    def settings(self) -> FitSettings:
        return self.model.settings

    @property
    def metric(self) -> Metric:
        return self.model.metric

    @property
    def solution(self) -> Solution | None:
        """The last pass, with the certificate. A blend has one for each part, and NCA or LDA none."""
        return self.metric.solution

    @property
    def objective(self) -> float | None:
        """LMNN's loss, whoever learned the metric. A blend has none."""
        if self.loss_comparison:
            return self.loss_comparison.loss
        return self.solution.certificate.objective if self.solution else None

    @property
    def passes(self) -> tuple[Solution, ...]:
        return self.metric.parts[0].passes if self.solution else ()

    @property
    def score(self) -> Score:
        """The score of the rule that predicts."""
        return self.scores[deciding_score(self.settings)]

    @cached_property
    def edit_counts(self) -> EditCounts:
        return count_edits(self.data.dataset, self.settings, self.data.train, self.data.test)

    def score_title(self, name: str) -> str:
        """Names an entry of `scores`. The key "lmnn" holds the vote under any learner's metric."""
        title = "LMNN, balanced" if name == "balanced" else METHODS[name].title
        return title.replace("LMNN", self.settings.learner_title)
