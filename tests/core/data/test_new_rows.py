from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from data_tables import BODY, NAMES, VALUES, joined, notice, with_column
from lmnn_core.data.dataset import Feature, ReadOptions, dataset_from_arrays
from lmnn_core.data.new_rows import read_new_rows, values_from_rows
from lmnn_core.utils.errors import InputError


def trained(*features):
    return replace(dataset_from_arrays(np.zeros((2, len(features))), [0, 1]), features=features)


COLUMNS = trained(Feature("size"), Feature("hue", ("None", "red")))


def test_columns_in_any_order_and_cells_as_they_were(write):
    rows = read_new_rows(write("code;Hue;size\n007;RED;1,50\n008;None;NA\n009;teal;2\n"), COLUMNS)
    np.testing.assert_array_equal(rows.values, [[1.5, 1], [np.nan, 0], [2, -1]])
    assert pd.DataFrame(rows.cells).to_numpy().tolist() == [
        ["007", "RED", "1,50"],
        ["008", "None", "NA"],
        ["009", "teal", "2"],
    ]
    assert "'teal' (row 4)" in notice(rows, "unseen_category").text


@pytest.mark.parametrize(
    ("text", "columns"), [("hue,size\nred,2\n", COLUMNS), ("size\n2\n", trained(Feature("size")))]
)
def test_one_row(write, text, columns):
    assert read_new_rows(write(text), columns).values.tolist() == [[2, 1][: len(columns.features)]]


def test_no_row_is_lost_for_being_nearly_empty(write):
    text = joined([*with_column("id", range(30)), ["tree 30", "", "", "", ""], ["", "7", "", "", ""]])
    assert len(read_new_rows(write(text), trained(*map(Feature, NAMES))).values) == 32


def test_training_file_settles_a_number_that_reads_both_ways(write):
    path = write("size\tname\n1,250\ta\n")
    assert read_new_rows(path, trained(Feature("size", decimal=","))).values.tolist() == [[1.25]]
    assert read_new_rows(path, trained(Feature("size"))).values.tolist() == [[1250]]


