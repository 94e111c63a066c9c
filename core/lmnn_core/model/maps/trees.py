"""The maps that grow trees: a random forest, and boosting."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from lmnn_core.model.maps.feature_map import NO_HINTS, Hints
from lmnn_core.model.maps.tree_growing import Codes, Shape, Tree, grow, leaves_reached
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_RECIPE = """
def mapped(x, a):
    total, rows = 0, np.arange(len(x))
    for root in a["roots"]:
        node = np.full(len(x), root)
        while (a["leaf"][node] < 0).any():
            goes_left = x[rows, a["feature"][node]] <= a["threshold"][node]
            node = np.where(goes_left, a["left"][node], a["right"][node])
        total = total + a["vectors"][a["leaf"][node]]
    return total
"""

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Ranks:
    """Trees need only the order of each feature's values."""

    codes: Codes  # each cell's place in `values`
    values: tuple[Floats, ...]  # for each feature, the distinct ones in order

    @classmethod
    def of(cls, rows: Floats) -> Self:
        values, codes = zip(*(np.unique(column, return_inverse=True) for column in rows.T), strict=True)
        return cls(np.array(codes, np.int32), values)

    def leaves(self, tree: Tree) -> Ints:
        """The node that each row reaches."""
        return leaves_reached(self.codes.T, np.zeros(1, np.int64), *tree).ravel()

    def value_at(self, feature: int, codes: Floats) -> Floats:
        """Gives thresholds that part the rows as cuts at these codes do, and that are no row's value.

        Each is the mean of the four values around its gap, kept to the gap's middle half.
        """
        around = self.values[feature].take(codes.astype(np.int64) + np.arange(-1, 3)[:, None], mode="clip")
        below, above = around[1:3]
        margin = (above - below) / 4
        thresholds: Floats = around.mean(axis=0).clip(below + margin, above - margin)
        return np.where(thresholds < above, thresholds, below)  # no float lies between two adjacent ones


def indicators(labels: Ints) -> Floats:
    """Gives a 0/1 column for each class. A regression tree on these cuts as one on the classes would."""
    table: Floats = (labels[:, None] == np.unique(labels)).astype(np.float64)
    return table


def memberships(places: Ints, columns: int) -> csr_array:
    """Gives an (n, columns) table with a 1 at each of a row's `places`."""
    ends = np.arange(0, places.size + 1, places.shape[1])
    return csr_array((np.ones(places.size), places.ravel(), ends), (len(places), columns))


@dataclass(frozen=True, eq=False)
class Trees:
    """A row's columns are the sum of the vectors on the leaves that it reaches.

    The nodes of all trees are in one list, each before its children. Both children of a leaf are itself.
    """

    numpy_recipe: ClassVar[str] = _RECIPE

    roots: Ints  # (trees,)
    feature: Ints  # (nodes,)
    threshold: Floats  # a row at or below it goes left
    left: Ints
    right: Ints
    leaf: Ints  # the node's row of `vectors`; -1 unless it is a leaf
    vectors: Floats  # (leaves, columns)

    @classmethod
    def of(cls, trees: Sequence[Tree], node_vectors: Floats, ranks: Ranks) -> Self:
        """Joins trees that were grown on `ranks.codes`."""
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, codes_cut, left, right = map(np.concatenate, zip(*trees, strict=True))
        is_leaf = np.concatenate([tree.is_leaf for tree in trees])
        threshold = np.zeros(len(feature))
        for used in np.unique(feature[~is_leaf]):
            cuts = (feature == used) & ~is_leaf
            threshold[cuts] = ranks.value_at(used, codes_cut[cuts])
        left, right = np.repeat(roots, sizes) + np.stack([left, right])
        leaf = np.where(is_leaf, np.cumsum(is_leaf) - 1, -1)
        return cls(roots, feature, threshold, left, right, leaf, node_vectors[is_leaf])

    def transform(self, features: Floats) -> Floats:
        self._check(features.shape[1])
        nodes, rows = (
            (self.feature, self.threshold, self.left, self.right),
            np.require(features, float, ["C", "W"]),
        )
        columns = np.empty((len(rows), self.vectors.shape[1]))
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            reached = self.leaf[leaves_reached(rows[block], self.roots, *nodes)]
            columns[block] = memberships(reached, len(self.vectors)) @ self.vectors
        return columns

    def _check(self, features: int) -> None:
        """The trees may come from a damaged file, and the kernel would follow any index."""
        count, own = len(self.leaf), np.arange(len(self.leaf))
        children = np.stack([self.left, self.right])
        is_sound = np.where(self.leaf < 0, (children > own) & (children < count), children == own)
        is_sound &= (self.feature >= 0) & (self.feature < features) & (self.leaf < len(self.vectors))
        if not is_sound.all() or self.threshold.shape != own.shape or not np.isin(self.roots, own).all():
            raise ValueError("A tree leads in a circle, or to nothing.")

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"{type(self).__name__.lower()} {column + 1}" for column in range(self.vectors.shape[1]))


