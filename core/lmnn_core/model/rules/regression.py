"""The rule for a number: a weighted mean of a few predictions, with an interval around it.

The settings' rule says which take part: the vote, which is a mean of near rows; the smoother, with each of
two kernels; both; or, for Auto, the `regression_parts` as well. The training folds give the weights.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from lmnn_core.data.target import Numbers, Target
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.intervals import Intervals
from lmnn_core.model.kernel_ridge import KernelRidge
from lmnn_core.model.metric import Euclidean, Metric, Part
from lmnn_core.model.pipeline import Pipeline, Rule, RuleFit
from lmnn_core.model.regression_parts import recipes_for
from lmnn_core.model.rules.ensemble import CUT_SHORT
from lmnn_core.model.rules.knn import predict_by_k
from lmnn_core.model.rules.smoother import SPECTRAL_GRID, choose_kernel, smooth_folds
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold
from lmnn_core.validation.splits import Fold

# By `is_matern`: the widths, in median distances, and for each the noises to try.
_GRIDS = {
    False: (np.array([1.0, 8.0]), np.array([0.003, 0.03, 0.15, 0.6, 5]) / np.array([[1.0], [8.0]])),
    True: (
        np.array([0.25, 0.7, 2.0]),
        np.array([[1e-3, 0.01, 0.05, 0.25, 1], [1e-4, 1e-3, 0.01, 0.1, 1], [1e-5, 1e-4, 1e-3, 0.01, 0.1]]),
    ),
}
_UNTUNED = 1.0, 0.1  # width and noise, where no row could be held out
_FEWEST_FOR_MATERN = 30  # rows: it can overshoot far, which fewer would not show
_PRIOR_ROWS = 3.0  # that pull the weights towards equal ones
_LEAST_WEIGHT, _LEAST_OWN = 0.03, 0.05  # of any part; of the model's own metric


@dataclass(frozen=True, eq=False)
class Member:
    """One prediction: by the smoother, as a score plus an offset, or else by the vote."""

    name: str  # "vote" or "smoother", on the model's own metric, or a recipe's name
    weight: float = 1.0
    part: Part | None = None  # in place of the model's own metric
    ridge: KernelRidge | None = None
    offset: Floats | None = None  # (1,)

    def predict(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        queries = (self.part or model.metric).transform(features)
        if self.offset is not None:
            return queries + self.offset
        if self.ridge:
            return self.ridge.predict(queries, self.points(model), threads)
        return _vote(model, queries, model.points, model.target, threads)

    def points(self, model: Pipeline) -> Floats:
        return self.part.transform(model.training.features) if self.part else model.points


@dataclass(frozen=True, eq=False)
class Regression(Rule):
    needs_folds = True

    members: tuple[Member, ...]
    conformal: Intervals

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        monitor.report(Step("Fitting the smoother"))
        with model.threads(monitor.finishing()) as threads:
            if not folds or not model.calibration:
                return RuleFit(_untuned(model, threads))
            # A fold has too few rows to tell a wild outcome by.
            folds = replace(folds, target=Numbers(model.target.outcomes[:, 0], model.target.groups))
            trials, extras = list(_own_trials(model, folds, threads)), []
            recipes = recipes_for(model.training) if model.settings.rule == "ensemble" else {}
            if recipes:
                with suppress(Cancelled):
                    timed = threads.watched_by(monitor.for_extras())
                    for place, name in enumerate(recipes):
                        timed.monitor.step("Auto: fitting the further parts", place / len(recipes))
                        extras.append(_extra_trial(name, model, folds, timed))
            predictions = np.hstack([trial.out_of_fold for trial in trials + extras])
            weights = averaging_weights(predictions - folds.target.values[folds.rows, None], len(trials))
            members = tuple(
                replace(trial.finish(threads), weight=weight)
                for trial, weight in zip(trials + extras, weights.tolist(), strict=True)
                if weight
            )
            averaged, remote = predictions @ weights, model.calibration.remoteness
            if isinstance(model.metric, Euclidean):  # a rival, which nobody asks for intervals
                conformal = Intervals.constant(np.abs(averaged - folds.truth.values))
            else:
                conformal = Intervals.fit(folds, averaged, remote, threads)
        notices = (CUT_SHORT,) if len(extras) < len(recipes) else ()
        return RuleFit(cls(members, conformal), notices, averaged[:, None])

    @property
    def intervals(self) -> Intervals:
        return self.conformal

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        total: Floats = np.sum(
            [each.weight * each.predict(model, features, threads) for each in self.members], 0
        )
        return total

    def weighted_metrics(self, model: Pipeline) -> list[tuple[Metric, float]]:
        own = min(sum(each.weight for each in self.members if not each.part), 1.0)
        others = [
            (Metric((each.part,), model.metric.targets), each.weight) for each in self.members if each.part
        ]
        return [(model.metric, own), *others]

    def part_names(self, model: Pipeline) -> list[str]:
        own = [part.map_name for part in model.metric.parts]
        return own + [each.name for each in self.members if each.part]

    def heaviest_rows(self, model: Pipeline, features: Floats, count: int, threads: Threads) -> Ints:
        member = max((each for each in self.members if each.offset is None), key=lambda each: each.weight)
        if member.ridge is None:
            return super().heaviest_rows(model, features, count, threads)
        queries = (member.part or model.metric).transform(features)
        return member.ridge.heaviest(queries, member.points(model), count, threads)[0]


def averaging_weights(errors: Floats, own: int) -> Floats:
    """Gives the weights, from 0 and with the sum 1, under which the columns of `errors` cancel most.

    The first `own` columns keep some weight. A column that would count for next to nothing gets none.
    """
    count, sizes = errors.shape[1], np.sqrt(np.square(errors).mean(axis=0))
    scaled = errors / (max(sizes.min(), 1e-6 * sizes.max()) or 1)
    # The loss is of degree 2 in the weights, so their direction is the same however hard the sum is held.
    system = np.vstack([scaled, np.sqrt(_PRIOR_ROWS) * np.eye(count), np.ones(count)])
    weights = nnls(system, np.append(np.zeros(len(system) - 1), 1.0))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    weights /= weights.sum()
    if weights[:own].sum() < _LEAST_OWN:
        weights *= 1 - _LEAST_OWN
        weights[sizes[:own].argmin()] += _LEAST_OWN
    found: Floats = weights
    return found


class _Trial(NamedTuple):
    out_of_fold: Floats  # (held-out rows, 1)
    finish: Callable[[Threads], Member]  # on all training rows, which waits until it has a weight


def _vote(model: Pipeline, queries: Floats, points: Floats, target: Target, threads: Threads) -> Floats:
    if model.settings.rule == "knn":
        return predict_by_k(queries, points, target, model.settings.voters, threads)[:, -1:]
    assert model.calibration
    return soft_vote(queries, points, target, model.calibration.temperature, threads)


def _untuned(model: Pipeline, threads: Threads) -> Regression:
    """Without folds, the intervals are as wide as the outcome varies."""
    outcomes, member = model.target.outcomes, Member("vote")
    if model.settings.rule not in ("knn", "soft"):
        member = Member("smoother", ridge=KernelRidge.fit(model.points, outcomes, *_UNTUNED, threads))
    return Regression((member,), Intervals.constant(np.abs(outcomes[:, 0] - outcomes.mean())))


def _own_trials(model: Pipeline, folds: OutOfFold[FoldPoints], threads: Threads) -> Iterator[_Trial]:
    if model.settings.rule != "smooth":
        votes = [
            _vote(model, *result.kept.joined, folds.target.only(fold.train), threads)
            for fold, result in folds.finished
        ]
        yield _Trial(np.vstack(votes), lambda _: Member("vote"))
    if model.settings.rule not in ("knn", "soft"):
        for kernel in _kernels(model, folds, threads):
            yield _smoothed(Member("smoother"), model, folds, kernel, threads)


def _extra_trial(name: str, model: Pipeline, folds: OutOfFold[FoldPoints], threads: Threads) -> _Trial:
    training, recipe = replace(model.training, target=folds.target), recipes_for(model.training)[name]

    def learn(fold: Fold) -> tuple[Member, Floats]:
        prepared = training.in_fold(fold, model.settings)
        own = prepared.only(fold.train)
        part = recipe.learn(own, model.settings.split.seed, threads.monitor.quiet())
        offset = own.target.baseline - part.transform(own.features).mean(axis=0) if recipe.is_score else None
        return Member(name, part=part, offset=offset), prepared.features

    everything, held_out = np.arange(len(training.target)), [fold for fold, _ in folds.finished]
    (whole, _), *learned = threads.map(learn, [Fold(everything, everything[:0]), *held_out])
    pairs = list(zip(learned, held_out, strict=True))
    if recipe.is_score:
        scores = [member.predict(model, rows[fold.validation], threads) for (member, rows), fold in pairs]
        return _Trial(np.vstack(scores), lambda _: whole)
    points = [
        FoldResult(FoldPoints.of(Metric((member.part,), everything), rows, fold))
        for (member, rows), fold in pairs
        if member.part
    ]
    folds = replace(folds, results=dict(zip(sorted(folds.results), points, strict=True)))
    return _smoothed(whole, model, folds, min(_kernels(model, folds, threads)), threads)


class _Kernel(NamedTuple):
    error: float  # on a sample
    width: float
    noise: float
    is_matern: bool


def _kernels(model: Pipeline, folds: OutOfFold[FoldPoints], threads: Threads) -> Iterator[_Kernel]:
    """Yields the best of each kind: the plain kernel follows kinks, and Matérn's smooth trends."""
    for is_matern, (widths, noises) in (
        _GRIDS | {True: SPECTRAL_GRID} if model.training.is_of_spectra else _GRIDS
    ).items():
        if not is_matern or len(folds.target) >= _FEWEST_FOR_MATERN:
            width, noise, error = choose_kernel(folds, widths, noises, threads, is_matern)
            yield _Kernel(error, width, noise, is_matern)


def _smoothed(
    member: Member, model: Pipeline, folds: OutOfFold[FoldPoints], kernel: _Kernel, threads: Threads
) -> _Trial:
    _, width, noise, is_matern = kernel

    def finish(threads: Threads) -> Member:
        points, outcomes = member.points(model), model.target.outcomes
        return replace(member, ridge=KernelRidge.fit(points, outcomes, width, noise, threads, is_matern))

    return _Trial(smooth_folds(folds, width, noise, threads, is_matern), finish)
