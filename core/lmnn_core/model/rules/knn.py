"""The paper's rule: the vote of the k nearest rows, which does not depend on the order of the training rows.

Rows tied at the k-th distance share the votes that are left. A draw is decided by lowering k, then for the
class whose rows are nearer on average, and only then for the lower label.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmnn_core.data.target import Numbers, Target
from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import farthest_tie, rounding_slacks
from lmnn_core.geometry.neighbours import count_within, nearest
from lmnn_core.model.pipeline import Pipeline, Rule
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes


@dataclass(frozen=True)
class MajorityVote(Rule):
    @classmethod
    def fold_scores(
        cls, queries: Floats, points: Floats, target: Target, settings: FitSettings, threads: Threads
    ) -> Floats:
        return vote_probabilities(queries, points, target.labels, settings.voters, target.count, threads)

    def predict(self, model: Pipeline, features: Floats, threads: Threads) -> Outcomes:
        queries = model.metric.transform(features)
        return predict_by_k(queries, model.points, model.target, model.settings.voters, threads)[:, -1]

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        queries, target = model.metric.transform(features), model.target
        shares = vote_probabilities(
            queries, model.points, target.labels, model.settings.voters, target.count, threads
        )
        if model.class_weights is None:
            return shares
        # No weight could lift a share of 0, so one part in n + 1 goes by the classes' sizes.
        smoothed: Floats = (len(target) * shares + target.sizes / len(target)) / (len(target) + 1)
        return smoothed


_BLOCK_CELLS = 2_000_000  # queries × classes that are held at once
_NUDGE = 1e-9  # puts the winner of a draw ahead in the probabilities


class _Space(NamedTuple):
    """Queries and some training rows, in the coordinates where the distance to those rows is measured."""

    queries: Floats
    points: Floats
    labels: Ints


_Spaces = Callable[[Ints | slice], Iterable[_Space]]  # of the chosen queries; each class is in one space


class _Outcome(NamedTuple):
    winners: Ints  # (queries, k) column c is the choice of the c + 1 nearest
    probabilities: Floats  # (queries, classes) of the vote of all k; no columns unless asked for


def predict_by_k(
    queries: Floats | None, points: Floats, target: Target, voters: int, threads: Threads
) -> Outcomes:
    """Gives what `vote_by_k` does, and for numbers the mean of the c + 1 nearest in column c."""
    if not isinstance(target, Numbers):
        return vote_by_k(queries, points, target.labels, voters, threads)
    found = nearest(points, min(voters, len(points)), threads, queries)[0]
    sums, counts = np.cumsum(np.append(target.tame, 0)[found], axis=1), np.cumsum(found >= 0, axis=1)
    means: Floats = sums / counts.clip(min=1)
    return means


def vote_nearest(queries: Floats, points: Floats, labels: Ints, voters: int, threads: Threads) -> Ints:
    return vote_by_k(queries, points, labels, voters, threads)[:, -1]


def vote_probabilities(
    queries: Floats, points: Floats, labels: Ints, voters: int, classes: int, threads: Threads
) -> Floats:
    """Gives each class's share of the votes, which is largest at the class of `vote_nearest`."""
    return _elect(
        _one_space(queries, points, labels), len(queries), labels, voters, threads, classes
    ).probabilities


def vote_by_k(queries: Floats | None, points: Floats, labels: Ints, voters: int, threads: Threads) -> Ints:
    """Gives (queries, min(voters, points)), where column c is the class that the c + 1 nearest choose.

    Without `queries`, each point is judged by the others.
    """
    asked = points if queries is None else queries
    spaces = _one_space(asked, points, labels)
    return _elect(spaces, len(asked), labels, voters, threads, leave_one_out=queries is None).winners


def vote_per_class(
    queries: Floats, rows: Floats, labels: Ints, class_components: Floats, voters: int, threads: Threads
) -> Floats:
    """Gives each class's share of the votes, with each training row measured by its own class's metric."""
    spaces = _class_spaces(queries, rows, labels, class_components)
    return _elect(spaces, len(queries), labels, voters, threads, len(class_components)).probabilities


