from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, ks_2samp

from labelled import ONE_CORE, blobs
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.edits.edit import relabel
from lmnn_core.data.edits.edited_dataset import edited
from lmnn_core.data.target import Classes
from lmnn_core.evaluation.compare.comparison import run_comparison
from lmnn_core.evaluation.compare.records import CompareRequest
from lmnn_core.evaluation.statistics import OVERLAP, Estimate, proportion, z_score
from lmnn_core.model.pipeline import Threshold
from lmnn_core.run.assessing import assessed
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import Evidence, Grade, judge, verdict_of

TRUTH = np.arange(100) % 2


def wrong_on(rows):
    return TRUTH ^ np.isin(np.arange(100), rows)


def fit(dataset, **changes):
    return run_fit(FitRequest(dataset, ONE_CORE.changed(**changes)))


def verdict_on(ours, plain, groups=None, *, is_cross_validated=False):
    evidence = Evidence(
        Classes(TRUTH, 2, groups), wrong_on(ours), wrong_on(plain), 0, False, is_cross_validated
    )
    return judge(evidence, dataset_from_arrays(np.arange(100.0)[:, None], TRUTH))


@pytest.mark.parametrize(
    ("ours", "plain", "grade", "outcome", "words"),
    [
        (range(3), range(15), Grade.GOOD, "better", "metric helps"),
        (range(10), range(3, 15), Grade.GOOD, "unclear", "adds little"),
        (range(3), range(1, 5), Grade.GOOD, "unclear", "may help"),
        (range(5), range(5), Grade.GOOD, "unclear", "adds nothing"),
        (range(10), range(8), Grade.GOOD, "unclear", "adds nothing"),
        (range(20), range(8), Grade.FAIR, "worse", "metric harms"),
        (range(30), range(45), Grade.FAIR, "better", "metric helps"),
        (range(48), range(70), Grade.POOR, "guessing", "a lead that could be luck"),
        (range(60), range(10), Grade.POOR, "guessing", "by guessing."),
    ],
)
def test_the_grade_and_the_outcome_follow_the_paired_mistakes(ours, plain, grade, outcome, words):
    verdict = verdict_on(ours, plain)
    assert (verdict.grade, verdict.outcome) == (grade, outcome)
    assert verdict.headline.startswith(f"{grade}: {len(ours)}.0% wrong, against 50.0% by guessing")
    assert verdict.headline.endswith(f"distance gets {len(plain)}.0% wrong.") or "may help" in words
    assert words in verdict.headline


def test_folds_that_share_rows_need_more_proof_and_give_a_wider_interval():
    tested, folded = (verdict_on([], range(4), is_cross_validated=each) for each in (False, True))
    assert (tested.outcome, folded.outcome) == ("better", "unclear")
    assert folded.error[2] > tested.error[2]


