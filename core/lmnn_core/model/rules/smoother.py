"""The kernel smoother: kernel ridge regression of each class's 0/1 column, then a softmax.

A vote reads the nearest rows, and the smoother the trend of a whole neighbourhood.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.kernel_ridge import KernelRidge
from lmnn_core.model.pipeline import Pipeline, Rule, RuleFit
from lmnn_core.model.probabilities import softmax, softmax_temperature, stacking_weights
from lmnn_core.model.rules.soft_vote import SoftVote
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.cross_validation import OutOfFold

_WIDTHS = (1.0, 8.0)  # in median distances
_NOISES = (0.01, 0.1, 1.0)  # over the width: a wide kernel varies that much less
_UNTUNED = 1.0, 0.1, 0.15  # width, noise and temperature, where no row could be held out
_TUNING_ROWS, _TUNING_QUERIES = 500, 500  # the best noise is the data's own, so a sample finds it
_MOST_CELLS = 20_000_000  # rows × classes


@dataclass(frozen=True, eq=False)
class Smoother(Rule):
    needs_folds = True

    ridge: KernelRidge
    temperature: float

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        target = model.target
        if len(target) * target.count > _MOST_CELLS:
            raise InputError(
                f"The smoother takes at most {_MOST_CELLS:,} rows times classes, and there are "
                f"{len(target):,} × {target.count:,}. Choose the soft vote."
            )
        monitor.finishing().step("Fitting the smoother")
        with model.threads(monitor.finishing()) as threads:
            (width, noise, temperature), out_of_fold = _UNTUNED, None
            if folds:
                width, noise = _choose_kernel(folds, threads)
                scores = np.vstack(
                    [_scores_of(folds, number, width, noise, threads) for number in sorted(folds.results)]
                )
                temperature = softmax_temperature(scores, folds.truth, target)
                out_of_fold = softmax(scores, temperature, target)
            ridge = KernelRidge.fit(model.points, target.outcomes, width, noise, threads)
        return RuleFit(Smoother(ridge, temperature), out_of_fold=out_of_fold)

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        scores = self.ridge.predict(model.metric.transform(features), model.points, threads)
        return softmax(scores, self.temperature, model.target)

    def heaviest_rows(self, model: Pipeline, features: Floats, count: int, threads: Threads) -> Ints:
        return self.ridge.heaviest(model.metric.transform(features), model.points, count, threads)[0]


@dataclass(frozen=True, eq=False)
class SmootherAndVote(Rule):
    """The average of the smoother and the soft vote, with the weights that the training folds give them."""

    needs_folds = True

    smoother: Smoother | None = None  # None where the vote has all the weight
    weight: float = 0.0  # of the smoother

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        vote = SoftVote.fit(model, folds, monitor).out_of_fold
        if not folds or len(model.target) * model.target.count > _MOST_CELLS or monitor.should_stop():
            return RuleFit(cls(), out_of_fold=vote)
        smooth = Smoother.fit(model, folds, monitor)
        assert isinstance(smooth.rule, Smoother)
        both = np.array([smooth.out_of_fold, vote])
        weights = stacking_weights(both, folds.truth)
        return RuleFit(
            cls(smooth.rule if weights[0] else None, float(weights[0])), (), np.tensordot(weights, both, 1)
        )

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        parts = (self.smoother, self.weight), (SoftVote(), 1 - self.weight)
        total: Floats = np.sum(
            [
                weight * rule.predict_proba(model, features, threads)
                for rule, weight in parts
                if rule and weight
            ],
            axis=0,
        )
        return total

    def heaviest_rows(self, model: Pipeline, features: Floats, count: int, threads: Threads) -> Ints:
        rule = self.smoother if self.smoother and self.weight >= 0.5 else SoftVote()
        return rule.heaviest_rows(model, features, count, threads)


def _choose_kernel(folds: OutOfFold[FoldPoints], threads: Threads) -> tuple[float, float]:
    """Gives the width and the noise with the least squared error, on samples of the first folds."""
    choices = [(width, noise / width) for width, noise in product(_WIDTHS, _NOISES)]
    random, outcomes, samples, asked = np.random.default_rng(0), folds.target.outcomes, [], 0
    for fold, result in folds.finished:
        if asked < _TUNING_QUERIES:
            queries, points = result.kept.joined
            known = random.permutation(len(points))[:_TUNING_ROWS]
            tried = random.permutation(len(queries))[:_TUNING_QUERIES]
            samples.append(
                (points[known], outcomes[fold.train[known]], queries[tried], outcomes[fold.validation[tried]])
            )
            asked += len(tried)
    alone = Threads(1, threads.monitor)

    def squared_error(choice: tuple[float, float]) -> float:
        return sum(
            float(
                np.square(
                    KernelRidge.fit(points, known, *choice, alone).predict(queries, points, alone) - truth
                ).sum()
            )
            for points, known, queries, truth in samples
        )

    return choices[int(np.argmin(threads.map(squared_error, choices, cost=len(samples[0][0]) ** 3 / 10)))]


def _scores_of(
    folds: OutOfFold[FoldPoints], number: int, width: float, noise: float, threads: Threads
) -> Floats:
    queries, points = folds.results[number].kept.joined
    outcomes = folds.target.only(folds.folds[number].train).outcomes
    return KernelRidge.fit(points, outcomes, width, noise, threads).predict(queries, points, threads)
