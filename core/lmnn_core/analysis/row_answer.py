"""What a model that didn't see a row makes of it: the prediction, its reasons, and the rows it resembles."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lmnn_core.analysis.margin import LISTED_NEIGHBOURS, ChosenRow, Neighbours
from lmnn_core.model.metric import Metric
from lmnn_core.run.fold_models import model_without
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor

if TYPE_CHECKING:
    from lmnn_core.run.reasons import Reason

_MOST_REASONS = 40


@dataclass(frozen=True, eq=False)
class RowAnswer:
    row: ChosenRow
    metric: Metric  # of the run that was asked
    prediction: float  # a class, or a number
    expected: Floats  # the probability of each class, or the number alone
    explained: float  # the predicted class's probability, or the number
    average: float  # of the same, over the model's training rows
    reasons: "tuple[Reason, ...]"  # the largest first
    nearest: Neighbours
    rivals: Ints  # the other classes that can't be ruled out at 90%, the likeliest first
    never_ruled_out: Ints  # those among them that are in every row's set, as when their rows are few
    interval: Floats | None  # the ends of a number's 90% interval

    @property
    def rest(self) -> float | None:
        """What the columns beyond `reasons` contribute together, if those were cut short."""
        if len(self.reasons) < _MOST_REASONS:
            return None
        return self.explained - self.average - sum(reason.contribution for reason in self.reasons)


def answer_row(run: FitResult, row: ChosenRow, monitor: Monitor = SILENT) -> RowAnswer:
    """A training row costs a rough fit, unless `fold_models.model_at_hand` has its model."""
    from lmnn_core.model.contributions import Explainer
    from lmnn_core.model.plausible import least_probabilities, plausible_classes
    from lmnn_core.model.training import calibrated
    from lmnn_core.run.reasons import Usual

    dataset, (model, train) = run.data.dataset, model_without(run, row.known, monitor)
    model, values = calibrated(model, monitor), row.values_in(dataset)
    expected = model.predict_proba(values, monitor)
    predictions = run.model.decide(expected)
    if run.model.threshold and run.held_out and (is_it := run.held_out.rows == row.known).any():
        predictions = run.held_out.predictions[is_it]  # by a threshold that was found without it
    label, rivals, never = 0, np.empty(0, np.int64), np.empty(0, np.int64)
    if not dataset.is_numeric:
        label, order = int(predictions[0]), np.argsort(-expected[0], kind="stable")
        rivals = order[plausible_classes(model, expected, predictions)[0, order] & (order != label)]
        never = rivals[least_probabilities(model)[rivals] == 0]
    with model.threads(monitor) as threads:
        explainer = Explainer.of(model, dataset, train, threads)
        contributions = explainer.contributions(values[0], predictions[0], threads)
    distances, nearest = model.kneighbors(values, min(LISTED_NEIGHBOURS, len(train)))
    ends = model.intervals(values, predictions, monitor)
    return RowAnswer(
        row,
        run.metric,
        predictions[0].item(),
        expected[0],
        float(expected[0, label]),
        float(explainer.average[label]),
        Usual.of(run.data).reasons(values[0], contributions, _MOST_REASONS),
        Neighbours(train[nearest[0]], distances[0]),
        rivals,
        never,
        None if ends is None else ends[0],
    )
