import numpy as np
import pytest
from scipy.optimize import approx_fprime

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.rules.soft_vote import soft_shares
from lmnn_core.model.temperature import HeldOut, Voters, learn_rates

ONE = Threads(1)


def signal_and_noise(known, held=600):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=known + held)
    parts = (
        random.normal(size=(known + held, 2)) + 1.5 * labels[:, None],
        random.normal(size=(known + held, 5)),
    )
    return HeldOut(
        tuple(part[:known] for part in parts),
        labels[:known],
        tuple(part[known:] for part in parts),
        labels[known:],
    )


def test_the_gradient_matches_finite_differences():
    voters, rates = Voters.of(signal_and_noise(60), np.ones(2), 100, ONE), np.array([0.7, 0.4])
    expected = approx_fprime(rates - 5e-3, lambda each: voters.surprise(each)[0], 1e-2)
    np.testing.assert_allclose(voters.surprise(rates)[1], expected, rtol=0.05)


@pytest.mark.parametrize("known", [100, 3000])
def test_the_rates_do_as_well_as_a_grid_over_all_voters_and_silence_a_part_of_noise(known):
    fold = signal_and_noise(known)

    def log_loss(rates):
        shares = soft_shares(*fold.weighted(np.array(rates)), fold.known_labels, 2, 1.0, ONE)
        return -np.log(shares[np.arange(len(shares)), fold.query_labels] + 0.01).mean()

    rates = learn_rates([fold], ONE)
    grid = [(first, second) for first in (0.3, 1, 3, 10) for second in (0.001, 0.1, 1)]
    assert log_loss(rates) < min(map(log_loss, grid)) + 0.003
    assert rates[1] < rates[0] / 10


def test_parts_in_which_all_rows_coincide_get_a_finite_rate():
    labels = np.arange(20) % 2
    rates = learn_rates([HeldOut((np.zeros((20, 1)),), labels, (np.zeros((20, 1)),), labels)], ONE)
    assert 0 < rates[0] < np.inf
