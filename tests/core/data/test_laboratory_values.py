import json
import shlex
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter
from click.testing import CliRunner

from data_tables import (
    BODY,
    LABELS,
    ROWS,
    VALUES,
    assert_is_the_table,
    joined,
    names_of,
    notice,
    respelt,
    with_cell,
    with_column,
)
from lmnn_core import fit_file, load_model
from lmnn_core.cli import main
from lmnn_core.data.dataset import Feature, ReadOptions, dataset_from_arrays
from lmnn_core.data.loading import load_dataset, read_source
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.export.as_code import reproduce
from lmnn_core.export.predictions import apply_to_file
from lmnn_core.project.file import open_project
from lmnn_core.project.legacy.files import upgrade_tree, with_schema
from lmnn_core.utils.errors import InputError


@pytest.mark.parametrize(
    ("cell", "value"),
    [("<0.5", 0.25), ("< 0,5", 0.25), (">90", 90), ("<LOD", 0), ("bdl", 0), ("Not detected", 0)],
)
@pytest.mark.parametrize("count", [1, 24])
def test_cell_beyond_a_limit(read, cell, value, count):
    cells = [cell] * count + [f"{2 + i / 8}" for i in range(30 - count)]
    text = joined(with_column("Pb", cells), ";")
    dataset = read(text.replace(".", ",") if "," in cell else text).dataset
    assert dataset.values[:, 0].tolist() == [value] * count + [2 + i / 8 for i in range(30 - count)]
    assert f"'{cell}' as {value}" in notice(dataset, "below_limit").text


def test_the_remedy_takes_them_as_missing(read):
    text = joined(with_cell(5, 0, "<LOD"))
    assert np.isnan(
        read(text, **notice(read(text).dataset, "below_limit").remedy.changes).dataset.values[3, 0]
    )


@pytest.mark.parametrize(
    "cells",
    [
        ["<20", "20-40", ">40"],
        ["1", "2", ">2"],
        ["<=50K", ">50K", ">50K"],
        ["detected", "not detected", "detected"],
    ],
)
def test_ranges_stay_categories(read, cells):
    assert set(
        read(joined(with_column("band", sorted(cells * 10), 1))).dataset.features[1].categories
    ) == set(cells)


def test_full_width_digits(read):
    assert read(joined(with_cell(5, 0, "\uff15\uff0e\uff12"))).dataset.values[3, 0] == 5.2


def test_zero_is_not_low_among_logarithms(read):
    assert np.isnan(read(joined(with_cell(5, 0, "<LOD", respelt(lambda x: -x, [0])))).dataset.values[3, 0])


def test_nd_is_asked_about(read):
    text = joined(with_cell(5, 0, "ND"))
    assert np.isnan(read(text).dataset.values[3, 0])
    assert read(text, **read(text).doubts[0].remedy.changes).dataset.values[3, 0] == 0


@pytest.mark.parametrize("codes", [["-999"], ["888888", "999999"], ["-9", "-9"], ["9997", "9998"], ["999.9"]])
def test_unmistakable_codes_are_gaps(read, codes):
    rows = ROWS
    for place, code in enumerate(codes):
        rows = with_cell(5 + place, 0, code, rows)
    dataset = read(joined(rows)).dataset
    assert np.argwhere(np.isnan(dataset.values)).tolist() == [[3 + place, 0] for place in range(len(codes))]
    [undoing] = [each.remedy for each in dataset.notices if each.code == "missing_code_used"]
    assert read(joined(rows), **undoing.changes).dataset.values[3, 0] == float(codes[0])


def test_a_doubtful_code_is_offered_as_a_gap(read):
    text = joined(with_cell(5, 0, "-9"))
    [doubt] = read(text).doubts
    assert (doubt.code, read(text).dataset.values[3, 0]) == ("missing_code", -9)
    assert np.isnan(read(text, **doubt.remedy.changes).dataset.values[3, 0])


def test_a_code_is_spared_where_it_is_an_ordinary_value(read):
    values = read(joined(with_cell(5, 0, "999", with_cell(6, 1, "999")))).dataset.values
    assert (np.isnan(values[3, 0]), values[4, 1]) == (True, 999)


