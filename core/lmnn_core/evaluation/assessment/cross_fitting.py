"""One pass over the folds, which gives every figure of an assessment but the subsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.memory import check_memory
from lmnn_core.evaluation.assessment.importance import importance_of, measure_losses
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.baselines import plain_vote, standardised
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import remoteness
from lmnn_core.model.pipeline import Pipeline, fit_pipeline, weighted
from lmnn_core.model.rules.soft_vote import soft_shares
from lmnn_core.model.temperature import rough
from lmnn_core.preprocessing.preparation import Preparation, fit_preparation
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.splits import Fold, can_train, deal_folds, only_rows, usable_rows

_SHARE_OF_FOLDS = 0.9  # of the time; the second vote takes the rest
_TABLES_OF_CHANCES = 3  # that the second vote holds at once


def assess(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Assessment:
    """Over all rows, whatever the split. Reports `Step`s, and Stop raises `Cancelled`."""
    rows = usable_rows(dataset, settings.preparation.missing)
    dataset, seed, quiet = only_rows(dataset, rows), settings.split.seed, monitor.quiet()
    folds, monitor = plan_folds(dataset, seed), monitor.timed()
    work = f"Cross-fitting {len(rows):,} rows of {len(dataset.class_names):,} classes"
    check_memory(
        work, _TABLES_OF_CHANCES * len(rows) * len(dataset.class_names), "Keep fewer rows or classes."
    )
    chances = np.empty((len(rows), len(dataset.class_names)))
    plain, distances, losses, votes = np.empty(len(rows), np.int64), np.empty(len(rows)), [], []
    with Threads(settings.solver.n_jobs, quiet) as threads:
        for number, (kept, held) in enumerate(folds):
            text = f"Cross-fitting: fold {number + 1} of {len(folds)}"
            monitor.step(text, _SHARE_OF_FOLDS * number / len(folds))
            model = FoldModel.fit(dataset, kept, settings, quiet)
            model = FoldModel(model.preparation, pipeline := model.pipeline.calibrated(quiet))
            monitor.step(text, _SHARE_OF_FOLDS * (number + 0.5) / len(folds))
            known, queries = pipeline.known, model.preparation.transform(dataset.values[held])
            chances[held] = pipeline.probabilities(queries, quiet)
            points = known.points, known.metric.transform(queries)
            votes.append(FoldVote((kept, held), *points, known.width, pipeline.class_weights))
            losses.append(measure_losses(model, dataset, (kept, held), seed + number, threads))

            standard, asked = standardised(dataset, kept, held)
            plain[held] = plain_vote(asked, standard, dataset.labels[kept], known.settings, threads)
            distances[held] = remoteness(asked, standard, threads)
        monitor.step("Cross-fitting: checking the labels", _SHARE_OF_FOLDS)
        doubts, suggested = vote_again(votes, dataset.labels, chances, threads)
    distances /= np.median(distances[distances > 0]) if distances.any() else 1.0
    importance = importance_of(dataset, losses, settings.balance)
    return Assessment(rows, chances, plain, doubts, suggested, distances, importance)


_SILENCED = 0.5  # the lead of another class at which a row loses its vote


@dataclass(frozen=True, eq=False)
class FoldVote:
    fold: Fold
    known: Floats  # coordinates under the fold's metric
    held: Floats
    width: float
    class_weights: Floats | None


def vote_again(
    votes: Sequence[FoldVote], labels: Ints, chances: Floats, threads: Threads
) -> tuple[Floats, Ints]:
    """Each row's doubt and suggested class. They tune nothing, so every row may have a part in them."""
    is_trusted, again = _leads(chances, labels) < _SILENCED, chances.copy()
    for vote in votes:
        kept, held = vote.fold
        if (voters := is_trusted[kept]).any():
            shares = soft_shares(
                vote.held, vote.known[voters], labels[kept][voters], chances.shape[1], vote.width, threads
            )
            again[held] = shares if vote.class_weights is None else weighted(shares, vote.class_weights)
    # The only row of a class has none to be checked against.
    own = np.arange(len(labels)), labels
    is_checked = chances[own] > 0
    return np.where(is_checked, 1 - again[own], 0.0), np.where(is_checked, again.argmax(axis=1), labels)


def _leads(chances: Floats, labels: Ints) -> Floats:
    others, own = chances.copy(), (np.arange(len(labels)), labels)
    others[own] = 0
    leads: Floats = others.max(axis=1) - chances[own]
    return leads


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
