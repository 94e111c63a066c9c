"""A table as people save or type it gives the same result as the clean one."""

import bz2
import gzip
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_tables import (
    BODY,
    HEADER,
    ROWS,
    VALUES,
    assert_is_the_table,
    joined,
    respelt,
    with_cell,
    with_column,
)
from lmnn_core.data import limits
from lmnn_core.data.dataset import Pasted, ReadOptions
from lmnn_core.data.loading import load_dataset, read_source
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor


def european(value):
    return f"{value:,g}".translate(str.maketrans(",.", ".,"))


def in_quotes(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


CLEAN = joined()
SAVED_AS = {
    "clean": CLEAN,
    "tabs": joined(separator="\t"),
    "bars": joined(separator="|"),
    "semicolons": joined(separator=";"),
    "decimal commas": joined(respelt(lambda v: f"{v:g}".replace(".", ",")), ";"),
    "quoted decimal commas": joined(in_quotes(respelt(lambda v: f"{v:g}".replace(".", ",")))),
    "thousands points": joined(respelt(european), ";"),
    "thousands commas": joined(in_quotes(respelt(lambda v: f"{v:,g}"))),
    "thousands spaces": joined(respelt(lambda v: european(v).replace(".", "\u202f")), "\t"),
    "exponents": joined(respelt(lambda v: f"{v:+.6E}")),
    "true minus": joined(respelt(lambda v: f"{v:g}".replace("-", "−"))),
    "brackets for minus": joined(respelt(lambda v: f"({-v:g})" if v < 0 else f"{v:g}")),
    "trailing minus": joined(respelt(lambda v: f"{-v:g}-" if v < 0 else f"{v:g}")),
    "units in cells": joined(respelt(lambda v: f"{v:g} kg", [1])),
    "currency": joined(in_quotes(respelt(lambda v: f"${v:,.2f}", [1]))),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": joined(separator="\t", end="\r\n").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 3),
    "Windows line ends": joined(end="\r\n"),
    "old Mac line ends": joined(end="\r"),
    "doubled line ends": joined(end="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "NUL after a cell": CLEAN.replace("oak", "oak\0", 1),
    "title": "Trees, measured in 2024\n\n" + CLEAN,
    "padded title": "Trees,,,\nRows,30,,\n,,,\n" + CLEAN,
    "comments": "# one, two, three, four, five, six\n# more\n" + CLEAN + "# end, at last\n",
    "separator hint": "sep=;\n" + joined(separator=";"),
    "group names": "size,size,other,other\n" + CLEAN,
    "units": joined([HEADER, ["(cm)", "(g)", "", ""], *BODY]),
    "full units": joined([HEADER, ["cm", "g", "mm", "name"], *BODY]),
    "blank rows": joined([[], HEADER, [], *BODY[:9], ["  "], ["", "", "", ""], *BODY[9:], [], []]),
    "blank first column": joined([["", *row] for row in ROWS]),
    "trailing separators": joined(end=",\n"),
    "trailing separator in the header": joined([[*HEADER, ""], *BODY]),
    "trailing separators in the rows": joined([HEADER, *([*row, ""] for row in BODY)]),
    "spaces around cells": joined(separator=" , "),
    "spaces before quotes": joined(in_quotes(ROWS), ", "),
    "totals": CLEAN + "Total,9999,5,30\nMean,3,1,\n\nSource: our own survey\n",
    "joined files": joined([*ROWS[:16], HEADER, *ROWS[16:]]),
    "pandas index": joined(with_column("", range(30))),
    "pandas index twice": joined(
        with_column("", range(30), rows=with_column("Unnamed: 0", range(99, 9, -3)))
    ),
    "R write.csv": joined(in_quotes(with_column("", range(1, 31)))),
    "R write.table": joined(in_quotes([HEADER, *with_column("", range(1, 31))[1:]]), " "),
    "Weka quotes": CLEAN.replace("red pine", "'red pine'"),
    "Markdown": joined([["", *row, ""] for row in [HEADER, ["---"] * 4, *BODY]], " | "),
    "lined up": joined([[f"{cell:>12}" for cell in row] for row in in_quotes(ROWS)], ""),
    "class first": joined([[row[-1], *row[:-1]] for row in ROWS]),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_same_as_clean(read, way):
    reading = read(SAVED_AS[way])
    assert_is_the_table(reading.dataset)
    assert not reading.needs_review


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("title", ["", "My trees\n"])
def test_no_header(read, separator, title):
    assert_is_the_table(read(title + joined(BODY, separator)).dataset, ["column 1", "column 2", "column 3"])


@pytest.mark.parametrize(
    "header", ["400,410,420,kind", "0,1,2,3", "2019,2020,2021,class", "1st,2nd,3rd,kind"]
)
def test_numbers_as_column_names(read, header):
    assert_is_the_table(read(header + "\n" + joined(BODY)).dataset, header.split(",")[:3])


@pytest.mark.parametrize("header", ["", "colour,size,class\n"])
def test_table_of_words_only(read, header):
    dataset = read(header + "red,big,yes\nblue,small,no\nred,small,no\n" * 5).dataset
    assert dataset.values.shape == (15, 2)
    assert dataset.class_names == ("no", "yes")


def test_first_row_with_a_usual_word_among_numbers_is_data(read):
    rows = [[doors, colour, kind] for doors in ["5more", 2, 3, 4] for colour in "rg" for kind in "xy"]
    assert read(joined(rows * 2)).dataset.values.shape == (32, 2)


def test_stray_word_in_the_first_row_of_a_single_feature(read):
    [doubt] = read("size,class\noops,a\n2.5,b\n3.1,a\n1.2,b\n4.4,a\n").doubts
    assert "row 2, column 'size'" in doubt.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_long_file_whose_only_accent_comes_last(read, encoding):
    dataset = read(("size class\r\n" + "1.25 a\r\n2.5  b\r\n" * 20_000 + "3 é\r\n").encode(encoding)).dataset
    assert dataset.class_names == ("a", "b", "é")
    assert (dataset.values.sum(), dataset.row_numbers[-1]) == (75_003, 40_002)


def test_pasted_cells():
    dataset = load_dataset(Pasted(joined(separator="\t", end="\r\n")))
    assert_is_the_table(dataset)
    assert dataset.source == ""


def test_rows_keep_the_numbers_they_have_in_the_file(read):
    dataset = read("Title\n\n" + joined([HEADER, BODY[0], [], *BODY[1:]])).dataset
    assert dataset.row_numbers[:3].tolist() == [4, 6, 7]


def test_repeated_names_are_told_apart(read):
    assert_is_the_table(read(joined([["a", "a", "a (2)", "kind"], *BODY])).dataset, ["a", "a (3)", "a (2)"])


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN", "null", "-", "#N/A"])
@pytest.mark.parametrize("row", [2, 17])
def test_missing_number(read, gap, row):
    reading = read(joined(with_cell(row, 1, gap)))
    assert np.argwhere(np.isnan(reading.dataset.values)).tolist() == [[row - 2, 1]]
    assert not reading.needs_review


@pytest.mark.parametrize("word", ["oops", "<x", "5 kg", "inf", "#DIV/0!", "12%", "1.2.3", "1e300"])
@pytest.mark.parametrize("row", [2, 31])
def test_stray_word_is_reported_and_spoils_only_its_cell(read, word, row):
    reading = read(joined(with_cell(row, 1, word)))
    assert np.argwhere(np.isnan(reading.dataset.values)).tolist() == [[row - 2, 1]]
    [doubt] = reading.doubts
    assert f"row {row}, column 'mass', '{word}'" in doubt.text


def test_percentages_are_fractions(read):
    dataset = read(joined(respelt(lambda value: f"{value:g}%", [0]))).dataset
    np.testing.assert_allclose(dataset.values[:, 0], VALUES[:, 0] / 100)


def test_number_that_reads_both_ways_is_a_doubt(read):
    text = "a\tclass\n1,250\tx\n2,500\ty\n"
    reading = read(text)
    assert reading.dataset.values[:, 0].tolist() == [1250, 2500]
    [doubt] = reading.doubts
    assert "'1,250'" in doubt.text
    assert read(text, **doubt.remedy.changes).dataset.values[:, 0].tolist() == [1.25, 2.5]


def test_other_columns_settle_the_decimal_mark(read):
    reading = read("a;b;class\n1.250;0,5;x\n2.500;1,75;y\n")
    assert reading.dataset.values.tolist() == [[1250, 0.5], [2500, 1.75]]
    assert not reading.doubts


def test_options_override_the_guesses(read):
    text = "a:b:c:d\n" + joined(separator=":")
    assert_is_the_table(read(text, separator=":", header_row=2).dataset)


def test_row_with_a_cell_too_many_is_named(read):
    assert "Row 9 of table.csv has 5 cells" in read(joined(with_cell(9, 0, "1,5"))).problem


def test_row_with_a_cell_too_few_is_a_doubt(read):
    [doubt] = read(joined([*ROWS[:5], BODY[4][:2], *ROWS[6:]])).doubts
    assert "row 6" in doubt.text


def test_last_class_cut_short_is_a_doubt(read):
    assert "'red pine', the file is cut short" in read(CLEAN[:-3]).doubts[0].text


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "is empty"),
        (" \n\n", "t.csv", "is empty"),
        (",,\n,,\n", "t.csv", "is empty"),
        ("a,b,class\n", "t.csv", "no rows"),
        ("a\n1\n2\n", "t.csv", "only one column"),
        (CLEAN[:-14], "t.csv", "cut short"),
        (joined(with_cell(9, 1, '"5')), "t.csv", "row 9 is never closed"),
        (joined(with_cell(9, 3, '"oak')), "t.csv", "row 9 is never closed"),
        (gzip.compress(CLEAN.encode())[:-30], "t.csv.gz", "cut short"),
        (bytes(range(256)), "t.csv", "not a table"),
        ('[{"a": 1}, 2]', "t.json", "not a table"),
        ("<!DOCTYPE html>\n<p>a, b</p>", "t.csv", "a web page"),
        (CLEAN, "t.xlsx", "not a .xlsx file"),
        (CLEAN, "t.lmnn", "saved work"),
        (CLEAN, "t.mat", "as a MATLAB file"),
        ("a,class\n1,x\n2,x\n", "t.csv", "only one class"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_unusable_file_gets_its_cause(write, content, name, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load_dataset(write(content, name))
    assert name in str(refusal.value)


def test_absent_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="no file"):
        load_dataset(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("ROWS", 29, "30 rows"),
        ("COLUMNS", 2, "4 columns"),
        ("CELLS", 80, "120 cells"),
        ("BYTES", 500, "unpacked"),
    ],
)
def test_limits(write, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    with pytest.raises(InputError, match=cause):
        load_dataset(write(gzip.compress(CLEAN.encode()), "t.gz"))


def test_reading_reports_progress_and_can_be_stopped(write):
    steps = []
    with pytest.raises(Cancelled):
        read_source(write(CLEAN), ReadOptions(), Monitor(steps.append, lambda: len(steps) == 2))
    assert [step.text for step in steps] == ["Reading table.csv", "Reading the rows"]


@given(
    st.lists(st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=2), min_size=4, max_size=9),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", "."), (" ", ",")]),
)
def test_every_number_survives_exactly(rows, dialect):
    separator, mark = dialect
    body = [
        [f"{value:.17e}".replace(".", mark) for value in row] + ["xy"[i % 2]] for i, row in enumerate(rows)
    ]
    as_written = ReadOptions(missing_codes=("none",))  # else 999999997 is a gap
    dataset = load_dataset(Pasted(joined([["a", "b", "class"], *body], separator)), as_written)
    assert dataset.values.tolist() == rows


@given(st.text(' \t\n\r,;"#.-01aé?', max_size=60))
def test_any_text_is_read_or_refused_with_a_cause(text):
    try:
        problem = read_source(Pasted(text)).problem or ""
    except InputError as error:
        problem = str(error)
    assert "damaged" not in problem


@given(
    st.text("éüñßµ°€–ÉÅøç’", min_size=1, max_size=6),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_accents_survive_each_encoding(tmp_path_factory, word, encoding):
    word = "x".join(word)
    path = tmp_path_factory.getbasetemp() / "accents.csv"
    path.write_text(f"size,class\n1.5,a{word}z\n2.5,b\n", encoding=encoding)
    assert load_dataset(path).class_names == (f"a{word}z", "b")