def test_the_command_line_names_the_option(write):
    result = CliRunner().invoke(main, ["inspect", write(joined(with_cell(5, 0, "-999"))), "--json"])
    assert "missing_code_used" in json.loads(result.stdout)["notice_codes"]
    assert "--missing-code none" in result.stderr


JOINED = ["Leaf length", "Leaf width", "Stem length"]


@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        (["Leaf", "", "Stem", "kind"], ["length", "width", "length", ""], JOINED),
        (["Leaf", "", "Stem", ""], ["length", "width", "length", "kind"], JOINED),
        (["Leaf", "Leaf", "Stem", "kind"], ["length", "width", "length", "kind"], JOINED),
        (["Leaf", "", "Stem", ""], ["length", "width", "girth", "kind"], ["length", "width", "girth"]),
        (["length", "mass", "shift", "kind"], ["cm", "g", "mm", "kind"], ["length", "mass", "shift"]),
        (["length", "mass", "shift", "kind"], ["(cm)", "[g]", "1/s", "name"], ["length", "mass", "shift"]),
    ],
)
@pytest.mark.parametrize("title", [[], [["Trees, as measured"], []]], ids=["", "title"])
def test_two_rows_above_the_data(read, upper, lower, names, title):
    dataset = read(joined([*title, upper, lower, *BODY])).dataset
    assert_is_the_table(dataset, names)
    assert dataset.label_name == "kind"


