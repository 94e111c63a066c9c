import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from lmnn_core import fit_file, load_model
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Classes, Numbers
from lmnn_core.evaluation.auto import search
from lmnn_core.evaluation.permutation import PermutationTest, permutation_test, permuted
from lmnn_core.run.assessing import fit_and_judge, with_permutations
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import verdict_of, with_permutation_test
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor

ALONE = FitSettings().changed(n_jobs=1)


@pytest.mark.parametrize("kind", [Classes.of, lambda values, groups: Numbers(values / 2, groups)])
def test_labels_move_between_groups_of_one_class_and_within_mixed_ones(kind):
    groups = np.array([7, 2, 7, 3, 3, 3, 9, 2, 5, 5, 9, 9])
    target = kind(np.array([0, 1, 0, 2, 2, 2, 0, 1, 0, 3, 1, 1]), groups)
    random = np.random.default_rng(0)
    draws = {tuple(permuted(target, random)) for _ in range(600)}
    assert len(draws) == 6 * 3 * 2
    for values in map(np.array, draws):
        whole = [set(values[groups == group]) for group in (7, 2, 3)]
        assert sorted(each for (each,) in whole) == sorted(set(target.values))[:3]
        for group in (5, 9):
            assert sorted(values[groups == group]) == sorted(target.values[groups == group])


def test_the_true_labels_have_the_verdicts_error_and_the_test_is_kept(lmnn, tmp_path):
    model = fit_file("sample:iris", rule="knn", n_jobs=1)
    assert model.permutation_test(3) == 0.25
    model.save(tmp_path / "run.lmnn")
    run = load_model(tmp_path / "run.lmnn")._run
    assert run.permutation_test.error == pytest.approx(verdict_of(run).error[0])
    assert run.permutation_test.errors.min() > 0.5
    assert "p = 0.25" in verdict_of(run).basis
    options = "sample:iris", "--preset", "paper", "--jobs", 1, "--json"
    assert json.loads(lmnn("assess", *options, "--permutations", 1).stdout)["permutation_p"] == 0.5


def test_every_fold_of_every_permutation_tunes_on_its_own_numbers(monkeypatch):
    x, seen = np.random.default_rng(0).normal(size=(30, 2)), []

    def tune(dataset, settings, monitor):
        seen.append(tuple(dataset.target.labels))
        return search.Tuning(settings)

    monkeypatch.setattr(search, "tune", tune)
    test = permutation_test(dataset_from_arrays(x, x[:, 0], is_numeric=True), ALONE, 2)
    assert len(set(seen)) == 15
    assert test.errors.min() > 2 * test.error


def test_stop_keeps_the_permutations_that_are_finished(iris):
    steps = []
    monitor = Monitor(steps.append, lambda: len(steps) >= 4)
    assert len(permutation_test(iris.data.dataset, ALONE, 99, monitor).errors) == 2
    with pytest.raises(Cancelled):
        permutation_test(iris.data.dataset, ALONE, 99, monitor)


def test_ties_count_against_the_run_and_a_failed_test_is_a_caution(iris):
    test = PermutationTest(0.3, np.array([0.1 + 0.2, 0.2, *[0.5] * 17]))
    assert test.p_value == 3 / 20
    assert "could be luck" in with_permutation_test(verdict_of(iris), test).cautions[0].text


def test_under_a_threshold_the_area_sees_a_rare_class_that_is_never_the_likeliest():
    random, is_rare = np.random.default_rng(0), np.arange(200) % 10 == 0
    dataset = dataset_from_arrays(random.normal(size=(200, 2)) + 0.9 * is_rare[:, None], is_rare)
    asked = ALONE.changed(rule="soft", test_share=None, sensitivity="True=0.9")
    run = with_permutations(fit_and_judge(FitRequest(dataset, asked)), 4)
    assert run.permutation_test.as_good > 0
    assert run.suited_test.as_good == 0
    assert 1 - run.suited_test.error == pytest.approx(roc_auc_score(is_rare, run.two_classes.ours[:, 1]))
    assert "test of the AUC: p = 0.2" in verdict_of(run).text


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 60), min_size=2, max_size=80), st.sampled_from([1 / 60, 1e-4, 1e6]))
def test_the_histogram_holds_every_shuffle_in_few_bars(wrong, step):
    test = PermutationTest(step * wrong[0], step * np.array(wrong[1:]))
    (x, y), (low, high) = test.histogram(), test.extent
    bars = zip(x[1:-1:2], x[2:-1:2], strict=True)
    assert [np.sum((start < test.errors) & (test.errors < end)) for start, end in bars] == list(y[1:-1:2])
    assert y.sum() == 2 * len(test.errors)
    assert len(x) <= 70
    assert low < test.error < high
