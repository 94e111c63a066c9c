from itertools import pairwise

import numpy as np
import pytest

from lmnn_core.data.target import Numbers


def test_bins_are_fifths_of_the_rows_in_order():
    values = np.random.default_rng(0).lognormal(size=100)
    assert Numbers(values).labels[values.argsort()].tolist() == np.repeat(range(5), 20).tolist()


@pytest.mark.parametrize("sizes", [(98, 2), (2, 98), (1, 98, 1), (40, 5, 5, 50), (5, 5)])
def test_ties_stay_in_one_bin_and_two_values_give_two_bins_at_least(sizes):
    values = np.repeat(np.arange(len(sizes), dtype=float), sizes)
    target = Numbers(values)
    assert all(len(set(target.labels[values == value])) == 1 for value in set(values))
    assert all(first <= second for first, second in pairwise(target.labels))
    assert target.can_train
    assert target.sizes.all()


def test_some_rows_get_bins_of_their_own():
    lowest = Numbers(np.arange(300.0)).only(np.arange(60))
    assert lowest.edges.tolist() == [12, 24, 36, 48]


def test_only_values_beyond_a_wide_gap_are_wild():
    ordinary = np.linspace(0, 10, 300)
    target = Numbers(np.append(ordinary, [5000, 900, -400]))
    assert target.tame.tolist() == [*ordinary, 10, 10, 0]
    assert not Numbers(np.append(ordinary, 25)).is_wild.any()
    assert not Numbers(np.geomspace(1, 1e6, 300)).is_wild.any()
    assert not Numbers(np.append(np.zeros(50), 7)).is_wild.any()  # or nothing would vary
