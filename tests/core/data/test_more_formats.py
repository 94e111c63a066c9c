"""Statistics packages, R, AnnData and JSON, and what is mended in or refused of the other formats."""

import bz2
import errno
import gzip
import io
import json
import pickle
import sys
import uuid
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import rdata
import xlsxwriter
from scipy import sparse

from data_tables import LABELS, NAMES, ROWS, VALUES, assert_is_the_table, classes_of, joined, names_of, notice
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.utils.errors import InputError

FRAME = pd.DataFrame(VALUES, columns=NAMES).assign(kind=LABELS)
CODES = np.arange(30) % 3


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_name_the_classes_but_a_scale_stays_numbers(tmp_path, suffix):
    labels = {"kind": dict(enumerate(LABELS[:3])), "shift": {-9: "far left", 8: "far right"}}
    getattr(pyreadstat, f"write_{suffix}")(
        FRAME.assign(kind=CODES), tmp_path / "t", variable_value_labels=labels
    )
    assert_is_the_table(load_dataset(tmp_path / "t"))


@pytest.mark.parametrize("kind", ["xport", "por"])
def test_transport_files(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(FRAME.assign(kind=CODES), tmp_path / "t")
    np.testing.assert_allclose(load_dataset(tmp_path / "t").values, VALUES)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize(
    "content",
    [
        {"T": FRAME.assign(kind=pd.Categorical(LABELS))},
        {"T": FRAME.astype({"kind": "string"}), "settings": np.eye(2)},
        {"X": VALUES, "Y": pd.Categorical(LABELS)},
        {"X": VALUES.T, "Y": np.array(LABELS, np.dtypes.StringDType())[:, None]},
        {"study": {"T": FRAME[NAMES], "group": pd.Categorical(LABELS)}},
    ],
    ids=["table", "strings in a table", "categorical", "string", "in a struct"],
)
@pytest.mark.filterwarnings("ignore")  # of the library, as it loads and writes
def test_matlab_objects(tmp_path, content, version):
    if sys.platform != "linux":
        pytest.importorskip("matio", reason="it has no wheel for some systems")
    import matio

    matio.save_to_mat(tmp_path / "t.mat", dict(content), version=version)
    assert_is_the_table(load_dataset(tmp_path / "t.mat"), None)


def test_matlab_objects_without_their_library_have_a_way_out(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "t.mat", "w") as stored:
        stored.create_group("#subsystem#")
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(InputError, match=r"Intel Macs.*writetable"):
        load_dataset(tmp_path / "t.mat")


R_FRAME = FRAME.assign(kind=pd.Categorical(LABELS))


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2", "xz"])
def test_r_data_frame(tmp_path, compression):
    rdata.write_rds(tmp_path / "t.rds", R_FRAME, compression=compression)
    assert_is_the_table(load_dataset(tmp_path / "t.rds"))


@pytest.mark.parametrize(
    "content",
    [
        {"trees": R_FRAME, "seed": np.array([1.0, 2.0])},
        {"study": {"sizes": VALUES, "class": pd.Categorical(LABELS)}},
        {"sizes": FRAME[NAMES], "diet": pd.Categorical(LABELS)},
        {"counts": VALUES.T, "about": R_FRAME[["kind"]]},
    ],
    ids=["frame", "list", "frame and factor", "matrix and frame"],
)
def test_r_workspace(tmp_path, content):
    rdata.write_rda(tmp_path / "t.RData", content)
    assert_is_the_table(load_dataset(tmp_path / "t.RData"), None)


def test_r_function_is_passed_over():
    path = Path(rdata.TESTDATA_PATH, "generated", "test_function__xdr__version_3.rda")
    with pytest.raises(InputError, match="no table"):
        load_dataset(path)


@pytest.mark.parametrize("layout", ["dense", "csr", "csc", "before 0.7"])
def test_anndata(tmp_path, layout):
    cells = [f"cell{i}" for i in range(30)]
    with h5py.File(tmp_path / "t.h5ad", "w") as file:
        if layout in ("csr", "csc"):
            matrix = sparse.csr_array(VALUES).asformat(layout)
            file.create_group("X").attrs.update({"encoding-type": f"{layout}_matrix", "shape": (30, 3)})
            file["X"].update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
        else:
            file["X"] = VALUES
        if layout == "before 0.7":
            file["obs"] = np.rec.fromarrays(
                [np.array(cells, "S"), CODES, VALUES[:, 0]], names="index,cell_type,depth"
            )
            file["var"] = np.rec.fromarrays([np.array(NAMES, "S")], names="index")
            file["uns/cell_type_categories"] = LABELS[:3]
        else:
            file.update({"obs/_index": cells, "var/_index": NAMES, "obs/depth": VALUES[:, 0]})
            file.update({"obs/cell_type/codes": CODES, "obs/cell_type/categories": LABELS[:3]})
            file["obs"].attrs.update({"_index": "_index", "column-order": ["cell_type", "depth"]})
            file["var"].attrs["_index"] = "_index"
        file["obsm/X_pca"] = VALUES[:, :2]
    dataset = load_dataset(tmp_path / "t.h5ad")
    assert_is_the_table(dataset)
    assert list(dataset.notes) == ["index", "depth"]
    assert names_of(load_dataset(tmp_path / "t.h5ad", ReadOptions(part="obsm/X_pca"))) == [
        "X_pca[1]",
        "X_pca[2]",
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"version": 2, "rows": FRAME.to_dict("records")}, indent=1),
        json.dumps(ROWS),
    ],
    ids=["records", "columns", "index", "split", "table", "lines", "lists", "wrapped", "rows"],
)
def test_json(read, text):
    assert_is_the_table(read(text, "t.json").dataset)


