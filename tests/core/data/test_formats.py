import csv
import json
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from click.testing import CliRunner
from scipy.io import savemat
from scipy.sparse import csc_matrix

from data_tables import (
    BODY,
    HEADER,
    LABELS,
    NAMES,
    VALUES,
    assert_is_the_table,
    classes_of,
    joined,
    names_of,
    with_cell,
)
from lmnn_core.cli import main
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset, read_source
from lmnn_core.data.samples import SAMPLES
from lmnn_core.utils.errors import InputError

CODES = np.arange(30) % 3 + 1
TYPED = [HEADER, *([*row, label] for row, label in zip(VALUES.tolist(), LABELS, strict=True))]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 2, 1, row)
    return path


def assert_is_the_matrix(dataset):
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert classes_of(dataset) == [str(code) for code in CODES]


def test_workbook_with_a_cover_sheet_a_title_and_numbers_typed_as_text(tmp_path):
    rows = [["Trees"], [], *with_cell(4, 0, BODY[2][0].replace(".", ","), TYPED)]
    reading = read_source(workbook(tmp_path / "t.xlsx", about=[["Please cite", "us"]], data=rows))
    assert_is_the_table(reading.dataset)
    assert (reading.preview.part, reading.preview.header_row, reading.doubts) == ("data", 5, ())


def test_two_sheets_of_data_are_a_doubt(tmp_path):
    path = workbook(tmp_path / "t.xlsx", old=TYPED[:21], new=TYPED)
    [doubt] = read_source(path).doubts
    assert_is_the_table(load_dataset(path, ReadOptions(**doubt.remedy.changes)))
    with pytest.raises(InputError, match="It has 'old' and 'new'"):
        load_dataset(path, ReadOptions(part="other"))


def test_class_merged_over_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 1, ["size", 1.5, 2.5, 3.5, 4.5])
        sheet.write(0, 0, "class")
        sheet.merge_range(1, 0, 2, 0, "a")
        sheet.merge_range(3, 0, 4, 0, "b")
    assert classes_of(load_dataset(tmp_path / "t.xlsx")) == ["a", "a", "b", "b"]


def test_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD100000", 1)
    with pytest.raises(InputError, match="1,638,400,000 cells"):
        load_dataset(tmp_path / "t.xlsx")


def write_ods(path, rows, above=""):
    def cell(value):
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if value is None:
            return "<table:covered-table-cell/>"
        text, span = value if isinstance(value, tuple) else (value, 1)
        kind = f'office:value-type="string" table:number-rows-spanned="{span}"'
        return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"

    margin = '<table:table-cell table:number-columns-repeated="2"/>' * bool(above)
    body = "".join(f"<table:table-row>{margin}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("table", "office", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table {spaces} table:name="data">{above}{body}</table:table>'
        )
    return path


def test_open_document(tmp_path):
    assert_is_the_table(load_dataset(write_ods(tmp_path / "t.ods", TYPED)))
    rows = [["class", "x"], [("a", 3), 1.5], [None, 2.5], [None, 0.5], [("b", 2), 3.5], [None, 4.5]]
    blank = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    assert classes_of(load_dataset(write_ods(tmp_path / "t.ods", rows, blank))) == list("aaabb")


def test_zipped_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("folder/t.csv", joined())
    assert_is_the_table(load_dataset(tmp_path / "t.zip"))


def parquet(path):
    frame = pd.DataFrame(VALUES, columns=NAMES, index=np.arange(30) ** 2)
    frame.assign(kind=pd.Categorical(LABELS), seen=pd.Timestamp("2024-01-02")).to_parquet(path)


def test_parquet(tmp_path):
    parquet(tmp_path / "t.parquet")
    assert_is_the_table(load_dataset(tmp_path / "t.parquet"))


