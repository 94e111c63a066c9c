import io
import pickle

import numpy as np
import pytest
from sklearn.metrics import get_scorer
from sklearn.neighbors import NearestNeighbors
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
    with pytest.raises(ValueError, match=f"{', '.join(RULES)}, not 'vote'"):
        LMNNClassifier(rule="vote").fit(*blobs())


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("rule", RULES)
def test_the_largest_probability_is_that_of_the_predicted_class(rule, class_weight):
    rows, labels = blobs(400, apart=0.6)
    labels[:20] = 0
    classifier = LMNNClassifier(rule=rule, class_weight=class_weight).fit(rows[:90], labels[:90])
    probabilities = classifier.predict_proba(rows[90:])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(probabilities.argmax(axis=1), classifier.predict(rows[90:]))
    assert get_scorer("roc_auc_ovr")(classifier, rows[90:], labels[90:]) > 0.6


def test_its_neighbours_are_those_of_scikit_learn_in_the_learned_coordinates():
    rows, labels = blobs(60)
    classifier = LMNNClassifier().fit(rows[:45], labels[:45])
    theirs = NearestNeighbors(n_neighbors=3).fit(classifier.transform(rows[:45]))
    np.testing.assert_allclose(classifier.kneighbors(), theirs.kneighbors())
    np.testing.assert_allclose(
        classifier.kneighbors(rows[45:], 5), theirs.kneighbors(classifier.transform(rows[45:]), 5)
    )
    with pytest.raises(ValueError, match="from 1 to 45"):
        classifier.kneighbors(rows, 46)


@pytest.mark.parametrize("feature_map", ["linear", "boosted"])
def test_a_pickle_names_no_class_of_ours_but_the_estimator_and_a_newer_one_is_refused(feature_map):
    rows, labels = blobs()
    classifier, named = LMNNClassifier(rule="soft", feature_map=feature_map, ridge=1).fit(rows, labels), set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    again = Listing(io.BytesIO(pickle.dumps(classifier))).load()
    assert {name for name in named if not name.startswith("numpy")} == {"lmnn_core.LMNNClassifier"}
    assert np.array_equal(again.predict_proba(rows), classifier.predict_proba(rows))
    with pytest.raises(ValueError, match="newer version"):
        again.__setstate__(classifier.__getstate__() | {"_lmnn_format": 99})
