import json
import pickle

import numpy as np
import pandas as pd
import pytest

from lmnn_core import load_model
from lmnn_core.project.file import open_project
from lmnn_core.run.assessing import assessed

OPTIONS = "--label", "class", "--role", "id=note", "--scale", "standard", "--jobs", 1


def test_assess_gives_its_keys_and_the_same_scores_as_a_workbook(lmnn, awkward_file, tmp_path):
    printed = lmnn("assess", awkward_file, *OPTIONS, "--subsets", "--json", "--out", tmp_path / "all.xlsx")
    found, table = json.loads(printed.stdout), pd.read_csv(awkward_file)
    sheets = pd.read_excel(tmp_path / "all.xlsx", None, engine="calamine")
    scores = sheets["scores"]
    assert list(sheets) == ["scores", "classes", "roc", "importance", "subsets"]
    assert found["error"] == pytest.approx(np.mean(scores["given"] != scores["predicted"]))
    assert (found["baseline_error"], found["balanced_error"]) == pytest.approx((2 / 3, found["error"]))
    assert set(found["classes"]) == set(table["class"])
    assert list(found["importance"]) == ["=A1", "<i>größe</i>", "soil"]
    assert [len(each["features"]) for each in found["subsets"]] == [1, 2, 3]
    assert [each["row"] for each in found["suspects"]] == scores["row"].tolist()
    assert all(each["given"] == table["class"][each["row"] - 2] for each in found["suspects"])
    assert lmnn("assess", awkward_file, *OPTIONS).stdout.startswith(found["verdict"])


def test_fit_leads_with_the_verdict_and_is_untested_without_test_rows(lmnn):
    tested, untested = (
        json.loads(lmnn("fit", "sample:iris", "--json", *more).stdout) for more in ([], ["--test-share", 0])
    )
    assert tested["baseline_error"] == pytest.approx(2 / 3)
    assert tested["verdict"] in lmnn("fit", "sample:iris").stdout.splitlines()[0]
    assert (untested["outcome"], untested["errors"]) == ("untested", None)


def test_details_follow_the_plain_columns_and_agree_with_the_model(
    lmnn, awkward, awkward_file, saved, tmp_path
):
    table = pd.read_csv(awkward_file).dropna()[:8]
    table.loc[0, "=A1"] = 500
    table.to_csv(tmp_path / "new.csv", index=False)
    for name, more in (("plain", []), ("details", ["--details"])):
        printed = lmnn(
            "apply", saved(awkward), tmp_path / "new.csv", "--out", tmp_path / f"{name}.xlsx", *more
        )
        assert "1 row is unlike the training rows" in printed.stderr
    plain, details = (
        pd.read_excel(tmp_path / f"{name}.xlsx", engine="calamine") for name in ("plain", "details")
    )
    pd.testing.assert_frame_equal(details[plain.columns], plain)
    model = load_model(saved(awkward))
    probabilities, nearest = [f"p_{name}" for name in model.classes_], ["nearest_1", "nearest_2", "nearest_3"]
    added = ["confidence", *probabilities, "novelty", "unfamiliar", *nearest, "unfamiliar_in"]
    added += ["heaviest_1", "heaviest_2", "heaviest_3", "plausible"]
    assert list(details.columns) == [*plain.columns, *added]
    np.testing.assert_allclose(details[probabilities], model.predict_proba(table))
    np.testing.assert_allclose(details["novelty"], pickle.loads(pickle.dumps(model)).novelty(table))
    assert np.array_equal(details[nearest], model.kneighbors(table, return_distance=False))
    assert details.loc[0, ["unfamiliar", "unfamiliar_in"]].tolist() == ["yes", "=A1"]


def test_an_assessment_is_saved_with_its_run_and_can_be_exported(lmnn, awkward, saved, tmp_path):
    lmnn("export", saved(awkward), tmp_path / "on demand.csv", "--table", "scores")
    run = assessed(awkward, with_subsets=True)
    opened = open_project(saved(run)).run()
    assert np.array_equal(opened.assessment.probabilities, run.assessment.probabilities)
    assert (opened.assessment.importance, opened.assessment.subsets) == (
        run.assessment.importance,
        run.assessment.subsets,
    )
    lmnn("export", saved(run), tmp_path / "a.csv", "--table", "scores")
    assert len(pd.read_csv(tmp_path / "a.csv")) == 60
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "on demand.csv"), pd.read_csv(tmp_path / "a.csv"))


def test_the_report_has_the_verdict_the_curves_and_the_doubtful_rows_and_no_training_error_on_top(
    lmnn, tmp_path
):
    table = pd.DataFrame({"size": np.arange(60) % 2 * 9 + np.arange(60) / 60, "kind": ["<a>", "b"] * 30})
    table.loc[20, "kind"] = "b"
    table.to_csv(tmp_path / "table.csv", index=False)
    lmnn("fit", tmp_path / "table.csv", "--test-share", 0, "--out", tmp_path / "run.lmnn")
    lmnn("export", tmp_path / "run.lmnn", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    head, doubtful = page.split("<h2>")[0], page.split("Doubtful labels</h2>")[1].split("<h2>")[0]
    assert "Cross-validated on 60 rows" in head
    assert "Training error" not in head
    assert "ROC curve" in page
    assert '<td class="n">22</td>' in doubtful
    assert "<a>" not in page


def test_apply_gives_the_reasons_and_the_plausible_classes_of_python(
    lmnn, saved, awkward, awkward_file, tmp_path
):
    table, model = pd.read_csv(awkward_file)[:4], load_model(saved(awkward))
    table.to_csv(tmp_path / "new.csv", index=False)
    lmnn(
        "apply",
        saved(awkward),
        tmp_path / "new.csv",
        "--details",
        "--reasons",
        "--out",
        tmp_path / "out.xlsx",
    )
    found, contributions = pd.read_excel(tmp_path / "out.xlsx", engine="calamine"), model.explain(table)
    assert list(found.columns[-4:]) == ["plausible", "reason_1", "reason_2", "reason_3"]
    assert list(found["plausible"]) == list(map(" | ".join, model.plausible(table)))
    for reason, (_, row) in zip(found["reason_1"], contributions.iterrows(), strict=True):
        assert reason.startswith(f"{row.abs().idxmax()} = ")
        assert reason.endswith(f"): {row[row.abs().idxmax()]:+.3g}")
    pd.testing.assert_frame_equal(model.explain(table[2:3]), contributions[2:3])
