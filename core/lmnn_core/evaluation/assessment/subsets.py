"""The error against the number of columns kept. Columns are dropped a few at a time, inside each fold."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.importance import falls_in_merit
from lmnn_core.evaluation.assessment.record import Subset
from lmnn_core.evaluation.auto.search import fit_roughly, tune
from lmnn_core.evaluation.scores import error_interval
from lmnn_core.evaluation.statistics import OVERLAP
from lmnn_core.geometry.neighbours import usual_remoteness
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.preprocessing.columns import features_by_column
from lmnn_core.preprocessing.spectra import points_in_range, treatable
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.cross_validation import FoldResult, cross_validate
from lmnn_core.validation.splits import Fold, k_fold_of_all_rows, split_rows, usable_rows

_SIZES = (1, 2, 3, 5, 8, 12, 20, 50, 100, 300, 1000)
_SHUFFLED_ROWS, _MOST_VOTERS = 200, 1000


def try_subsets(
    dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT, counts: Sequence[int] = ()
) -> tuple[Subset, ...]:
    """Tries the usual numbers of columns, and these `counts`, from the fewest.

    The errors are over all rows. The columns to keep come from the split's training rows alone.
    """
    if settings.metric:
        raise InputError("A matrix from a file needs all of its columns, so none can be left out.")
    every = len(_columns_in_use(dataset, settings))
    if wrong := [count for count in counts if not 1 <= count <= every]:
        raise InputError(f"The number of columns to keep must be from 1 to {every:,}, not {wrong[0]:,}.")
    train, _ = split_rows(dataset, settings.split, settings.preparation)
    usable = dataset.only(usable_rows(dataset, settings.preparation))
    folds = k_fold_of_all_rows(usable.target, settings.split.seed)
    sizes = sorted({every, *counts, *(size for size in _SIZES if size < every)}, reverse=True)
    share = len(folds) / (len(folds) + 1)

    def predict_at_each_size(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[list[Outcomes]]:
        steps = _eliminate(table.only(fold.train), sizes, settings, monitor)
        values = table.values[fold.validation]
        return FoldResult([model.predict(values[:, features], monitor) for _, features, model in steps])

    record = cross_validate(usable, predict_at_each_size, folds, monitor, "Trying fewer columns", share)
    monitor.step("Trying fewer columns: on the training rows", share)
    predictions = np.hstack([result.kept for _, result in record.finished])
    truth, steps = record.truth, _eliminate(dataset.only(train), sizes, settings, monitor.quiet())
    subsets = [
        Subset(names, *error_interval(truth, found, settings.balance, OVERLAP))
        for (names, _, _), found in zip(steps, predictions, strict=True)
    ]
    # A range that was chosen can leave fewer bands than several sizes ask for.
    return tuple({subset.columns: subset for subset in reversed(subsets)}.values())


def _columns_in_use(dataset: Dataset, settings: FitSettings) -> dict[str, Ints]:
    """Leaves out what lies beyond a spectrum's range, or a subset might hold nothing else."""
    if (spectrum := treatable(dataset.spectrum)) is None:
        return features_by_column(dataset)
    beyond = np.setdiff1d(spectrum.columns, points_in_range(spectrum, settings.preparation))
    columns = {name: np.setdiff1d(places, beyond) for name, places in features_by_column(dataset).items()}
    return {name: places for name, places in columns.items() if len(places)}


def _eliminate(
    known: Dataset, sizes: list[int], settings: FitSettings, monitor: Monitor
) -> Iterator[tuple[tuple[str, ...], Ints, Pipeline]]:
    """Yields for each size the columns kept, their features and their model. The least missed go first.

    Only the usual sizes rank the columns afresh, so that asking for another changes none of theirs.
    """
    random, settings = np.random.default_rng(settings.split.seed), tune(known, settings, monitor).settings
    columns = _columns_in_use(known, settings)
    ranked = list(columns)
    for size in sizes:
        names = tuple(filter(set(ranked[:size]).__contains__, columns))
        features = np.sort(np.concatenate([columns[name] for name in names]))
        table = replace(
            known,
            features=tuple(known.features[i] for i in features),
            values=known.values[:, features],
            spectrum=known.spectrum and known.spectrum.among(features),
        )
        model = fit_roughly(table, _within_points(settings, table), monitor)
        yield names, features, model
        if size > 1 and (size >= len(columns) or size in _SIZES):
            places = [np.searchsorted(features, columns[name]) for name in names]
            worths = _worth(model, table, places, random, monitor)
            ranked = [names[place] for place in np.argsort(-worths, kind="stable")]


def _within_points(settings: FitSettings, table: Dataset) -> FitSettings:
    """Narrows a filter's window to the points of the bands that are left."""
    if not (steps := settings.preparation.pretreatments) or (spectrum := treatable(table.spectrum)) is None:
        return settings
    widest = (len(spectrum.columns) - 1) | 1  # odd
    words = (f"{name}:{min(window, widest)}" if window else name for name, window in steps.items())
    return settings.changed(pretreat=",".join(words))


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
