import numpy as np
import pytest
from scipy import stats

from lmnn_core.data.target import Classes
from lmnn_core.evaluation.compare.conclusion import ErrorTable, conclude
from lmnn_core.evaluation.statistics import Estimate, Resampling, holm

SPLITS = Resampling(700, 300)


def verdict(guessing=0.5, balanced=None, **means):
    table = ErrorTable(list(means), SPLITS, np.tile([[guessing], [0.5]], 10))
    random = np.random.default_rng(0)
    for method, mean in means.items():
        noise = random.permutation(np.linspace(-0.015, 0.015, 10))
        for split in range(10):
            table.add(method, split, mean + noise[split], (balanced or mean) + noise[split])
    return conclude(table.outcomes(), table)


def test_the_test_and_the_interval_are_students_widened_for_overlap():
    values = np.array([0.21, 0.25, 0.18, 0.3, 0.22, 0.27])
    widening = np.sqrt(1 + 6 * 300 / 700)
    plain = stats.ttest_1samp(values, 0)
    estimate = SPLITS.estimate(np.append(values, np.nan))
    assert estimate.high - estimate.low == pytest.approx(widening * np.ptp(plain.confidence_interval()))
    assert SPLITS.p_value(values) == pytest.approx(2 * stats.t.sf(plain.statistic / widening, 5))


def test_splits_that_agree_claim_no_certainty():
    assert SPLITS.estimate(np.zeros(3)).high > 0
    assert SPLITS.p_value(np.zeros(3)) == 1
    assert SPLITS.estimate(np.array([0.2])) == Estimate(0.2, 0, 1)
    assert SPLITS.p_value(np.array([0.2])) is None


def test_holms_procedure():
    assert holm({"a": 0.03, "b": 0.01, "c": 0.04}) == pytest.approx({"a": 0.06, "b": 0.03, "c": 0.06})
    assert holm({"a": 0.02, "b": 0.01, "c": 0.6, "d": 0.7}) == pytest.approx(
        {"a": 0.06, "b": 0.04, "c": 1, "d": 1}
    )


def test_balanced_error_counts_each_class_with_test_rows_equally():
    truth, found = Classes(np.array([0, 0, 0, 3, 3]), 5), np.array([0, 0, 0, 0, 1])
    assert (truth.error(found), truth.error(found, is_balanced=True)) == (0.4, 0.5)


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        (
            {"lmnn": 0.1},
            "LMNN helps: LMNN (10.0%) has a clearly lower error than Euclidean distance (20.0%).",
        ),
        ({"lmnn": 0.1, "lda": 0.3}, "LMNN helps: LMNN (10.0%)"),
        (
            {"lmnn": 0.1, "lda": 0.16},
            "LMNN is ahead: LMNN (10.0%) has a clearly lower error than the best rival",
        ),
        (
            {"lmnn": 0.1, "standardised": 0.1},
            "is level with the best rival, standardising the features (10.0%).",
        ),
        (
            {"logistic": 0.15, "boosting": 0.1, "lmnn": 0.18, "blend": 0.104},
            "No clear winner: LMNN with a blend of maps (10.4%) is behind the best rival, gradient boosting "
            "(10.0%), by a gap that could be luck. LMNN is clearly better than plain neighbours by Euclidean",
        ),
        ({"lmnn": 0.15, "auto": 0.1}, "helps: LMNN with Auto (10.0%)"),
        ({"lmnn": 0.1, "lda": 0.03}, "A simpler method is better: LDA (3.0%)"),
        ({"lmnn": 0.1, "svm": 0.03}, "Another kind of classifier is better: SVM (3.0%)"),
        ({"lmnn": 0.3}, "A simpler method is better: Euclidean distance (20.0%)"),
        ({"lmnn": 0.199}, "No clear difference between LMNN (19.9%) and Euclidean distance (20.0%)."),
        ({"pca": 0.2}, "No clear gain"),
        ({"pca": 0.1}, "PCA (10.0%)"),
        ({}, "No verdict"),
    ],
)
def test_the_verdict_names_what_the_errors_show(means, expected):
    assert expected in verdict(euclidean=0.2, **means)


def test_naming_the_commonest_class_more_often_is_no_gain():
    assert "always naming the commonest class" in verdict(0.1, 0.5, euclidean=0.2, auto=0.1)
    assert "helps" in verdict(0.1, 0.2, euclidean=0.2, auto=0.1)


def test_a_verdict_says_when_its_errors_are_over_unequal_splits():
    table = ErrorTable(["euclidean", "lmnn"], SPLITS, np.full((2, 4), 0.5))
    for split, error in enumerate([0.2, 0.22, 0.17, 0.17]):
        table.add("euclidean", split, error, error)
    for split, error in enumerate([0.19, 0.22]):
        table.add("lmnn", split, error, error)
    assert "unequal numbers of splits" in conclude(table.outcomes(), table)
    assert "unequal" not in verdict(euclidean=0.2, lmnn=0.1)
