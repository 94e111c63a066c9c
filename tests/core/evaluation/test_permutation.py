import json

import numpy as np
import pytest

from lmnn_core import fit_file, load_model
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Classes, Numbers
from lmnn_core.evaluation.auto import search
from lmnn_core.evaluation.permutation import PermutationTest, permutation_test, permuted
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