MATLAB = {
    "X and Y": {"X": VALUES, "Y": CODES},
    "samples in columns": {"X": VALUES.T, "Y": CODES[:, None]},
    "fea and gnd, sparse": {"fea": csc_matrix(VALUES), "gnd": CODES.astype(float)},
    "struct": {"study": {"data": VALUES, "labels": CODES}},
    "cell array of names": {"meas": VALUES, "species": CODES.astype(str).astype(object)},
    "one-hot targets": {"inputs": VALUES.T, "targets": np.eye(3)[CODES - 1].T},
    "other names": {"A": VALUES, "b": CODES, "note": "hello"},
    "one matrix": {"all": np.column_stack([VALUES, CODES])},
    "a vector per column": {**dict(zip(NAMES, VALUES.T, strict=True)), "y": CODES},
}


@pytest.mark.parametrize("way", MATLAB)
def test_matlab(tmp_path, way):
    savemat(tmp_path / "t.mat", MATLAB[way])
    assert_is_the_matrix(load_dataset(tmp_path / "t.mat"))


def test_matlab_splits(tmp_path):
    parts = {"Te": slice(24, 30), "Tr": slice(0, 21), "Va": slice(21, 24)}  # xVa is square
    content = {f"x{key}": VALUES[rows].T for key, rows in parts.items()}
    savemat(tmp_path / "t.mat", content | {f"y{key}": CODES[rows] for key, rows in parts.items()})
    dataset = load_dataset(tmp_path / "t.mat")
    assert_is_the_matrix(dataset)
    assert dataset.is_test.tolist() == [False] * 24 + [True] * 6


def test_matlab_7_3(tmp_path):
    with h5py.File(tmp_path / "t.mat", "w", userblock_size=512) as file:
        for name, matrix in {"X": VALUES, "Y": CODES[:, None].astype(float)}.items():
            file.create_dataset(name, data=matrix.T).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "t.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_is_the_matrix(load_dataset(tmp_path / "t.mat"))


def test_labels_of_another_length(tmp_path):
    savemat(tmp_path / "t.mat", {"X": VALUES, "Y": CODES[:-1]})
    with pytest.raises(InputError, match="X is 30 × 3, Y is 29"):
        load_dataset(tmp_path / "t.mat")


def test_numpy(tmp_path):
    np.savez(tmp_path / "t.npz", X=VALUES, y=LABELS, feature_names=NAMES)
    assert_is_the_table(load_dataset(tmp_path / "t.npz"))
    np.savez(tmp_path / "t.npz", VALUES, CODES)
    assert_is_the_matrix(load_dataset(tmp_path / "t.npz"))


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.savez(tmp_path / "t.npz", X=VALUES, y=np.array([Trap()] * 30))
    with pytest.raises(InputError, match="'y' holds Python objects"):
        load_dataset(tmp_path / "t.npz")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("way", ["rows", "columns", "stack"])
def test_pictures_come_out_upright(tmp_path, way):
    pictures = np.random.default_rng(0).random((30, 16, 12)).cumsum(axis=1).cumsum(axis=2)
    pictures -= pictures.mean(axis=0) - 20
    path = tmp_path / ("t.mat" if way == "columns" else "t.npz")
    if way == "columns":
        savemat(path, {"fea": pictures.transpose(0, 2, 1).reshape(30, -1), "gnd": CODES})
    else:
        np.savez(path, X=pictures if way == "stack" else pictures.reshape(30, -1), y=CODES)
    dataset = load_dataset(path)
    np.testing.assert_array_equal(dataset.values[:, dataset.image_layout], pictures)


def test_spectra_are_not_pictures(tmp_path):
    np.savez(tmp_path / "t.npz", X=np.random.default_rng(0).random((30, 256)).cumsum(axis=1), y=CODES)
    assert load_dataset(tmp_path / "t.npz").image_layout is None


ARFF = """% trees
@RELATION trees
@attribute 'leaf size'\tNUMERIC
@attribute rings integer
@attribute seen date "yyyy-MM-dd"
@attribute bark {NA, rough}
@attribute kind {oak,'red pine'}
@data
1.5,3,2024-01-02,rough,oak
% a remark
?,4,2024-01-03,NA,'red pine'
{0 2.5, 2 2024-01-04, 3 rough}
"""


