import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from data_tables import ROWS, assert_is_the_table, classes_of, joined, names_of, notice
from lmnn_core import fit_file
from lmnn_core.cli import main
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.utils.errors import InputError

X = np.random.default_rng(0).normal(50, 9, size=(12, 20)).round(2)
CLASSES = ["sick"] * 6 + ["well"] * 6
IDS = [f"P{7001 + 13 * i}" for i in range(12)]
GENES = ["ID2", *(f"g{i}x" for i in range(19))]
WAVES = [str(900 + 8 * i) for i in range(20)]


def body(names=GENES):
    return [[name, *values] for name, values in zip(names, X.T, strict=True)]


def turned(rows):
    return list(zip(*rows, strict=True))


LAYOUTS = {
    "class row": [["gene", *IDS], ["Group", *CLASSES], *body()],
    "class row first": [["class", *CLASSES], ["", *IDS], *body()],
    "class row last": [["", *IDS], *body(), ["label", *CLASSES]],
    "row of any name": [["id", *IDS], ["tissue", *CLASSES], *body()],
    "class as header": [["", *CLASSES], *body()],
    "no corner, as R writes": [IDS, ["class", *CLASSES], *body()],
    "class in the names": [["Gene", *(f"{name}_{i % 6 + 1}" for i, name in enumerate(CLASSES))], *body()],
    "title": [["Run of 3 May"], [], ["gene", *IDS], ["class", *CLASSES], *body()],
    "names last": [[*row[1:], row[0]] for row in (["gene", *IDS], ["Group", *CLASSES], *body())],
    "an empty column": [
        ["gene", "empty", *IDS],
        ["Group", "", *CLASSES],
        *([r[0], "", *r[1:]] for r in body()),
    ],
    "about the features": [
        ["Compound", "m/z", "RT", "formula", *IDS],
        ["class", "", "", "", *CLASSES],
        *([row[0], 100.5 + i, i % 7 + 0.1, f"C{i % 15}H", *row[1:]] for i, row in enumerate(body())),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_plain_evidence_turns_the_table(read, layout):
    dataset = read(joined(LAYOUTS[layout])).dataset
    np.testing.assert_array_equal(dataset.values, X)
    assert (classes_of(dataset), names_of(dataset)) == (CLASSES, GENES)
    assert not read(
        joined(LAYOUTS[layout]), **notice(dataset, "transposed").remedy.changes
    ).preview.is_transposed


def test_wavelengths_name_the_features_and_columns_number_the_rows(read):
    dataset = read(
        joined([["nm", *IDS], ["class", *[0] * 6, *[1] * 6], *body(WAVES)], ";").replace(".", ",")
    ).dataset
    np.testing.assert_array_equal(dataset.values, X)
    assert (names_of(dataset), dataset.class_names) == (WAVES, ("0", "1"))
    assert (dataset.row_numbers.tolist(), list(dataset.notes["sample"])) == (list(range(2, 14)), IDS)


def test_features_without_names(read):
    dataset = read(joined([IDS, CLASSES, *X.T])).dataset
    np.testing.assert_array_equal(dataset.values, X)


def test_class_written_once_above_its_samples(read):
    rows = [["", "sick", *[""] * 5, "well", *[""] * 5], ["gene", *IDS], *body()]
    assert classes_of(read(joined(rows), transpose=True).dataset) == CLASSES


def test_typed_formats_turn_too(tmp_path):
    pd.DataFrame(body(), columns=["gene", *(f"{c}{i % 6}" for i, c in enumerate(CLASSES))]).to_parquet(
        tmp_path / "t.parquet"
    )
    dataset = load_dataset(tmp_path / "t.parquet")
    np.testing.assert_array_equal(dataset.values, X)
    assert classes_of(dataset) == CLASSES


def test_any_table_turns_on_request(read):
    assert_is_the_table(read(joined(turned(ROWS)), transpose=True).dataset)


@pytest.mark.parametrize(
    "second", [None, ["cm", "kg"] * 10, ["leaf"] * 10 + ["stem"] * 10], ids=["", "units", "kinds"]
)
@pytest.mark.parametrize("title", ["class", "site"])
@pytest.mark.parametrize("classes", [CLASSES, [0, 1] * 6])
@pytest.mark.parametrize("corner", ["id", "gene"])
def test_wide_table_with_samples_as_rows_is_never_turned(read, second, title, classes, corner):
    rows = [[name, *values, label] for name, values, label in zip(IDS, X, classes, strict=True)]
    reading = read(joined([[corner, *GENES, title], *([["", *second, ""]] if second else []), *rows]))
    np.testing.assert_array_equal(reading.dataset.values, X)
    assert reading.is_usable


def test_unclear_evidence_is_asked_about(read, write):
    rows = [
        ["name", "pathway", *IDS],
        ["Group", "", *CLASSES],
        *([r[0], "ab"[i % 2], *r[1:]] for i, r in enumerate(body())),
    ]
    reading = read(joined(rows))
    np.testing.assert_array_equal(read(joined(rows), **reading.doubts[0].remedy.changes).dataset.values, X)
    with pytest.raises(InputError, match=r"add --transpose\. If not, add --no-transpose"):
        load_dataset(write(joined(rows)))


def test_flags_between_numbered_samples(read, write):
    numbers = [1, 2, 3, 9, 10, 11, 12, 4, 5, 6, 7, 8]
    rows = [["Gene Description", *(cell for number in numbers for cell in (number, "call"))]]
    rows += [[r[0], *(cell for value in r[1:] for cell in (value, "AP"[int(value) % 2]))] for r in body()]
    assert "--transpose, and --labels" in read(joined(rows)).objection
    labels = write(joined([["patient", "cancer"], *sorted(zip(numbers, CLASSES, strict=True))]), "labels.csv")
    dataset = read(joined(rows), labels_source=labels).dataset
    np.testing.assert_array_equal(dataset.values, X)
    assert classes_of(dataset) == CLASSES


@pytest.mark.parametrize(
    "last",
    [
        X[:, 0].tolist() * 25,
        np.random.default_rng(0).binomial(300, 0.2, 300) * 2 + np.arange(300) % 2,
        X[:7, 0],
    ],
    ids=["fractions", "whole numbers", "few rows"],
)
def test_a_guessed_class_that_is_a_measurement_stops_the_fit_and_a_named_one_does_not(write, last):
    values = np.random.default_rng(1).normal(size=(len(last), 2)).round(3)
    path = write(
        joined([["u", "v", "weight"], *([*row, end] for row, end in zip(values, last, strict=True))])
    )
    result = CliRunner().invoke(main, ["fit", path])
    assert result.exit_code == 2
    assert all(
        words in result.stderr
        for words in ("'weight'", "a measurement", "--labels", "--transpose", "--label ")
    )
    assert load_dataset(path, ReadOptions(label="weight", task="classification")).label_name == "weight"


@pytest.mark.parametrize(
    "rows", [[["gene", *IDS], *body()[::-1]], turned([["gene", *IDS], *body()])], ids=["columns", "rows"]
)
def test_new_samples_may_lie_either_way(read, write, rows):
    trained = read(joined(LAYOUTS["class row"])).dataset
    np.testing.assert_array_equal(read_new_rows(write(joined(rows), "new.csv"), trained).values, X)


def test_sparse_annotations_are_no_samples(read):
    rows = [["row ID", "network", "row m/z", "blank.mzML area", "protein_1b", *IDS[2:]]]
    rows += [[50 - i, *(["", ""] if i % 4 else [3, 180.1]), *row[1:]] for i, row in enumerate(body())]
    labels = ["class", "", "", *CLASSES]
    np.testing.assert_array_equal(read(joined([*rows, labels]), transpose=True).dataset.values, X)


def test_one_new_spectrum(read, write):
    trained = read(joined([["nm", *CLASSES], *body(WAVES)])).dataset
    new = write(joined([["nm", "unknown"], *zip(WAVES, X[3], strict=True)]), "new.csv")
    np.testing.assert_array_equal(read_new_rows(new, trained).values, X[3:4])


def test_test_file_lies_as_the_main_one(read, write):
    text = joined(LAYOUTS["class row"])
    dataset = read(text, test_source=write(text, "test.csv")).dataset
    np.testing.assert_array_equal(dataset.values[dataset.is_test], X)


@pytest.mark.parametrize("seed", range(6))
def test_a_table_its_transpose_and_its_two_files_give_one_metric(write, seed):
    random = np.random.default_rng(seed)
    count, width = random.integers(18, 40), random.integers(2, 12)
    classes = random.permutation(np.array(["a", "b", "c"])[np.arange(count) % 3])
    values = (random.normal(size=(count, width)) * 10.0 ** random.integers(-1, 2, width)).round(4)
    ids, names = [f"S{i}" for i in random.permutation(900)[:count] + 100], [f"f{i}" for i in range(width)]
    bare = [["id", *names], *([name, *row] for name, row in zip(ids, values, strict=True))]
    whole = [[*row, label] for row, label in zip(bare, ["class", *classes], strict=True)]
    labels = write(
        joined([["id", "class"], *([ids[i], classes[i]] for i in random.permutation(count))]), "y.csv"
    )

    def coordinates(rows, **options):
        return fit_file(write(joined(rows)), n_jobs=1, ridge=1, **options).transform(values)

    expected = coordinates(whole)
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(coordinates(turned(whole)), expected, atol=1e-9)
    np.testing.assert_allclose(coordinates(bare, labels=labels), expected, atol=1e-9)
    np.testing.assert_allclose(coordinates(turned(bare), labels=labels), expected, atol=1e-9)


@pytest.mark.parametrize("samples", [6, 8, 12])
def test_gaps_in_a_transposed_table_leave_the_other_cells_whole(read, samples):
    """Read several times, since a faulty bitmap of nulls shows only with some contents of the memory."""
    random = np.random.default_rng(1)
    values = random.normal(50, 9, size=(60, samples)).round(1)
    values[np.arange(60), np.arange(60) % samples] = np.nan
    rows = [[f"g{i}x", *("" if np.isnan(v) else v for v in row)] for i, row in enumerate(values)]
    text = joined([["gene", *IDS[:samples]], ["Group", *["sick", "well"] * (samples // 2)], *rows])
    for _ in range(15):
        np.testing.assert_array_equal(read(text).dataset.values, values.T)


@pytest.mark.parametrize("corner", ["#OTU ID", "", "ID"])
def test_counts_of_a_rare_kind_do_not_pass_for_classes(read, corner):
    counts = np.random.default_rng(0).poisson(40, (60, 12))
    counts[:, -1] = [0] * 50 + [1] * 6 + [2] * 3 + [5]
    text = joined([[corner, *IDS], *([f"otu{i}x", *row] for i, row in enumerate(counts))])
    assert "add --transpose" in read(text).objection
    assert read(text, transpose=False).is_usable


@pytest.mark.parametrize(
    ("corner", "titles", "sizes", "is_asked"),
    [
        ("Probe", "Länge Breite Höhe Masse Dichte Ertrag", 1, False),
        ("Compound", "x1 x2 x3 x4 x5 x6", 3.0 ** np.arange(6), False),
        ("Probe", "GSM71 GSM72 GSM73 GSM74 GSM75 GSM76", 1, True),
        ("Probe", "liver brain lung heart skin gut", np.arange(1, 21)[:, None], True),
    ],
)
def test_the_cells_decide_whether_a_corner_names_features(read, corner, titles, sizes, is_asked):
    rows = zip(GENES, (X.T[:, :6] * sizes).round(2), strict=True)
    reading = read(joined([[corner, *titles.split()], *([name, *row] for name, row in rows)]))
    assert (reading.question is not None, reading.preview.is_transposed) == (is_asked, False)