def _rounds(trees: int, monitor: Monitor, hints: Hints) -> Iterator[int]:
    """Counts the trees to grow: one at least, and none that would end after the time is up."""
    started = time.perf_counter()
    for number in range(trees):
        monitor.step("Growing trees", number / trees)
        yield number
        if hints.max_time and (time.perf_counter() - started) * (number + 2) / (number + 1) > hints.max_time:
            return


_FOREST_TREES = 80
_FOREST_SHAPE = Shape(most_leaves=128, fewest_rows=3, features_tried=0.3)
_BAGGED, _MOST_BAGGED = 0.5, 10_000  # rows for one tree: a share, and a number
_COLUMNS, _COLUMNS_PER_CLASS, _MOST_COLUMNS = 40, 4, 200


class Forest(Trees):
    """Rows are near if they share many leaves."""

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor, hints: Hints = NO_HINTS) -> Self:
        """The columns are the leading singular directions of the table of which row is in which leaf."""
        from sklearn.utils.extmath import randomized_svd

        ranks, random, n = Ranks.of(rows), np.random.default_rng(seed), len(rows)
        truth, trees, reached, nodes = indicators(labels), [], np.empty((n, _FOREST_TREES), np.int64), 0
        for number in _rounds(_FOREST_TREES, monitor, hints):
            drawn = random.permutation(n)[: min(int(_BAGGED * n) + 1, _MOST_BAGGED)]
            tree = grow(ranks.codes, drawn, truth[drawn], np.ones(len(drawn)), _FOREST_SHAPE, random, monitor)
            trees.append(tree)
            reached[:, number], nodes = nodes + ranks.leaves(tree), nodes + len(tree.left)
        columns = min(_COLUMNS + _COLUMNS_PER_CLASS * truth.shape[1], _MOST_COLUMNS, n)
        axes = randomized_svd(
            memberships(reached[:, : len(trees)], nodes), columns, n_iter=2, random_state=seed
        )[2]
        return cls.of(trees, np.ascontiguousarray(axes.T), ranks)


_BOOSTED_TREES, _RATE = 120, 0.15
_BOOSTED_SHAPE = Shape(most_leaves=32, fewest_rows=5, features_tried=0.3)
_LEAF_RIDGE = 1.0
_LARGEST_STEP = 4.0  # of one row's scores, as a tree's target
_MOST_DRAWN, _FEWEST_DRAWN = 0.7, 0.25  # shares of the rows, for one tree


class Boosted(Trees):
    """The leaves add up to a score for each class."""

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor, hints: Hints = NO_HINTS) -> Self:
        """Takes Newton steps on the log loss, with one tree a step for all classes."""
        ranks, random = Ranks.of(rows), np.random.default_rng(seed)
        truth = indicators(labels)
        scores = np.tile(np.log(truth.mean(axis=0)), (len(rows), 1))
        trees, vectors = [], []
        for _ in _rounds(_BOOSTED_TREES, monitor, hints):
            tree, steps, leaves = _next_tree(ranks, truth, scores, random, monitor)
            scores += steps[leaves]
            trees.append(tree)
            vectors.append(steps)
        return cls.of(trees, _in_fewest_columns(np.concatenate(vectors)), ranks)