def test_a_lead_that_comes_from_one_group_is_no_evidence():
    assert verdict_on([], range(20)).outcome == "better"
    assert verdict_on([], range(20), np.arange(100) // 20).outcome == "unclear"


@pytest.mark.parametrize(
    ("missed", "words"), [(5, None), (6, "most of 'c' (6 of 10 rows)"), (10, "No row of 'c'")]
)
def test_a_class_that_is_mostly_missed_is_in_the_headline_and_costs_the_best_grade(missed, words):
    dataset = dataset_from_arrays(np.arange(110.0)[:, None], np.repeat(["c", "a", "b"], [10, 50, 50]))
    ours = np.where(np.arange(110) < missed, dataset.labels[-1], dataset.labels)
    verdict = judge(Evidence(dataset.target, ours, ours, int(dataset.labels[-1]), False, False), dataset)
    assert verdict.grade is (Grade.FAIR if words else Grade.GOOD)
    assert [remedy.changes for remedy in verdict.remedies] == ([{"balance": True}] if words else [])
    assert not words or words in verdict.headline


def test_a_wider_test_is_told_of_only_where_it_contradicts():
    run = assessed(fit(dataset := dataset_from_arrays(*blobs(90, apart=3))))
    comparison = run_comparison(CompareRequest(dataset, run.settings, ("lmnn",), 2))
    assert verdict_of(run, comparison).cautions == ()

    shuffled = replace(run.assessment, probabilities=run.assessment.probabilities[::-1])
    (caution,) = verdict_of(replace(run, assessment=shuffled)).cautions
    assert caution.text.startswith("A wider test, over all rows, disagrees")

    plain, own = comparison.outcomes
    gloomy = replace(comparison, outcomes=(plain, replace(own, error=Estimate(0.5, 0.4, 0.6))))
    (caution,) = verdict_of(run, gloomy).cautions
    assert caution.text == "A wider test, Compare, disagrees: 50.0% wrong."
    assert verdict_of(run, replace(gloomy, settings=run.settings.changed(mu=0.2))).cautions == ()


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_an_interval_is_wilsons_and_copies_within_groups_do_not_narrow_it(hits):
    values, expected = (np.arange(40) < hits) * 1.0, binomtest(hits, 40).proportion_ci(method="wilson")
    assert proportion(values, np.ones(40), None)[1:] == pytest.approx(expected, abs=1e-4)
    copied = proportion(np.repeat(values, 5), np.ones(200), np.repeat(np.arange(40), 5))
    assert copied[1:] == pytest.approx(expected, abs=1e-4)


def test_without_test_rows_it_is_untested_until_cross_fitted_and_never_the_training_error():
    random = np.random.default_rng(0)
    run = fit(dataset_from_arrays(random.normal(size=(60, 25)), np.arange(60) % 2), test_share=0)
    assert run.scores["lmnn"].train_error < 0.1
    assert verdict_of(run).outcome == "untested"
    verdict = verdict_of(assessed(run))
    assert verdict.outcome in ("guessing", "unclear")
    assert verdict.error[0] > 0.35
    assert "Cross-validated on 60 rows" in verdict.text


def test_overfitting_is_named_and_its_remedy_lowers_the_error():
    dataset = dataset_from_arrays(*blobs(160, features=100, classes=2, apart=0.25))
    run = fit(dataset, test_share=0.5)
    (caution,) = verdict_of(run).cautions
    assert caution.code == "overfitting"
    mended = run_fit(FitRequest(dataset, run.settings.changed(**caution.remedy.changes)))
    assert mended.score.test_error < 0.7 * run.score.test_error


def test_only_a_run_that_loses_to_the_plain_vote_is_said_to_overfit():
    run = fit(dataset_from_arrays(*blobs(160, features=100, classes=2, apart=0.4)), test_share=0.5)
    ours, truth = run.score.test_predictions, run.data.dataset.labels[run.data.test]
    one_better = np.where(np.arange(len(ours)) == (ours != truth).argmax(), truth, ours)
    tied, beaten = (verdict_of(replace(run, plain_vote=plain)) for plain in (ours, one_better))
    assert (tied.outcome, tied.cautions) == ("unclear", ())
    assert "adds nothing" in tied.headline
    assert [caution.code for caution in beaten.cautions] == ["overfitting"]


def test_a_rare_class_that_is_never_found_is_told_and_balancing_finds_it():
    random = np.random.default_rng(0)
    is_fault = np.arange(500) < 20
    dataset = dataset_from_arrays(
        random.normal(size=(500, 3)) + 0.7 * is_fault[:, None], np.where(is_fault, "fault", "ok")
    )
    run = fit(dataset, n_neighbors=9)
    (notice,) = (each for each in run.notices if each.code == "rare_class")
    assert notice.text == "No row of 'fault' was found (6 rows)."
    assert verdict_of(run).outcome == "guessing"
    balanced = fit(dataset, n_neighbors=9, **notice.remedy.changes)
    assert np.mean(balanced.score.test_predictions[is_fault[balanced.data.test]] == 0) >= 0.5
    assert verdict_of(balanced).baseline_error == pytest.approx(0.5)


def test_edited_test_rows_are_counted():
    run = fit(dataset := dataset_from_arrays(*blobs()))
    row = run.data.test[dataset.labels[run.data.test] != 0][:1]
    assert (
        "1 test row relabelled" in verdict_of(fit(edited(dataset, relabel(dataset.row_keys[row], "0")))).text
    )


def test_a_few_groups_that_all_gain_much_are_evidence():
    ours, guessed = ((np.arange(600) % 100 < wrong) / 600 for wrong in (50, 77))
    assert z_score(ours, guessed, np.arange(600) // 100) > 1.645 * np.sqrt(OVERLAP)
    assert z_score(ours[:200], guessed[:200], np.arange(200) // 100) < 1.645


@pytest.mark.parametrize(("alarms", "grade"), [(23, Grade.FAIR), (40, Grade.POOR)])
def test_a_threshold_that_finds_all_is_graded_as_kolmogorov_and_smirnov_would(alarms, grade):
    truth = (np.arange(55) < 10).astype(np.int64)
    named = (np.arange(55) < 10 + alarms).astype(np.int64)
    evidence = Evidence(Classes(truth, 2), named, named, 0, False, False, threshold=Threshold(1, 0.1))
    assert judge(evidence, dataset_from_arrays(np.arange(55.0)[:, None], truth)).grade is grade
    test = ks_2samp(named[truth == 0], named[truth == 1], alternative="greater")
    assert (test.pvalue < 0.05) == (grade is Grade.FAIR)
