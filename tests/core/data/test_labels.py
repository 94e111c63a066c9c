import numpy as np
import pytest
import xlsxwriter

from data_tables import BODY, LABELS, NAMES, VALUES, assert_is_the_table, classes_of, joined, names_of, notice
from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import load_dataset
from lmnn_core.utils.errors import InputError

IDS = [f"{i + 1}-tree" for i in range(30)]
BARE = [NAMES, *(row[:3] for row in BODY)]
ORDER = np.random.default_rng(0).permutation(30)


def with_ids(ids=IDS, title="id"):
    return [[name, *row] for name, row in zip([title, *ids], BARE, strict=True)]


def about(ids=IDS, order=ORDER):
    return [
        ["sample", "age", "species", "subject"],
        *([ids[i], 20 + i * 1.5, LABELS[i], f"s{i // 2}"] for i in order),
    ]


@pytest.fixture
def both(read, write):
    def both(rows, labels, **options):
        text = labels if isinstance(labels, str) else joined(labels)
        return read(joined(rows), labels_source=write(text, "labels.csv"), **options)

    return both


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        (IDS, IDS),
        ([f"X{i + 1}.tree" for i in range(30)], IDS),
        (range(1, 31), range(1, 31)),
        ([f"{i:03}" for i in range(30)], [f"{i}.0" for i in range(30)]),
    ],
    ids=["same", "as R writes them", "numbers", "as a spreadsheet writes them"],
)
def test_by_id_in_any_order(both, own, theirs):
    dataset = both(with_ids(own), about(theirs)).dataset
    assert_is_the_table(dataset)
    assert "matched by id" in notice(dataset, "labels_by_id").text
    assert (dataset.notes["age"][1], dataset.group_name) == ("21.5", "subject")


def test_other_columns_are_features_or_the_class_on_request(both):
    dataset = both(with_ids(), about(), roles={"age": Role.NUMERIC}, label="subject").dataset
    assert (names_of(dataset), len(dataset.class_names)) == ([*NAMES, "age"], 15)


def test_real_ids_win_over_row_counters(both):
    rows, labels = counted_as_pandas_does(with_ids()), counted_as_pandas_does(about())
    assert_is_the_table(both(rows, labels).dataset)


def test_ids_that_do_not_match_are_named(both):
    reading = both(with_ids(), about(["stranger", *IDS[1:]]))
    assert "lacks 1 id of table.csv: '1-tree'" in reading.doubts[0].text
    assert "not in table.csv: 'stranger'" in reading.doubts[0].text
    assert classes_of(reading.dataset) == LABELS[1:]


def test_one_id_with_two_classes_is_refused(both):
    with pytest.raises(InputError, match="rows 2 and 32 differ, but all have the id '1-tree'"):
        both(with_ids(), [*about(order=range(30)), [IDS[0], 20, "elm", "s0"]])


