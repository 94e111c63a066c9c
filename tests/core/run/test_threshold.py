import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lmnn_core import fit_file, load_model
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.threshold import as_many, decide_held_out, least_for
from lmnn_core.export.as_code import reproduce
from lmnn_core.run.threshold import with_threshold
from lmnn_core.run.verdict import verdict_of
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError

LOW, HIGH = "<=50K", ">50K"
QUICK = {"preset": "paper", "rule": "soft", "n_jobs": 1, "tol": 0.25}


@pytest.fixture(scope="module")
def incomes(tmp_path_factory):
    random, is_low = np.random.default_rng(0), np.arange(120) < 40
    table = pd.DataFrame(random.normal(size=(120, 3)) + np.outer(is_low, [1.5, 1, 0]), columns=list("abc"))
    path = tmp_path_factory.mktemp("incomes") / "incomes.csv"
    table.assign(income=np.where(is_low, LOW, HIGH)).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("rule", ["knn", "energy"])
def test_the_verdict_apply_and_the_saved_run_follow_a_given_threshold(lmnn, incomes, tmp_path, rule):
    run, out = tmp_path / "run.lmnn", tmp_path / "out.csv"
    options = "--preset", "paper", "--rule", rule, "--jobs", 1, "--threshold", f"{LOW}=0.2"
    found = json.loads(lmnn("fit", incomes, *options, "--out", run, "--json").stdout)
    lmnn("apply", run, incomes, "--out", out, "--details")
    rows, model = pd.read_csv(out), load_model(run)
    is_named = rows[f"p_{LOW}"] >= 0.2
    assert (is_named & (rows[f"p_{LOW}"] < 0.5)).any()
    assert list(rows["predicted"]) == list(np.where(is_named, LOW, HIGH))
    assert np.allclose(rows["confidence"], np.where(is_named, rows[f"p_{LOW}"], rows[f"p_{HIGH}"]))
    assert list(pickle.loads(pickle.dumps(model)).predict(pd.read_csv(incomes))) == list(rows["predicted"])
    tested, counts = rows.iloc[model._run.data.test], found["threshold"]
    assert found["error"] == pytest.approx((tested["predicted"] != tested["income"]).mean())
    assert counts["positive_predictive_value"] == (tested["income"][tested["predicted"] == LOW] == LOW).mean()
    assert model.threshold_ == (LOW, 0.2) == (counts["class"], counts["probability"])
    assert model.verdict_ == found["verdict"]


def test_a_moved_threshold_is_the_one_that_its_code_repeats(incomes):
    asked = fit_file(incomes, sensitivity={LOW: 0.9}, test_share=0, **QUICK)
    plain = with_threshold(asked._run, None, None)
    assert plain.model.threshold is None
    assert "by guessing" in verdict_of(plain).finding
    moved = with_threshold(plain, None, f"{LOW}=0.9")
    assert verdict_of(moved).text == asked.verdict_
    assert f"sensitivity='{LOW}=0.9'" in reproduce(moved).script
    assert 0.8 <= moved.class_scores()[0].sensitivity[0] <= 1
    assert moved.held_out.plain.sum() == moved.held_out.predictions.sum()


def test_assess_follows_the_threshold_and_its_curve_has_them(lmnn, incomes, tmp_path):
    options = "--preset", "paper", "--jobs", 1, "--threshold", f"{LOW}=0.3", "--out", tmp_path / "s.xlsx"
    found = json.loads(lmnn("assess", incomes, *options, "--json").stdout)
    sheets = pd.read_excel(tmp_path / "s.xlsx", None, engine="calamine")
    scores, curve = sheets["scores"], sheets["roc"].query("`class` == @LOW").dropna()
    own = scores[f"p_{LOW}"][scores["given"] == LOW]
    assert found["classes"][LOW]["sensitivity"] == pytest.approx((own >= 0.3).mean())
    assert list(scores["predicted"] == LOW) == list(scores[f"p_{LOW}"] >= 0.3)
    assert np.allclose(curve["sensitivity"], [(own >= least - 1e-12).mean() for least in curve["threshold"]])


def test_no_row_and_no_group_has_a_part_in_its_own_threshold():
    groups, rows = np.arange(60) // 3, np.arange(60)
    dataset = dataset_from_arrays(np.zeros((60, 1)), groups % 2, groups=groups)
    second = np.where(groups % 2, 0.9, 0.1)
    second[groups == 1] = 0.3  # a threshold found with this group would find it
    threshold, predictions = decide_held_out(
        dataset, FitSettings(sensitivity="1=1"), rows, np.column_stack([1 - second, second])
    )
    assert threshold.probability == 0.3
    assert list(predictions) == list((groups % 2 == 1) & (groups != 1))


def test_a_found_threshold_keeps_its_sensitivity_on_new_rows():
    draws = np.random.default_rng(0).random((2000, 19))  # uniform, so a threshold t finds 1 - t
    assert np.mean([1 - least_for(0.9, own) for own in draws]) == pytest.approx(0.9, abs=0.005)


def test_a_rival_that_ranks_alike_predicts_alike_however_timid_it_is():
    ours = np.random.default_rng(0).random(50)
    predictions = (ours > 0.1).astype(np.int64)
    assert list(as_many(predictions, 0.4 + ours / 10)) == list(predictions)


def test_a_threshold_without_meaning_is_refused(incomes, iris):
    for source, options, cause in (
        (incomes, {"threshold": "low=0.3"}, "no class 'low'"),
        (incomes, {"threshold": LOW}, "CLASS=P"),
        (incomes, {"threshold": f"{LOW}=30"}, "at most 1"),
        (incomes, {"threshold": f"{LOW}=0.3", "sensitivity": f"{LOW}=0.9"}, "only one"),
        (incomes, {"label": "a", "threshold": "1=0.3"}, "is a number"),
        ("sample:iris", {"sensitivity": "setosa=0.9"}, "has 3"),
    ):
        with pytest.raises(InputError, match=cause):
            fit_file(source, **options)


def test_a_run_that_was_stopped_first_says_that_it_has_no_threshold(fit, incomes):
    run = replace(fit(incomes), two_classes=None)
    assert "likeliest class" in verdict_of(with_threshold(run, None, f"{LOW}=0.9")).cautions[0].text
