import tracemalloc
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.rules import knn as vote
from lmnn_core.model.rules.knn import vote_by_k, vote_nearest, vote_per_class, vote_probabilities

ONE = Threads(1)
CLASSES = 4


def votes_by_loops(distances, labels, k):
    """`distances` are whole numbers, so ties are exact."""
    k = min(k, len(distances))
    last = sorted(distances)[k - 1]
    share = Fraction(k - sum(d < last for d in distances), distances.count(last))
    votes = [0] * CLASSES
    for distance, label in zip(distances, labels, strict=True):
        votes[label] += 1 if distance < last else share if distance == last else 0
    return votes


def winner_by_loops(distances, labels, k):
    distances, labels = distances.tolist(), labels.tolist()
    leaders = sorted(set(labels))
    for voters in range(k, 0, -1):
        votes = votes_by_loops(distances, labels, voters)
        leaders = [c for c in leaders if votes[c] == max(votes[other] for other in leaders)]
    own = {c: [d for d, label in zip(distances, labels, strict=True) if label == c] for c in leaders}
    return min(leaders, key=lambda c: Fraction(sum(own[c]), len(own[c])))


def grid(seed, count, levels):
    random = np.random.default_rng(seed)
    rows, queries = random.integers(levels, size=(count, 3)), random.integers(levels, size=(6, 3))
    return random, rows, random.integers(CLASSES, size=count), queries


tied_tables = {
    "seed": st.integers(0, 9999),
    "count": st.integers(2, 40),
    "levels": st.sampled_from([1, 2, 3, 6, 1000]),
    "k": st.integers(1, 7),
}


@given(**tied_tables, offset=st.sampled_from([0, 1e3, 1e8]))
def test_the_vote_matches_its_definition_in_any_order_and_after_a_rotation(seed, count, levels, k, offset):
    random, rows, labels, queries = grid(seed, count, levels)
    distances = ((queries[:, None] - rows) ** 2).sum(axis=2)
    expected = [[winner_by_loops(d, labels, c + 1) for c in range(min(k, count))] for d in distances]
    votes = np.array([votes_by_loops(d.tolist(), labels, k) for d in distances], float)
    turn, order = 0.1 * np.linalg.qr(random.normal(size=(3, 3))).Q, random.permutation(count)
    asked = (queries + offset) @ turn, (rows[order] + offset) @ turn, labels[order], k
    assert vote_by_k(*asked, ONE).tolist() == expected
    shares = vote_probabilities(*asked, CLASSES, ONE)
    assert shares == pytest.approx(votes / min(k, count), abs=1e-8)
    assert shares.argmax(axis=1).tolist() == vote_nearest(*asked, ONE).tolist() == [e[-1] for e in expected]


@given(**tied_tables)
def test_leave_one_out_is_the_vote_of_the_other_rows(seed, count, levels, k):
    _, rows, labels, _ = grid(seed, count, levels)
    found = vote_by_k(None, 0.3 * rows, labels, k, ONE)
    for i, row in enumerate(rows):
        others = np.delete(((rows - row) ** 2).sum(axis=1), i), np.delete(labels, i)
        assert found[i].tolist() == [winner_by_loops(*others, c + 1) for c in range(min(k, count))]


@given(**tied_tables)
def test_the_per_class_vote_measures_each_row_by_its_own_class(seed, count, levels, k):
    random, rows, labels, queries = grid(seed, count, levels)
    factors, order = random.integers(-1, 2, size=(CLASSES, 2, 3)), random.permutation(count)
    distances = (np.einsum("nrd,qnd->qnr", factors[labels], queries[:, None] - rows) ** 2).sum(axis=2)
    expected = [winner_by_loops(d, labels, k) for d in distances]
    asked = 1.0 * queries, 1.0 * rows[order], labels[order], 0.3 * factors, k
    assert vote_per_class(*asked, ONE).argmax(axis=1).tolist() == expected


@given(st.lists(st.integers(0, 3), min_size=1, max_size=9))
def test_a_drawn_vote_is_decided_by_fewer_neighbours(classes):
    def decide(voters):
        lead = Counter(voters).most_common(2)
        return lead[0][0] if len(lead) == 1 or lead[0][1] > lead[1][1] else decide(voters[:-1])

    line = np.arange(1.0, len(classes) + 1)[:, None]
    winners = vote_by_k(np.zeros((1, 1)), line, np.array(classes), len(classes), ONE)[0]
    assert list(winners) == [decide(classes[: k + 1]) for k in range(len(classes))]


@pytest.mark.parametrize("labels", [[0, 1, 0, 1], [1, 0, 1, 0]])
def test_a_draw_at_every_k_goes_to_the_nearer_class_whatever_its_name(labels):
    points = np.array([[-1.0], [1.0], [-9.0], [5.0]])
    assert vote_nearest(np.zeros((1, 1)), points, np.array(labels), 2, ONE) == labels[1]


def test_a_huge_constant_column_makes_no_ties():
    points = np.array([[1e18, 1.0], [1e18, 2.0], [1e18, 3.0]])
    assert vote_nearest(np.array([[1e18, 0.0]]), points, np.array([1, 0, 0]), 1, ONE) == 1


def test_thousands_of_duplicates_all_vote_in_little_memory():
    points, labels = np.ones((4000, 2)), np.repeat([0, 1], [1000, 3000])
    vote_probabilities(points[:1], points, labels, 3, 2, ONE)  # compiles
    tracemalloc.start()
    shares = vote_probabilities(points, points, labels, 3, 2, ONE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (shares == [0.25, 0.75]).all()
    assert peak < len(points) ** 2


def test_blocks_of_tied_queries_change_nothing(monkeypatch):
    _, rows, labels, _ = grid(0, 300, 4)
    whole = vote_by_k(None, 1.0 * rows, labels, 5, ONE)
    monkeypatch.setattr(vote, "_BLOCK_CELLS", 30)
    assert np.array_equal(vote_by_k(None, 1.0 * rows, labels, 5, ONE), whole)


def test_no_queries_give_no_rows():
    asked = np.empty((0, 2)), np.eye(2), np.arange(2), 3
    assert vote_nearest(*asked, ONE).shape == (0,)
    assert vote_probabilities(*asked, 5, ONE).shape == (0, 5)