def _one_space(queries: Floats, points: Floats, labels: Ints) -> _Spaces:
    return lambda chosen: [_Space(queries[chosen], points, np.asarray(labels, np.int64))]


def _class_spaces(queries: Floats, rows: Floats, labels: Ints, class_components: Floats) -> _Spaces:
    def spaces(chosen: Ints | slice) -> Iterator[_Space]:
        asked = queries[chosen]
        for label in np.unique(labels):
            members, factor = rows[labels == label], class_components[label].T
            yield _Space(asked @ factor, members @ factor, np.full(len(members), label, np.int64))

    return spaces


def _elect(
    spaces: _Spaces,
    count: int,
    labels: Ints,
    voters: int,
    threads: Threads,
    probability_columns: int = 0,
    leave_one_out: bool = False,
) -> _Outcome:
    """A query without ties is settled by its k nearest. The others cost a second search, to count."""
    k, classes = min(voters, len(labels)), max(int(labels.max()) + 1, probability_columns)
    # One more than k shows whether the k-th is tied.
    ballots, distances, slacks = _nearest_classes(spaces(slice(None)), count, k + 1, threads, leave_one_out)
    winners, votes = np.empty((count, k), np.int64), np.zeros((count, probability_columns))
    _count_whole_votes(ballots, classes, winners, votes)

    is_tied, reaches = _find_ties(distances, slacks)
    tied, size = np.flatnonzero(is_tied), _BLOCK_CELLS // classes + 1
    for start in range(0, len(tied), size):
        block = tied[start : start + size]
        within, mean_distances = np.zeros((len(block), classes), np.int64), np.zeros((len(block), classes))
        for space in spaces(block):
            present, members = np.unique(space.labels, return_inverse=True)
            within[:, present] = count_within(space.points, members, threads, space.queries, reaches[block])
            mean_distances[:, present] = _summed_distances(space.queries, space.points, members)
        sizes = np.tile(np.bincount(labels, minlength=classes), (len(block), 1))
        if leave_one_out:
            own = np.arange(len(block)), labels[block]
            within[own] -= 1
            sizes[own] -= 1
        mean_distances /= np.maximum(sizes, 1)
        _count_shared_votes(block, ballots, distances, slacks, within, mean_distances, winners, votes)
    return _Outcome(winners, _probabilities(votes, winners[:, -1]) if probability_columns else votes)


def _nearest_classes(
    spaces: Iterable[_Space], count: int, k: int, threads: Threads, leave_one_out: bool
) -> tuple[Ints, Floats, Floats]:
    """The classes (-1 where rows run out) and squared distances of the k nearest, and each query's slack."""
    ballots, distances, slacks = np.full((count, k), -1), np.full((count, k), np.inf), np.zeros(count)
    for place, (queries, points, labels) in enumerate(spaces):
        found, found_distances = nearest(points, k, threads, None if leave_one_out else queries)
        found = np.append(labels, -1)[found]
        slacks = np.maximum(slacks, rounding_slacks(queries, points))
        if not place:
            ballots, distances = found, found_distances
            continue
        changed = np.flatnonzero(found_distances[:, 0] < distances[:, -1])
        both_distances = np.hstack([distances[changed], found_distances[changed]])
        order = np.argsort(both_distances, axis=1)[:, :k]
        ballots[changed] = np.take_along_axis(np.hstack([ballots[changed], found[changed]]), order, axis=1)
        distances[changed] = np.take_along_axis(both_distances, order, axis=1)
    return ballots, distances, slacks


def _summed_distances(queries: Floats, points: Floats, labels: Ints) -> Floats:
    """Sums each query's squared distances to each class's rows, from its mean and scatter."""
    sizes = np.bincount(labels)
    means = (
        np.add.reduceat(points[np.argsort(labels, kind="stable")], np.cumsum(sizes) - sizes) / sizes[:, None]
    )
    offsets = points - means[labels]
    scatter = np.bincount(labels, np.einsum("ij,ij->i", offsets, offsets))
    to_means = np.column_stack([np.square(queries - mean).sum(axis=1) for mean in means])
    summed: Floats = sizes * to_means + scatter
    return summed


