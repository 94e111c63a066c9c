"""The frozen records that go into and come out of `experiment.run_fit`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from lmnn_core.choices import RULES
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import is_known
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.auto.candidates import Trial
from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.evaluation.permutation import PermutationTest
from lmnn_core.evaluation.scores import ClassScores, Score, class_scores
from lmnn_core.evaluation.statistics import OVERLAP
from lmnn_core.evaluation.threshold import as_many
from lmnn_core.model.loss_comparison import LossComparison
from lmnn_core.model.metric import Metric, Part
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.edit_counts import EditCounts, count_edits
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import InputFile

THRESHOLD = "threshold"  # the key in `FitResult.scores` of the judged rows' classes under one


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
class CrossValidation:
    """What a run without test rows keeps of the folds that judged it. Their predictions are in its scores."""

    rows: Ints  # sorted rows of the dataset
    confidence: Floats  # (rows,) the probability of the predicted class; of no use for a number
    points: Floats  # (rows, dimensions) where each fell when it was held out, in the run's coordinates
    settings: tuple[FitSettings, ...] = ()  # what Auto chose in each fold


@dataclass(frozen=True, eq=False)
class TwoClasses:
    """The probabilities of the judged rows, from which any threshold can be judged without a new fit."""

    ours: Floats  # (rows, 2)
    plain: Floats  # (rows,) of the second class, by plain distance


class HeldOut(NamedTuple):
    """The rows by which a run is judged, and what the run and plain distance predict for them."""

    rows: Ints
    predictions: Outcomes
    plain: Outcomes
    intervals: Floats | None = None  # (rows, 2) around predicted numbers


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
    plain_vote: Outcomes | None = (
        None  # the judged rows' predictions by plain distance, with the run's own rule
    )
    assessment: Assessment | None = None
    is_sampled: bool = False  # after Stop: the impostors are estimates, and most rows are not judged
    matrix_file: InputFile | None = None  # that `settings.metric` names
    searched: FitSettings | None = None  # as they were asked for, if the training rows decided some
    cross_validation: CrossValidation | None = None
    other_errors: Mapping[str, float] = field(default_factory=dict)  # see `assessing.other_errors`
    has_standardised_rival: bool = False  # as in format 2, whatever the run's scaling and rule
    judging_seconds: float | None = None  # None until `assessing.judged` has ended
    intervals: Floats | None = None  # (judged rows, 2): the 90% intervals of predicted numbers
    two_classes: TwoClasses | None = None
    permutation_test: PermutationTest | None = None

    @property
    def judged_rows(self) -> Ints:
        """The rows of the scores' test predictions: the test rows, or else the cross-validated ones."""
        return self.cross_validation.rows if self.cross_validation else self.data.test

    @cached_property
    def held_out(self) -> HeldOut | None:
        """What the verdict, and every figure that repeats it, is made from."""
        if not len(self.judged_rows):
            old = self.assessment  # formats 1 and 2 judged a run without test rows by this
            return HeldOut(old.rows, old.predictions, old.plain, old.intervals) if old else None
        plain = self.scores["euclidean"].test_predictions if self.plain_vote is None else self.plain_vote
        if self.two_classes and self.score_name == THRESHOLD:
            plain = as_many(self.score.test_predictions, self.two_classes.plain)
        is_judged = is_known(self.score.test_predictions)
        return HeldOut(
            self.judged_rows[is_judged],
            self.score.test_predictions[is_judged],
            plain[is_judged],
            None if self.intervals is None else self.intervals[is_judged],
        )

    @property
    def awaits_judging(self) -> bool:
        """Whether its verdict needs further fits, and the settings ask for one."""
        split, dataset = self.settings.split, self.data.dataset
        if self.judging_seconds is not None or any(notice.code == "unjudged" for notice in self.notices):
            return False
        if len(self.data.test):
            return bool(dataset.leaks or dataset.batch)
        return bool(self.settings.sensitivity) or (split.test_share is None and split.train_rows is None)

    @property
    def settings(self) -> FitSettings:
        return self.model.settings

    @property
    def is_by_auto(self) -> bool:
        return bool(self.trials) or (self.searched is not None and self.searched.auto_budget is not None)

    @property
    def asked_settings(self) -> FitSettings:
        """What any fold starts from: a choice that was made on its held-out rows would flatter it."""
        return self.searched or self.settings

    @property
    def refit_settings(self) -> FitSettings:
        """What the next fit starts from: any choices of Auto's, but no pretreatment, range, ridge or columns.

        Fixed at what all rows chose, those would flatter the next verdict.
        """
        asked = self.asked_settings
        return self.settings.changed(
            auto_seconds=None,
            pretreat=asked.preparation.pretreat,
            range=asked.preparation.range,
            auto_ridge=asked.auto_ridge,
        ).on_features(None)

    @property
    def judged_settings(self) -> FitSettings:
        """What its verdict is of. Test rows judge Auto's choice, and folds the search itself."""
        return self.settings if len(self.data.test) else self.asked_settings

    @property
    def metric(self) -> Metric:
        return self.model.metric

    @property
    def parts(self) -> list[Part]:
        """Every map that it predicts by, with its weight in a blend's distance or an ensemble's average."""
        metrics = self.model.rule.weighted_metrics(self.model)
        return [
            replace(part, weight=part.weight * share) for metric, share in metrics for part in metric.parts
        ]

    @property
    def named_parts(self) -> list[tuple[str, Part]]:
        return list(zip(self.model.rule.part_names(self.model), self.parts, strict=True))

    @property
    def own_share(self) -> float | None:
        """The weight of `metric` in a prediction, if an ensemble averages others with it."""
        (_, share), *others = self.model.rule.weighted_metrics(self.model)
        return share if others else None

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
    def score_name(self) -> str:
        return THRESHOLD if THRESHOLD in self.scores else deciding_score(self.settings)

    @property
    def score(self) -> Score:
        """The score of what predicts: the rule, with any threshold."""
        return self.scores[self.score_name]

    @property
    def suited_test(self) -> PermutationTest | None:
        """The permutation test as it is told of: of the error, or under a threshold of the AUC."""
        return self.permutation_test and self.permutation_test.suited_to(self.settings)

    @property
    def can_move_threshold(self) -> bool:
        """Whether it has two classes, and the probabilities of judged rows of both."""
        return bool(self.two_classes and self.data.dataset.target.only(self.judged_rows).sizes.all())

    def class_scores(self) -> list[ClassScores]:
        """Scores two classes on the verdict's rows, as a threshold is, and more on the assessment's."""
        dataset = self.data.dataset
        if self.two_classes and self.can_move_threshold:
            truth = dataset.target.only(self.judged_rows)
            overlap = OVERLAP if self.cross_validation else 1.0
            return class_scores(truth, self.two_classes.ours, self.score.test_predictions, overlap)
        return self.assessment.class_scores(dataset) if self.assessment else []

    @cached_property
    def edit_counts(self) -> EditCounts:
        return count_edits(self.data.dataset, self.settings, self.data.train, self.data.test)

    @property
    def rival_title(self) -> str:
        """The name of plain distance with the run's own rule, whose classes are `plain_vote`."""
        if self.score_name == THRESHOLD:
            return "Euclidean, threshold"
        if self.has_standardised_rival:
            return "Standardised vote"
        rule = "balanced" if self.settings.balance else RULES[self.settings.plain_rule].title.lower()
        return f"Euclidean, {rule}"

    def score_title(self, name: str) -> str:
        """Names an entry of `scores`. The key "lmnn" holds the vote under any learner's metric."""
        title = (
            f"LMNN, {name}"
            if name in ("balanced", THRESHOLD)
            else (METHODS[name].title if name not in RULES else f"LMNN, {RULES[name].title.lower()}")
        )
        return title.replace("LMNN", self.settings.learner_title)


@dataclass(frozen=True, eq=False)
class Preview:
    """A run's metric, impostors and plain votes, to draw while its rule is still being fitted."""

    run: FitResult
