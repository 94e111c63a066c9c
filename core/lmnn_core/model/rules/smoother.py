"""The kernel smoother: kernel ridge regression of each class's 0/1 column, then a softmax.

A vote reads the nearest rows, and the smoother the trend of a whole neighbourhood.
"""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.kernel_ridge import KernelRidge, predict_on_grid
from lmnn_core.model.pipeline import Pipeline, Rule, RuleFit
from lmnn_core.model.probabilities import softmax, softmax_temperature, stacking_weights
from lmnn_core.model.rules.soft_vote import SoftVote
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold
from lmnn_core.validation.splits import Fold

_WIDTHS = np.array([1.0, 8.0])  # in median distances
_NOISES = np.array([0.01, 0.1, 1.0])  # over the width: a wide kernel varies that much less
# Of Matérn's kernel. Spectra hold little noise, and their trends are nearly linear.
SPECTRAL_GRID = (
    np.array([1.0, 5.0]),
    np.array([[1e-4, 1e-3, 0.01, 0.1], [1e-7, 3e-6, 1e-4, 3e-3]]),
)
_UNTUNED = 1.0, 0.1, 0.15  # width, noise and temperature, where no row could be held out
_TUNING_ROWS = 500  # the best noise is the data's own, so a sample finds it
_MOST_CELLS = 20_000_000  # rows × classes


@dataclass(frozen=True, eq=False)
class Smoother(Rule):
    needs_folds = True

    ridge: KernelRidge
    temperature: float

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        return cls.on_grid(model, folds, (_WIDTHS, _NOISES / _WIDTHS[:, None]), monitor)

    @staticmethod
    def on_grid(
        model: Pipeline,
        folds: OutOfFold[FoldPoints] | None,
        grid: tuple[Floats, Floats],
        monitor: Monitor,
        is_matern: bool = False,
    ) -> RuleFit:
        """Fits it with the best of the grid's widths, and of that width's noises."""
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
                width, noise, _ = choose_kernel(folds, *grid, threads, is_matern)
                scores = smooth_folds(folds, width, noise, threads, is_matern)
                temperature = softmax_temperature(scores, folds.truth, target)
                out_of_fold = softmax(scores, temperature, target)
            ridge = KernelRidge.fit(model.points, target.outcomes, width, noise, threads, is_matern)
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
        try:  # the vote can do without it, so Stop need not wait
            smooth = Smoother.fit(model, folds, replace(monitor, should_abandon=monitor.should_stop))
        except Cancelled:
            monitor.finishing().check()
            return RuleFit(cls(), out_of_fold=vote)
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


def choose_kernel(
    folds: OutOfFold[FoldPoints], widths: Floats, noises: Floats, threads: Threads, is_matern: bool = False
) -> tuple[float, float, float]:
    """Gives the width and the noise with the least squared error on samples of the first folds, and that."""

    def squared_errors(entry: tuple[Fold, FoldResult[FoldPoints]]) -> Floats:
        (fold, result), random = entry, np.random.default_rng(0)
        queries, points = result.kept.joined
        known, asked = (random.permutation(len(each))[:_TUNING_ROWS] for each in (points, queries))
        outcomes, truth = (
            folds.target.only(rows).outcomes for rows in (fold.train[known], fold.validation[asked])
        )
        predictions = predict_on_grid(queries[asked], points[known], outcomes, widths, noises, is_matern)
        errors: Floats = np.square(predictions - truth).sum(axis=(2, 3))
        return errors

    enough = (
        np.searchsorted(np.cumsum([len(fold.validation) for fold, _ in folds.finished]), _TUNING_ROWS) + 1
    )
    cost = min(len(folds.target), _TUNING_ROWS) ** 3 / 10
    errors = np.sum(threads.map(squared_errors, folds.finished[: max(int(enough), 2)], cost), axis=0)
    best = np.unravel_index(errors.argmin(), errors.shape)
    return float(widths[best[0]]), float(noises[best]), float(errors[best])


def smooth_folds(
    folds: OutOfFold[FoldPoints], width: float, noise: float, threads: Threads, is_matern: bool = False
) -> Floats:
    """Gives the smoother's scores for the held-out rows of all folds."""
    scores = []
    for fold, result in folds.finished:
        queries, points = result.kept.joined
        outcomes = folds.target.only(fold.train).outcomes
        ridge = KernelRidge.fit(points, outcomes, width, noise, threads, is_matern)
        scores.append(ridge.predict(queries, points, threads))
    return np.vstack(scores)