def test_json_with_nested_absent_and_mixed_values(read):
    records = [{"leaf": {"size": 1.5}, "class": "a"}, {"leaf": {"size": "2.5"}, "class": "a"}, {"class": "b"}]
    dataset = read(json.dumps(records), "t.json").dataset
    assert names_of(dataset) == ["leaf.size"]
    np.testing.assert_array_equal(dataset.values[:, 0], [1.5, 2.5, np.nan])


def test_broken_json_names_its_line(read):
    with pytest.raises(InputError, match=r"breaks the JSON format.*line 2"):
        read('{"a": 1}\n{"a": ', "t.jsonl")
    with pytest.raises(InputError, match=r"breaks the JSON format.*line 1"):
        read('// trees\n[{"a": 1}]', "t.json")


@pytest.mark.parametrize("level", [1, 5, 9])
def test_bzip2_at_any_level(read, level):
    assert_is_the_table(read(bz2.compress(joined().encode(), level), "t.csv.bz2").dataset)


def test_parquet_uuid_is_a_note(tmp_path):
    ids = [uuid.UUID(int=2**127 + i) for i in range(30)]
    table = pa.table(FRAME).add_column(0, "id", pa.array([each.bytes for each in ids], pa.uuid()))
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
    dataset = load_dataset(tmp_path / "t.parquet")
    assert_is_the_table(dataset)
    assert dataset.notes["id"][0] == str(ids[0])


