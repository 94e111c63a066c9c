from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from labelled import ONE_CORE, blobs
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.edits.edit import relabel
from lmnn_core.data.edits.edited_dataset import edited
from lmnn_core.evaluation.intervals import share
from lmnn_core.evaluation.verdict import Evidence, judge
from lmnn_core.run.assessing import assessed
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import verdict_of

TRUTH = np.arange(100) % 2


def wrong_on(rows):
    return TRUTH ^ np.isin(np.arange(100), rows)


def fit(dataset, **changes):
    return run_fit(FitRequest(dataset, ONE_CORE.changed(**changes)))


@pytest.mark.parametrize(
    ("ours", "plain", "outcome"),
    [
        (range(3), range(15), "better"),
        (range(10), range(3, 15), "unclear"),
        (range(5), range(5), "unclear"),
        (range(20), range(8), "worse"),
        (range(48), range(70), "guessing"),
        (range(60), range(10), "guessing"),
    ],
)
def test_the_outcome_follows_the_paired_mistakes(ours, plain, outcome):
    verdict = judge(Evidence(TRUTH, wrong_on(ours), wrong_on(plain), 0, None, False, False))
    assert verdict.outcome == outcome
    assert f"{len(ours)}.0% wrong, against {len(plain)}.0% without" in verdict.headline
    assert "50.0% by guessing" in verdict.headline


@pytest.mark.parametrize(
    ("ours", "plain", "ending"),
    [
        (range(10), range(3, 15), "The difference could be luck."),
        (range(10), range(8), "not a proof: the difference is small."),
        (range(48), range(70), "The lead over guessing could be luck."),
        (range(20), range(8), "%."),
    ],
)
def test_the_caveat_agrees_with_the_outcome(ours, plain, ending):
    assert judge(Evidence(TRUTH, wrong_on(ours), wrong_on(plain), 0, None, False, False)).basis.endswith(
        ending
    )


def test_a_lead_that_comes_from_one_group_is_no_evidence():
    evidence = TRUTH, wrong_on([]), wrong_on(range(20)), 0
    assert judge(Evidence(*evidence, None, False, False)).outcome == "better"
    assert judge(Evidence(*evidence, np.arange(100) // 20, False, False)).outcome == "unclear"


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_an_interval_is_wilsons_and_copies_within_groups_do_not_narrow_it(hits):
    values, expected = (np.arange(40) < hits) * 1.0, binomtest(hits, 40).proportion_ci(method="wilson")
    assert share(values, np.ones(40), None)[1:] == pytest.approx(expected, abs=1e-4)
    copied = share(np.repeat(values, 5), np.ones(200), np.repeat(np.arange(40), 5))
    assert copied[1:] == pytest.approx(expected, abs=1e-4)


def test_without_test_rows_it_is_untested_until_cross_fitted_and_never_the_training_error():
    random = np.random.default_rng(0)
    run = fit(dataset_from_arrays(random.normal(size=(60, 25)), np.arange(60) % 2), test_share=0)
    assert run.scores["lmnn"].train_error < 0.1
    assert verdict_of(run).outcome == "untested"
    verdict = verdict_of(assessed(run))
    assert verdict.outcome in ("guessing", "unclear")
    assert verdict.error[0] > 0.35
    assert "Cross-fitted on 60 rows" in verdict.text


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
    assert "luck" not in tied.basis
    assert [caution.code for caution in beaten.cautions] == ["overfitting"]


def test_a_rare_class_that_is_never_found_is_told_and_balancing_finds_it():
    random = np.random.default_rng(0)
    is_fault = np.arange(500) < 20
    dataset = dataset_from_arrays(
        random.normal(size=(500, 3)) + 0.7 * is_fault[:, None], np.where(is_fault, "fault", "ok")
    )
    run = fit(dataset, n_neighbors=9)
    (notice,) = (each for each in run.notices if each.code == "rare_class")
    assert "No row of 'fault' was found (6 test rows). Always answering 'ok'" in notice.text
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
