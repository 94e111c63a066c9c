import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from labelled import ONE_CORE, blobs, drowned, near_copies
from lmnn_core.cli import main
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.auto.search import Tuning
from lmnn_core.evaluation.compare import comparison as time_left
from lmnn_core.evaluation.compare.comparison import repeated_splits, run_comparison
from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison
from lmnn_core.model import learners
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import SplitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor, Step
from lmnn_core.validation.splits import split_rows


def compare(dataset, *methods, splits=3, settings=ONE_CORE, monitor=SILENT, **options):
    comparison = run_comparison(CompareRequest(dataset, settings, methods, splits, **options), monitor)
    return comparison, {outcome.method: outcome for outcome in comparison.outcomes}


def lmnn(*arguments):
    return CliRunner().invoke(main, ["compare", *arguments, "--jobs", "1"])


def test_rivals_match_pipelines_of_scikit_learn_on_the_same_splits():
    rows, labels = blobs(80, classes=2, apart=0.6)
    rows *= [1, 30, 0.1]
    dataset = dataset_from_arrays(rows, labels)
    steps = {
        "euclidean": [],
        "standardised": [StandardScaler()],
        "lda": [LinearDiscriminantAnalysis()],
        "nca": [StandardScaler(), NeighborhoodComponentsAnalysis()],
    }
    _, outcomes = compare(dataset, *steps)
    for split, fold in enumerate(repeated_splits(dataset, ONE_CORE, 3)):
        train, test = fold.train, fold.validation
        for method, first in steps.items():
            pipeline = make_pipeline(*first, KNeighborsClassifier(3)).fit(rows[train], labels[train])
            assert outcomes[method].errors[split] == pytest.approx(
                1 - pipeline.score(rows[test], labels[test])
            )


@pytest.mark.parametrize("rule", ["soft", "energy", "per-class"])
def test_the_first_split_is_the_one_that_a_fit_uses(rule):
    dataset = dataset_from_arrays(*blobs(150, apart=0.6))
    scores = run_fit(FitRequest(dataset, replace(ONE_CORE, rule=rule))).scores
    _, outcomes = compare(dataset, *scores, splits=1)
    assert {name: outcomes[name].errors[0] for name in scores} == {
        name: scores[name].test_error for name in scores
    }


def test_the_other_classifiers_are_scikit_learns_on_the_same_split():
    rows, labels = blobs(150, apart=0.5)
    dataset = dataset_from_arrays(rows * [1, 30, 0.1], labels)
    classifiers = {
        "logistic": LogisticRegression(),
        "random-forest": RandomForestClassifier(300, random_state=0),
        "boosting": HistGradientBoostingClassifier(l2_regularization=1),
    }
    _, outcomes = compare(dataset, *classifiers, splits=1)
    train, test = split_rows(dataset, ONE_CORE.split)
    for method, classifier in classifiers.items():
        with threadpool_limits(1):
            pipeline = make_pipeline(StandardScaler(), classifier).fit(dataset.values[train], labels[train])
            accuracy = pipeline.score(dataset.values[test], labels[test])
        assert outcomes[method].errors[0] == pytest.approx(1 - accuracy)


def test_the_time_left_is_told_once_each_method_has_run():
    steps = []
    compare(drowned(), "lmnn", monitor=Monitor(lambda event: isinstance(event, Step) and steps.append(event)))
    counts = [step.caption for step in steps if step.text.startswith("Comparing")]
    assert ["left" in text for text in counts] == [False, True, True, True, True, False]


