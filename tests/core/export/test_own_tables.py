"""The corrected table is the user's own."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lmnn_core.analysis.unlabelled import with_rows_from, without_added_rows
from lmnn_core.data import own_columns
from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.edits import edit
from lmnn_core.data.edits.edited_dataset import edited, with_edits
from lmnn_core.data.edits.reloading import carry_edits
from lmnn_core.data.loading import load_dataset, load_edited
from lmnn_core.export.formats import export_data
from lmnn_core.project.file import open_project, save_project
from lmnn_core.project.project import Project
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError

HEADER = ["mass", "id", "kind", "label", "lead", "subject", "depth", "remark"]
OPTIONS = ReadOptions(
    label="kind", group="subject", roles={"id": Role.NOTE, "label": Role.IGNORED}, missing_codes=("-999",)
)
EDITS = edit.relabel([2], "b"), edit.leave_out([3]), edit.relabel([7], "a")


def line(row):
    lead, depth = "<0.05" if row == 3 else f"{row * 7 % 13}.50", "-999" if row == 4 else f"{row * 3 % 17}.10"
    kind = "" if row == 5 else "ab"[row % 2]
    return [
        f"{row * 5 % 11}.0 kg",
        f"{row:03}",
        kind,
        f"tray {row}",
        lead,
        f"P{row // 4}",
        depth,
        f"é, {row}",
    ]


def write(path, lines, **dialect):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **dialect).writerows(lines)
    return path


def corrected(dataset, path, **dialect):
    export_data(dataset, "corrected", path)
    return list(csv.reader(path.read_text("utf-8-sig").splitlines(), **dialect))


def classes(dataset):
    return dict(zip(dataset.notes["id"], (dataset.class_names[each] for each in dataset.labels), strict=True))


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "table.csv", [HEADER, *map(line, range(24))])


def test_every_cell_comes_back_as_written_without_the_file_and_the_changes_are_marked(table, tmp_path):
    save_project(Project(with_edits(load_dataset(table, OPTIONS), EDITS), FitSettings()), tmp_path / "w.lmnn")
    table.unlink()
    wanted = [[str(row + 2), *line(row), ""] for row in range(24)]
    for row, now, mark in ((0, "b", "was: a"), (1, "(excluded)", "was: b"), (5, "a", "had no class")):
        wanted[row][3], wanted[row][-1] = now, mark
    found = corrected(open_project(tmp_path / "w.lmnn").dataset, tmp_path / "out.csv")
    assert found == [["row", *HEADER, "edit note"], *wanted]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_it_replays_and_opens_as_the_edited_table(table, tmp_path, name):
    new = Pasted("depth\tlead\tmass\tid\n1.5\t2.5\t3.0 kg\tn1\n4.5\t2.5\t3.0 kg\tn2\n")
    dataset, _ = with_rows_from(with_edits(load_dataset(table, OPTIONS), EDITS), new)
    dataset = edited(
        edited(dataset, edit.relabel(dataset.unlabelled.row_keys[:1], "b")), edit.rename("a", "z")
    )
    export_data(dataset, "corrected", tmp_path / name)
    for again in (load_edited(table, OPTIONS, tmp_path / name), load_dataset(tmp_path / name, OPTIONS)):
        assert classes(again) == classes(dataset)
        assert [feature.name for feature in again.features] == ["mass", "lead", "depth"]
        np.testing.assert_array_equal(again.values, dataset.values)


def test_a_workbook_has_numbers_for_numbers_and_text_for_ids(table, tmp_path):
    export_data(load_dataset(table, OPTIONS), "corrected", tmp_path / "out.xlsx")
    first = pd.read_excel(tmp_path / "out.xlsx", engine="calamine", dtype=object).iloc[1]
    assert (first["id"], first["depth"], first["mass"]) == ("001", 3.1, "5.0 kg")


def test_test_rows_copies_and_decimal_commas_are_kept(tmp_path):
    lines = [[cell.replace(".", ",") for cell in line(row)] for row in range(6, 30)]
    main = write(tmp_path / "main.csv", [HEADER, *lines[:18], lines[0]], delimiter=";")
    test = write(tmp_path / "test.csv", [HEADER[::-1], *(line(row)[::-1] for row in range(24, 30))])
    dataset = load_dataset(main, replace(OPTIONS, test_source=str(test), drop_duplicates=True))
    found = corrected(dataset, tmp_path / "out.csv", delimiter=";")
    assert found[19] == ["20", *lines[0][:2], "", *lines[0][3:], "not read"]
    assert found[20] == ["test 2", *lines[18], ""]
    assert load_edited(main, dataset.options, tmp_path / "out.csv").labels.tolist() == dataset.labels.tolist()


def test_a_large_table_keeps_all_that_its_values_cannot_spell(tmp_path, monkeypatch):
    monkeypatch.setattr(own_columns, "_MOST_CELLS_KEPT_WHOLE", 0)
    lines = [[*line(row), f"{row * 11 % 19}.50"] for row in range(24)]
    dataset = load_dataset(write(tmp_path / "table.csv", [[*HEADER, "plain"], *lines]), OPTIONS)
    assert list(dataset.cells[0].unpacked()) == HEADER
    assert [each[1:-1] for each in corrected(dataset, tmp_path / "out.csv")[1:]] == [
        [*each[:-1], each[-1][:-1]] for each in lines
    ]


def test_earlier_work_gives_the_columns_that_it_has(table, tmp_path):
    header, first, *_ = corrected(replace(load_dataset(table, OPTIONS), cells=()), tmp_path / "out.csv")
    cells = dict(zip(header, first, strict=True))
    assert [cells[name] for name in ("id", "subject", "lead", "kind")] == ["000", "P0", "0.5", "a"]


def test_new_rows_keep_their_own_columns_through_clearing_and_reloading(table):
    dataset = load_dataset(table, OPTIONS)
    for tube in ("cleared", "kept"):
        new = Pasted(f"depth\tlead\tmass\ttube\n1.5\t2.5\t3.0 kg\t{tube}\n")
        dataset, _ = with_rows_from(without_added_rows(dataset), new)
    dataset = carry_edits(dataset, load_dataset(table, OPTIONS)).dataset
    columns, _ = own_columns.own_columns(dataset, dataset.unlabelled, dataset.unlabelled.row_keys)
    assert list(columns) == [*HEADER, "tube"]
    assert [columns[name].to_pylist() for name in ("tube", "depth")] == [["", "kept"], ["15.10", "1.5"]]


def test_damaged_cells_are_refused(table, tmp_path):
    dataset = load_dataset(table, OPTIONS)
    cut = replace(dataset.cells[0], packed=dataset.cells[0].packed[:100])
    with pytest.raises(InputError, match="damaged"):
        export_data(replace(dataset, cells=(cut,)), "corrected", tmp_path / "out.csv")