@pytest.mark.parametrize(
    ("text", "cause"), [("hue,width\nred,2\n", "lacks the column 'size'"), ("1,2,3\n4,6,5\n7,1,1\n", "size")]
)
def test_missing_column_is_named(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_new_rows(write(text), COLUMNS)


@pytest.mark.parametrize("keeps_class", [True, False])
@pytest.mark.parametrize("has_id", [True, False])
def test_files_without_names(read, write, keeps_class, has_id):
    ids = [[f"T{row}"] * has_id for row in range(30)]
    training = read(joined([*first, row[3], *row[:3]] for first, row in zip(ids, BODY, strict=True))).dataset
    new = joined([*first, *row[3:] * keeps_class, *row[:3]] for first, row in zip(ids, BODY, strict=True))
    rows = read_new_rows(write(new, "new.csv"), training)
    np.testing.assert_array_equal(rows.values, VALUES)


@pytest.mark.parametrize(
    "rows",
    [
        pd.DataFrame({"hue": ["red", None], "other": [0, 0], "size": [1.5, 2]}),
        [[1.5, "red"], ["2", "?"]],
        [{"hue": "red", "size": 1.5}, {"size": 2}],
    ],
)
def test_rows_from_python(rows):
    np.testing.assert_array_equal(values_from_rows(rows, COLUMNS.features)[0], [[1.5, 1], [2, np.nan]])


@pytest.mark.parametrize("header", ["X400.nm,Mass..g.", "400_nm,mass_g", "400 nm,Mass \uff08g\uff09"])
def test_names_as_other_programs_rewrite_them(write, header):
    rows = read_new_rows(write(f"{header}\n1,2\n3,4\n"), trained(Feature("Mass (g)"), Feature("400 nm")))
    assert rows.values.tolist() == [[2, 1], [4, 3]]
    assert "as 'Mass (g)'" in notice(rows, "respelt_columns").text


@pytest.mark.parametrize(
    ("known", "header"),
    [
        (["CD4+"], "CD4-,id"),
        (["Mass (g)"], "mass_kg,id"),
        (["CD4+", "CD4-"], "CD4.,id"),
        (["a b"], "a.b,a_b"),
    ],
)
def test_names_that_may_mean_something_else_are_not_matched(write, known, header):
    with pytest.raises(InputError, match="lacks the column"):
        read_new_rows(write(f"{header}\n1,2\n3,4\n"), trained(*map(Feature, known)))


def test_gaps_are_named_by_row_and_so_are_empty_rows_and_columns(write):
    text = notice(read_new_rows(write("id,size,hue\na,1,\nb,,\nc,3,\n"), COLUMNS), "missing_cells").text
    assert text.startswith("4 cells are missing, in 'size' and 'hue' (rows 2, 3 and 4).")
    assert "No row has a value in 'hue'." in text
    assert "no value at all in row 3," in text


def test_one_new_sample_in_a_column_keeps_its_name(write):
    genes = [f"gene {letter}" for letter in "abcdef"]
    text = ",patient 7\n" + "".join(f"{gene},{place}.5\n" for place, gene in enumerate(genes))
    rows = read_new_rows(write(text), replace(trained(*map(Feature, genes)), is_transposed=True))
    assert rows.values.tolist() == [[0.5, 1.5, 2.5, 3.5, 4.5, 5.5]]
    assert rows.cells["sample"].to_pylist() == ["patient 7"]


def test_the_training_sheet_is_read_where_the_first_has_other_columns(tmp_path):
    with pd.ExcelWriter(tmp_path / "new.xlsx") as book:
        pd.DataFrame(np.ones((9, 3)), columns=list("abc")).to_excel(book, sheet_name="log", index=False)
        pd.DataFrame({"size": [1, 2], "hue": "red"}).to_excel(book, sheet_name="plants", index=False)
    rows = read_new_rows(tmp_path / "new.xlsx", replace(COLUMNS, options=ReadOptions(part="plants")))
    assert rows.values.tolist() == [[1, 1], [2, 1]]


@pytest.mark.parametrize("container", [dict, pa.table, lambda cells: pd.DataFrame(cells).to_records()])
def test_named_columns_are_matched_by_name_in_any_container(container):
    values, _ = values_from_rows(container({"b": [1, 2], "a": [3, 4]}), [Feature("a"), Feature("b")])
    assert values.tolist() == [[3, 1], [4, 2]]


@pytest.mark.parametrize("earlier", ["gbk", "cp1251"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", None])
def test_the_training_encoding_serves_only_a_file_that_is_not_unicode(write, earlier, encoding):
    path = write("size,hue\n1,синий\n".encode(encoding or earlier))
    rows = read_new_rows(path, replace(COLUMNS, options=ReadOptions(encoding=earlier)))
    assert rows.cells["hue"].to_pylist() == ["синий"]


def test_wavelengths_with_other_digits_are_matched_also_down_a_column(write):
    spectrum = replace(trained(*map(Feature, ["900", "900.5", "901"])), is_transposed=True)
    rows = read_new_rows(write("nm;leaf\n901,00;0,3\n900,50;0,2\n900,00;0,1\n"), spectrum)
    assert rows.values.tolist() == [[0.1, 0.2, 0.3]]


def test_true_and_false_may_come_as_1_and_0(write):
    rows = read_new_rows(write("size,ripe\n5,1\n6,0\n7,2\n"), trained(Feature("ripe", ("FALSE", "TRUE"))))
    assert rows.values.ravel().tolist() == [1, 0, -1]


def test_a_match_by_position_says_which_columns_it_passed_over(write):
    rows = read_new_rows(write("7,1.5,2.5\n9,3.5,4.5\n"), trained(Feature("column 2"), Feature("column 3")))
    assert rows.values.tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert notice(rows, "by_position").text.endswith("Not taken as features: 'column 1'.")
