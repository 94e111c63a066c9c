"""What a typed format declares is believed, so that it reads as the same table does in CSV."""

import json
import struct

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from data_tables import LABELS, NAMES, VALUES, assert_is_the_table, classes_of, names_of
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows

FRAME = pd.DataFrame(VALUES, columns=NAMES).assign(species=LABELS)
DAYS = pd.date_range("2020-01-09", periods=30, freq="3D")
NA = -(2**31)


def ints(*values):
    return struct.pack(f">{len(values)}i", *values)


def r_text(text):
    return ints(9, -1) if text is None else ints(9 | 8 << 12, len(text.encode())) + text.encode()


def r(values, kind=None, **attributes):
    """Serialises a vector or a list as R does. `kind` is its class, and an attribute's _ stands for a dot."""
    values = list(values)
    if isinstance(values[0], bytes):
        code, body = 19, b"".join(values)
    elif isinstance(values[0], str):
        code, body = 16, b"".join(map(r_text, values))
    elif isinstance(values[0], int):
        code, body = 13, ints(*values)
    else:
        code, body = 14, np.array(values).astype(">f8").tobytes()
    attributes |= {"class": r(kind.split())} if kind else {}
    pairs = b"".join(
        ints(2 | 1 << 10, 1) + r_text(name.replace("row_", "row.")) + value
        for name, value in attributes.items()
    )
    return ints(code | bool(kind) << 8 | bool(pairs) << 9, len(values)) + body + (pairs and pairs + ints(254))


R_COLUMNS = tuple(zip(NAMES, map(r, VALUES.T), strict=True))


@pytest.fixture
def read_r(read):
    def read_r(*columns, plain=R_COLUMNS, **options):
        species = () if "species" in dict(columns) else [("species", r(LABELS))]
        names, vectors = zip(*columns, *plain, *species, strict=True)
        frame = r(vectors, "data.frame", names=r(names), row_names=r([NA, -30]))
        return read(b"X\n" + ints(2, 0x40300, 0x20300) + frame, "t.rds", **options).dataset

    return read_r


def test_r_dates_are_notes(read_r):
    days = [float((day - pd.Timestamp(0)).days) for day in DAYS]
    times = r([np.nan, *(86_400 * day for day in days[1:])], "POSIXct POSIXt", tzone=r(["Asia/Tokyo"]))
    dataset = read_r(("seen", r(days, "Date")), ("at", times))
    assert_is_the_table(dataset)
    assert (dataset.notes["seen"][0], *dataset.notes["at"][:2]) == ("2020-01-09", "", "2020-01-12 09:00:00")


def test_r_long_integers(read_r):
    reads = np.array([-(2**63), *(3 * 10**9 + 7 * (np.arange(29) % 5))])
    dataset = read_r(("reads", r(reads.view(float), "integer64")))
    np.testing.assert_array_equal(dataset.values[:, 0], [np.nan, *reads[1:]])


def test_r_labels_and_declared_gaps(read_r, write):
    kind = "haven_labelled_spss haven_labelled"
    answer = r(
        [-1.0, 99.0, *[1.0, 2.0] * 14],
        kind,
        labels=r([-1.0], names=r(["refused"])),
        na_values=r([-1.0]),
        na_range=r([90.0, 99.0]),
    )
    region = r([2, 1, NA, 1, 2] * 6, "haven_labelled", labels=r([1, 2], names=r(["south", "north"])))
    dataset = read_r(("answer", answer), ("region", region))
    assert [each.categories for each in dataset.features[:2]] == [None, ("north", "south")]
    np.testing.assert_array_equal(dataset.values[:3, :2].T, [[np.nan, np.nan, 1], [0, 1, np.nan]])
    bare_codes = write("answer,region,length,mass,shift\n2,1,3,900,0\n", "new.csv")
    assert read_new_rows(bare_codes, dataset).values.tolist() == [[2, 1, 3, 900, 0]]


def test_r_repeated_names_keep_both_columns(read_r):
    dataset = read_r(plain=list(zip(["w", "w", "h"], map(r, VALUES.T), strict=True)))
    assert_is_the_table(dataset, ["w", "w (2)", "h"])


