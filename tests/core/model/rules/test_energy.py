import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelled import blobs
from lmnn_core.data.target import Classes
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.model.rules.energy import energies

ONE = Threads(1)


def least_energy(queries, rows, labels, *rest):
    found = energies(queries, rows, Classes.of(labels), *rest, reach=0.0)
    return found.argmin(axis=1), found.min(axis=1)


def energy_by_loops(query, label, rows, labels, factor, targets, mu, chooser):
    def distance(a, b, by=factor):
        return np.sum((by @ (a - b)) ** 2)

    keys = {j: round(distance(query, rows[j], chooser), 10) for j in np.flatnonzero(labels == label)}
    k, ranked = targets.shape[1], sorted(keys.values())
    last = ranked[k - 1]
    share = (k - ranked.index(last)) / ranked.count(last)
    strangers = np.flatnonzero(labels != label)
    energy = 0
    for j, key in keys.items():
        weight = 1 if key < last else share if key == last else 0
        energy += weight * (1 - mu) * distance(query, rows[j])
        for other in strangers:
            energy += weight * mu * max(0, 1 + distance(query, rows[j]) - distance(query, rows[other]))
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
def test_the_energy_rule_matches_its_definition_in_any_order(seed, k, mu, learned, grid):
    rows, labels = blobs(18, seed=seed, apart=0.7)
    random = np.random.default_rng(seed)
    queries, factor = random.normal(size=(3, 3)), random.normal(size=(2, 3))
    if grid:
        rows, queries = 0.7 * (rows > 0), 0.7 * (queries > 0)
    targets = find_targets(rows, labels, k, ONE)
    chooser = factor if learned else np.eye(3)
    expected = [
        [energy_by_loops(query, c, rows, labels, factor, targets, mu, chooser) for c in range(3)]
        for query in queries
    ]
    embed, choose_by = (lambda rows: rows @ factor.T), None if learned else np.array
    winners, least = least_energy(queries, rows, labels, embed, targets, mu, ONE, choose_by)
    assert least == pytest.approx(np.min(expected, axis=1))
    every = energies(queries, rows, Classes.of(labels), embed, targets, mu, ONE, choose_by)
    np.testing.assert_allclose(every, expected, rtol=1e-6, atol=1e-7)

    order = random.permutation(len(rows))
    shuffled = rows[order], labels[order], embed, np.argsort(order)[targets[order]], mu
    assert np.array(expected)[np.arange(len(queries)), winners] == pytest.approx(least)
    assert np.array_equal(least_energy(queries, *shuffled, ONE, choose_by)[0], winners)


def test_a_class_of_one_row_does_not_win_by_having_fewer_targets():
    rows, labels = np.array([[-1.0], [-1.1], [-1.2], [-1.3], [1.8]]), np.array([0, 0, 0, 0, 2])
    targets = find_targets(rows, labels, 3, ONE)
    found, _ = least_energy(np.array([[0.0], [1.7]]), rows, labels, np.array, targets, 0.01, ONE)
    assert found.tolist() == [0, 2]


@pytest.mark.parametrize("names", [[0, 1], [1, 0]])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_equal_energies_go_to_the_nearer_class_whatever_its_name_or_place(names, order):
    rows = np.array([[-3.0], [-3.0], [-9.0], [-9.0], [3.0], [3.0], [5.0], [5.0]])[order]
    labels = np.repeat(names, 4)[order]
    asked = np.zeros((1, 1)), rows, labels, np.array, find_targets(rows, labels, 1, ONE), 0.5
    assert least_energy(*asked, ONE)[1] == pytest.approx([5.5])
    assert least_energy(*asked, ONE)[0] == names[1]
