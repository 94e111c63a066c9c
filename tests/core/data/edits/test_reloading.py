import numpy as np
import pandas as pd
import pytest

from lmnn_core.data.dataset import ReadOptions, dataset_from_arrays
from lmnn_core.data.edits.edit import leave_out, relabel, rename
from lmnn_core.data.edits.edited_dataset import edits_of, with_edits, with_new_rows
from lmnn_core.data.edits.file import edit_records
from lmnn_core.data.edits.reloading import carry_edits
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.rows import key_of

EDITS = relabel([2, 6], "e"), leave_out([9]), rename("d", "z")


@pytest.fixture
def reload(plots, tmp_path):
    def reload(change, dropped=("site",), **options):
        path, table = tmp_path / "t.csv", plots.drop(columns=list(dropped))
        table.to_csv(path, index=False)
        earlier = with_edits(load_dataset(path), EDITS)
        change(table).to_csv(path, index=False)
        return carry_edits(earlier, load_dataset(path, ReadOptions(**options)))

    return reload


def edited_cells(dataset):
    """The x of the rows that are of class e, and of those left out."""
    is_e = np.array(dataset.class_names)[dataset.labels] == "e"
    return set(dataset.values[is_e, 0]), set(dataset.left_out.values[:, 0] if dataset.left_out else ())


@pytest.mark.parametrize("dropped", [("site",), ("site", "id")])
@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table.drop(index=[1, 2]),
        lambda table: table.drop(columns="y"),
        lambda table: table.assign(y=table.y * 1000 + 7),
        lambda table: pd.concat([table[:3].assign(x=[7, 8, 9], soil="bog", **{"class": "0"}), table]),
    ],
)
def test_edits_follow_their_rows(reload, plots, change, dropped):
    found = reload(change, dropped)
    assert not found.unfit
    assert edited_cells(found.dataset) == ({plots.x[0], plots.x[4]}, {plots.x[7]})
    assert {name: found.dataset.colours[name] for name in "abcze"} == dict(
        zip("abcze", range(5), strict=True)
    )
    assert len(set(found.dataset.colour_indices)) == len(found.dataset.class_names)


def test_an_unchanged_table_keeps_the_very_list(reload):
    assert edits_of(reload(lambda table: table).dataset) == EDITS


def test_a_corrected_cell_needs_an_id(reload, plots):
    def change(table):
        return table.assign(y=table.y.mask(table.index == 0, 5.0))

    assert not reload(change).unfit
    found = reload(change, ("site", "id"))
    assert "1 edit no longer fits: row 2 " in found.unfit[0].text
    assert edited_cells(found.dataset)[0] == {plots.x[4]}


def test_what_no_longer_fits_is_named(reload, plots):
    def change(table):
        table.loc[[0, 4], "class"] = ["b", "e"]
        return table.drop(index=7).replace({"class": {"d": "y"}})

    found = reload(change)
    gone, overruled, renamed = (notice.text for notice in found.unfit)
    assert ("row 9" in gone, "row 2" in overruled, "no class 'd'" in renamed) == (True, True, True)
    assert edited_cells(found.dataset) == ({plots.x[4]}, set())


def test_under_another_class_column_rows_stay_left_out(reload, plots):
    found = reload(lambda table: table, label="soil")
    assert found.dataset.class_names == ("clay", "sand")
    assert edit_records(found.dataset) == [{"row": 9, "class": "(excluded)", "id": "p7"}]
    assert len(found.unfit) == 2


def test_new_rows_carry_over(plots_file):
    earlier = with_new_rows(load_dataset(plots_file), np.array([[0.5, 0.25, 1], [2, 3, 0]]))
    earlier = with_edits(earlier, [relabel([key_of("new 1")], "a")])
    found = carry_edits(earlier, load_dataset(plots_file, ReadOptions(roles={"x": "ignored"})))
    assert edit_records(found.dataset) == [
        {"row": "new 1", "class": "a", "id": "", "y": 0.25, "soil": "sand"}
    ]
    assert found.dataset.unlabelled.values[-1].tolist() == [3, 0]


def test_of_identical_rows_the_same_one_stays_edited():
    earlier = with_edits(dataset_from_arrays([[1], [1], [1], [2], [3]], list("aabab")), [leave_out([2])])
    moved = carry_edits(earlier, dataset_from_arrays([[3], [1], [1], [1], [2]], list("baaba")))
    assert moved.dataset.left_out.row_numbers.tolist() == [3]


def test_an_edit_whose_class_can_no_longer_be_named_is_dropped_alone():
    values, edits = np.arange(6)[:, None], [relabel([1], "NA"), leave_out([2])]
    earlier = with_edits(dataset_from_arrays(values, ["a", "a", "b", "b", "NA", "NA"]), edits)
    found = carry_edits(earlier, dataset_from_arrays(values, list("aabbcc")))
    assert edits_of(found.dataset) == (edits[1],)
    assert "no longer fits" in found.unfit[0].text
