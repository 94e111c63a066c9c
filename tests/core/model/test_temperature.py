import numpy as np
import pytest
from scipy.optimize import approx_fprime

from lmnn_core.data.target import Classes
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.rules.soft_vote import soft_vote
from lmnn_core.model.temperature import FoldPoints, Voters, learn_rates
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold
from lmnn_core.validation.splits import Fold

ONE = Threads(1)


def one_fold(parts, labels, known):
    fold = Fold(np.arange(known), np.arange(known, len(labels)))
    points = FoldPoints(tuple(part[:known] for part in parts), tuple(part[known:] for part in parts))
    return OutOfFold(Classes.of(labels), [fold], {0: FoldResult(points)})


def signal_and_noise(known, validated=600):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=known + validated)
    signal = random.normal(size=(len(labels), 2)) + 1.5 * labels[:, None]
    return one_fold((signal, random.normal(size=(len(labels), 5))), labels, known)


def test_the_gradient_matches_finite_differences():
    record, rates = signal_and_noise(60), np.array([0.7, 0.4])
    voters = Voters.of(record.results[0].kept, *np.split(record.target.labels, [60]), np.ones(2), 100, ONE)
    expected = approx_fprime(rates - 5e-3, lambda each: voters.log_loss(each)[0], 1e-2)
    np.testing.assert_allclose(voters.log_loss(rates)[1], expected, rtol=0.05)


@pytest.mark.parametrize("known", [100, 3000])
def test_the_rates_do_as_well_as_a_grid_over_all_voters_and_silence_a_part_of_noise(known):
    record = signal_and_noise(known)
    ((fold, result),) = record.finished

    def log_loss(rates):
        found = soft_vote(*result.kept.weighted(np.array(rates)), record.target.only(fold.train), 1.0, ONE)
        return -np.log(found[np.arange(len(found)), record.truth.values] + 0.01).mean()

    rates = learn_rates(record, ONE)
    grid = [(first, second) for first in (0.3, 1, 3, 10) for second in (0.001, 0.1, 1)]
    assert log_loss(rates) < min(map(log_loss, grid)) + 0.003
    assert rates[1] < rates[0] / 10


def test_parts_in_which_all_rows_coincide_get_a_finite_rate():
    rates = learn_rates(one_fold([np.zeros((40, 1))], np.arange(40) % 2, 20), ONE)
    assert 0 < rates[0] < np.inf