def test_the_time_left_weighs_each_method_by_its_own_fits(monkeypatch):
    clock = iter([0.0, 5.5])
    monkeypatch.setattr(time_left, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    left = time_left.TimeLeft()
    left.add("quick", 1)
    left.add("slow", 10)
    assert left.estimate(["quick", "slow", "slow", "auto"], {"auto": 60}) == (1 + 20 + 60) / 2


def test_a_real_gain_is_found_and_the_record_is_plain():
    comparison, outcomes = compare(drowned(), "lmnn", splits=8)
    assert comparison.verdict.startswith("LMNN helps")
    assert outcomes["lmnn"].is_clear
    assert len(set(outcomes["euclidean"].errors)) > 1
    assert comparison.is_complete
    assert json.loads(json.dumps(asdict(comparison), allow_nan=False))["splits"] == 8
    assert comparison.table()["error"] == [outcomes[name].error.mean for name in ("euclidean", "lmnn")]


def test_with_random_labels_for_each_group_every_method_is_at_chance():
    methods = set(METHODS) - {
        "auto",
        "curves",
        "kernel",
        "boosted",
        "blend",
        "random-forest",
    }  # which take long
    comparison, outcomes = compare(near_copies(), *methods, splits=4)
    assert all(0.3 < outcome.error.mean < 0.7 for outcome in outcomes.values())
    assert comparison.verdict.startswith("No clear difference")
    assert "same 'group' together" in comparison.design
    assert compare(near_copies(grouped=False), "lmnn")[1]["lmnn"].error.mean < 0.2


def test_results_arrive_one_by_one_and_stop_keeps_them():
    tables = []
    monitor = Monitor(
        lambda event: isinstance(event, Comparison) and tables.append(event), lambda: len(tables) == 5
    )
    comparison, outcomes = compare(drowned(), "lmnn", monitor=monitor)
    assert [sum(each.splits_done for each in table.outcomes) for table in tables] == [1, 2, 3, 4, 5]
    assert not comparison.is_complete
    assert outcomes["lmnn"].errors == (*compare(drowned(), "lmnn")[1]["lmnn"].errors[:2], None)
    with pytest.raises(Cancelled):
        compare(drowned(), monitor=monitor)


def test_a_method_that_fails_or_is_too_slow_is_marked_and_the_rest_go_on(monkeypatch):
    calls = []

    def endless(rows, labels, settings, monitor, start):
        calls.append(rows)
        while True:
            monitor.check()

    monkeypatch.setattr(learners, "lda", lambda *_: 1 / 0)
    monkeypatch.setattr(learners, "nca", endless)
    compare(drowned())  # loads the kernels
    comparison, outcomes = compare(drowned(), "lda", "nca", "standardised", time_limit=1)
    assert outcomes["lda"].problem == "ZeroDivisionError: division by zero"
    assert outcomes["nca"].problem == "Too slow: one split took more than the limit of 1 s."
    assert len(calls) == 1
    assert outcomes["standardised"].splits_done == 3
    assert comparison.is_complete


def test_auto_is_marked_where_its_budget_runs_out():
    auto = compare(drowned(), "auto", settings=replace(ONE_CORE, auto_seconds=1e-9))[1]["auto"]
    assert auto.splits_done == 3
    assert "ran out" in auto.problem


def test_the_row_of_auto_is_the_auto_of_a_fit(lmnn, monkeypatch):
    asked = []

    def tune(dataset, settings, monitor):
        asked.append((settings.feature_map, settings.rule))
        return Tuning(ONE_CORE)

    monkeypatch.setattr("lmnn_core.evaluation.compare.methods.tune", tune)
    for more in ([], ["--map", "linear"]):
        lmnn("compare", "sample:iris", "--methods", "auto", "--splits", 2, "--jobs", 1, *more)
    assert list(dict.fromkeys(asked)) == [("auto", "mix"), ("linear", "mix")]


def test_nca_is_not_started_on_more_rows_than_it_can_hold(monkeypatch):
    monkeypatch.setattr(learners, "_NCA_ROWS", 50)
    assert "at most 50 training rows, and there are 63" in compare(drowned(), "nca")[1]["nca"].problem


def test_a_given_split_or_a_test_share_of_zero_still_gives_repeated_splits():
    expected = compare(drowned())[1]
    assert compare(replace(drowned(), is_test=np.arange(90) < 5))[1] == expected
    assert compare(drowned(), settings=replace(ONE_CORE, split=SplitSettings(0)))[1] == expected


def test_data_without_rows_to_spare_is_refused():
    rows, labels = blobs()
    with pytest.raises(InputError, match="no whole group can be spared"):
        compare(dataset_from_arrays(rows, labels, groups=labels))


def test_the_command_prints_json_or_a_table():
    arguments = "sample:iris", "--splits", "3", "--methods", "SVM, lmnn", "--rule", "energy"
    printed = json.loads(lmnn(*arguments, "--json").stdout)
    assert list(printed["errors"]) == ["euclidean", "svm", "lmnn", "energy"]
    assert all(each["low"] <= each["mean"] <= each["high"] for each in printed["errors"].values())
    text = lmnn(*arguments).stdout
    assert "SVM (tuned)" in text
    assert text.endswith(printed["verdict"] + "\n")


def test_one_split_is_printed_without_intervals():
    text = lmnn("sample:iris", "--splits", "1", "--methods", "lmnn").stdout
    assert "%" in text
    assert "[" not in text


def test_the_command_takes_a_group_column(tmp_path):
    dataset, path = near_copies(), tmp_path / "visits.csv"
    table = np.column_stack([dataset.groups, dataset.values, dataset.labels])
    np.savetxt(path, table, "%g", ",", header="patient,a,b,c,d,e,class", comments="")
    printed = json.loads(lmnn(str(path), "--group", "patient", "--methods", "euclidean", "--json").stdout)
    assert printed["errors"]["euclidean"]["mean"] > 0.3


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--methods", "lmnn,jungle", "no method 'jungle'"),
        ("--splits", "0", "splits"),
        ("--time-limit", "0", "time limit"),
    ],
)
def test_the_command_names_a_bad_option(flag, value, cause):
    result = lmnn("sample:iris", flag, value)
    assert result.exit_code == 2
    assert cause in result.stderr
