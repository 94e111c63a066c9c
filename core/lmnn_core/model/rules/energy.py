"""The energy rule: a new row takes the label under which it would add the least to the LMNN loss.

Rows tied for a query's last target share that place. Of classes with equal energy, the one whose rows are
nearer on average wins, and only then the lower label.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lmnn_core.data.target import Target
from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import farthest_tie, nearest_tie, padded, rounding_slacks, squared_distance
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.geometry.triplets import Triplets, perimeters
from lmnn_core.model.pipeline import Pipeline, Rule
from lmnn_core.model.probabilities import softmax
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints

Embedding = Callable[[Floats], Floats]
_BLOCK_PAIRS = 2_000_000  # bounds the wait after Stop
_HINGE_ROUNDING = 1e-12  # what is left of a hinge that is exactly closed
_NEGLIGIBLE = 30.0  # temperatures above the least energy
_NUDGE = 1e-9  # puts the losers of a draw behind


@dataclass(frozen=True)
class LeastEnergy(Rule):
    """A class's score is minus its energy."""

    has_softmax = True

    @classmethod
    def fold_scores(
        cls, queries: Floats, points: Floats, target: Target, settings: FitSettings, threads: Threads
    ) -> Floats:
        targets = find_targets(points, target.labels, settings.solver.n_neighbors, threads)
        return -energies(queries, points, target, np.asarray, targets, settings.solver.mu, threads)

    def predict(self, model: Pipeline, features: Floats, threads: Threads) -> Ints:
        found: Ints = self._energies(model, features, 0.0, threads).argmin(axis=1)
        return found

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        temperature = model.score_temperature
        return softmax(
            -self._energies(model, features, _NEGLIGIBLE * temperature, threads), temperature, model.target
        )

    def _energies(self, model: Pipeline, features: Floats, reach: float, threads: Threads) -> Floats:
        metric, solver = model.metric, model.settings.solver
        # A query's targets are chosen as the training rows' were: after one pass, by plain distance.
        choose_by = metric.target_space if solver.passes == 1 and not metric.is_blend else None
        known = model.training.features, model.target, metric.transform, metric.targets
        return energies(features, *known, solver.mu, threads, choose_by, reach)


def energies(
    queries: Floats,
    rows: Floats,
    target: Target,
    embed: Embedding,
    targets: Ints,
    mu: float,
    threads: Threads,
    choose_by: Embedding | None = None,
    reach: float = np.inf,
) -> Floats:
    """Gives (queries, classes). An energy that is more than `reach` above the least may be given as any such.

    `embed` is the metric. A query's targets are its nearest rows of a class under `choose_by`, or the metric.
    """
    labels, found = target.labels, np.full((len(queries), target.count), np.inf)
    triplets = Triplets.of(labels, targets)
    rows = rows[triplets.order]
    points, query_points = padded(embed(rows)), padded(embed(queries))
    slacks = rounding_slacks(query_points, points)
    if choose_by is None:
        key_slacks = slacks
        rows, queries = points[:0], query_points[:0]
    else:
        rows, queries = padded(choose_by(rows)), padded(choose_by(queries))
        key_slacks = rounding_slacks(queries, rows)
    target_distances = triplets.target_distances(points)
    radii = perimeters(target_distances) + 1
    bounds: Ints = np.append(0, np.unique(triplets.class_ends))
    classes = labels[triplets.order[bounds[:-1]]]
    by_label: Ints = np.argsort(classes)
    count, size = len(query_points), _BLOCK_PAIRS // len(points) + 1

    def judge(start: int) -> None:
        span = slice(start, start + size)
        asked = query_points[span], queries[span], slacks[span], key_slacks[span]
        found[span, classes] = _energies(
            *asked, points, rows, bounds, by_label, target_distances, radii, float(mu), float(reach)
        )

    threads.map(judge, range(0, count, size), cost=count * points.size)
    return found