def test_units_under_a_merged_name_are_no_class(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(
            [ROWS[0][:3], ["cm", "g", "mm"], *([*v, c] for v, c in zip(VALUES, LABELS, strict=True))]
        ):
            sheet.write_row(place, 0, row)
        sheet.merge_range(0, 3, 1, 3, "kind")
    assert_is_the_table(load_dataset(tmp_path / "t.xlsx"))


def test_a_run_on_one_row_of_names_finds_them_again(read, write):
    text = joined([["Leaf", "", "Stem", ""], ["length", "width", "length", "kind"], *BODY])
    trained = read(text, **notice(read(text).dataset, "joined_names").remedy.changes).dataset
    assert names_of(trained) == ["length", "width", "length (2)"]
    np.testing.assert_array_equal(read_new_rows(write(text), trained).values, VALUES)


CHINESE = joined().replace("érable", "枫").replace("oak", "橡树").replace("mass", "质量亅").encode("gbk")


def test_encoding_is_named_as_the_cause_and_holds_for_new_rows(read, write):
    assert "--encoding" in read(CHINESE).problem
    assert "encoding ascii" in read(CHINESE, encoding="ascii").problem
    trained = read(CHINESE, encoding="gbk").dataset
    assert trained.class_names == ("red pine", "枫", "橡树")
    np.testing.assert_array_equal(read_new_rows(write(CHINESE), trained).values, VALUES)


@pytest.mark.parametrize("name", ["klingon", "hex"])
def test_unknown_encoding(read, name):
    with pytest.raises(InputError, match=f"no encoding '{name}'"):
        read(joined(), encoding=name)


@pytest.fixture
def new_length(read, write):
    """The first value of a new row, and its notices, after training on lengths of 1 to 9 in some spelling."""

    def new_length(spell, cell, separator=",", **options):
        trained = read(joined(respelt(spell, [0])), **options).dataset
        new = read_new_rows(write(joined([ROWS[0][:3], [cell, 700, 2]], separator), "new.csv"), trained)
        return new.values[0, 0], [each.code for each in new.notices]

    return new_length


@pytest.mark.parametrize(
    ("spell", "cell", "separator", "value", "codes"),
    [
        (str, "1,600", ";", 1.6, ["decimal_mark"]),
        (str, '"1,600"', ",", 1.6, ["decimal_mark"]),
        (lambda x: 1000 * x, "1,600", ";", 1600, []),
        (lambda x: 1000 * x, "1.600", ";", 1600, ["decimal_mark"]),
        (str, "1,6", ";", 1.6, []),
        (lambda x: f"{10 * x:g}%", "30", ",", 0.3, ["unit"]),
        (lambda x: f"{10 * x:g}%", "0.3", ",", 0.3, ["unit"]),
        (lambda x: 10 * x, "30%", ",", 30, ["unit"]),
        (lambda x: f"{x} kg", "4 kg", ",", 4, []),
        (lambda x: f"{x} kg", "4", ",", 4, []),
        (str, "4 lb", ",", 4, ["unit"]),
        (str, "<0.5", ",", 0.25, ["below_limit"]),
    ],
)
def test_new_rows_are_read_as_the_training_rows_were(new_length, spell, cell, separator, value, codes):
    assert new_length(spell, cell, separator) == (pytest.approx(value), codes)


def test_another_unit_is_refused_in_new_rows_and_test_rows(new_length, read, write):
    with pytest.raises(InputError, match="is in 'lb', but the training rows were in 'kg'"):
        new_length(lambda x: f"{x} kg", "132 lb")
    test = write(joined(respelt(lambda x: f"{x} lb", [0])), "test.csv")
    assert "is in 'lb'" in read(joined(respelt(lambda x: f"{x} kg", [0])), test_source=test).problem


def test_a_limit_stays_as_written_in_the_applied_workbook(write, tmp_path):
    path = write(joined(with_cell(2, 0, "<LOD")))
    fit_file(path).save(tmp_path / "a.lmnn")
    apply_to_file(open_project(tmp_path / "a.lmnn").run(), path, tmp_path / "out.xlsx")
    assert read_source(tmp_path / "out.xlsx").preview.columns[0][0] == "<LOD"


def test_missing_codes_hold_for_new_rows(new_length):
    assert np.isnan(new_length(str, "-9999")[0])
    assert new_length(str, "-9999", missing_codes=("none",))[0] == -9999
    assert np.isnan(new_length(str, "-999", missing_codes=("-999",))[0])


@pytest.mark.parametrize(("unit", "value"), [(None, np.nan), ("", 0.25)])
def test_an_earlier_run_gets_the_schema_that_it_was_read_by(write, unit, value):
    """The first release recorded no units, and took a limit as missing."""
    tree = {"version": 2, "runs": [], "splits": [], "dataset": {"features": [{"name": "Pb", "unit": unit}]}}
    tree["dataset"]["options"] = {"test_source": None}
    upgrade_tree(tree, {})
    trained = replace(
        dataset_from_arrays([[1], [2]], [0, 1]),
        features=(Feature(**tree["dataset"]["features"][0]),),
        options=ReadOptions(missing_codes=("-9",)),
    )
    rows = read_new_rows(write("Pb,id\n<0.5,a\n-9,b\n150%,c\n"), with_schema(trained))
    np.testing.assert_array_equal(rows.values.ravel(), [value, np.nan, 1.5])


def test_the_options_are_saved_and_copied_as_code(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        ["gene", *(f"é{i}x" for i in range(30))],
        *zip(*(row[:3] for row in with_cell(5, 0, "-7")), strict=True),
    ]
    write(joined(rows).encode("cp850"))
    write(joined([["id", "class"], *([f"é{i}x", c] for i, c in enumerate(LABELS))]).encode("cp850"), "y.csv")
    fit_file(
        "table.csv",
        labels="y.csv",
        encoding="cp850",
        missing_code="length=-7",
        below_limit="nd",
        transpose=True,
    ).save("a.lmnn")
    run = open_project("a.lmnn").run()
    labels = str(tmp_path / "y.csv")
    assert run.data.dataset.options == ReadOptions(
        transpose=True, labels_source=labels, encoding="cp850", missing_codes=("length=-7",), below_limit="nd"
    )
    with zipfile.ZipFile("a.lmnn") as saved:
        assert json.loads(saved.read("project.json"))["version"] == 3
    code, names = reproduce(run, for_windows=False), {}
    exec(code.script, names)
    assert CliRunner().invoke(main, [*shlex.split(code.command)[1:], "--out", "b.lmnn"]).exit_code == 0
    assert open_project("b.lmnn").run().data.dataset.options == run.data.dataset.options
    assert names["model"].objective_ == pytest.approx(load_model("a.lmnn").objective_)
    with pytest.raises(InputError):
        load_model("a.lmnn").save(labels)