def test_r_factor_with_a_level_for_gaps(read_r):
    dataset = read_r(("species", r([3, NA, *[1, 2] * 14], "factor", levels=r(["a", "b", None]))))
    assert (classes_of(dataset), len(dataset.unlabelled)) == (["a", "b"] * 14, 2)


def test_r_matrix_column_is_the_features_and_the_rest_is_about_it(read_r):
    spectra, waves = np.random.default_rng(0).random((30, 12)), [str(900 + 2 * i) for i in range(12)]
    matrix = r(spectra.T.ravel(), "AsIs", dim=r([30, 12]), dimnames=r([ints(254), r(waves)]))
    dataset = read_r(("octane", r(VALUES[:, 0])), ("NIR", matrix), plain=())
    np.testing.assert_array_equal(dataset.values, spectra)
    assert (names_of(dataset), classes_of(dataset)) == ([f"NIR.{wave}" for wave in waves], LABELS)
    assert list(map(float, dataset.notes["octane"])) == list(VALUES[:, 0])


def test_r_narrow_matrix_is_among_the_other_features(read_r):
    pair, scaled = r(VALUES[:, :2].T.ravel(), dim=r([30, 2])), r(VALUES[:, 2], dim=r([30, 1]))
    assert_is_the_table(read_r(("size", pair), ("shift", scaled), plain=()), ["size.1", "size.2", "shift"])


@pytest.mark.parametrize("form", ["parquet", "split", "table", "index", "columns"])
@pytest.mark.parametrize(
    "index",
    [pd.Index(np.arange(30) ** 2 + 5), pd.RangeIndex(100, 130), pd.Index([f"P{i}" for i in range(30)])],
    ids=["numbers", "range", "names"],
)
def test_an_index_is_a_note(tmp_path, form, index):
    frame, path = (
        FRAME.set_axis(index.rename("line")),
        tmp_path / ("t.parquet" if form == "parquet" else "t.json"),
    )
    frame.to_parquet(path) if form == "parquet" else frame.to_json(path, orient=form)
    dataset = load_dataset(path)
    assert_is_the_table(dataset)
    assert [list(texts) for texts in dataset.notes.values()] == [list(map(str, index))]


@pytest.mark.parametrize("times", [DAYS, DAYS + pd.Timedelta("1234567ms"), DAYS - pd.Timedelta(days=20_000)])
def test_json_dates_are_notes_and_large_counts_are_not(read, times):
    stamps = times.as_unit("ms").astype("int64").tolist()
    records = FRAME.assign(collected=stamps, reads=[3 * 10**9, 5 * 10**12] * 15).to_dict("records")
    dataset = read(json.dumps(records), "t.json").dataset
    assert names_of(dataset) == [*NAMES, "reads"]
    assert list(pd.to_datetime(dataset.notes["collected"])) == list(times)


def test_json_repeated_names_keep_both_columns(read):
    text = FRAME.set_axis(["w", "w", "h", "species"], axis=1).to_json(orient="split")
    assert_is_the_table(read(text, "t.json").dataset, ["w", "w (2)", "h"])


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(("typed", "meant"), [(2.5, 2.5), ("2,5", 2.5), ("n.a.", np.nan)])
def test_a_workbooks_numbers_are_never_parsed_again(tmp_path, typed, meant, transpose, decimal):
    doses = (1.011 + np.arange(30) / 100).round(3)
    cells = zip(range(10**10, 10**10 + 30), [typed, *doses[1:]], doses + 100, LABELS, strict=True)
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([["id", "0,5 mg", "weight", "class"], *cells]):
            sheet.write_column(0, place, row) if transpose else sheet.write_row(place, 0, row)
    dataset = load_dataset(tmp_path / "t.xlsx", ReadOptions(transpose=transpose, decimal=decimal))
    np.testing.assert_allclose(dataset.values.T, [[meant, *doses[1:]], doses + 100])
    assert dataset.notes["id"][1] == "10000000001"
