"""Layouts that public collections and numerical programs write."""

import io
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from data_tables import BODY, VALUES, assert_is_the_table, classes_of, joined, names_of, with_column
from lmnn_core.data.loading import load_dataset
from lmnn_core.utils.errors import InputError

CLASSES = np.arange(30) % 3


def answers():
    """Yes/no answers that follow the class in front, then one that doesn't."""
    random = np.random.default_rng(0)
    kinds = random.integers(2, size=200)
    noisy = kinds[:, None] ^ (random.random((200, 5)) < 0.2)
    return np.column_stack([kinds, noisy, random.integers(2, size=200)])


@pytest.mark.parametrize(("order", "label", "rival"), [(1, 1, 7), (-1, 7, 1)])
def test_of_two_unnamed_ends_the_class_is_the_one_that_the_features_follow(read, order, label, rival):
    reading = read(joined(answers()[:, ::order]))
    assert reading.dataset.label_name == f"column {label}"
    assert reading.doubts[0].remedy.changes == {"label": f"column {rival}"}


def test_count_at_the_end_that_the_features_follow_rivals_text_in_front(read):
    random = np.random.default_rng(0)
    ages = random.binomial(20, 0.5, 300)
    rows = [[random.choice(["f", "m"]), *(age + random.normal(size=2)), age] for age in ages]
    assert read(joined(rows)).doubts[0].remedy.changes == {"label": "column 4"}


def test_vague_name_in_front_does_not_silently_beat_the_last_column(read):
    rows = [["category", "price", "sold"], *([row[3], row[0], i % 2] for i, row in enumerate(BODY))]
    assert read(joined(rows)).doubts[0].remedy.changes == {"label": "sold"}


def test_class_of_a_ticket_yields_to_a_telling_name_at_an_end(read):
    rows = with_column("survived", [0, 1] * 15, 0, with_column("class", ["a", "b", "b"] * 10, 1))
    assert read(joined(rows)).dataset.label_name == "survived"


@pytest.mark.parametrize(
    ("name", "cells"), [("EmployeeNumber", range(1, 90, 3)), ("ZIP Code", [91107, 94720] * 15)]
)
def test_codes_among_the_features_are_not_fitted(read, name, cells):
    assert_is_the_table(read(joined(with_column(name, cells, 2))).dataset)


def test_row_names_that_look_like_fractions_are_not_fitted(read):
    reading = read(joined(with_column("", [f"{1 + i // 3}.{1 + i % 3}" for i in range(30)])))
    assert_is_the_table(reading.dataset)
    assert [doubt.code for doubt in reading.doubts] == ["id_guessed"]


def test_words_behind_row_numbers_keep_their_header(read):
    rows = [["", "wind", "use"], *([i + 1, "ab"[i % 2], "xyz"[i % 3]] for i in range(30))]
    dataset = read(joined([[f'"{cell}"' for cell in row] for row in rows])).dataset
    assert (names_of(dataset), dataset.class_names) == (["wind"], ("x", "y", "z"))


@pytest.mark.parametrize("line", ["30,3\n", "30,3,oak,pine\n"])
def test_line_that_gives_the_size_is_neither_header_nor_data(read, line):
    reading = read(line + joined(BODY))
    assert_is_the_table(reading.dataset, ["column 1", "column 2", "column 3"])
    assert not reading.doubts


def test_doubled_tabs_that_line_columns_up(read):
    rows = [[row[0] + "\t" * (i % 7 == 3), *row[1:3], i % 3] for i, row in enumerate(BODY)]
    np.testing.assert_array_equal(read(joined(rows, "\t")).dataset.values, VALUES)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ","), (" ", ".")])
def test_lines_too_long_to_sniff_whole(read, separator, mark):
    values = np.random.default_rng(0).integers(40, size=(4, 1100)) / 4
    rows = [[*(f"{v:g}".replace(".", mark) for v in row), "ab"[i % 2]] for i, row in enumerate(values)]
    assert read(joined(rows, separator)).preview.separator == separator


def test_archive_with_its_documentation(read):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member in ("Index", "trees.names", "README.txt"):
            archive.writestr(member, "About the trees")
        archive.writestr("trees.data", joined())
    assert_is_the_table(read(content.getvalue(), "trees.zip").dataset)


def test_arff_with_remarks_keel_outputs_and_a_nominal_date(read):
    head = "@relation r\n@attribute kind {a, b} % a < 5\n@attribute size real % cm\n"
    head += "@attribute date {may, june}\n@outputs kind\n@data\n"
    dataset = read(head + "a,1,may\nb,<null>,june\na,3,may\n", "t.dat").dataset
    assert classes_of(dataset) == ["a", "b", "a"]
    np.testing.assert_array_equal(dataset.values, [[1, 1], [np.nan, 0], [3, 1]])


def octave_text(**matrices):
    return "# Created by Octave 7.3.0\n" + "".join(
        f"# name: {name}\n# type: matrix\n# rows: {len(rows)}\n# columns: {len(rows[0])}\n"
        f"{joined(rows, ' ')}\n\n"
        for name, rows in matrices.items()
    )


@pytest.mark.parametrize(
    "text",
    [
        octave_text(X=VALUES, y=CLASSES[:, None]) + "# name: k\n# type: scalar\n3\n",
        octave_text(data=np.column_stack([VALUES, CLASSES])),
        joined([[f"{value:16.7e}" for value in row] for row in np.column_stack([VALUES, CLASSES])], ""),
    ],
    ids=["Octave", "Octave, one matrix", "ascii"],
)
def test_text_in_a_mat_file(read, text):
    dataset = read(text, "t.mat").dataset
    np.testing.assert_array_equal(dataset.values, VALUES)
    np.testing.assert_array_equal(dataset.labels, CLASSES)


def test_octave_text_with_a_cell_array_says_how_to_save_it(read):
    with pytest.raises(InputError, match="save -v7"):
        read(octave_text(X=VALUES) + "# name: y\n# type: cell\n", "t.mat")


def test_inputs_and_targets_named_after_their_subject(tmp_path):
    savemat(tmp_path / "t.mat", {"treeInputs": VALUES.T, "treeTargets": np.eye(3)[CLASSES].T})
    dataset = load_dataset(tmp_path / "t.mat")
    np.testing.assert_array_equal(dataset.values, VALUES)
    np.testing.assert_array_equal(dataset.labels, CLASSES)
