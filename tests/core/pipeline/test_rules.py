from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelled import ONE_CORE, blobs
from lmnn_core.choices import RULES
from lmnn_core.errors import Cancelled
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.monitor import Monitor
from lmnn_core.pipeline.rules import predicting as rules
from lmnn_core.pipeline.rules.energy import least_energy

ONE = Threads(1)


def energy_by_loops(query, label, rows, labels, factor, targets, mu, chooser):
    def distance(a, b, by=factor):
        return np.sum((by @ (a - b)) ** 2)

    members = sorted(np.flatnonzero(labels == label), key=lambda j: distance(query, rows[j], chooser))
    strangers = np.flatnonzero(labels != label)
    energy = 0
    for j in members[: targets.shape[1]]:
        energy += (1 - mu) * distance(query, rows[j])
        for other in strangers:
            energy += mu * max(0, 1 + distance(query, rows[j]) - distance(query, rows[other]))
    for i in strangers:
        for j in targets[i]:
            energy += mu * max(0, 1 + distance(rows[i], rows[j]) - distance(rows[i], query))
    return energy


@given(
    seed=st.integers(0, 999),
    k=st.integers(1, 3),
    mu=st.floats(0.1, 0.9),
    learned=st.booleans(),
    grid=st.booleans(),
)
def test_the_energy_rule_matches_its_definition(seed, k, mu, learned, grid):
    rows, labels = blobs(18, seed=seed, apart=0.7)
    random = np.random.default_rng(seed)
    queries, factor = random.normal(size=(3, 3)), random.normal(size=(2, 3))
    if grid and not learned:  # ties between targets
        rows, queries = rows.round(), queries.round()
    targets = find_targets(rows, labels, k, ONE)
    found, energies = least_energy(queries, rows, labels, factor, targets, mu, ONE, learned)
    chooser = factor if learned else np.eye(3)
    for query, label, energy in zip(queries, found, energies, strict=True):
        expected = [energy_by_loops(query, c, rows, labels, factor, targets, mu, chooser) for c in range(3)]
        assert energy == pytest.approx(min(expected))
        assert energy == pytest.approx(expected[label])


def test_a_class_of_one_row_does_not_win_by_having_fewer_targets():
    rows, labels = np.array([[-1.0], [-1.1], [-1.2], [-1.3], [1.8]]), np.array([0, 0, 0, 0, 2])
    targets = find_targets(rows, labels, 3, ONE)
    found, _ = least_energy(np.array([[0.0], [1.7]]), rows, labels, np.eye(1), targets, 0.01, ONE)
    assert found.tolist() == [0, 2]


@given(seed=st.integers(0, 999), voters=st.integers(1, 9))
def test_the_per_class_vote_measures_each_row_by_its_own_class(seed, voters):
    rows, labels = blobs(20, seed=seed, apart=0.3)
    random = np.random.default_rng(seed)
    queries, factors = random.normal(size=(8, 3)), random.normal(size=(3, 2, 3))
    expected = []
    for query in queries:
        distances = [np.sum((factors[c] @ (query - row)) ** 2) for row, c in zip(rows, labels, strict=True)]
        votes = labels[np.argsort(distances)[:voters]].tolist()
        while len(lead := Counter(votes).most_common(2)) > 1 and lead[0][1] == lead[1][1]:
            votes.pop()
        expected.append(lead[0][0])
    assert rules.vote_per_class(queries, rows, labels, factors, voters, ONE).tolist() == expected


@pytest.mark.parametrize("rule", RULES)
def test_blocks_of_queries_change_nothing_and_can_be_stopped(rule, monkeypatch):
    rows, labels = blobs()
    queries, _ = blobs(50, seed=1)
    factors = np.random.default_rng(0).normal(size=(3, 3, 3))
    model = (
        rows,
        labels,
        factors[0],
        find_targets(rows, labels, 3, ONE),
        factors,
        replace(ONE_CORE, rule=rule),
    )
    whole = rules.predict(queries, *model)
    monkeypatch.setattr(rules, "_BLOCK_CELLS", 100)
    assert np.array_equal(rules.predict(queries, *model), whole)
    assert len(set(whole)) > 1
    assert rules.predict(queries[:0], *model).shape == (0,)
    with pytest.raises(Cancelled):
        rules.predict(queries, *model, Monitor(should_stop=lambda: True))
