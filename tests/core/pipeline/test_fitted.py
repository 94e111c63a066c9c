import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances

from fitted import count_by_loops
from labelled import ONE_CORE, blobs
from lmnn_core.choices import RULES
from lmnn_core.model import pipeline as fitted
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor


@pytest.mark.parametrize("rule", RULES)
def test_blocks_of_queries_change_nothing_and_can_be_stopped(rule, monkeypatch):
    pipeline = fitted.fit_pipeline(Training(*blobs()), ONE_CORE.changed(rule=rule)).pipeline
    queries, _ = blobs(50, seed=1)
    whole = pipeline.predict(queries)
    monkeypatch.setattr(fitted, "_BLOCK_CELLS", 100)
    assert np.array_equal(pipeline.predict(queries), whole)
    assert len(set(whole)) > 1
    assert pipeline.predict(queries[:0]).shape == (0,)
    with pytest.raises(Cancelled):
        pipeline.predict(queries, Monitor(should_stop=lambda: True))


def test_another_learner_keeps_its_shape_at_its_best_multiple_and_has_no_certificate():
    rows, labels = blobs(apart=0.8)
    metric = fitted.fit_pipeline(
        Training(rows, labels), ONE_CORE.changed(learner="lda")
    ).pipeline.known.metric
    assert (metric.status, metric.solution, metric.gap) == ("uncertified", None, None)

    points = metric.transform(rows)
    ours, theirs = map(pairwise_distances, (points, LinearDiscriminantAnalysis().fit_transform(rows, labels)))
    np.testing.assert_allclose(ours / ours.max(), theirs / theirs.max(), atol=1e-7)
    losses = [
        sum(count_by_loops(points, labels, metric.targets, multiple * np.eye(2), 0.5).loss)
        for multiple in (0.9, 1, 1.1)
    ]
    assert np.argmin(losses) == 1


@pytest.mark.parametrize("changes", [{"learner": "nca"}, {"feature_map": "blend"}])
def test_per_class_metrics_need_one_certified_metric(changes):
    with pytest.raises(InputError, match="choose another rule"):
        ONE_CORE.changed(rule="per-class", **changes)


def test_a_rules_class_is_lifted_to_the_lead_by_the_least_change():
    shares = np.array([[0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0.7, 0.2, 0.1]])
    led = fitted.led_by(shares.copy(), leaders := np.array([0, 1, 2, 2]))
    np.testing.assert_allclose(led, [[0.5, 0.4, 0.1], [0.45, 0.45, 0.1], [1 / 3] * 3, [0.4, 0.2, 0.4]])
    assert np.array_equal(led.argmax(axis=1), leaders)
