"""The error against the number of columns kept. Columns are dropped a few at a time, inside each fold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.cross_fitting import FoldModel, plan_folds
from lmnn_core.evaluation.assessment.importance import columns_of, falls_in_chance
from lmnn_core.evaluation.assessment.record import Subset
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.statistics import row_weights, share
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import usual_remoteness
from lmnn_core.model.rules.soft_vote import soft_shares
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.splits import only_rows, split_rows, usable_rows

_SIZES = (1, 2, 3, 5, 8, 12, 20, 50, 100, 300, 1000)
_SHUFFLED_ROWS, _MOST_VOTERS = 200, 1000


def try_subsets(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> tuple[Subset, ...]:
    """The errors are over all rows. The columns to keep come from the split's training rows alone."""
    if settings.metric:
        raise InputError("A matrix from a file needs all of its columns, so none can be left out.")
    train, _ = split_rows(dataset, settings.split, settings.preparation.missing)
    usable = only_rows(dataset, usable_rows(dataset, settings.preparation.missing))
    folds, count = plan_folds(usable, settings.split.seed), len(columns_of(dataset.features))
    sizes = [count, *(size for size in reversed(_SIZES) if size < count)]
    is_wrong, steps = np.empty((len(sizes), len(usable.labels))), len(sizes) * (len(folds) + 1)

    def walk(number: int, table: Dataset, kept: Ints) -> Iterator[tuple[Ints, FoldModel]]:
        monitor.step("Trying fewer columns", number * len(sizes) / steps)
        for place, step in enumerate(_eliminate(only_rows(table, kept), sizes, settings, monitor.quiet()), 1):
            monitor.step("Trying fewer columns", (number * len(sizes) + place) / steps)
            yield step

    for number, (kept, held) in enumerate(folds):
        for place, (features, model) in enumerate(walk(number, usable, kept)):
            queries = model.preparation.transform(usable.values[np.ix_(held, features)])
            is_wrong[place, held] = model.pipeline.predict(queries, monitor.quiet()) != usable.labels[held]
    chosen = [tuple(columns_of(model.preparation.columns)) for _, model in walk(len(folds), dataset, train)]
    weights = row_weights(usable.labels, settings.balance)
    subsets = [
        Subset(names, *share(row, weights, usable.groups))
        for names, row in zip(chosen, is_wrong, strict=True)
    ]
    return tuple(reversed(subsets))


def _eliminate(
    known: Dataset, sizes: list[int], settings: FitSettings, monitor: Monitor
) -> Iterator[tuple[Ints, FoldModel]]:
    """For each size: the features kept, and their model. The columns that are least missed go first."""
    everything, random = np.arange(len(known.labels)), np.random.default_rng(settings.split.seed)
    if settings.auto_budget is not None:
        settings = tune(
            known, settings.changed(test_share=0, train_rows=None, test_rows=None), monitor
        ).settings
    features = np.arange(len(known.features))
    for fewer in [*sizes[1:], 0]:
        table = replace(
            known, features=tuple(known.features[i] for i in features), values=known.values[:, features]
        )
        model = FoldModel.fit(table, everything, settings, monitor)
        yield features, model
        if fewer:
            columns = list(columns_of(table.features).values())
            best = np.argsort(-_worth(model, table, random, monitor), kind="stable")[:fewer]
            features = features[np.sort(np.concatenate([columns[place] for place in best]))]


def _worth(model: FoldModel, table: Dataset, random: np.random.Generator, monitor: Monitor) -> Floats:
    """Of each column, to the vote of one half of the fitted rows on the other. It only has to rank them."""
    known, halves = model.pipeline.known, np.array_split(random.permutation(len(table.labels)), 2)
    worths = []
    with Threads(known.settings.solver.n_jobs, monitor) as threads:
        width = usual_remoteness(known.points, threads) ** 2
        for asked, voters in (halves, halves[::-1]):
            points, labels = known.points[voters[:_MOST_VOTERS]], table.labels[voters[:_MOST_VOTERS]]
            vote = partial(
                soft_shares,
                points=points,
                labels=labels,
                classes=len(table.class_names),
                width=width,
                threads=threads,
            )
            rows, donors = np.resize(asked, _SHUFFLED_ROWS), random.choice(voters, _SHUFFLED_ROWS)
            weights = row_weights(table.labels[rows], known.settings.balance)
            worths.append(weights @ falls_in_chance(model, table, rows, donors, vote))
    total: Floats = np.sum(worths, axis=0)
    return total
