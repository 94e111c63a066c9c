import numpy as np
import pandas as pd
import pytest

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.edits.edit import relabel
from lmnn_core.data.edits.edited_dataset import edited
from lmnn_core.data.edits.file import edit_records, with_edits_from
from lmnn_core.data.loading import load_dataset
from lmnn_core.export.formats import export_data
from lmnn_core.utils.errors import InputError

_random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "id": [f"{i:03}" for i in _random.permutation(40)],
        "subject": [f"s{i // 4}" for i in range(40)],
        "x": _random.normal(size=40).round(3),
        "y": _random.normal(size=40).round(3),
        "class": list("abab") * 10,
    }
)
TABLE.loc[30:33, ["subject", "x", "y"]] = "s7", 0.5, 0.5  # copies, of both classes


@pytest.fixture
def load(tmp_path):
    def load(table, **options):
        table.to_csv(tmp_path / "t.csv", index=False)
        return load_dataset(tmp_path / "t.csv", ReadOptions(**options))

    return load


def changes(dataset, table):
    """The new class of each row that has one, by its index before any sorting."""
    classes = pd.Series(np.array(dataset.class_names)[dataset.labels], table.index)
    return classes[classes != table["class"]].to_dict()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("kind", "dropped"),
    [("edits", []), ("corrected", []), ("corrected", ["id"]), ("corrected", ["id", "subject"])],
)
def test_edits_follow_their_rows_through_a_sorting(load, tmp_path, kind, dropped, suffix):
    table, path = TABLE.drop(columns=dropped), tmp_path / f"edits.{suffix}"
    export_data(edited(load(table), relabel([2, 7], ["b", "c"])), kind, path)
    for again in (table, table.sort_values("x"), table[::-1]):
        assert changes(with_edits_from(load(again), path), again) == {0: "b", 5: "c"}


def test_ids_need_no_row_numbers_and_outlast_changed_cells(load):
    edits = pd.DataFrame({"ID": [int(TABLE.id[3])], "x": [99], "class": ["c"]})
    assert changes(with_edits_from(load(TABLE), edits), TABLE) == {3: "c"}


def test_a_test_file_may_use_the_same_ids(load, tmp_path):
    TABLE[::-1].to_csv(tmp_path / "test.csv", index=False)
    dataset = load(TABLE, test_source=str(tmp_path / "test.csv"))
    edits = [{"row": "test 2", "class": "c", "id": TABLE.id[0]}]
    assert edit_records(with_edits_from(dataset, edits)) == [edits[0] | {"row": "test 41"}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"id": "900"}, "No row of t.csv has the 'id' '900'"),
        ({"subject": "s99"}, "No row of t.csv has the cells of row 2"),
        ({"subject": "s3"}, "row 2 could be any of the rows 14, 15, 16 and 17"),
        ({"x": 7, "y": 7}, "are not those of t.csv"),
        ({"x": TABLE.x[0], "y": TABLE.y[1]}, "No row of t.csv has the cells of row 2"),
    ],
)
def test_a_line_that_fits_no_one_row_is_refused(load, line, cause):
    with pytest.raises(InputError, match=cause):
        with_edits_from(load(TABLE), [{"row": 2, "class": "c"} | line])
