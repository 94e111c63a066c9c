import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances

from fitted import count_by_loops
from labelled import ONE_CORE, blobs, training_of
from lmnn_core.choices import RULES
from lmnn_core.model.training import fit_pipeline
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor


@pytest.mark.parametrize("rule", RULES)
def test_blocks_of_queries_change_nothing_and_can_be_stopped(rule, monkeypatch):
    pipeline = fit_pipeline(training_of(*blobs()), ONE_CORE.changed(rule=rule))[0]
    queries, _ = blobs(50, seed=1)
    whole = pipeline.predict(queries)
    monkeypatch.setattr("lmnn_core.model.pipeline._BLOCK_CELLS", 100)
    assert np.array_equal(pipeline.predict(queries), whole)
    assert len(set(whole)) > 1
    assert pipeline.predict(queries[:0]).shape == (0,)
    with pytest.raises(Cancelled):
        pipeline.predict(queries, Monitor(should_stop=lambda: True))


def test_another_learner_keeps_its_shape_at_its_best_multiple_and_has_no_certificate():
    rows, labels = blobs(apart=0.8)
    metric = fit_pipeline(training_of(rows, labels), ONE_CORE.changed(learner="lda"))[0].metric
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