def _in_fewest_columns(steps: Floats) -> Floats:
    """Keeps all distances. Trees that a time limit cut short may have far fewer leaves than classes."""
    leaves = steps[steps.any(axis=1)]
    return steps @ np.linalg.qr(leaves.T).Q if 0 < 2 * len(leaves) < steps.shape[1] else steps


def _next_tree(
    ranks: Ranks, truth: Floats, scores: Floats, random: np.random.Generator, monitor: Monitor
) -> tuple[Tree, Floats, Ints]:
    """Gives a tree, its nodes' steps and each row's leaf. Its sample favours rows with much to learn."""
    probabilities = softmax(scores, axis=1)
    monitor.check()
    residuals, hessians = truth - probabilities, probabilities * (1 - probabilities)
    row_hessians = hessians.sum(axis=1) + 1e-6
    inclusion = np.sqrt(np.square(residuals).sum(axis=1) + 0.1 * row_hessians**2)
    inclusion = np.minimum(1, inclusion * _MOST_DRAWN / inclusion.mean())
    inclusion = np.minimum(1, inclusion * max(1, _FEWEST_DRAWN / inclusion.mean()))
    drawn = np.flatnonzero(random.random(len(truth)) < inclusion / inclusion.max())
    weights = 1 / inclusion[drawn]
    wanted = (residuals[drawn] / row_hessians[drawn, None]).clip(-_LARGEST_STEP, _LARGEST_STEP)
    tree = grow(ranks.codes, drawn, wanted, row_hessians[drawn] * weights, _BOOSTED_SHAPE, random, monitor)
    leaves, classes = ranks.leaves(tree), truth.shape[1]
    cells = (leaves[drawn, None] * classes + np.arange(classes)).ravel()
    residual, hessian = (
        np.bincount(cells, (each[drawn] * weights[:, None]).ravel(), len(tree.left) * classes)
        for each in (residuals, hessians)
    )
    return tree, (_RATE * (1 - 1 / classes) * residual / (hessian + _LEAF_RIDGE)).reshape(-1, classes), leaves


_NUMBER_TREES, _NUMBER_RATE, _NUMBER_DRAWN, _NUMBER_LEAF_RIDGE = 300, 0.05, 0.6, 3.0
_NUMBER_LEAVES = 24, 64  # the fewest and the most; between them, one for every hundred rows


def boost_numbers(rows: Floats, outcomes: Floats, seed: int, monitor: Monitor) -> Boosted:
    """Boosts on the squared error. The one column of the result predicts `outcomes`, whose mean is 0."""
    ranks, random, residuals = Ranks.of(rows), np.random.default_rng(seed), outcomes.copy()
    shape = Shape(int(np.clip(len(rows) // 100, *_NUMBER_LEAVES)), fewest_rows=3, features_tried=0.3)
    trees, vectors, count = [], [], int(_NUMBER_DRAWN * len(rows)) + 1
    for _ in range(_NUMBER_TREES):
        drawn = np.sort(random.permutation(len(rows))[:count])
        tree = grow(ranks.codes, drawn, residuals[drawn, None], np.ones(count), shape, random, monitor)
        leaves, nodes = ranks.leaves(tree), len(tree.left)
        sums, sizes = (np.bincount(leaves[drawn], each, nodes) for each in (residuals[drawn], None))
        steps = _NUMBER_RATE * sums / (sizes + _NUMBER_LEAF_RIDGE)
        residuals -= steps[leaves]
        trees.append(tree)
        vectors.append(steps[:, None])
    return Boosted.of(trees, np.concatenate(vectors), ranks)
