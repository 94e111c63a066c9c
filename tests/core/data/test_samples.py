import numpy as np
import pytest
from sklearn import datasets

from lmnn_core.data.samples import load_sample


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_a_bundled_sample_is_what_scikit_learn_loads(name):
    ours, theirs = load_sample(f"sample:{name}"), getattr(datasets, f"load_{name}")()
    names = ["barolo", "grignolino", "barbera"] if name == "wine" else theirs.target_names
    assert np.array_equal(ours.values, theirs.data)
    assert [each.name for each in ours.features] == [each.replace("_", " ") for each in theirs.feature_names]
    assert [ours.class_names[label] for label in ours.labels] == [str(names[each]) for each in theirs.target]
