"""The error against the number of columns kept, which each fold chooses for itself."""

from collections.abc import Sequence

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Subset
from lmnn_core.evaluation.auto.columns import at_each_size, sizes_to_try
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.scores import error_interval
from lmnn_core.evaluation.statistics import OVERLAP
from lmnn_core.model.training import fit_pipeline, within_width
from lmnn_core.preprocessing.columns import fitted_columns
from lmnn_core.preprocessing.prepared_data import prepare_all
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Outcomes
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.cross_validation import FoldResult, cross_validate
from lmnn_core.validation.splits import Fold, k_fold_of_all_rows, split_rows, usable_rows


def try_subsets(
    dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT, counts: Sequence[int] = ()
) -> tuple[Subset, ...]:
    """Tries the usual numbers of columns, and these `counts`, from the fewest.

    The errors are over all rows. The columns to keep come from the split's training rows alone.
    """
    if settings.metric:
        raise InputError("A matrix from a file needs all of its columns, so none can be left out.")
    settings = settings.changed(best_columns=None)
    sizes = sizes_to_try(dataset, settings, counts)
    if wrong := [count for count in counts if not 1 <= count <= sizes[0]]:
        raise InputError(f"The number of columns to keep must be from 1 to {sizes[0]:,}, not {wrong[0]:,}.")
    train, _ = split_rows(dataset, settings.split, settings.preparation)
    usable = dataset.only(usable_rows(dataset, settings.preparation))
    folds = k_fold_of_all_rows(usable.target, settings.split.seed)
    share = len(folds) / (len(folds) + 1)

    def choose(known: Dataset, monitor: Monitor) -> list[FitSettings]:
        return at_each_size(known, sizes, tune(known, settings, monitor).settings.rough(), monitor.quiet())

    def predict_at_each_size(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[list[Outcomes]]:
        known, predictions = table.only(fold.train), []
        for chosen in choose(known, monitor):
            training = prepare_all(known, chosen, monitor)
            model, _ = fit_pipeline(training, within_width(chosen, training), monitor.quiet())
            predictions.append(model.predict(table.values[fold.validation], monitor))
        return FoldResult(predictions)

    record = cross_validate(usable, predict_at_each_size, folds, monitor, "Trying fewer columns", share)
    monitor.step("Trying fewer columns: on the training rows", share)
    predictions = np.hstack([result.kept for _, result in record.finished])
    subsets = [
        Subset(
            tuple(fitted_columns(dataset, chosen.preparation)),
            *error_interval(record.truth, found, settings.balance, OVERLAP),
        )
        for chosen, found in zip(choose(dataset.only(train), monitor.quiet()), predictions, strict=True)
    ]
    # A range that was chosen can leave fewer bands than several sizes ask for.
    return tuple({subset.columns: subset for subset in reversed(subsets)}.values())
