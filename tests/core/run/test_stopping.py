"""Stop on a table too large to score at once. Small tables stand in, with the thresholds lowered."""

import csv
import json
import signal
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from lmnn_core.cli import console, main
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.project.file import open_project, save_project
from lmnn_core.project.project import Project
from lmnn_core.run import experiment, scores
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.run.verdict import verdict_of
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step

WINE = load_dataset("sample:wine")


@pytest.fixture(autouse=True)
def every_table_is_large(monkeypatch):
    monkeypatch.setattr(experiment, "QUICK_SCORING", 0)
    monkeypatch.setattr(scores, "_MOST_ROWS", 30)


def stopped_while_scoring(dataset, settings, *, is_abandoned=False):
    events = []

    def is_time():
        return any(isinstance(event, Step) and event.text == "Counting impostors" for event in events)

    monitor = Monitor(events.append, is_time, lambda: is_abandoned and is_time())
    return experiment.run_fit(FitRequest(dataset, settings), monitor)


def blobs(rows):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=rows)
    return dataset_from_arrays(random.normal(size=(rows, 3)) + 2 * np.eye(3)[labels], labels)


@pytest.mark.parametrize("change", [{}, {"rule": "energy"}, {"balance": True}])
def test_a_sample_gets_the_classes_that_all_rows_would(change):
    settings = FitSettings().changed(**change)
    whole, run = experiment.run_fit(FitRequest(WINE, settings)), stopped_while_scoring(WINE, settings)
    assert (run.is_sampled, whole.is_sampled) == (True, False)
    assert run.solution.certificate == whole.solution.certificate
    assert list(run.scores) == list(whole.scores)
    is_judged, truth = run.plain_vote >= 0, WINE.labels[run.data.test]
    # After Stop there is no time to fit the rival's rule, so the plain vote stands in.
    assert np.array_equal(run.plain_vote, run.scores["euclidean"].test_predictions)
    for name, score in run.scores.items():
        expected = np.where(is_judged, whole.scores[name].test_predictions, -1)
        assert np.array_equal(score.test_predictions, expected)
        assert score.test_error == np.mean(expected[is_judged] != truth[is_judged])
    assert any("30 of the 54 test rows" in notice.text for notice in run.notices)
    assert "30 test rows" in verdict_of(run).text


@pytest.mark.parametrize(("rule", "rows"), [("knn", 30), ("soft", 20)])
def test_a_rule_that_weighs_every_row_gets_a_smaller_sample(rule, rows, monkeypatch):
    monkeypatch.setattr(scores, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(scores, "_WEIGHED_PAIRS", 20 * 124)
    run = stopped_while_scoring(WINE, FitSettings().changed(rule=rule))
    assert np.count_nonzero(run.plain_vote >= 0) == rows


def test_stop_leaves_the_smoother_out_of_a_mix():
    events = []
    monitor = Monitor(events.append, lambda: Step("Fitting the smoother") in events)
    request = FitRequest(WINE, FitSettings().changed(rule="mix"))
    assert experiment.run_fit(request).model.rule.smoother
    assert experiment.run_fit(request, monitor).model.rule.smoother is None


def test_estimates_are_near_the_exact_figures():
    dataset, settings = blobs(12000), FitSettings().changed(feature_map="curves", tol=0.5)
    whole, run = experiment.run_fit(FitRequest(dataset, settings)), stopped_while_scoring(dataset, settings)
    assert run.after.count != whole.after.count
    assert run.after.count == pytest.approx(whole.after.count, rel=0.25)
    assert 0.5 < run.euclidean_scale / whole.euclidean_scale < 2


@pytest.mark.parametrize("change", [{}, {"test_share": 0}, {"test_share": 0, "rule": "energy"}])
def test_a_sampled_run_is_saved_exported_and_applied(change, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_project(
        Project.of_run(run := stopped_while_scoring(WINE, FitSettings().changed(**change))), "run.lmnn"
    )
    assert open_project("run.lmnn").run(None).is_sampled
    for line in (
        "export run.lmnn a.html",
        "export run.lmnn a.csv --table rows",
        "apply run.lmnn sample:wine --out b.csv",
    ):
        assert CliRunner().invoke(main, line.split(), catch_exceptions=False).exit_code == 0
    exported, applied = (
        sum(
            bool(row["predicted"])
            for row in csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())
        )
        for name in ("a.csv", "b.csv")
    )
    assert (exported, applied) == (run.score.test_rows + run.score.train_rows, 178)
    assert "Scoring was cut short" in (tmp_path / "a.html").read_text("utf-8")


def test_a_refit_takes_no_score_from_a_sample():
    run = experiment.run_fit(FitRequest(WINE, FitSettings()), warm=stopped_while_scoring(WINE, FitSettings()))
    assert run.scores["euclidean"].test_rows == 54


def test_nothing_is_estimated_for_nobody():
    with pytest.raises(Cancelled):
        stopped_while_scoring(WINE, FitSettings(), is_abandoned=True)


def test_scoring_reports_its_progress_to_the_end():
    events = []
    run = experiment.run_fit(FitRequest(blobs(600), FitSettings()), Monitor(events.append))
    shares = [
        each.fraction for each in events if isinstance(each, Step) and each.text.startswith("Measuring")
    ]
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < 0.99 < shares[-1]
    assert run.scores["pca"] is run.scores["euclidean"]  # it keeps all three axes
    assert not any(isinstance(event, FitResult) for event in events)


def fit_and_meanwhile(monkeypatch, path, disturb):
    def disturbed(*arguments):
        disturb()
        return scores.measure_scores(*arguments)

    monkeypatch.setattr(experiment, "measure_scores", disturbed)
    return CliRunner().invoke(main, ["fit", "sample:wine", "--json", "--out", str(path)])


def press_three_times():
    for _ in range(3):
        signal.raise_signal(signal.SIGINT)


def test_an_impatient_ctrl_c_loses_no_metric(monkeypatch, tmp_path):
    result = fit_and_meanwhile(monkeypatch, tmp_path / "run.lmnn", press_three_times)
    printed = json.loads(result.stdout)
    assert "sampled" in printed["notice_codes"]
    assert open_project(tmp_path / "run.lmnn").run(None).solution.matrix.tolist() == printed["M"]


def test_the_metric_is_on_disk_before_a_long_scoring(monkeypatch, tmp_path):
    monkeypatch.setattr(experiment, "LONG_SCORING", 0)
    monkeypatch.setattr(console, "_PATIENCE_SECONDS", -1)
    path = tmp_path / "run.lmnn"
    assert fit_and_meanwhile(monkeypatch, path, press_three_times).exit_code == 1
    assert open_project(path).run(None).solution.status == "optimal"
    assert fit_and_meanwhile(monkeypatch, path, lambda: None).exit_code == 0
    assert not open_project(path).run(None).is_sampled


@pytest.mark.parametrize(("decimals", "method"), [(15, zipfile.ZIP_STORED), (1, zipfile.ZIP_DEFLATED)])
def test_saving_spends_no_time_on_numbers_that_would_not_shrink(decimals, method, tmp_path):
    dataset = blobs(50_000)
    dataset = replace(dataset, values=dataset.values.round(decimals))
    save_project(Project(dataset, FitSettings()), path := tmp_path / "data.lmnn")
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo("dataset/values.npy").compress_type == method
    assert np.array_equal(open_project(path).dataset.values, dataset.values)
