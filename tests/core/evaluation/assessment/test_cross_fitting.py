from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from fitted import sample
from labelled import ONE_CORE, blobs, near_copies
from lmnn_core.data.dataset import Feature, dataset_from_arrays
from lmnn_core.evaluation.assessment.cross_fitting import assess
from lmnn_core.evaluation.assessment.record import find_suspects
from lmnn_core.evaluation.assessment.subsets import try_subsets
from lmnn_core.evaluation.auto.search import fit_roughly
from lmnn_core.evaluation.scores import calibration_error
from lmnn_core.evaluation.shuffling import shuffled_coordinates
from lmnn_core.evaluation.statistics import wilson
from lmnn_core.preprocessing.columns import features_by_column
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.splits import k_fold_of_all_rows, split_rows

SOFT = ONE_CORE.changed(scale="standard", rule="soft", ridge=0.3)


@cache
def three_among_twenty():
    random = np.random.default_rng(0)
    labels, values = np.arange(300) % 2, random.normal(size=(300, 20))
    values[:, :3] += 1.2 * labels[:, None]
    values[:, 19] = np.exp(values[:, 18])
    return (dataset := dataset_from_arrays(values, labels)), assess(dataset, SOFT)


def test_a_rows_own_label_and_its_folds_other_rows_have_no_say_in_its_probabilities(monkeypatch):
    dataset = dataset_from_arrays(*blobs(60, apart=0.8))
    folds = k_fold_of_all_rows(dataset.target, 0)
    monkeypatch.setattr("lmnn_core.validation.splits.k_fold_of_all_rows", lambda *_: folds)
    first, *others = folds[0].validation
    labels, values = dataset.labels.copy(), dataset.values.copy()
    labels[folds[0].validation], values[others] = 0, 50
    tampered = assess(replace(dataset, labels=labels, values=values), SOFT)
    np.testing.assert_allclose(tampered.probabilities[first], assess(dataset, SOFT).probabilities[first])


def test_near_copies_flatter_only_until_they_are_grouped():
    for grouped, (least, most) in {False: (0, 0.1), True: (0.3, 1)}.items():
        dataset = near_copies(30, 3, grouped=grouped)
        assert least <= np.mean(assess(dataset, ONE_CORE).predictions != dataset.labels) <= most


def test_the_informative_columns_and_no_others_are_clearly_above_zero():
    importance = three_among_twenty()[1].importance
    assert [each.column for each in importance if each.low > 0] == ["x1", "x2", "x3"]
    assert {each.column: each.stand_in for each in importance if each.stand_in} == {
        "x19": "x20",
        "x20": "x19",
    }


def test_the_probabilities_follow_the_true_ones_and_are_calibrated():
    dataset, assessment = three_among_twenty()
    true = 1 / (1 + np.exp(-1.2 * (dataset.values[:, :3].sum(axis=1) - 1.8)))
    assert np.corrcoef(assessment.probabilities[:, 1], true)[0, 1] > 0.8
    assert calibration_error(assessment.probabilities, dataset.labels) < 0.1  # luck gives 0.05 on 300 rows
    assert calibration_error(np.array([[0.9, 0.1]] * 4), np.array([0, 0, 0, 1])) == pytest.approx(0.15)


def test_the_classes_intervals_allow_for_the_overlap_of_the_folds():
    dataset, assessment = three_among_twenty()
    for scores in assessment.class_scores(dataset):
        assert scores.sensitivity == pytest.approx(wilson(scores.sensitivity[0], scores.rows / 1.5))


def test_the_scores_of_each_class_are_those_of_scikit_learn():
    dataset, assessment = three_among_twenty()
    for scores in assessment.class_scores(dataset):
        truth, found = dataset.labels == scores.label, assessment.predictions == scores.label
        area = roc_auc_score(truth, assessment.probabilities[:, scores.label])
        expected = (
            recall_score(truth, found),
            recall_score(~truth, ~found),
            precision_score(truth, found),
            area,
        )
        measured = scores.sensitivity, scores.specificity, scores.precision, scores.auc
        assert [value for value, _, _ in measured] == pytest.approx(expected)
        assert all(0 < low < value < high < min(1, low + 0.15 * 1.5**0.5) for value, low, high in measured)
        assert np.trapezoid(*scores.roc[::-1]) == pytest.approx(area, abs=1e-3)


def test_a_wrong_label_comes_first_and_an_outlier_and_a_lone_class_are_told_apart():
    rows, labels = blobs(120, apart=4)
    true, labels[7], labels[9] = labels[7], (labels[7] + 1) % 3, 3
    rows[20] = 60
    dataset = dataset_from_arrays(rows, labels)
    found = find_suspects(dataset, assess(dataset, SOFT))
    assert (found.rows[0], found.suggested[0], sorted(found.rows)) == (7, true, list(range(120)))
    kinds = {row: kind for row, kind in zip(found.rows.tolist(), found.kinds, strict=True) if kind}
    assert (kinds[7], kinds[20], 9 in kinds) == ("doubtful label", "outlier", False)