@kernel
def _energies(
    query_points: Floats,
    queries: Floats,
    slacks: Floats,
    key_slacks: Floats,
    points: Floats,
    rows: Floats,
    bounds: Ints,
    by_label: Ints,
    target_distances: Floats,
    radii: Floats,
    mu: float,
    window: float,
) -> Floats:
    """Targets are chosen by their *keys*: Euclidean distances, or the metric's where `rows` is empty."""
    (n, k), classes = target_distances.shape, len(bounds) - 1
    energies = np.full((len(query_points), classes), np.inf)
    distances, keys, smallest = np.empty(n), np.empty(n), np.empty(k)
    # A class's targets fill the start of its own span of these, up to its entry in `ends`.
    chosen, weights, ends = np.empty(n), np.empty(n), np.empty(classes, np.int64)
    invaded, mean_distances, least = np.empty(classes), np.empty(classes), np.empty(classes)
    for query in range(len(query_points)):
        for c in range(classes):
            start, stop = bounds[c], bounds[c + 1]
            smallest[:], reach, end, invasion, summed = np.inf, np.inf, start, 0.0, 0.0
            for i in range(start, stop):
                distances[i] = distance = squared_distance(query_points, query, points, i)
                key = squared_distance(queries, query, rows, i) if len(rows) else distance
                summed += distance
                if key <= reach:  # a candidate, until nearer rows turn up
                    keys[end], chosen[end], end = key, distance, end + 1
                    if key < smallest[k - 1]:
                        _keep_smallest(smallest, key)
                        reach = farthest_tie(smallest[k - 1], key_slacks[query])
                if distance < radii[i]:
                    for slot in range(k):
                        invasion += max(1 + target_distances[i, slot] - distance, 0.0)
            ends[c], pull = _choose_targets(keys, chosen, weights, start, end, smallest, key_slacks[query])
            invaded[c], mean_distances[c], least[c] = invasion, summed / (stop - start), (1 - mu) * pull
        all_invaded = invaded.sum()
        for c in range(classes):
            least[c] += mu * (all_invaded - invaded[c])

        # The query's own impostors cost a pass over all rows, and most classes have lost without them.
        draw = np.inf  # the largest energy that is tied with the least so far
        for _ in range(classes):
            c = int(least.argmin())
            if least[c] > draw + window or least[c] == np.inf:
                break
            own = chosen[bounds[c] : ends[c]], weights[bounds[c] : ends[c]]
            energy = _with_impostors(least[c], draw + window, distances, bounds[c], bounds[c + 1], *own, mu)
            energies[query, c], least[c] = energy, np.inf
            draw = min(draw, farthest_tie(energy, slacks[query]) + mu * _HINGE_ROUNDING)
        _settle_draw(energies[query], draw, mean_distances, by_label, slacks[query])
    return energies


@inlined
def _keep_smallest(smallest: Floats, key: float) -> None:
    place = len(smallest) - 1
    while place and key < smallest[place - 1]:
        smallest[place] = smallest[place - 1]
        place -= 1
    smallest[place] = key


@inlined
def _choose_targets(
    keys: Floats, chosen: Floats, weights: Floats, start: int, stop: int, smallest: Floats, slack: float
) -> tuple[int, float]:
    """Cuts the candidates in start:stop down to the targets, and weighs them. Gives their end and pull."""
    count = min(len(smallest), stop - start)
    low, high = nearest_tie(smallest[count - 1], slack), farthest_tie(smallest[count - 1], slack)
    end, nearer = start, 0
    for i in range(start, stop):
        if keys[i] <= high:
            chosen[end], weights[end] = chosen[i], keys[i] < low
            nearer += keys[i] < low
            end += 1
    share, pull = (count - nearer) / (end - start - nearer), 0.0
    for place in range(start, end):
        # The weights sum to k, or a class too small to give k targets would win by having fewer terms.
        weights[place] = max(weights[place], share) * len(smallest) / count
        pull += weights[place] * chosen[place]
    return end, pull


@kernel
def _with_impostors(
    energy: float,
    limit: float,
    distances: Floats,
    start: int,
    stop: int,
    chosen: Floats,
    weights: Floats,
    mu: float,
) -> float:
    """Adds the hinges of the rows outside start:stop, and gives up beyond `limit`."""
    # Running sums from the farthest target inwards, so that thousands of tied targets cost one search a row.
    order = np.argsort(chosen)
    margins, weight_sums, margin_sums = chosen[order] + 1, np.zeros(len(order) + 1), np.zeros(len(order) + 1)
    for place in range(len(order) - 1, -1, -1):
        weight = mu * weights[order[place]]
        weight_sums[place] = weight_sums[place + 1] + weight
        margin_sums[place] = margin_sums[place + 1] + weight * margins[place]
    radius = margins[-1]
    for i in range(len(distances)):
        if distances[i] < radius and not start <= i < stop:
            first_open = np.searchsorted(margins, distances[i], side="right")
            energy += max(margin_sums[first_open] - weight_sums[first_open] * distances[i], 0.0)
            if energy > limit:
                break
    return energy


@inlined
def _settle_draw(energies: Floats, draw: float, mean_distances: Floats, by_label: Ints, slack: float) -> None:
    """Leaves one class with the least energy."""
    winner = -1
    for c in by_label:
        if energies[c] <= draw and (
            winner < 0 or farthest_tie(mean_distances[c], slack) < mean_distances[winner]
        ):
            winner = c
    for c in by_label:
        if energies[c] <= draw and c != winner:
            energies[c] = draw + _NUDGE * max(draw, 1.0)
