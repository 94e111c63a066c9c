import numpy as np
import pytest

import plain
from labelled import ONE_CORE, training_of
from lmnn_core.choices import BLEND_PARTS, MAPS
from lmnn_core.model.training import fit_pipeline
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor


def rings(n, seed=0):
    """No linear metric parts them from the noise beside them as a map does."""
    random = np.random.default_rng(seed)
    rows = random.normal(size=(n, 4))
    return rows, (np.abs(rows[:, :2]).max(axis=1) > 1).astype(np.int64)


@pytest.mark.parametrize("name", [*MAPS, "blend"])
def test_each_fit_is_optimal_and_its_objective_is_the_triple_loop_on_its_own_columns(name):
    X, y = plain.blobs(1, n=45)
    metric = fit_pipeline(training_of(X, y), ONE_CORE.changed(feature_map=name, ridge=0.3))[0].metric
    assert [part.map_name for part in metric.parts] == list(BLEND_PARTS if name == "blend" else [name])
    for part in metric.parts:
        solution, columns = part.solution, part.feature_map.transform(X)
        expected = plain.loss(columns, y, solution.targets, part.components, 0.5, ridge=0.3)
        assert (part.status, solution.certificate.objective) == ("optimal", pytest.approx(expected, rel=1e-6))
        assert solution.certificate.lower_bound >= 0.999 * expected - 1e-3


def test_a_blend_adds_its_parts_distances_with_weights_that_sum_to_1_and_beats_the_linear_metric():
    (X, y), (queries, truth), soft = (
        rings(200),
        rings(500, 1),
        ONE_CORE.changed(rule="soft", ridge=0.3, tol=0.05),
    )
    blend, linear = (
        fit_pipeline(training_of(X, y), soft.changed(feature_map=name))[0] for name in ("blend", "linear")
    )
    metric = blend.metric
    summed = sum(
        part.weight * plain.distances(part.feature_map.transform(X) @ part.components.T)
        for part in metric.parts
    )
    np.testing.assert_allclose(plain.distances(metric.transform(X)), summed, atol=1e-9)
    assert sum(part.weight for part in metric.parts) == pytest.approx(1)
    assert np.mean(blend.predict(queries) != truth) < 0.6 * np.mean(linear.predict(queries) != truth)


def test_the_width_is_not_fooled_by_a_map_that_has_learned_random_labels_by_heart():
    random = np.random.default_rng(0)
    training = training_of(random.normal(size=(150, 8)), random.permutation(150) % 2)
    pipeline = fit_pipeline(training, ONE_CORE.changed(feature_map="boosted", rule="soft"))[0]
    assert pipeline.predict_proba(random.normal(size=(200, 8))).max(axis=1).mean() < 0.62


def test_a_stopped_blend_keeps_the_parts_that_it_has_and_says_that_their_weights_are_guesses():
    steps = []
    monitor = Monitor(steps.append, lambda: len(steps) > 2)
    _, fit = fit_pipeline(
        training_of(*rings(60)), ONE_CORE.changed(feature_map="blend", rule="soft"), monitor
    )
    assert [part.weight for part in fit.metric.parts] == [0.5, 0.5]
    assert "soft_untuned" in [notice.code for notice in fit.notices]
    with pytest.raises(Cancelled):
        fit_pipeline(
            training_of(*rings(60)), ONE_CORE.changed(feature_map="blend"), Monitor(should_stop=lambda: True)
        )
