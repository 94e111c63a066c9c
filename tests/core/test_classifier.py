import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from labelled import blobs
from lmnn_core import LMNN, LMNNClassifier
from lmnn_core.choices import RULES
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checks use tiny classes and singular tables
@pytest.mark.parametrize("rule", RULES)
def test_it_passes_the_checks_of_scikit_learn(rule):
    results = check_estimator(LMNNClassifier(rule=rule, tol=0.05))
    assert {"check_classifiers_train", "check_transformer_general"} <= {
        each["check_name"] for each in results
    }


@pytest.mark.parametrize("rule", RULES)
def test_it_agrees_with_the_transformer_and_with_a_run(rule):
    rows, labels = blobs(120, apart=0.8)
    names = np.array(["a", "b", "c"])[labels]
    result = run_fit(FitRequest(dataset_from_arrays(rows, names), FitSettings(rule=rule)))
    train, test = result.data.train, result.data.test
    training_rows = rows[train]
    classifier = LMNNClassifier(rule=rule).fit(training_rows, names[train])
    training_rows[:] = 0
    assert np.array_equal(classifier.predict(rows[test]), classifier.classes_[result.score.test_predictions])
    assert np.allclose(classifier.transform(rows), LMNN().fit(rows[train], names[train]).transform(rows))


def test_an_unknown_rule_is_named():
    with pytest.raises(ValueError, match="knn, soft, energy, per-class, not 'vote'"):
        LMNNClassifier(rule="vote").fit(*blobs())
