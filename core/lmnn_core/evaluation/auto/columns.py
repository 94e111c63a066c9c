"""Chooses the best columns on the training rows, by dropping the least missed, a few at a time."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.shuffling import falls_in_merit
from lmnn_core.geometry.neighbours import usual_remoteness
from lmnn_core.model.pipeline import Pipeline, Rule
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.model.training import calibration_folds, learn, within_width
from lmnn_core.preprocessing.columns import fitted_columns
from lmnn_core.preprocessing.prepared_data import prepare_all
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_SIZES = (1, 2, 3, 5, 8, 12, 20, 50, 100, 300, 1000)
_SHUFFLED_ROWS, _MOST_VOTERS = 200, 1000


def with_best_columns(known: Dataset, settings: FitSettings, count: int, monitor: Monitor) -> FitSettings:
    """Adds the choice of `count` columns to settings that are otherwise decided."""
    every, *fewer = sizes_to_try(known, settings, [count])
    sizes = [every, *(size for size in fewer if size >= count)]
    return at_each_size(known, sizes, settings, monitor)[-1].changed(best_columns=count)


def sizes_to_try(dataset: Dataset, settings: FitSettings, counts: Iterable[int]) -> list[int]:
    """Lists the usual numbers of columns and these `counts`, from all columns down."""
    every = len(fitted_columns(dataset, settings.preparation))
    return sorted({every, *(size for size in (*_SIZES, *counts) if size < every)}, reverse=True)


def at_each_size(
    known: Dataset, sizes: list[int], settings: FitSettings, monitor: Monitor
) -> list[FitSettings]:
    """Gives the settings with the columns that all rows choose, and those of each calibration fold."""
    folds = calibration_folds(known.target, settings.split.seed)
    samples, choices = [np.arange(len(known.labels)), *(fold.train for fold in folds)], []
    for done, rows in enumerate(samples):
        monitor.step("Choosing the columns", done / len(samples))
        choices.append(list(_eliminate(known.only(rows), sizes, settings, monitor.quiet())))
    every = len(fitted_columns(known, settings.preparation))
    return [
        settings.changed(best_columns=size).on_features(*chosen) if size < every else settings
        for size, *chosen in zip(sizes, *choices, strict=True)
    ]


def _eliminate(
    known: Dataset, sizes: list[int], settings: FitSettings, monitor: Monitor
) -> Iterator[tuple[int, ...]]:
    """Yields for each size the features that are kept.

    Only the usual sizes rank the columns afresh, so that asking for another changes none of theirs.
    """
    random, columns = np.random.default_rng(settings.split.seed), fitted_columns(known, settings.preparation)
    ranked = list(columns)
    for size in sizes:
        names = tuple(filter(set(ranked[:size]).__contains__, columns))
        places = [columns[name] for name in names]
        yield (chosen := tuple(np.sort(np.concatenate(places)).tolist()))
        if size > sizes[-1] and (size >= len(columns) or size in _SIZES):
            narrowed = settings.rough().changed(best_columns=size).on_features(chosen)
            training = prepare_all(known, narrowed, monitor)
            metric = learn(training, within_width(narrowed, training), monitor).metric
            monitor.check()
            worths = _worth(Pipeline(narrowed, training, metric, Rule()), known, places, random, monitor)
            ranked = [names[place] for place in np.argsort(-worths, kind="stable")]


def _worth(
    model: Pipeline, table: Dataset, columns: Collection[Ints], random: np.random.Generator, monitor: Monitor
) -> Floats:
    """Gives each column's worth to the vote of one half of the fitted rows on the other, to rank them by."""
    halves, worths = np.array_split(random.permutation(len(table.labels)), 2), []
    with model.threads(monitor) as threads:
        temperature = usual_remoteness(model.points, threads) ** 2
        for asked, voters in (halves, halves[::-1]):
            points, target = model.points[voters[:_MOST_VOTERS]], model.target.only(voters[:_MOST_VOTERS])
            vote = partial(soft_vote, points=points, target=target, temperature=temperature, threads=threads)
            rows, donors = np.resize(asked, _SHUFFLED_ROWS), random.choice(voters, _SHUFFLED_ROWS)
            weights = model.target.only(rows).weights(model.settings.balance)
            worths.append(weights @ falls_in_merit(model, table, columns, rows, donors, vote))
    total: Floats = np.sum(worths, axis=0)
    return total
