"""The folds of an assessment, and a whole pipeline fitted on some rows of a table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.features import Preparation, fit_preparation
from lmnn_core.data.prepare.folds import Fold, can_train, deal_folds, only_rows
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.pipeline.fitted import Pipeline, fit_pipeline
from lmnn_core.pipeline.soft.held_out import rough
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

FOLDS = 5


@dataclass(frozen=True, eq=False)
class FoldModel:
    preparation: Preparation
    pipeline: Pipeline

    @classmethod
    def fit(cls, dataset: Dataset, kept: Ints, settings: FitSettings, monitor: Monitor) -> Self:
        """Preparation, map, metric and vote, and Auto if it is asked for, all see the rows `kept` alone."""
        known = only_rows(dataset, kept)
        if settings.auto_budget is not None:
            everything = settings.changed(test_share=0, train_rows=None, test_rows=None)
            settings = tune(known, everything, monitor).settings
        preparation = fit_preparation(known, np.arange(len(kept)), settings.preparation)
        rows = preparation.transform(known.values)
        if (limit := settings.solver.n_components) and settings.feature_map == "linear":
            settings = settings.changed(n_components=min(limit, rows.shape[1]))
        training = Training(rows, known.labels, known.groups, preparation, len(known.class_names))
        pipeline = fit_pipeline(training, rough(settings), monitor).pipeline
        monitor.check()
        return cls(preparation, pipeline)

    def coordinates(self, values: Floats) -> Floats:
        return self.pipeline.known.metric.transform(self.preparation.transform(values))


def plan_folds(dataset: Dataset, seed: int) -> list[Fold]:
    """Every row is held out once, also the only one of its class, which then counts as an error."""
    labels, everything = dataset.labels, np.arange(len(dataset.labels))
    held = [held for _, held in deal_folds(labels, dataset.groups, FOLDS, np.random.default_rng(seed))]
    if len(held) >= 2:
        left = np.setdiff1d(everything, np.concatenate(held))
        units = np.unique(left if dataset.groups is None else dataset.groups[left], return_inverse=True)[1]
        held = [np.union1d(rows, left[units % len(held) == place]) for place, rows in enumerate(held)]
    folds = [(np.setdiff1d(everything, rows), rows) for rows in held]
    if len(folds) < 2 or not all(can_train(labels[kept]) for kept, _ in folds):
        units_name = "rows" if dataset.groups is None else "groups"
        raise InputError(f"There are too few {units_name} in each class to hold some out and fit the others.")
    return folds
