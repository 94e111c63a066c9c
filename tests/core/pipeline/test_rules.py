from dataclasses import replace

import numpy as np
import pytest

from labelled import ONE_CORE, blobs
from lmnn_core.choices import RULES
from lmnn_core.errors import Cancelled
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.monitor import Monitor
from lmnn_core.pipeline.rules import predicting as rules

ONE = Threads(1)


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
