"""One candidate on Auto's folds: the fits, which run as jobs, and how their held-out rows fare."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.auto.candidates import Candidate
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.metric import Metric, Part
from lmnn_core.model.pipeline import KnownRows, Pipeline, balancing_weights, led_by, weighted
from lmnn_core.model.rules.energy import LeastEnergy
from lmnn_core.model.rules.knn import vote_nearest
from lmnn_core.model.rules.soft_vote import soft_shares
from lmnn_core.model.temperature import HeldOut, learn_rates, rough
from lmnn_core.model.training import learn_on_map
from lmnn_core.preprocessing.preparation import fit_preparation
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.splits import Fold, deal_folds

_FOLDS, _MOST_REPEATS = 5, 3
_FEWEST_HELD, _MOST_HELD = 350, 3000  # predictions for each candidate: repeat below, skip folds above
_MANY_ROWS, _FOLDS_IF_MAPPED = 1500, 3  # maps cost more, and their Brier score needs fewer rows than an error


@dataclass(frozen=True, eq=False)
class FoldFit:
    held_out: HeldOut
    by_energy: Ints | None  # the held-out rows' classes under that rule, if it is the candidate's
    seconds: float


@dataclass(frozen=True, eq=False)
class Guesses:
    """For the held-out rows of all folds, in order."""

    classes: Ints
    chances: Floats | None  # (rows, classes), where the soft vote was taken


def plan_folds(training: Dataset, random: np.random.Generator, searches_maps: bool) -> list[Fold]:
    labels, groups = training.labels, training.groups
    repeats = 1 if searches_maps else min(math.ceil(_FEWEST_HELD / len(labels)), _MOST_REPEATS)
    is_costly = searches_maps and len(labels) >= _MANY_ROWS
    count, most = (_FOLDS_IF_MAPPED, _MOST_HELD * 2 // 3) if is_costly else (_FOLDS, _MOST_HELD)
    folds = [fold for _ in range(repeats) for fold in deal_folds(labels, groups, count, random)]
    if not folds:
        units = "rows" if groups is None else "groups"
        raise InputError(
            f"Auto has nothing to hold out: the training rows have too few {units} in each class."
        )
    # Rows of one group are no independent evidence, so many rows don't make up for fewer groups.
    sizes = [len(held if groups is None else set(groups[held])) for _, held in folds]
    return folds[: np.searchsorted(np.cumsum(sizes), most) + 1]


def fit_fold(
    candidate: Candidate, settings: FitSettings, fold: Fold, dataset: Dataset, monitor: Monitor
) -> dict[Candidate, FoldFit]:
    """`candidate` has one map. Preparation and map see only the fold's own training rows."""
    kept, held = fold
    settings = rough(candidate.applied_to(settings)).changed(n_jobs=1)
    features = fit_preparation(dataset, kept, settings.preparation).transform(dataset.values)
    if limit := settings.solver.n_components:  # a fold may lack a category, or rows for every component
        settings = settings.changed(n_components=min(limit, features.shape[1]))
    everything = Training(features, dataset.labels)
    started = time.perf_counter()
    metric = learn_on_map(everything.only(kept), settings, monitor).metric
    seconds, (part,) = time.perf_counter() - started, metric.parts

    fits = {}
    for step in candidate.with_fewer_passes():
        if passes := part.passes[: step.passes]:
            metric = Metric((Part(part.feature_map, passes[-1].components, passes),), passes[-1].targets)
        by_energy = None
        if candidate.rule == "energy":
            known = KnownRows(everything.only(kept), metric, settings.changed(passes=step.passes))
            by_energy = Pipeline(known, LeastEnergy()).predict(features[held], monitor)
        share = passes[-1].history[-1].seconds / part.passes[-1].history[-1].seconds if passes else 1
        fits[step] = FoldFit(HeldOut.of(metric.parts, everything, fold), by_energy, seconds * share)
    return fits


def guess(
    folds: Sequence[Sequence[FoldFit]], settings: FitSettings, classes: int, threads: Threads
) -> Guesses:
    """`folds` has each fold's parts. The per-class rule, and energy in a blend, give way to the vote."""
    held_out = [HeldOut.side_by_side([part.held_out for part in parts]) for parts in folds]
    is_soft = settings.rule == "soft" or settings.balance
    rates = learn_rates(held_out, threads) if is_soft or len(folds[0]) > 1 else np.ones(1)
    each_fold: list[tuple[Ints | None, Floats | None]] = []
    for fold, (first, *others) in zip(held_out, folds, strict=True):
        placed = *fold.weighted(rates), fold.known_labels
        found = None if others else first.by_energy
        if found is None and settings.rule != "soft":
            found = vote_nearest(*placed, settings.voters, threads)
        if not is_soft:
            each_fold.append((found, None))
            continue
        chances = soft_shares(*placed, classes, 1.0, threads)
        chances = chances if found is None else led_by(chances, found)
        if settings.balance:
            chances = weighted(chances, balancing_weights(fold.known_labels, classes))
        each_fold.append((chances.argmax(axis=1), chances))
    found_classes, all_chances = zip(*each_fold, strict=True)
    return Guesses(np.concatenate(found_classes), np.concatenate(all_chances) if is_soft else None)
