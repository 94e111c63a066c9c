import json
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest

from lmnn_core import fit_file
from lmnn_core.data.dataset import ReadOptions, dataset_from_arrays
from lmnn_core.data.edits.edit import leave_out, relabel, rename
from lmnn_core.data.edits.edited_dataset import with_edits, with_new_rows
from lmnn_core.data.edits.file import edit_records, with_edits_from
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.rows import key_of
from lmnn_core.export.as_code import EDITS_FILE, reproduce
from lmnn_core.export.formats import export_data
from lmnn_core.project.file import open_project
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError

MEANT = [
    {"row": row, "class": to, "id": f"p{row - 2}"} for row, to in ((2, "b"), (6, "é"), (9, "(excluded)"))
]


@pytest.fixture(scope="module")
def dataset(plots_file):
    return load_dataset(plots_file)


@pytest.fixture(scope="module")
def corrected(plots_file):
    """With every kind of edit, on rows of every origin."""
    dataset = load_dataset(plots_file, ReadOptions(test_source=str(plots_file)))
    dataset = with_new_rows(dataset, np.array([[0.1, 0.2, 0], [1 / 3, np.nan, -1], [2.5, 0.1, 1]]))
    rows = [key_of(name) for name in ("6", "test 3", "new 2", "new 3")]
    swap = [rename("a", "=t"), rename("b", "a"), rename("=t", "b")]
    return with_edits(
        dataset, [*swap, relabel(rows, ["=1+1", "c", "a", "d"]), leave_out([20, key_of("test 20")])]
    )


@pytest.mark.parametrize(
    "content",
    [
        "row,class\n2,b\n6,é\n9,(excluded)\n".encode(),
        "Row;Class\r\n2;B\r\n6;é\r\n9;(Excluded)\r\n;\r\n".encode("cp1252"),
        "row\tclass\n2\tb\n6\té\n9\t(excluded)".encode("utf-16"),
        "class, row, why\n b , 2.0, typo\né, 6.0,\n(excluded), 9.0, spilt\n, 11.0, fine\nb,2,again".encode(
            "utf-8-sig"
        ),
        '"","row","class"\n"1",2,"b"\n"2",6,"é"\n"3",9,"(excluded)"\n"4",11,NA\n'.encode(),
        "2,b\n6,é\n9,(excluded)\n".encode(),
        "row,class\n2e+00,b\nRow 6,é\nrow 9,(excluded)\n".encode(),
        "Corrections of May\n\nrow,class,new class\n2,a,b\n6,,é\n9,d,(excluded)\n".encode(),
    ],
)
def test_a_file_is_read_as_users_save_it(dataset, tmp_path, content):
    (tmp_path / "e.csv").write_bytes(content)
    assert edit_records(with_edits_from(dataset, tmp_path / "e.csv")) == MEANT


