import numpy as np
import pandas as pd
import pytest

from data_tables import classes_of, joined, names_of
from lmnn_core import fit_file
from lmnn_core.data.dataset import Role
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.utils.errors import InputError

X = np.random.default_rng(0).normal(size=(24, 40)).round(3)
CLASSES = list("abc" * 8)


def frame(cells):
    return pd.DataFrame({"embedding": list(cells), "size": X[:, 0] + 1, "label": CLASSES})


def assert_is_spread(dataset):
    np.testing.assert_allclose(dataset.values, np.column_stack([X, X[:, 0] + 1]), atol=1e-6)
    assert names_of(dataset) == [*(f"embedding[{i + 1}]" for i in range(40)), "size"]
    assert classes_of(dataset) == CLASSES


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: str(row.tolist()),
        str,
        repr,
        lambda row: str(list(row)),
        lambda row: str(list(map(str, row))),
        lambda row: str(tuple(row.tolist())),
        lambda row: "{" + ",".join(map(str, row)) + "}",
        lambda row: " ".join(map(str, row)),
        lambda row: ";".join(map(str, row)).replace(".", ","),
    ],
    ids=[
        "list",
        "numpy, on several lines",
        "array",
        "np.float64",
        "quoted",
        "tuple",
        "postgres",
        "spaces",
        "decimal commas",
    ],
)
@pytest.mark.parametrize("separator", [",", "\t"])
def test_lists_in_text(read, spell, separator):
    assert_is_spread(read(frame(map(spell, X)).to_csv(index=False, sep=separator)).dataset)


def test_lists_in_parquet_and_json_lines(tmp_path):
    frame(X.astype(np.float32)).to_parquet(tmp_path / "t.parquet")
    frame(X).to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    for name in ("t.parquet", "t.jsonl"):
        dataset = load_dataset(tmp_path / name)
        assert_is_spread(dataset)
        new = read_new_rows(tmp_path / name, dataset)
        np.testing.assert_array_equal(new.values, dataset.values)
        assert new.cells["embedding"][0].as_py().startswith("[0.126, -0.132, ")


def test_lists_longer_than_the_sniffed_part_of_a_line(read):
    long = np.tile(X, 200)
    assert read(frame(map(str, long.tolist())).to_csv(index=False)).dataset.values.shape == (24, 8001)


def test_empty_cell_is_missing(read):
    dataset = read(frame(["", *X[1:].tolist()]).to_csv(index=False)).dataset
    assert np.isnan(dataset.values).sum(axis=1).tolist() == [40] + [0] * 23


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("[1, 2]", "row 25 has a list of 2 numbers instead of 40"),
        ("[1 2 ... 8 9]", "shortened when it was saved"),
    ],
)
def test_odd_list_is_named(read, cell, cause):
    assert cause in read(frame([*X[:-1].tolist(), cell]).to_csv(index=False)).problem


def test_lists_of_every_length_are_notes_with_a_doubt(read):
    reading = read(frame(row[: 3 + i].tolist() for i, row in enumerate(X)).to_csv(index=False))
    assert (names_of(reading.dataset), reading.doubts[0].code) == (["size"], "uneven_lists")


def test_ranges_stay_categories_and_a_role_gives_either_reading(read):
    text = frame(["[0, 5]", "[5, 10]"] * 12).to_csv(index=False)
    assert read(text).dataset.features[0].categories == ("[0, 5]", "[5, 10]")
    assert read(text, roles={"embedding": Role.VECTOR}).dataset.values[1, :2].tolist() == [5, 10]
    assert names_of(read(frame(X.tolist()).to_csv(index=False), roles={"embedding": Role.NOTE}).dataset) == [
        "size"
    ]


def test_a_model_takes_lists_or_their_numbers(write):
    model = fit_file(write(frame(X.tolist()).to_csv(index=False)), ridge=1)
    np.testing.assert_allclose(model.transform(frame(X)), model.transform(np.column_stack([X, X[:, 0] + 1])))
    with pytest.raises(InputError, match="39 numbers instead of 40"):
        model.transform(frame(X[:, 1:]))


def test_a_column_of_lists_with_labels_beside_it(read, write):
    text = joined([["embedding"], *([f'"{row}"'] for row in X.tolist())])
    dataset = read(text, labels_source=write("\n".join(CLASSES), "y.txt")).dataset
    np.testing.assert_array_equal(dataset.values, X)
