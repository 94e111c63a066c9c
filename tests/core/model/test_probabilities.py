import numpy as np
import pytest
from scipy import special
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import KNeighborsClassifier

from labelled import ONE_CORE, blobs, training_of
from lmnn_core import LMNNClassifier
from lmnn_core.data.target import Classes
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.probabilities import softmax, softmax_temperature, stacking_weights
from lmnn_core.model.rules.energy import energies
from lmnn_core.model.training import fit_pipeline, with_probabilities

ROWS, LABELS = blobs(120, apart=0.7)


def drawn_from(probabilities):
    draws = np.random.default_rng(1).random((len(probabilities), 1))
    return Classes((draws > probabilities.cumsum(axis=1)).sum(axis=1), probabilities.shape[1])


def fitted(rule):
    settings = ONE_CORE.changed(rule=rule, n_neighbors=5, tol=0.05)
    return with_probabilities(fit_pipeline(training_of(ROWS[:80], LABELS[:80]), settings)[0])


def softened(scores, temperature, rows=80):
    return (rows * special.softmax(scores / temperature, axis=1) + 1 / 3) / (rows + 1)


def test_the_softmax_is_scipys_but_for_one_even_share_and_gives_an_unseen_class_nothing():
    scores = np.random.default_rng(0).normal(size=(5, 4)) * [1, 1, 1000, 1]
    found = softmax(scores, 0.5, Classes(np.arange(9) % 3, 4))
    np.testing.assert_allclose(found[:, :3], softened(scores[:, :3], 0.5, rows=9))
    assert not found[:, 3].any()


@pytest.mark.parametrize("temperature", [0.002, 30])
def test_the_temperature_that_drew_the_labels_is_found(temperature):
    logits = np.random.default_rng(0).normal(size=(3000, 3))
    truth = drawn_from(special.softmax(logits, axis=1))
    assert softmax_temperature(logits * temperature, truth, truth) == pytest.approx(temperature, rel=0.15)


def test_stacking_finds_the_mixture_that_drew_the_labels_and_drops_a_useless_part():
    parts = special.softmax(3 * np.random.default_rng(0).normal(size=(3, 4000, 4)), axis=2)
    weights = stacking_weights(parts, drawn_from(0.7 * parts[0] + 0.3 * parts[1]))
    assert weights == pytest.approx([0.7, 0.3, 0], abs=0.05)
    assert (weights[2], weights.sum()) == (0, pytest.approx(1))


def test_the_plain_vote_gives_the_shares_that_scikit_learn_does():
    model = fitted("knn")
    theirs = KNeighborsClassifier(5).fit(model.points, LABELS[:80]).predict_proba(model.transform(ROWS[80:]))
    np.testing.assert_allclose(model.predict_proba(ROWS[80:]), theirs, atol=1e-8)


def test_a_class_of_no_weight_is_never_named_even_with_every_vote():
    classifier = LMNNClassifier(class_weight={0: 0, 1: 1, 2: 1}).fit(*(table := blobs(apart=9)))
    np.testing.assert_allclose(classifier.predict_proba(table[0]).sum(axis=1), 1)
    assert classifier.predict(table[0]).all()


def test_the_energy_rule_gives_a_softmax_of_every_class_s_energy():
    model = fitted("energy")
    known = ROWS[:80], model.target, model.metric.transform, model.metric.targets
    every = energies(ROWS[80:], *known, 0.5, Threads(1), np.asarray)
    expected = softened(-every, model.score_temperature)
    np.testing.assert_allclose(model.predict_proba(ROWS[80:]), expected, atol=1e-9)
    assert 0.5 < expected.max(axis=1).mean() < 0.95


def test_the_per_class_rule_gives_a_softmax_of_its_own_votes():
    model = fitted("per-class")
    factors = model.class_components[LABELS[:80]]
    distances = np.square(np.einsum("nrd,qnd->qnr", factors, ROWS[80:, None] - ROWS[:80])).sum(axis=2)
    votes = np.eye(3)[LABELS[distances.argsort()[:, :5]]].mean(axis=1)
    expected = softened(votes, model.score_temperature)
    np.testing.assert_allclose(model.predict_proba(ROWS[80:]), expected, atol=1e-6)


def test_the_smoother_gives_a_softmax_of_the_kernel_ridge_of_each_class():
    model, outcomes = fitted("smooth"), np.eye(3)[LABELS[:80]]
    ridge, mean = model.rule.ridge, outcomes.mean(axis=0)
    kernel = np.exp(-euclidean_distances(model.transform(ROWS), model.points) / ridge.width)
    theirs = KernelRidge(ridge.noise, kernel="precomputed").fit(kernel[:80], outcomes - mean)
    expected = softened(mean + theirs.predict(kernel[80:]), model.rule.temperature)
    np.testing.assert_allclose(model.predict_proba(ROWS[80:]), expected, atol=1e-5)