def test_arff(read):
    dataset = read(ARFF, "t.arff").dataset
    assert names_of(dataset) == ["leaf size", "rings", "bark"]
    np.testing.assert_array_equal(dataset.values, [[1.5, 3, 1], [np.nan, 4, 0], [2.5, 0, 1]])
    assert classes_of(dataset) == ["oak", "red pine", "oak"]
    with pytest.raises(InputError, match=r"cut short.*line 13"):
        read(ARFF + "1.5,3", "t.arff")


def test_libsvm_and_a_test_file_that_never_mentions_the_last_feature(read, write):
    dataset = read("+1 1:0.5 3:2 \n-1 2:-1\n", "t", test_source=write("-1 1:7\n", "t.t")).dataset
    assert dataset.values.tolist() == [[0.5, 0, 2], [0, -1, 0], [7, 0, 0]]
    assert classes_of(dataset) == ["1", "-1", "-1"]


@pytest.mark.parametrize(
    "header", ["kind\tsize\tzone\tcode\nd\tc\t1 2\tc\nclass\t\t\tmeta\n", "cD#kind\tC#size\tD#zone\tm#code\n"]
)
def test_orange(read, header):
    dataset = read(header + "a\t1.5\t1\t5\nb\t?\t2\t6\n", "t.tab").dataset
    assert (dataset.label_name, names_of(dataset), list(dataset.notes)) == (
        "kind",
        ["size", "zone"],
        ["code"],
    )
    assert dataset.features[1].categories == ("1", "2")


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        ("xlsx", lambda path: workbook(path, data=TYPED)),
        ("mat", lambda path: savemat(path, MATLAB["X and Y"])),
        ("npz", lambda path: np.savez(path, X=VALUES, y=CODES)),
        ("parquet", parquet),
    ],
)
def test_truncated_file_exits_with_2_and_one_sentence(tmp_path, suffix, save):
    path = tmp_path / f"t.{suffix}"
    save(path)
    path.write_bytes(path.read_bytes()[:-200])
    result = CliRunner().invoke(main, ["inspect", str(path)])
    assert result.exit_code == 2
    assert len(result.stderr.strip().splitlines()) == 1
    assert f"t.{suffix} can't be read" in result.stderr


def test_inspect(write):
    arguments = ["inspect", write(joined(separator=":")), "--separator", ":", "--role", "mass=ignored"]
    content = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert (content["rows"], content["features"], content["label"]) == (30, ["length", "shift"], "kind")
    assert content["classes"] == dict.fromkeys(LABELS, 10)
    assert content["notices"] == ["'kind' is taken as the class."]
    assert "30 rows, 2 features, 3 classes" in CliRunner().invoke(main, arguments).stdout
    assert CliRunner().invoke(main, [*arguments, "--role", "mass"]).exit_code == 2


def test_samples():
    readings = {sample.name: read_source(sample.source) for sample in SAMPLES}
    assert not any(reading.needs_review for reading in readings.values())
    assert readings["digits"].dataset.image_layout.shape == (8, 8)
    balance = readings["balance"].dataset
    assert np.bincount(balance.labels).tolist() == [49, 288, 288]
    assert classes_of(balance)[balance.values.tolist().index([5, 5, 1, 1])] == "left"
    with pytest.raises(InputError, match="sample:wine"):
        load_dataset("sample:beer")


def test_files_as_people_saved_them(shared_data):
    with (shared_data / "files" / "expected.tsv").open(encoding="utf-8") as stream:
        for expected in csv.DictReader(stream, delimiter="\t"):
            reading = read_source(shared_data / "files" / expected["file"])
            found = (*reading.dataset.values.shape, len(reading.dataset.class_names), reading.doubts)
            assert found == (*(int(expected[key]) for key in ("rows", "features", "classes")), ()), expected[
                "file"
            ]