def _probabilities(votes: Floats, winners: Ints) -> Floats:
    won = np.arange(len(votes)), winners
    is_drawn = np.count_nonzero(votes == votes[won][:, None], axis=1) > 1
    votes[won] += _NUDGE * is_drawn * np.maximum(votes[won], 1)
    probabilities: Floats = votes / votes.sum(axis=1, keepdims=True)
    return probabilities


@kernel
def _count_whole_votes(ballots: Ints, classes: int, winners: Ints, votes: Floats) -> None:
    counts, k = np.zeros(classes, np.int64), winners.shape[1]
    for i in range(len(ballots)):
        winner, most = 0, 0
        for place in range(k):
            label = ballots[i, place]
            if label >= 0:
                counts[label] += 1
                # Drawing level doesn't take the lead, which is what lowering k would decide.
                if counts[label] > most:
                    winner, most = label, counts[label]
                if votes.shape[1]:
                    votes[i, label] += 1
            winners[i, place] = winner
        for place in range(k):
            counts[ballots[i, place]] = 0


@inlined
def _end_of_tie(distances: Floats, start: int, slack: float) -> int:
    """The place after the last that is tied with `start`."""
    end, reach = start + 1, farthest_tie(distances[start], slack)
    while end < len(distances) and distances[end] <= reach:
        end += 1
    return end


@kernel
def _find_ties(distances: Floats, slacks: Floats) -> tuple[Bools, Floats]:
    """Whether any of a query's k voters is in a tie, and the squared distance of its last tie."""
    is_tied, reaches = np.zeros(len(distances), np.bool_), np.zeros(len(distances))
    for i in range(len(distances)):
        start = 0
        while start < distances.shape[1] - 1 and distances[i, start] < np.inf:
            end = _end_of_tie(distances[i], start, slacks[i])
            is_tied[i] |= end > start + 1
            reaches[i], start = farthest_tie(distances[i, start], slacks[i]), end
    return is_tied, reaches


@kernel
def _count_shared_votes(
    block: Ints,
    ballots: Ints,
    distances: Floats,
    slacks: Floats,
    within: Ints,
    mean_distances: Floats,
    winners: Ints,
    votes: Floats,
) -> None:
    """`within` counts each class's rows up to the last tie. `mean_distances` are squared."""
    k, classes = winners.shape[1], within.shape[1]
    nearer, tied = np.empty(classes, np.int64), np.empty(classes, np.int64)
    # Row c holds the votes of the c + 1 nearest, times the tie's size: whole numbers keep draws exact.
    tallies = np.empty((k, classes), np.int64)
    for row, i in enumerate(block):
        nearer[:], start = 0, 0
        while start < k:
            end = _end_of_tie(distances[i], start, slacks[i])
            if end >= k or distances[i, end] == np.inf:
                end = k
                for label in range(classes):
                    tied[label] = within[row, label] - nearer[label]
            else:
                tied[:] = 0
                for place in range(start, end):
                    tied[ballots[i, place]] += 1
            size = tied.sum()
            for place in range(start, end):
                left = min(place + 1 - start, size)
                for label in range(classes):
                    tallies[place, label] = nearer[label] * size + tied[label] * left
                winners[i, place] = _winner(tallies, place, mean_distances[row], slacks[i])
            for label in range(classes):
                nearer[label] += tied[label]
            start = end
        for label in range(min(classes, votes.shape[1])):
            votes[i, label] = tallies[k - 1, label]


@inlined
def _winner(tallies: Ints, place: int, mean_distances: Floats, slack: float) -> int:
    winner = 0
    for rival in range(1, len(mean_distances)):
        if tallies[place, rival]:
            lowered = place
            while lowered and tallies[lowered, rival] == tallies[lowered, winner]:
                lowered -= 1
            lead = tallies[lowered, rival] - tallies[lowered, winner]
            if lead > 0 or (
                lead == 0 and farthest_tie(mean_distances[rival], slack) < mean_distances[winner]
            ):
                winner = rival
    return winner
