import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from lmnn_core import load_model
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def apply(awkward, saved, lmnn, tmp_path):
    def apply(table, *flags, out="out.csv", status=0, **layout):
        table.to_csv(tmp_path / "new.csv", index=False, **layout)
        words = "apply", saved(awkward), tmp_path / "new.csv", "--out", tmp_path / out, *flags
        return lmnn(*words, status=status).stderr

    return apply


@pytest.mark.parametrize("rule", ["knn", "energy", "per-class"])
def test_test_rows_get_the_classes_that_the_fit_gave_them(fit, saved, rule):
    run = fit("sample:balance", rule=rule, test_share=0.7)
    dataset = run.data.dataset
    predicted = load_model(saved(run)).predict(dataset.values[run.data.test])
    assert predicted.tolist() == [dataset.class_names[label] for label in run.score.test_predictions]


def test_columns_in_any_order_without_a_class_and_ids_as_they_went_in(apply, awkward, awkward_file, tmp_path):
    new = as_text(awkward_file)[["soil", "<i>größe</i>", "id", "=A1"]]
    new["remark"] = ["1.10", "NA", 'a "b", c', "1e5", "-", "12345678901234567890"] * 10
    apply(new)
    out = as_text(tmp_path / "out.csv")
    assert list(out.columns) == [*new.columns[:3], "'=A1", "remark", "predicted", "z1", "z2", "z3", "z4"]
    assert out.iloc[:, :5].to_numpy().tolist() == new.to_numpy().tolist()
    assert ",007," in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert set(out["predicted"]) == {"'=1+1", "<script>alert(1)</script>", "b"}
    own = awkward.data.features @ awkward.solution.components.T
    np.testing.assert_allclose(out.iloc[:, 6:].astype(float), own, atol=1e-12)


def test_semicolons_and_decimal_commas_come_back_as_such(apply, awkward_file, tmp_path):
    table = pd.read_csv(awkward_file)
    apply(table, out="plain.csv")
    apply(table, sep=";", decimal=",", encoding="cp1252")
    written = pd.read_csv(tmp_path / "out.csv", sep=";", decimal=",")
    pd.testing.assert_frame_equal(written, pd.read_csv(tmp_path / "plain.csv"))
    assert '"' not in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_a_workbook_has_numbers_as_numbers_and_ids_as_text(apply, awkward_file, tmp_path):
    new = as_text(awkward_file).assign(year="2020")
    apply(new, out="out.xlsx")
    with CalamineWorkbook.from_path(tmp_path / "out.xlsx") as book:
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    size = pytest.approx(float(new.iloc[6, 2]))
    assert rows[7][:6] == ["006", "", size, new["soil"][6], "=1+1", 2020]


def test_a_missing_column_is_named(apply, awkward_file, tmp_path):
    assert "lacks the column 'soil'" in apply(as_text(awkward_file).drop(columns="soil"), status=2)
    assert not (tmp_path / "out.csv").exists()


def test_an_unseen_category_is_named(apply, awkward, awkward_file, saved):
    new = as_text(awkward_file)[:3].assign(soil=["clay", "peat", "sand"])
    assert "'peat' (row 3)" in apply(new)
    with pytest.warns(UserWarning, match="'soil'.*'peat'"):
        assert len(load_model(saved(awkward)).predict(new)) == 3


def test_known_classes_are_checked_and_clashing_names_give_way(apply, awkward, awkward_file, tmp_path):
    new = as_text(awkward_file).iloc[awkward.data.test].assign(predicted="old")
    said = apply(new)
    right = round(len(new) * (1 - awkward.score.test_error))
    assert f"agrees with the column 'class' in {right} of {len(new)} rows" in said
    assert "'predicted (2)'" in said
    assert set(as_text(tmp_path / "out.csv")["predicted (2)"]) == {"old"}


def test_a_model_takes_frames_dicts_and_arrays(iris, saved):
    model, dataset = load_model(saved(iris)), iris.data.dataset
    frame = pd.DataFrame(dataset.values[::50], columns=[feature.name for feature in dataset.features])
    for rows in (frame.iloc[:, ::-1], frame.to_dict("records"), frame.to_numpy(), frame.to_numpy().tolist()):
        assert model.predict(rows).tolist() == list(dataset.class_names)
        np.testing.assert_array_equal(model.transform(rows), model.transform(frame))
    assert (model.transform(frame[:0]).shape, model.predict(frame[:0]).shape) == ((0, 4), (0,))
    with pytest.raises(InputError, match="3 columns where 4 are needed"):
        model.predict(np.ones((2, 3)))


def test_blocks_change_nothing_and_progress_only_advances(iris, monkeypatch):
    rows, steps = np.random.default_rng(0).uniform(0, 7, (5000, 4)), []
    whole = iris.model.predict(rows), iris.model.transform(rows)
    monkeypatch.setattr("lmnn_core.model.pipeline._BLOCK_CELLS", 20_000)
    np.testing.assert_array_equal(iris.model.predict(rows, Monitor(steps.append)), whole[0])
    np.testing.assert_allclose(iris.model.transform(rows), whole[1], atol=1e-12)
    fractions = [step.fraction for step in steps]
    assert fractions == sorted(fractions)
    assert len(set(fractions)) >= 3
