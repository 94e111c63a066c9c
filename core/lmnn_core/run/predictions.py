"""All that can be said of new rows: their class, how likely it is, how familiar they are, and who is near."""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.limits import check_memory
from lmnn_core.data.target import confidence_in, predictions_of
from lmnn_core.geometry.neighbours import nearest, remoteness
from lmnn_core.model.pipeline import Threshold
from lmnn_core.model.plausible import plausible_classes
from lmnn_core.model.training import calibrated
from lmnn_core.run.novelty import UNFAMILIAR, Familiar, Ranges
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed, numbered_rows

NEAREST = 3


@dataclass(frozen=True, eq=False)
class Details:
    probabilities: Floats  # (rows, classes); a predicted number is the one column
    novelty: Floats
    nearest: Ints  # (rows, NEAREST) training rows of the dataset; -1 where they run out
    odd_features: dict[int, tuple[int, ...]]  # for each unfamiliar row, the features that make it so
    heaviest: Ints  # as `nearest`: those that weigh most in the prediction
    intervals: Floats | None = None  # (rows, 2): the 90% intervals of predicted numbers
    threshold: Threshold | None = None  # the model's
    plausible: Bools | None = None  # (rows, classes): those that can't be ruled out at 90%

    @property
    def predictions(self) -> Outcomes:
        decide = self.threshold.decide if self.threshold else predictions_of
        return decide(self.probabilities)

    @property
    def confidence(self) -> Floats:
        return confidence_in(self.predictions, self.probabilities)

    @property
    def is_unfamiliar(self) -> Bools:
        flagged: Bools = self.novelty > UNFAMILIAR
        return flagged


def describe_rows(run: FitResult, values: Floats, monitor: Monitor = SILENT) -> Details:
    """`values` are as in `Dataset.values`. A model that is not calibrated costs a few rough fits first."""
    monitor, count, classes = monitor.timed(), len(values), run.model.target.count
    work = f"Giving {count:,} rows their chances of {classes:,} classes"
    check_memory(work, count * classes, "Leave out the details, or take fewer rows at a time.")
    model, train = calibrated(run.model, monitor), np.append(run.data.train, -1)
    no_rows = np.full((count, NEAREST), -1)
    details = Details(np.empty((count, classes)), np.empty(count), no_rows, {}, no_rows.copy())
    with model.threads(monitor) as threads:
        familiar = Familiar.of(run.data, model, threads)
        for block, features in model.blocks(values, monitor):
            points = model.metric.transform(features)
            details.probabilities[block] = model.probabilities_of(features, threads)
            details.nearest[block] = train[nearest(model.points, NEAREST, threads, points)[0]]
            heaviest = model.rule.heaviest_rows(model, features, NEAREST, threads)
            details.heaviest[block, : heaviest.shape[1]] = train[heaviest]
            novelty = familiar.novelty(values[block], remoteness(points, model.points, threads), threads)
            details.novelty[block] = novelty
            strange = block.start + np.flatnonzero(novelty > UNFAMILIAR)
            odd = familiar.odd_columns(values[strange], threads)
            details.odd_features.update(zip(strange.tolist(), odd, strict=True))
    details = replace(details, threshold=model.threshold)
    if run.data.dataset.is_numeric:
        return replace(details, intervals=model.intervals(values, details.predictions, monitor.quiet()))
    return replace(details, plausible=plausible_classes(model, details.probabilities, details.predictions))


def strange_rows(
    run: FitResult, values: Floats, numbers: Ints, details: Details | None
) -> tuple[Notice, ...]:
    """Without `details`, only values far out of range are seen, which takes no search."""
    outside = Ranges.of(run.data).exceeded_by(values)
    is_far = outside.any(axis=1)
    if not (strange := numbers[details.is_unfamiliar if details else is_far].tolist()):
        return ()
    columns = listed(run.data.dataset.column_names(np.flatnonzero(outside.any(axis=0))))
    count, far = counted(len(strange), "row is", "rows are"), int(is_far.sum())
    text = f"{count} unlike the training rows, and {run.data.dataset.words.risk}: {numbered_rows(strange)}."
    if far:
        text += f" Values far outside the training range are in {columns}."
    if len(strange) > far:
        text += " One ordinary row in a hundred is flagged too."
    return (Notice("unfamiliar", text),)
