"""What each of the user's columns adds to one prediction: Shapley values, against the training rows.

A *walk* starts at a training row, and takes over the explained row's columns one by one, in some order.
A column's contribution is the mean change of the prediction at its step. Any map or rule will do.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lmnn_core.data.dataset import Dataset
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.columns import features_by_column, features_from, fitted_columns, input_owners
from lmnn_core.utils.arrays import Bools, Floats, Ints

_MOST_STARTS = 1000  # training rows, over which the average prediction is taken
_PAIRS, _FEWEST_STEPS, _MOST_STEPS = 5_000_000, 1500, 20_000  # for one row: steps × training rows, and steps
_MOST_MEASURED = 50  # columns; the others keep a rough figure
_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Explainer:
    """The same row always gets the same contributions, whichever others are explained with it."""

    model: Pipeline
    columns: dict[str, Ints]  # that the model was fitted on
    is_fitted: Bools  # over all columns
    starts: Floats  # (m, inputs) training rows
    predicted: Floats  # (m, classes) their probabilities, or their numbers in one column

    @classmethod
    def of(cls, model: Pipeline, dataset: Dataset, train: Ints, threads: Threads) -> Self:
        """`train` are the model's training rows in the dataset. The model has its probabilities."""
        rows = np.argsort(model.target.values, kind="stable")
        rows = rows[_evenly(np.ones(len(rows)), min(len(rows), _MOST_STARTS))]
        starts = model.preparation.inputs(dataset.values[train[rows]])
        predicted = model.probabilities_of(model.training.features[rows], threads)
        columns = fitted_columns(dataset, model.settings.preparation)
        is_fitted = np.array([name in columns for name in features_by_column(dataset)])
        return cls(model, columns, is_fitted, starts, predicted)

    @cached_property
    def average(self) -> Floats:
        mean: Floats = self.predicted.mean(axis=0)
        return mean

    def contributions(self, values: Floats, predicted: float, threads: Threads) -> Floats:
        """Gives (columns,): they add up to one row's probability of that class less the average one.

        For a number, they add up to the prediction less the average one.
        """
        found = np.zeros(len(self.is_fitted))
        found[self.is_fitted] = self._of_fitted_columns(values, predicted, threads)
        return found

    def _of_fitted_columns(self, values: Floats, predicted: float, threads: Threads) -> Floats:
        label = int(predicted) if self.model.target.count > 1 else 0
        inputs, count = self.model.preparation.inputs(values[None])[0], len(self.columns)
        row = _Row(self, inputs, label, float(self.predict(inputs[None], threads)[0, label]), threads)
        budget = int(np.clip(_PAIRS // len(self.model.target), _FEWEST_STEPS, _MOST_STEPS))
        if math.factorial(min(count, 10)) * (count - 1) * len(self.starts) <= budget:
            return row.exact()
        random, found, measured = np.random.default_rng(0), np.zeros(count), np.arange(count)
        if count > _MOST_MEASURED:
            found = row.rough(random)
            measured = np.sort(np.argsort(-np.abs(found), kind="stable")[:_MOST_MEASURED])
        found[measured] = row.sampled(measured, budget, random)
        sizes = np.abs(found)  # by which the little that sampling misses of the total is shared out
        shares = sizes / sizes.sum() if sizes.any() else np.full(count, 1 / count)
        whole: Floats = found + shares * (row.prediction - self.average[label] - found.sum())
        return whole

    @cached_property
    def owners(self) -> Ints:
        return input_owners(self.model.preparation, self.columns.values())

    def predict(self, inputs: Floats, threads: Threads) -> Floats:
        return self.model.probabilities_of(features_from(self.model.preparation, inputs.copy()), threads)


@dataclass(frozen=True, eq=False)
class _Row:
    """One row's walks. Their `ranks` are (walks, columns): the step, from 0, at which each column changes."""

    explainer: Explainer
    inputs: Floats
    label: int
    prediction: float
    threads: Threads

    def exact(self) -> Floats:
        """Walks from every start in every order."""
        starts, first = self.explainer.starts, self.explainer.predicted[:, self.label]
        orders = np.array(list(permutations(range(len(self.explainer.columns)))))
        each = np.repeat(np.arange(len(starts)), len(orders))
        mean: Floats = self._changes(starts[each], first[each], np.tile(orders, (len(starts), 1))).mean(
            axis=0
        )
        return mean

    def rough(self, random: np.random.Generator) -> Floats:
        """Walks from the mean row, there and back, which is enough to tell the columns that matter."""
        starts = np.tile(self.explainer.starts.mean(axis=0), (2, 1))
        first = self.explainer.predict(starts, self.threads)[:, self.label]
        order = random.permutation(len(self.explainer.columns))
        mean: Floats = self._changes(starts, first, np.array([order, order.max() - order])).mean(axis=0)
        return mean

    def sampled(self, measured: Ints, budget: int, random: np.random.Generator) -> Floats:
        """Walks in random orders and their reverses. The columns between two measured ones take one step."""
        first, count = self.explainer.predicted[:, self.label], len(self.explainer.columns)
        pairs = budget // (2 * min(count, 2 * len(measured) + 1))
        # A start that is predicted otherwise says more, so it is drawn more often, and counts for less.
        by_prediction = np.argsort(first, kind="stable")
        gaps = np.abs(first[by_prediction] - self.prediction)
        chances = gaps + (gaps.mean() or 1)
        drawn = _evenly(chances, pairs)
        each, weights = np.tile(by_prediction[drawn], 2), np.tile(1 / chances[drawn], 2)
        ranks = random.random((pairs, count)).argsort(axis=1)
        if len(measured) < count:
            is_measured = np.isin(np.arange(count), measured)
            before = np.array([np.sort(order[measured]).searchsorted(order) for order in ranks])
            ranks = 2 * before + is_measured
        ranks = np.vstack([ranks, (count - 1 if len(measured) == count else 2 * len(measured)) - ranks])
        changes = self._changes(self.explainer.starts[each], first[each], ranks)
        mean: Floats = weights @ changes[:, measured] / weights.sum()
        return mean

    def _changes(self, starts: Floats, first: Floats, ranks: Ints) -> Floats:
        """Gives (walks, columns): the change in the prediction at each column's step, from the `first`."""
        model, steps = self.explainer.model, int(ranks.max()) + 1
        path = np.column_stack([first, np.full((len(first), steps), self.prediction)])
        width = max(model.training.features.shape[1], model.metric.widest, model.target.count)
        size = _BLOCK_CELLS // (steps * width + starts.shape[1]) + 1
        for start in range(0, len(first) if steps > 1 else 0, size):
            self.threads.monitor.check()
            block = slice(start, start + size)
            between = self._features(starts[block], ranks[block], steps)
            path[block, 1:-1] = model.probabilities_of(between, self.threads)[:, self.label].reshape(
                -1, steps - 1
            )
        return np.take_along_axis(np.diff(path), ranks, axis=1)

    def _features(self, starts: Floats, ranks: Ints, steps: int) -> Floats:
        """Gives each walk's features after all steps but the last.

        They are affine in the inputs, so a step costs only its own inputs.
        """
        preparation, (walks, width) = self.explainer.model.preparation, starts.shape
        lines = np.arange(walks)[:, None] * steps + ranks[:, self.explainer.owners]
        sizes, places = (self.inputs - starts) / preparation.scale, np.tile(np.arange(width), walks)
        moves = csr_array((sizes.ravel(), (lines.ravel(), places)), (walks * steps, width))
        dense = moves.toarray() if preparation.axes is None else moves @ preparation.axes.T
        features: Floats = dense.reshape(walks, steps, -1)[:, :-1].cumsum(axis=1)
        features += features_from(preparation, starts.copy())[:, None]
        return features.reshape(walks * (steps - 1), -1)


def _evenly(chances: Floats, count: int) -> Ints:
    """Draws places at even steps through their chances, which leaves less to luck than a random draw."""
    drawn: Ints = np.searchsorted(np.cumsum(chances), (np.arange(count) + 0.5) * chances.sum() / count)
    return drawn
