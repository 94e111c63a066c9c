"""A number to predict, from a file through every command."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

from lmnn_core import fit_file, load_model
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.edits.edit import merge, relabel
from lmnn_core.data.edits.edited_dataset import edited
from lmnn_core.data.edits.file import edit_records, with_edits_from
from lmnn_core.data.edits.reloading import carry_edits
from lmnn_core.data.loading import load_dataset, read_source
from lmnn_core.evaluation.compare.methods import predict_split
from lmnn_core.export.as_code import reproduce
from lmnn_core.run.presets import PAPER
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT
from lmnn_core.validation.splits import Fold

ROWS = 80
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)).round(3), columns=list("abc"))
BRIX = (12 + 2 * TABLE["a"] + TABLE["b"] + 0.3 * RANDOM.normal(size=ROWS)).round(2)
OPTIONS = "--label", "brix", "--jobs", 1


@pytest.fixture
def written(tmp_path):
    def written(brix=BRIX, **columns):
        TABLE[: len(brix)].assign(**columns, brix=brix).to_csv(tmp_path / "fruit.csv", index=False)
        return tmp_path / "fruit.csv"

    return written


def read(path, **options):
    return load_dataset(path, ReadOptions(label="brix", **options))


def notice(dataset, code):
    return next((each for each in dataset.notices if each.code == code), None)


def test_measurements_are_a_number_and_rows_without_one_are_set_aside(written):
    cells = [f"{value} mg" for value in BRIX]
    cells[3], cells[4], cells[5] = "", "NA", "-9999 mg"
    dataset = read(written(cells))
    assert dataset.outcomes.tolist() == BRIX.drop([3, 4, 5]).tolist()
    assert (dataset.unit, dataset.unlabelled.row_numbers.tolist()) == ("mg", [5, 6, 7])


def test_whole_numbers_that_repeat_stay_classes_and_the_other_reading_is_offered(written):
    path = written(BRIX.round().astype(int))
    dataset = read(path)
    assert not dataset.is_numeric
    assert (
        read(path, **notice(dataset, "task_guessed").remedy.changes).outcomes.tolist()
        == BRIX.round().tolist()
    )
    assert read(written((BRIX * 4).round().astype(int))).is_numeric
    assert not read(written(np.arange(ROWS) % 40)).is_numeric  # numbered subjects
    assert not read(written(), task="classification").is_numeric


def test_a_number_that_nobody_chose_is_asked_about(written):
    assert "add --task regression" in read_source(written()).objection
    assert load_dataset(written(), ReadOptions(task="regression")).label_name == "brix"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([2.5] * ROWS, "is 2.5 in every row"),
        (["sweet", "sour"] * 40, "holds text, such as 'sweet'"),
        (BRIX[:9], "has 9 numbers, and a fit needs at least ten rows"),
    ],
)
def test_what_cannot_be_predicted_is_refused(written, cells, cause):
    with pytest.raises(InputError, match=cause):
        read(written(cells), task="regression")


@pytest.mark.parametrize(
    "column",
    [
        (BRIX * 1.8 + 32).round(1),
        -np.log(BRIX),
        BRIX.where(BRIX.index != 5, 0) * 10,
        np.select([BRIX < 11, BRIX < 13], ["sour", "fair"], "sweet"),
        (BRIX > 12).astype(int),
    ],
)
def test_the_outcome_in_another_unit_is_left_out(written, column):
    assert read(written(other=column)).leaks == ("other",)


def test_a_good_measurement_and_a_strong_cause_are_no_leaks(written):
    noise, dose = np.random.default_rng(1).normal(size=ROWS), np.arange(ROWS) % 4
    close = read(written(absorbance=BRIX + 0.05 * noise))
    assert (close.leaks, bool(notice(close, "separating_column"))) == ((), True)
    assert read(written((10 * dose + noise).round(2), dose=dose)).leaks == ()


def test_subjects_whose_outcomes_scatter_are_held_out_whole(tmp_path):
    random, mice = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    table = pd.DataFrame(
        random.normal(size=(30, 6))[mice] + 0.1 * random.normal(size=(120, 6)), columns=list("abcdef")
    )
    brix = random.normal(size=30)[mice] + 0.15 * random.normal(size=120)
    table.assign(animal=mice + 100, brix=brix).sample(frac=1, random_state=0).to_csv(
        tmp_path / "t.csv", index=False
    )
    dataset = read(tmp_path / "t.csv")
    assert (dataset.group_name, len(dataset.features)) == ("animal", 6)


def test_beside_a_spectrum_the_outcome_is_the_column_without_a_number(tmp_path):
    spectra = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 20))).add_prefix("wl")
    pd.concat([BRIX.rename("brix"), spectra], axis=1).to_csv(tmp_path / "t.csv", index=False)
    assert load_dataset(tmp_path / "t.csv", ReadOptions(task="regression")).label_name == "brix"


def test_the_verdict_tells_the_error_with_the_leak(written):
    with pytest.warns(UserWarning, match="Left out"):
        verdict = fit_file(written(other=BRIX * 10), label="brix", n_jobs=1, test_share=0.3).verdict_
    assert "Left out for restating the outcome: 'other'. With it, the error is 0." in verdict


def test_edits_change_numbers_and_can_be_replayed(written):
    dataset = read(path := written([*BRIX[:-1], None]))
    changed = edited(dataset, relabel([2, ROWS + 1], ["7,5", "1e1"]))
    assert changed.outcomes.tolist() == [7.5, *BRIX[1:-1], 10]
    assert with_edits_from(dataset, edit_records(changed)).outcomes.tolist() == changed.outcomes.tolist()
    assert carry_edits(changed, read(path)).dataset.outcomes.tolist() == changed.outcomes.tolist()
    for edit in (relabel([2], "sweet"), relabel([2], "1,250"), merge(["12"], "13")):
        with pytest.raises(InputError, match="The outcome is a number"):
            edited(dataset, edit)


def test_fit_apply_and_export_agree(lmnn, written, tmp_path):
    path, saved, out = written(), tmp_path / "run.lmnn", tmp_path / "out.csv"
    found = json.loads(lmnn("fit", path, *OPTIONS, "--json", "--out", saved).stdout)
    assert (found["task"], found["error"], found["errors"]) == ("regression", None, None)
    assert found["baseline_rmse"] == pytest.approx(np.std(BRIX))

    lmnn("export", saved, out, "--table", "rows")
    rows = pd.read_csv(out)
    assert rows["brix"].tolist() == BRIX.tolist()
    assert np.sqrt(np.mean((rows["predicted"] - BRIX) ** 2)) == pytest.approx(found["rmse"])

    assert "the typical error is" in lmnn("apply", saved, path, "--out", out, "--details").stderr
    applied, model = pd.read_csv(out), load_model(saved)
    assert list(applied)[4:11] == ["predicted", "low", "high", "z1", "z2", "z3", "novelty"]
    assert applied["predicted"].to_numpy() == pytest.approx(model.predict(TABLE))
    assert applied[["low", "high"]].to_numpy() == pytest.approx(model.predict_interval(TABLE))
    assert not hasattr(model, "classes_")

    lmnn("export", saved, out, "--table", "corrected")
    assert pd.read_csv(out)["brix"].tolist() == BRIX.tolist()
    lmnn("export", saved, out, "--table", "losses")
    assert set(pd.read_csv(out)["nearest_impostor_outcome"].dropna()) <= set(BRIX)
    lmnn("export", saved, tmp_path / "report.html")
    assert "a typical error of" in (tmp_path / "report.html").read_text()


def test_the_text_of_fit_and_copy_as_code(lmnn, fit, written):
    text = lmnn("fit", path := written(), *OPTIONS, "--auto", "--test-share", 0.3).stdout
    assert "%" not in next(line for line in text.splitlines() if line.startswith("Test error"))
    assert "--task regression" in reproduce(fit(path, task="regression"), for_windows=False).command


def test_assess_finds_a_slip(lmnn, written, tmp_path):
    path = written(BRIX.where(BRIX.index != 9, BRIX + 8))
    found = json.loads(lmnn("assess", path, *OPTIONS, "--json", "--out", tmp_path / "all.xlsx").stdout)
    sheets = pd.read_excel(tmp_path / "all.xlsx", None, engine="calamine")
    scores, first = sheets["scores"], found["suspects"][0]
    assert list(sheets) == ["scores", "importance"]
    assert (first["row"], first["kind"]) == (11, "doubtful value")
    assert first["suggested"] == pytest.approx(BRIX[9], abs=1)
    assert found["classes"] is None
    assert found["coverage"] == pytest.approx(scores["given"].between(scores["low"], scores["high"]).mean())
    assert "R² lost without it" in lmnn("assess", path, *OPTIONS, "--rule", "knn").stdout


def test_compare_gives_errors_in_the_outcomes_unit(lmnn, written):
    methods = "--methods", "ridge,pls,svm,boosting,smooth", "--splits", 2
    found, larger = (
        json.loads(lmnn("compare", written(BRIX * factor), *OPTIONS, *methods, "--json").stdout)["errors"]
        for factor in (1, 1000)
    )
    assert 0.2 < found["ridge"]["mean"] < 0.45 < found["euclidean"]["mean"]
    for method, estimate in found.items():
        assert list(larger[method].values()) == pytest.approx(
            [1000 * each for each in estimate.values()], rel=0.02
        )
    assert (
        "classes are needed for 'logistic'"
        in lmnn("compare", written(), *OPTIONS, "--methods", "logistic", status=2).stderr
    )


def test_the_rivals_serve_numbers_and_classes(written):
    dataset, fold = read(written()), Fold(np.arange(60), np.arange(60, ROWS))
    ours = predict_split("pls", PAPER, 600, dataset, fold, SILENT).predictions
    peers = [PLSRegression(count).fit(TABLE[:60], BRIX[:60]).predict(TABLE[60:]) for count in (1, 2, 3)]
    assert min(np.abs(ours - peer).max() for peer in peers) < 1e-9
    forest = predict_split("random-forest", PAPER, 600, dataset, fold, SILENT).predictions
    assert np.corrcoef(forest, BRIX[60:])[0, 1] > 0.8
    wine, fold = load_dataset("sample:wine"), Fold(np.arange(0, 178, 2), np.arange(1, 178, 2))
    for method in ("pls", "ridge"):
        assert (
            np.mean(predict_split(method, PAPER, 600, wine, fold, SILENT).predictions == wine.labels[1::2])
            > 0.9
        )