def test_workbooks_frames_and_mappings_are_read(dataset, tmp_path):
    pd.DataFrame(MEANT).to_excel(tmp_path / "e.xlsx", index=False)
    for source in (tmp_path / "e.xlsx", pd.DataFrame(MEANT), {each["row"]: each["class"] for each in MEANT}):
        assert edit_records(with_edits_from(dataset, source)) == MEANT


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        ("row,class\n", []),
        ("row,class\n1,2\n", [(1, "2")]),
        ("1,2.0\n", [(1, "2")]),
        ("row,class\n1,(excluded)\n", [(1, "(excluded)")]),
        ("row,class\n1,(excluded)\n2,2\n4,2\n5,2\n", [(1, "(excluded)"), (2, "2"), (4, "2"), (5, "2")]),
        ("row,class\n1,2\n2,2\n4,2\n5,(excluded)\n", [(1, "2"), (2, "2"), (4, "2"), (5, "(excluded)")]),
        ("row,class\nclass: 0,x\n1,2\n2,2\n4,2\n", [("class: 0", "x"), (1, "2"), (2, "2"), (4, "2")]),
        ("row,class\n1,2\n2,2\n4,2\nclass: 0,x\n", [("class: 0", "x"), (1, "2"), (2, "2"), (4, "2")]),
        ("row,class\nclass: 0,(excluded)\n", [(1, "(excluded)"), (4, "(excluded)")]),
    ],
)
def test_no_line_is_taken_for_a_header_units_or_a_footnote(tmp_path, content, meant):
    (tmp_path / "e.csv").write_text(content)
    dataset = with_edits_from(dataset_from_arrays(np.eye(8), [0, 1, 2, 0, 1, 2, 1, 2]), tmp_path / "e.csv")
    assert [tuple(record.values()) for record in edit_records(dataset)] == meant


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("row,class\n1,a\n", "does not have: 1. Rows are numbered as in a spreadsheet, here from 2 to 49"),
        ("row,class\n2,b\n2,c\n", "row 2 two classes, 'b' and 'c'"),
        ("row,class\n2.5,b\n", "'2.5' is not a row"),
        ("row,class\n3,a\n,b\n4,a\n5,a\n", "no row beside it"),
        ("plot,class\np2,b\n", "must have the columns 'row', or that of the ids, and 'class'"),
        ("row,class\nclass: q,b\n", "the class 'q'"),
        ("row,class\n2,a,b\n3,a\n4,a\n", "has cells but no name"),
        ("row,class\nnew 1,b\n", "lacks its cells for 'x'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(lmnn, plots_file, tmp_path, content, cause):
    (tmp_path / "e.csv").write_text(content)
    assert cause in lmnn("fit", plots_file, "--edits", tmp_path / "e.csv", status=2).stderr


def test_the_command_fits_what_a_corrected_file_would(lmnn, plots, plots_file, tmp_path):
    pd.DataFrame(MEANT).to_csv(tmp_path / "e.csv", index=False)
    by_hand = plots.drop(columns="site", index=7)
    by_hand.loc[[0, 4], "class"] = ["b", "é"]
    by_hand.to_csv(tmp_path / "by hand.csv", index=False)
    before, words = plots_file.read_bytes(), ["--edits", tmp_path / "e.csv", "--out", tmp_path / "r.lmnn"]
    found = json.loads(lmnn("fit", plots_file, *words, "--test-share", 0, "--json").stdout)
    assert found["objective"] == pytest.approx(fit_file(tmp_path / "by hand.csv", test_share=0).objective_)
    assert found["edited"]["training"] == {"relabelled": 1, "labelled": 1, "left_out": 1}
    assert plots_file.read_bytes() == before
    assert json.loads(zipfile.ZipFile(tmp_path / "r.lmnn").read("project.json"))["version"] == 3
    assert str(tmp_path / "e.csv") in reproduce(open_project(tmp_path / "r.lmnn").run()).command

    lmnn("export", tmp_path / "r.lmnn", tmp_path / "out.csv", "--table", "corrected")
    written = pd.read_csv(tmp_path / "out.csv", index_col="row").fillna({"class": ""})
    written = written.drop(columns="edit note", index=9)  # the row that is left out
    pd.testing.assert_frame_equal(written, by_hand.set_axis(by_hand.index + 2).rename_axis("row"))
    assert np.array_equal(
        *(load_dataset(tmp_path / name).values for name in ("out.csv", "by hand.csv")), equal_nan=True
    )
    compared = lmnn("compare", plots_file, *words[:2], "--methods", "pca", "--splits", 2, "--jobs", 1)
    assert "Edited: 3 rows" in compared.stderr


@pytest.mark.parametrize("name", [EDITS_FILE, "edits.xlsx"])
@pytest.mark.filterwarnings("ignore:The repeats in")  # the test file numbers its rows afresh
def test_copy_as_code_repeats_every_kind_of_edit(corrected, lmnn, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    run, names = run_fit(FitRequest(corrected, FitSettings())), {}
    code, objective = reproduce(run, for_windows=False), pytest.approx(run.solution.certificate.objective)
    exec(code.script, names)
    assert names["model"].objective_ == objective
    export_data(corrected, "edits", name)
    words = shlex.split(code.command.replace(EDITS_FILE, name))[1:]
    found = json.loads(lmnn(*words, "--json").stdout)
    assert found["objective"] == objective
    assert found["edited"]["test"] == {"relabelled": 1, "labelled": 0, "left_out": 1}
    assert any(EDITS_FILE in remark for remark in code.remarks)


def test_a_missing_file_is_named(plots_file):
    with pytest.raises(InputError, match="no file nowhere"):
        fit_file(plots_file, edits="nowhere.csv")


def test_auto_tunes_on_the_edited_rows(plots_file):
    model = fit_file(plots_file, edits={"class: a": "z", 3: "(excluded)", 6: "b"}, auto_seconds=2, n_jobs=1)
    assert set(model.predict([[-1, 0, "clay"], [0, 0, "sand"], [3, 0, "clay"]])) <= set("zbcd")