def test_one_label_serves_all_rows_of_a_subject(both):
    labels = [["mouse", "class"], *([f"m{i}", "ab"[i % 2]] for i in range(10))]
    dataset = both(with_ids([f"m{i // 3}" for i in range(30)], "mouse"), labels).dataset
    assert classes_of(dataset) == ["ab"[i // 3 % 2] for i in range(30)]
    assert (names_of(dataset), dataset.group_name) == (NAMES, "mouse")


@pytest.mark.parametrize("header", ["", "kind\n"])
@pytest.mark.parametrize("rows", [BARE, BARE[1:], with_ids()], ids=["names", "no names", "ids"])
def test_by_position(both, rows, header):
    reading = both(rows, header + "\n".join(LABELS) + "\n")
    assert_is_the_table(reading.dataset, None)
    assert "by position" in notice(reading.dataset, "labels_by_position").text
    assert not reading.doubts


@pytest.mark.parametrize("end", ["\n", ",", " "])
def test_numbered_classes_in_a_column_or_a_line(both, end):
    assert classes_of(both(BARE, end.join("012" * 10) + "\n").dataset) == list("012" * 10)


def test_names_of_two_words_are_not_split(both):
    labels = ["red pine", "black pine", "red oak"] * 10
    assert classes_of(both(BARE, "\n".join(labels)).dataset) == labels


def test_blank_line_is_a_row_without_a_class(both):
    dataset = both(BARE, "\n".join([*LABELS[:4], "", *LABELS[5:]])).dataset
    assert classes_of(dataset) == LABELS[:4] + LABELS[5:]


@pytest.mark.parametrize("labels", [LABELS[:-1], [*LABELS, "oak"], ["class", *LABELS[:-1]]])
def test_a_row_too_few_or_too_many_is_refused(both, labels):
    with pytest.raises(InputError, match="has 30 samples"):
        both(BARE, "\n".join(labels))


def counted_as_pandas_does(rows):
    return [[count, *row] for count, row in zip(["", *range(30)], rows, strict=True)]


@pytest.mark.parametrize(
    "theirs", [[f"other{i}" for i in range(30)], range(100, 130)], ids=["names", "numbers"]
)
@pytest.mark.parametrize("saved", [list, counted_as_pandas_does])
def test_ids_that_never_match_are_not_paired_by_position(both, theirs, saved):
    with pytest.raises(InputError, match=r"No id is in both table\.csv, whose 'id' has '1-tree'"):
        both(saved(with_ids()), saved(about(theirs)))


def test_row_counters_and_remarks_are_no_ids(both):
    assert_is_the_table(both(counted_as_pandas_does(BARE), about(order=range(30))).dataset)
    labels = [["class", "remark"], *([label, f"seen on the walk {i}"] for i, label in enumerate(LABELS))]
    assert_is_the_table(both(with_ids(), labels).dataset)


def peak_table(*endings):
    """Features are rows, with numbers about them on both sides of the samples."""
    titles = [f"{name}.raw {ending}" for ending in endings for name in IDS]
    lines = (
        [name, 7.5 + i, i % 2, *np.tile(VALUES[:, i], len(endings)), 0.5] for i, name in enumerate(NAMES)
    )
    return [["compound", "score", "charge", *titles, "p"], *lines]


def test_the_columns_whose_names_hold_the_ids_are_the_samples(both):
    dataset = both(peak_table("Peak area"), about()).dataset
    assert_is_the_table(dataset)
    assert dataset.unlabelled is None
    assert "'score', 'charge' and 'p'" in notice(dataset, "transposed").text


def test_two_quantities_for_each_sample_are_refused_until_the_labels_name_one(both):
    with pytest.raises(InputError, match=r"'1-tree\.raw height' and '1-tree\.raw area'"):
        both(peak_table("height", "area"), about())
    assert_is_the_table(both(peak_table("height", "area"), about([f"{i}.raw area" for i in IDS])).dataset)


def test_the_pairs_of_a_paired_study_are_not_its_class(both):
    rows = [["id", "u"], *([f"s{i}", i / 7] for i in range(80))]
    labels = [["id", "pair", "arm"], *([f"s{i}", f"p{i // 2}", "ab"[i % 2]] for i in range(80))]
    assert both(rows, labels).dataset.label_name == "arm"


def test_the_tables_own_class_is_not_fitted(both):
    rows = [[*row, old] for row, old in zip(BARE, ["class", *"xy" * 15], strict=True)]
    assert_is_the_table(both(rows, "class\n" + "\n".join(LABELS), label="class").dataset)


def test_test_rows_get_their_labels_from_the_same_file(both, write):
    test = write(joined([with_ids()[0], *with_ids()[21:]]), "test.csv")
    dataset = both(with_ids()[:21], about(), test_source=test).dataset
    assert_is_the_table(dataset)
    assert dataset.is_test.sum() == 10


def test_from_another_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for title, rows in (("about", about()), ("values", with_ids())):
            sheet = book.add_worksheet(title)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    assert_is_the_table(load_dataset(tmp_path / "t.xlsx", ReadOptions(labels_part="about")))


@pytest.mark.parametrize("matrix", [VALUES, VALUES.T], ids=["rows", "columns"])
def test_two_numpy_files(tmp_path, matrix):
    np.save(tmp_path / "X.npy", matrix)
    np.save(tmp_path / "y.npy", LABELS)
    assert_is_the_table(
        load_dataset(tmp_path / "X.npy", ReadOptions(labels_source=str(tmp_path / "y.npy"))), None
    )


def test_first_column_of_a_table_without_names_stays_a_feature(both):
    values = np.random.default_rng(0).random((30, 3))
    np.testing.assert_array_equal(both(values, "\n".join(LABELS)).dataset.values, values)


def test_ages_are_no_ids(both):
    labels = [["age", "label"], *zip(ORDER + 5, LABELS, strict=True)]
    assert_is_the_table(both(with_ids(range(30)), labels).dataset)


def test_numbered_features_are_not_taken_for_numbered_samples(both):
    rows = [range(12), *np.random.default_rng(0).random((30, 12))]
    labels = [["", "y"], *enumerate(LABELS)]
    assert (both(rows, labels).dataset.label_name, len(both(rows, labels).dataset.labels)) == ("y", 30)
    with pytest.raises(InputError, match="has 28 rows"):
        both(rows, labels[:-2])
