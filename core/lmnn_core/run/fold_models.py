"""Finds for a known row a model that didn't see it: the run's own, or that of the fold which held it out.

The latest run's fold models are kept as the cross-validation fits them. Any other is fitted again.
"""

from weakref import WeakKeyDictionary

from lmnn_core.model.metric import Metric
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.splits import Fold, folds_of

_MOST_CELLS = 2_000_000  # of a fold's features; of larger models, only the last one stays
_kept = WeakKeyDictionary[Metric, dict[int, tuple[Fold, Pipeline]]]()  # by each fold's seed


def keep_fold_model(run: FitResult, fold: Fold, model: Pipeline) -> None:
    others = _kept.get(run.metric, {}) if model.training.features.size <= _MOST_CELLS else {}
    _kept.clear()
    _kept[run.metric] = others | {fold.seed: (fold, model)}


def model_at_hand(run: FitResult, row: int | None) -> tuple[Pipeline, Ints] | None:
    """Gives the model and its training rows, unless that takes a fit. None stands for a new row."""
    if row is None or row not in run.data.train:
        return run.model, run.data.train
    kept = _kept.get(run.metric, {}).values()
    return next(((model, fold.train) for fold, model in kept if row in fold.validation), None)


def model_without(run: FitResult, row: int | None, monitor: Monitor) -> tuple[Pipeline, Ints]:
    """Gives the model and its training rows, which hold no row of that row's group either."""
    from lmnn_core.evaluation.auto.search import fit_roughly

    if found := model_at_hand(run, row):
        return found
    dataset, chosen = run.data.dataset, run.cross_validation.settings if run.cross_validation else ()
    for place, fold in enumerate(folds_of(dataset, run.settings)):
        if row in fold.validation:
            model = fit_roughly(
                dataset.only(fold.train), chosen[place] if chosen else run.asked_settings, monitor
            )
            keep_fold_model(run, fold, model)
            return model, fold.train
    raise InputError("Its group is the whole of a class, so no model can be fitted without this row.")
