import numpy as np
import pytest

from data_tables import (
    BODY,
    HEADER,
    NAMES,
    ROWS,
    VALUES,
    assert_is_the_table,
    classes_of,
    joined,
    names_of,
    notice,
    with_cell,
    with_column,
)
from lmnn_core.data.dataset import Role
from lmnn_core.utils.errors import InputError

RANDOM = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", RANDOM.integers(1, 99, 30)),
        ("PassengerId", range(500, 530)),
        ("S.No.", range(1, 31)),
        ("Sample code number", RANDOM.integers(10**5, 10**6, 30)),
        ("tree", [f"T{row}" for row in range(30)]),
        ("when", ["2024-01-02", "2024-03-04"] * 15),
        ("date", range(45000, 45060, 2)),
        ("extra", ["check again"] + [""] * 29),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("place", [0, 4])
def test_ids_dates_and_notes_are_not_fitted(read, name, cells, place):
    dataset = read(joined(with_column(name, cells, place))).dataset
    assert_is_the_table(dataset)
    assert dataset.notes[name].tolist() == [str(cell) for cell in cells]


@pytest.mark.parametrize("name", ["Area", "lipid", "acid", "number of rings", "ring number", "mass index"])
@pytest.mark.parametrize("place", [0, 2])
def test_large_counts_are_features(read, name, place):
    counts = np.random.default_rng(2).integers(10**4, 10**5, 30)
    assert name in names_of(read(joined(with_column(name, counts, place))).dataset)


def test_counter_with_a_name_of_its_own_is_a_doubt(read):
    text = joined(with_column("dose", range(1, 31)))
    [doubt] = read(text).doubts
    assert names_of(read(text).dataset) == NAMES
    assert names_of(read(text, **doubt.remedy.changes).dataset) == ["dose", *NAMES]


def test_unnamed_large_numbers_in_front_are_an_id(read):
    assert_is_the_table(read(joined(with_column("", RANDOM.integers(10**6, 10**7, 30))[1:])).dataset, None)


@pytest.mark.parametrize("name", ["class", "Target", "diagnosis", "Survived"])
def test_class_is_found_by_name_among_other_candidates(read, name):
    rows = with_column(name, [0, 1] * 15, 1, with_cell(1, 3, "port"))
    reading = read(joined(rows))
    dataset = reading.dataset
    assert reading.doubts[0].remedy.changes == {"label": "port"}
    assert dataset.label_name == name
    assert dataset.features[-1].categories == ("oak", "red pine", "érable")


def test_two_candidates_for_the_class_are_a_doubt(read):
    reading = read(joined(with_column("", ["a", "b"] * 15)[1:]))
    [doubt] = reading.doubts
    assert reading.dataset.label_name == "column 5"
    assert doubt.remedy.changes == {"label": "column 1"}


def test_numeric_class_in_front_of_measurements(read):
    reading = read(joined([[1 + row // 10, *cells[:2]] for row, cells in enumerate(BODY)]))
    assert reading.dataset.label_name == "column 1"
    assert not reading.doubts


def test_choices_by_name_and_by_number(read):
    text = joined(with_column("site", ["n", "s"] * 15))
    dataset = read(
        text, label="1", group="KIND", roles={"mass": Role.IGNORED, "shift": Role.CATEGORY}
    ).dataset
    assert (dataset.label_name, dataset.group_name) == ("site", "kind")
    assert [feature.categories is None for feature in dataset.features] == [True, False]
    with pytest.raises(InputError, match="no column 'sort'"):
        read(text, label="sort")
    assert "no numbers in the column 'site'" in read(text, roles={"site": Role.NUMERIC}).problem


def test_repeated_subjects_are_a_group(read):
    dataset = read(joined(with_column("patient_id", np.arange(30) // 5))).dataset
    assert_is_the_table(dataset)
    assert dataset.groups.tolist() == (np.arange(30) // 5).tolist()


def test_column_of_train_and_test_is_the_split(read):
    dataset = read(joined(with_column("set", ["train", "val", "Test"] * 10, 4))).dataset
    assert_is_the_table(dataset)
    assert dataset.is_test.tolist() == [False, False, True] * 10


@pytest.mark.parametrize("cells", [["TRUE", "FALSE"] * 15, ["2", "4", "more"] * 10, ["None", "some"] * 15])
def test_categories(read, cells):
    cells = sorted(cells)  # in step with the classes, they would restate them
    dataset = read(joined(with_column("trait", cells, 1))).dataset
    assert [dataset.features[1].categories[int(code)] for code in dataset.values[:, 1]] == cells


def test_spellings_of_one_class_are_merged_and_told(read):
    text = joined(with_cell(5, 3, " OAK "))
    dataset = read(text).dataset
    assert_is_the_table(dataset)
    assert "OAK" in read(text, **notice(dataset, "spellings").remedy.changes).dataset.class_names


def test_numeric_classes_are_in_numeric_order(read):
    assert read("a,class\n1,10\n2,9\n3,9\n4,9.0\n").dataset.class_names == ("9", "10")


@pytest.mark.parametrize("name", ["NA", "None", "null", "<=50K"])
def test_class_that_looks_missing_stays_a_class(read, name):
    assert classes_of(read(joined().replace("oak", name)).dataset)[::3] == [name] * 10


def test_rows_without_a_class_are_set_aside_and_counted(read):
    dataset = read(joined(with_cell(3, 3, "", with_cell(9, 3, "?")))).dataset
    np.testing.assert_array_equal(dataset.values, np.delete(VALUES, [1, 7], axis=0))
    assert notice(dataset, "no_class").text == "2 rows have no class and are set aside: rows 3 and 9."


@pytest.mark.parametrize(
    ("code", "cells"),
    [
        ("constant_columns", [7] * 30),
        ("nearly_constant", 9 + RANDOM.normal(size=30) / 1e5),
        ("separating_column", np.arange(30) % 3 + RANDOM.random(30) / 2),
    ],
)
def test_useless_column_is_told_and_its_remedy_removes_it(read, code, cells):
    text = joined(with_column("extra", cells, 1))
    found = notice(read(text).dataset, code)
    assert "'extra'" in found.text
    assert_is_the_table(read(text, **found.remedy.changes).dataset)


def test_clean_table_raises_no_alarm(read):
    assert [notice.code for notice in read(joined()).dataset.notices] == ["class_guessed"]


def test_duplicates(read):
    text = joined([*ROWS, *BODY[:2]])
    found = notice(read(text).dataset, "duplicates")
    assert found.text.startswith("2 rows repeat")
    assert_is_the_table(read(text, **found.remedy.changes).dataset)


def test_a_measurement_is_a_doubt_only_as_classes(read):
    assert not read(joined(), label="length").doubts
    doubts = read(joined(), label="length", task="classification").doubts
    assert [doubt.code for doubt in doubts] == ["continuous_class"]


@pytest.mark.parametrize("test_rows", [[row[::-1] for row in [HEADER, *BODY[20:]]], BODY[20:]])
def test_separate_test_file(read, write, test_rows):
    test_source = write(joined(test_rows, ";").replace(".", ","), "test.csv")
    dataset = read(joined(ROWS[:21]), test_source=test_source).dataset
    assert_is_the_table(dataset)
    assert dataset.is_test.tolist() == [False] * 20 + [True] * 10


def test_test_file_that_lacks_a_column(read, write):
    test_source = write(joined(row[1:] for row in ROWS), "test.csv")
    assert "test.csv lacks the column 'length'" in read(joined(), test_source=test_source).problem