def test_libsvm_queries_are_groups(read):
    dataset = read("".join(f"{i % 2} qid:{i // 3} 1:{i} 3:0.5\n" for i in range(12)), "t.txt").dataset
    assert dataset.values[5].tolist() == [5, 0, 0.5]
    assert dataset.groups.tolist() == [i // 3 for i in range(12)]


def test_sparse_file_that_is_too_large_to_spell_out_gets_the_way_out(read):
    text = "".join(f"{i % 2} {3 * i + 1}:1 {3 * i + 2}:1 {3 * i + 3}:1\n" for i in range(6000))
    with pytest.raises(InputError, match=r"18,000 features in use.*Keep fewer rows"):
        read(text, "t.svm")


def test_vast_sparse_file_keeps_only_the_features_that_it_uses(read, write):
    dataset = read("".join(f"{i % 2} {1 + i % 3}:{i + 1} 900000000:1\n" for i in range(12)), "t.svm").dataset
    assert (names_of(dataset), dataset.values[4].tolist()) == (["x1", "x2", "x3", "x900000000"], [0, 5, 0, 1])
    assert read_new_rows(write("0 2:7 5:1\n", "new.svm"), dataset).values.tolist() == [[0, 7, 0, 0]]


@pytest.mark.parametrize(
    "rows",
    [
        "1\t2\t'red pine'\n3\t4\toak\n",
        "1,\t2,\tred pine\n3,4,oak\n",
        "1,2,'red pine' % the tall one\n  % another\n3,4,oak % it's 50%, or so\n",
        "1,2,'red pine',{0.5}\n3,4,oak {2}\n",
        "{0 1, 1 2, 2 red pine}, {3}\n{0 3,1 4,2 oak} % last\n",
    ],
    ids=["tabs", "a space", "comments", "weights", "sparse"],
)
def test_arff_as_weka_takes_it(read, rows):
    dataset = read(
        "@relation r\n@attribute a real\n@attribute b real\n@attribute class {oak, red pine}\n@data\n" + rows,
        "t.arff",
    ).dataset
    assert (dataset.values.tolist(), classes_of(dataset)) == ([[1, 2], [3, 4]], ["red pine", "oak"])


def test_arff_on_which_the_library_would_backtrack(read):
    choices = ", ".join(f"'kind {i}'" for i in range(60))
    head = "@relation r\n" + "".join(f"@attribute a{i} real\n" for i in range(60))
    head += f"@attribute class {{{choices}, a tree with a very long name}}\n@data\n"
    text = head + "1.5, " * 60 + "a tree with a very long name\n" + "2, " * 60 + "kind 7\n"
    assert classes_of(read(text, "t.arff").dataset) == ["a tree with a very long name", "kind 7"]


@pytest.mark.parametrize(("place", "content"), [("XFD1048576", None), ("Z1048576", "note"), ("XFD3", 5)])
def test_far_cell_in_a_workbook_is_passed_over(tmp_path, place, content):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([*ROWS, *[[]] * 70, [""]]):
            sheet.write_row(number, 0, row, book.add_format())
        sheet.write(place, content, book.add_format({"bold": True}))
    dataset = load_dataset(tmp_path / "t.xlsx")
    assert_is_the_table(dataset)
    assert content is None or place in notice(dataset, "far_cells").text


def test_rows_quoted_as_a_whole(read):
    assert_is_the_table(read("".join(f'"{line}"\n' for line in joined().splitlines())).dataset)


def zipped(member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(member, "text")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [
        (b"%PDF-1.4", "t.pdf", "a PDF document"),
        (b"<html>\n<table>", "t.xls", "a web page"),
        (pickle.dumps([1]), "t.pkl", "a Python pickle"),
        (zipped("word/document.xml"), "t.docx", "a Word document"),
        (b"SQLite format 3\0", "t.db", "an SQLite database"),
        (gzip.compress(b"\x89PNG\r\n"), "t.gz", "a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused_is_named(read, content, name, kind):
    with pytest.raises(InputError, match=f"{name} is {kind}"):
        read(content, name)


@pytest.mark.parametrize(("number", "cause"), [(errno.ENOSPC, "no room"), (errno.EIO, "fault of the disk")])
def test_a_fault_of_the_disk_is_not_called_damage(read, monkeypatch, number, cause):
    def fail(*_):
        raise OSError(number, "as the system says")

    monkeypatch.setattr("lmnn_core.data.readers.delimited._write_plain", fail)
    with pytest.raises(InputError, match=cause) as refusal:
        read(joined())
    assert "damaged" not in str(refusal.value)