def test_a_rare_class_that_is_never_found_is_not_called_mislabelled():
    rows, labels = np.random.default_rng(0).normal(size=(300, 3)), (np.arange(300) < 9).astype(int)
    found = find_suspects(dataset := dataset_from_arrays(rows, labels), assess(dataset, SOFT))
    assert found.scores.max() < 0.9
    assert set(found.given[found.is_unrecognised]) == {1}
    assert not found.is_doubtful.any()


@pytest.mark.parametrize("changes", [{}, {"pca": 2}, {"scale": "rank"}, {"feature_map": "curves"}])
def test_shuffling_moves_all_of_a_columns_features_and_no_others(changes):
    rows, labels = blobs(features=4)
    rows[:, 1] = np.arange(45) % 4
    features = (
        Feature("a"),
        Feature("b", tuple("wxyz")),
        Feature("v 1", part_of="v"),
        Feature("v 2", part_of="v"),
    )
    dataset = replace(dataset_from_arrays(rows, labels), features=features)
    model = fit_roughly(dataset, SOFT.changed(rule="knn", **changes), SILENT)
    values, donors = rows[:10], rows[11:21]
    shuffled = shuffled_coordinates(model, features_by_column(dataset).values(), values, donors)
    for moved, places in zip(shuffled, ([0], [1], [2, 3]), strict=True):
        expected = model.transform(np.where(np.isin(range(4), places), donors, values))
        np.testing.assert_allclose(moved, expected, atol=1e-9)


def test_a_spectrum_is_ranked_by_its_bands():
    spectra = sample("spectra")
    importance = assess(spectra, SOFT.changed(rule="knn", pca=8)).importance
    assert [each.column for each in importance] == [band.name for band in spectra.spectrum.bands()]


def test_subsets_of_a_spectrum_are_of_the_bands_in_its_range():
    subsets = try_subsets(
        sample("spectra"), SOFT.changed(rule="knn", pretreat="snv,d1:21", range="1490:1590")
    )
    assert subsets[-1].columns == ("1450–1495 nm", "1500–1545 nm", "1550–1595 nm")
    assert [len(each.columns) for each in subsets] == [1, 2, 3]
    # As wide as the verdict's interval: 120 cross-validated rows are worth 80.
    assert (subsets[0].low, subsets[0].high) == pytest.approx(wilson(subsets[0].error, 80)[1:])


def test_any_number_of_columns_can_be_tried_and_the_usual_ones_stay_as_they_are():
    dataset, settings = dataset_from_arrays(*blobs(60, features=6, apart=0.8)), SOFT.changed(rule="knn")
    *fewer, four, five, six = try_subsets(dataset, settings, counts=[4])
    assert (*fewer, five, six) == try_subsets(dataset, settings)
    assert len(four.columns) == 4
    assert set(four.columns) < set(five.columns)
    with pytest.raises(InputError, match="from 1 to 6, not 7"):
        try_subsets(dataset, settings, counts=[7])


def test_the_subsets_find_the_informative_columns_without_the_test_rows():
    dataset, settings = three_among_twenty()[0], SOFT.changed(rule="knn", n_neighbors=9)
    subsets = try_subsets(dataset, settings)
    assert [len(each.columns) for each in subsets] == [1, 2, 3, 5, 8, 12, 20]
    assert subsets[2].columns == ("x1", "x2", "x3")
    assert subsets[2].error < subsets[0].error - 0.05
    values = dataset.values.copy()
    test = split_rows(dataset, settings.split)[1]
    values[test, 10] = 100 * dataset.labels[test]
    assert [each.columns for each in try_subsets(replace(dataset, values=values), settings)] == [
        each.columns for each in subsets
    ]


def test_the_subsets_of_wide_noise_stay_at_chance():
    dataset = dataset_from_arrays(np.random.default_rng(0).normal(size=(60, 200)), np.arange(60) % 2)
    assert (
        np.mean([each.error for each in try_subsets(dataset, SOFT.changed(rule="knn", equal_ridge=True))])
        > 0.4
    )


def test_stop_ends_it_and_classes_of_one_group_each_are_refused():
    rows, labels = blobs()
    with pytest.raises(Cancelled):
        assess(dataset_from_arrays(rows, labels), SOFT, Monitor(should_stop=lambda: True))
    with pytest.raises(InputError, match="too few groups"):
        assess(dataset_from_arrays(rows, labels, groups=labels), SOFT)
