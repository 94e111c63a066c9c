import numpy as np
import pytest

from data_tables import joined, names_of, notice
from lmnn_core.data.edits.file import with_edits_from
from lmnn_core.data.inference.alternatives import with_leaks
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import values_from_rows

ROWS = 240
MEASURED = dict(zip("uvw", np.random.default_rng(1).normal(size=(3, ROWS)).round(3), strict=True))


def table(labels, wrong=0, **columns):
    labels = np.array(labels)
    for row in range(7, 7 + 31 * wrong, 31):
        labels[row] = next(label for label in labels if label != labels[row])
    columns = {**MEASURED, **columns, "class": labels}
    return joined([list(columns), *zip(*columns.values(), strict=True)])


def codes(dataset):
    return [each.code for each in dataset.notices]


def leaking(kind):
    random = np.random.default_rng(2)
    classes = random.integers(6, size=ROWS)
    if kind == "one flag for each class":
        return classes, {f"is{name}": (classes == index) * 1 for index, name in enumerate("ABCDEF")}
    if kind == "crossed factors":
        return classes, {"diet": np.array(["fat", "lean"])[classes % 2], "dose": classes // 2 * 5}
    if kind == "any of several flags":
        flags = np.arange(4)[:, None] == random.integers(12, size=ROWS)
        return flags.any(axis=0) * 1, dict(zip(["wear", "heat", "power", "strain"], flags * 1, strict=True))
    if kind == "finer":
        return classes // 2, {"town": np.array(list("pqrstu"))[classes]}
    return classes, {"region": np.array(["north", "south", "east"])[classes // 2]}


@pytest.mark.parametrize("wrong", [0, 3])
@pytest.mark.parametrize(
    "kind",
    ["one flag for each class", "crossed factors", "any of several flags", "finer", "coarser"],
)
def test_leak_is_left_out_and_one_click_keeps_it(read, kind, wrong):
    labels, columns = leaking(kind)
    sex = np.random.default_rng(3).choice(["f", "m"], ROWS)
    text = table(labels, wrong, sex=sex, **columns)
    reading = read(text)
    dataset, found = reading.dataset, notice(reading.dataset, "leak")
    assert (names_of(dataset), dataset.leaks) == ([*MEASURED, "sex"], tuple(columns))
    assert reading.preview.roles.count("ignored") == len(columns)
    assert all(f"'{name}'" in found.text for name in columns)
    kept, restored = read(text, **found.remedy.changes).dataset, with_leaks(dataset)
    assert (names_of(kept), kept.leaks) == ([*MEASURED, "sex", *columns], ())
    assert names_of(restored) == names_of(kept)
    np.testing.assert_array_equal(restored.values, kept.values)


def test_leaks_come_back_beneath_edits_and_unlabelled_rows(read):
    classes = np.arange(ROWS) % 2
    dataset = read(table(["", *classes[1:]], code=classes * 6 + 1)).dataset
    restored = with_leaks(with_edits_from(dataset, [{"row": 2, "class": "0"}]))
    np.testing.assert_array_equal(restored.values[:, -1], classes * 6 + 1)


def test_the_last_feature_stays(read):
    dataset = read(joined([["code", "class"], *[["p", "a"], ["q", "b"]] * 30])).dataset
    assert (names_of(dataset), dataset.leaks) == (["code"], ())
    assert "leak_kept" in codes(dataset)


@pytest.mark.parametrize("score", [np.linspace(0, 1, ROWS).round(4), np.arange(ROWS) // 12])
def test_a_measurement_that_separates_the_classes_stays(read, score):
    score = np.random.default_rng(0).permutation(score)
    dataset = read(table(score > np.median(score), score=score)).dataset
    assert names_of(dataset) == [*MEASURED, "score"]
    assert "'score'" in notice(dataset, "separating_column").text


def test_a_bare_matrix_of_new_rows_may_still_have_the_leak(tmp_path):
    classes = np.arange(ROWS) % 2
    values = np.column_stack([MEASURED["u"], classes, MEASURED["v"]])
    np.savez(tmp_path / "own.npz", X=values, y=classes)
    dataset = load_dataset(tmp_path / "own.npz")
    np.testing.assert_allclose(values_from_rows(values, dataset.features, dataset)[0], values[:, [0, 2]])


@pytest.mark.parametrize("sample", ["iris", "wine", "digits", "balance", "breast_cancer", "stripes"])
def test_an_easy_table_is_no_leak(sample):
    assert "leak" not in codes(load_dataset(f"sample:{sample}"))


@pytest.mark.parametrize("seed", range(5))
def test_luck_among_many_columns_is_no_leak(read, seed):
    flags = np.random.default_rng(seed).integers(2, size=(24, 400))
    rows = [[*(f"g{i}" for i in range(400)), "class"], *([*row, "ab"[i % 2]] for i, row in enumerate(flags))]
    assert "leak" not in codes(read(joined(rows)).dataset)


def test_flags_do_not_leak_a_class_merely_because_it_is_rare(read):
    flags = np.random.default_rng(0).integers(2, size=(3, ROWS))
    assert "leak" not in codes(read(table(np.arange(ROWS) < 6, a=flags[0], b=flags[1], c=flags[2])).dataset)


def test_many_measurements_that_each_set_the_classes_apart_are_no_leak(read):
    classes = np.arange(ROWS) % 3
    peaks = {f"peak{i}": classes + np.random.default_rng(i).random(ROWS).round(3) / 2 for i in range(3)}
    assert "leak" not in codes(read(table(classes, **peaks)).dataset)
