"""Each class gets a metric of its own, by descent from the global one. D(i,j) uses that of j's class."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import add_edge, padded, squared_distance
from lmnn_core.geometry.tiles import TILE_ROWS, close_pairs, make_tiles, pop_pair, thresholds_of
from lmnn_core.geometry.triplets import NO_TARGET, perimeters
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.problem import Problem
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints, Singles
from lmnn_core.utils.errors import InputError

MOST_ENTRIES = 20_000_000  # of all the factors; L-BFGS holds 25 times as many numbers
_FIRST_STEP = 0.05  # of the factors' length
_LEAST_ROW = 1e-2  # of a typical row's length
_SHARDS = 8  # not the number of threads, so that sums are taken in one order on any machine
_BLOCK_PAIRS = 20_000_000  # bounds the wait after Stop


def check_size(classes: int, rows: int, features: int, settings: SolverSettings) -> None:
    if classes * min(settings.n_components or rows, features) * features > MOST_ENTRIES:
        raise InputError(
            f"{classes:,} metrics on {features:,} features are too large for the per-class rule. "
            "Reduce the features with PCA first, or choose another rule."
        )


def descend(
    rows: Floats,
    labels: Ints,
    start: Solution,
    settings: SolverSettings,
    threads: Threads,
    steps: int,
    callback: Callable[[Floats], bool],
    width: float = 0.5,
) -> None:
    """Take up to `steps` steps of L-BFGS from the global metric.

    `callback` gets each step's factors, (labels.max() + 1, r, features), and says whether to go on.
    """
    problem = Problem.of(rows, labels, start.targets, replace(settings, ridge=start.ridge))
    factor = _full_rank(problem, problem.from_user_units(start.components), settings.n_components)
    if not factor.any():
        return
    loss = ClassLoss(problem, threads)
    present = labels[loss.first_rows]
    unit = _FIRST_STEP * np.sqrt(len(present)) * np.linalg.norm(factor)

    def factors_at(point: Floats) -> Floats:
        factors: Floats = factor + unit * point.reshape(-1, *factor.shape)
        return factors

    def loss_at(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss.with_gradient(factors_at(point), width)
        return value, unit * gradient.ravel()

    def on_step(intermediate_result: OptimizeResult) -> None:  # SciPy goes by this name
        factors = np.repeat(factor[None], labels.max() + 1, axis=0)
        factors[present] = factors_at(intermediate_result.x)
        if not callback(factors @ problem.whitening.T):
            raise StopIteration

    origin = np.zeros(len(present) * factor.size)
    options = {"maxiter": steps, "ftol": 1e-10}
    minimize(loss_at, origin, jac=True, method="L-BFGS-B", callback=on_step, options=options)


def _full_rank(problem: Problem, factor: Floats, rank_limit: int | None) -> Floats:
    """A row of zeros has no gradient, so no class could take up a direction that the global metric drops."""
    if not factor.any():
        return factor
    floor = _LEAST_ROW * np.linalg.norm(factor) / np.sqrt(problem.d)
    if problem.diagonal:
        return np.diag(np.maximum(factor, floor))
    _, lengths, directions = np.linalg.svd(factor, full_matrices=False)
    lifted: Floats = (np.maximum(lengths, floor)[:, None] * directions)[:rank_limit]
    return lifted


class ClassLoss:
    """This is the loss of whitened factors (classes, r, d). Where all are equal it is the global loss.

    Every call scans all pairs. None is kept, so memory does not depend on how far the classes overlap.
    """

    def __init__(self, problem: Problem, threads: Threads) -> None:
        self._problem, self._threads = problem, threads
        self._points = points = np.ascontiguousarray(problem.points[:, : problem.d])
        ends = np.unique(problem.triplets.class_ends)
        self._spans = [slice(start, stop) for start, stop in zip([0, *ends[:-1]], ends, strict=True)]
        self.first_rows = problem.triplets.order[[0, *ends[:-1]]]  # of the class that each factor is for
        targets = problem.triplets.targets
        self._has_target = targets >= 0
        self._targets = np.where(self._has_target, targets, np.arange(len(points))[:, None])
        # The pull and the ridge add up to the identity in these coordinates.
        self._ridge = np.zeros((problem.d, problem.d))
        if problem.ridge:
            self._ridge = np.eye(problem.d)
            for column in self._targets.T:
                differences = points - points[column]
                self._ridge -= (1 - problem.mu) * differences.T @ differences

    def with_gradient(self, factors: Floats, width: float) -> tuple[float, Floats]:
        """Return the loss and its gradient, with the hinge smoothed over `width` around its kink."""
        mu, points = self._problem.mu, self._points
        own = np.vstack([points[span] @ factor.T for span, factor in zip(self._spans, factors, strict=True)])
        pulls = np.column_stack([np.sum((own - own[column]) ** 2, axis=1) for column in self._targets.T])
        target_distances = np.where(self._has_target, pulls, NO_TARGET)
        squared_radii = perimeters(target_distances) + 1 + width / 2
        gradient = np.empty_like(factors)

        def push_shard(shard: int) -> tuple[float, Floats]:
            duals, push = np.zeros_like(pulls), 0.0
            for c in range(shard, len(factors), _SHARDS):
                part, by_factor = self._push(
                    self._spans[c], factors[c], target_distances, squared_radii, width, duals
                )
                push, gradient[c] = push + part, mu * by_factor
            return push, duals

        shards = self._threads.map(push_shard, range(min(_SHARDS, len(factors))), len(own) * own.size / 4)
        loss = (1 - mu) * pulls.sum() + mu * sum(push for push, _ in shards)
        weights = 1 - mu + mu * np.sum([duals for _, duals in shards], axis=0)
        for c, span in enumerate(self._spans):
            for column, weight in zip(self._targets[span].T, weights[span].T, strict=True):
                pulled = (own[span] - own[column]) * weight[:, None]
                gradient[c] += 2 * pulled.T @ (points[span] - points[column])
            shrunk = (span.stop - span.start) / len(points) * factors[c] @ self._ridge
            loss += np.sum(shrunk * factors[c])
            gradient[c] += 2 * shrunk
        if self._problem.diagonal:
            gradient *= np.eye(self._problem.d)
        return float(loss), gradient

    def _push(
        self,
        span: slice,
        factor: Floats,
        target_distances: Floats,
        squared_radii: Floats,
        width: float,
        duals: Floats,
    ) -> tuple[float, Floats]:
        """Sum the hinges whose impostor is of this class, with their gradient. This adds to `duals`."""
        embedded = self._points @ padded(factor.T)
        members, everyone = make_tiles(embedded[span], embedded)
        thresholds = thresholds_of(squared_radii, everyone.unit, len(everyone.norm_terms))
        thresholds[span] = np.inf  # a row has no impostor in its own class
        by_points, push = np.zeros_like(embedded), 0.0
        size = (_BLOCK_PAIRS // (span.stop - span.start) // TILE_ROWS + 1) * TILE_ROWS
        for start in range(0, len(embedded), size):
            self._threads.monitor.check()
            block = start, min(start + size, len(embedded))
            scanned = *everyone[:2], thresholds, *members[:2], span.start
            push += _push_block(embedded, *scanned, target_distances, width, *block, duals, by_points)
        return push, by_points[:, : len(factor)].T @ self._points


@kernel
def _push_block(
    points: Floats,
    panels: Singles,
    norm_terms: Singles,
    thresholds: Singles,
    class_panels: Singles,
    class_norm_terms: Singles,
    first: int,
    target_distances: Floats,
    width: float,
    start: int,
    stop: int,
    duals: Floats,
    by_points: Floats,
) -> float:
    no_thresholds = np.full_like(class_norm_terms, np.inf)
    push = 0.0
    for group in range(start, stop, TILE_ROWS):
        if thresholds[group : group + TILE_ROWS].min() == np.inf:
            continue
        for panel in range(len(class_panels)):
            bits = close_pairs(
                panels, norm_terms, thresholds, group, class_panels, class_norm_terms, no_thresholds, panel
            )
            while bits:
                bits, i, member = pop_pair(bits, group, panel)
                impostor = first + member
                distance, weight = squared_distance(points, i, points, impostor), 0.0
                for slot in range(target_distances.shape[1]):
                    depth = 1 + target_distances[i, slot] - distance + width / 2
                    dual = min(max(depth / width, 0.0), 1.0)
                    push += dual * (depth - dual * width / 2)
                    duals[i, slot] += dual
                    weight += 2 * dual
                add_edge(points, i, impostor, -weight, by_points)
    return push
