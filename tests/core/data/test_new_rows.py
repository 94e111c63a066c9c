from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from data_tables import BODY, NAMES, VALUES, joined, notice, with_column
from lmnn_core.data.dataset import Feature, dataset_from_arrays
from lmnn_core.data.new_rows import read_new_rows, values_from_rows
from lmnn_core.errors import InputError


def trained(*features):
    """As release 1.0.0 stored it, with no units."""
    return replace(dataset_from_arrays(np.zeros((2, len(features))), [0, 1]), features=features)


COLUMNS = trained(Feature("size"), Feature("hue", ("None", "red")))


def test_columns_in_any_order_and_cells_as_they_were(write):
    rows = read_new_rows(write("code;Hue;size\n007;RED;1,50\n008;None;NA\n009;teal;2\n"), COLUMNS)
    np.testing.assert_array_equal(rows.values, [[1.5, 1], [np.nan, 0], [2, -1]])
    assert rows.cells.to_numpy().tolist() == [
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
