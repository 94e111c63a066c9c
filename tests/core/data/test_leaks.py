import numpy as np
import pytest

from data_tables import joined, names_of, notice
from lmnn_core.data.loading import load_dataset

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
    if kind == "coarser":
        return classes, {"region": np.array(["north", "south", "east"])[classes // 2]}
    return classes, {"score": (classes + random.random(ROWS) * 0.9).round(4)}


@pytest.mark.parametrize("wrong", [0, 3])
@pytest.mark.parametrize(
    "kind",
    ["one flag for each class", "crossed factors", "any of several flags", "finer", "coarser", "ranges"],
)
def test_leak_is_told_and_one_click_removes_just_its_columns(read, kind, wrong):
    labels, columns = leaking(kind)
    sex = np.random.default_rng(3).choice(["f", "m"], ROWS)
    text = table(labels, wrong, sex=sex, **columns)
    found = notice(read(text).dataset, "leak")
    assert all(f"'{name}'" in found.text for name in columns)
    mended = read(text, **found.remedy.changes).dataset
    assert names_of(mended) == [*MEASURED, "sex"]
    assert "leak" not in codes(mended)


def test_the_button_names_the_column(read):
    labels, columns = leaking("coarser")
    assert notice(read(table(labels, **columns)).dataset, "leak").remedy.label == "Leave out 'region'"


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


SUBJECTS = np.arange(ROWS) // 4


@pytest.mark.parametrize("form", ["{s}_{r}", "M-{s}-rep{r}", "S{s}{letter}", "p{s} ({r}).jpg", "S{s}"])
def test_replicates_are_told_and_one_click_groups_them(read, form):
    ids = [form.format(s=s + 300, r=i % 4 + 1, letter="abcd"[i % 4]) for i, s in enumerate(SUBJECTS)]
    text = table(SUBJECTS % 3, id=ids)
    found = notice(read(text).dataset, "hidden_groups")
    assert "60 subjects" in found.text
    grouped = read(text, **found.remedy.changes).dataset
    np.testing.assert_array_equal(grouped.groups, SUBJECTS)
    assert "hidden_groups" not in codes(grouped)


@pytest.mark.parametrize(
    ("ids", "labels"),
    [
        ([f"{'abc'[i % 3]}_{i // 3}" for i in range(ROWS)], np.arange(ROWS) % 3),
        ([f"plate{i // 12}_{i % 12}" for i in range(ROWS)], np.arange(ROWS) % 3),
        ([f"lot{i // 12}-{i}" for i in range(ROWS)], np.arange(ROWS) // 12 % 3),
        ([f"2020-{1 + i // 20:02}-{1 + i % 20:02}" for i in range(ROWS)], np.arange(ROWS) // 80),
    ],
    ids=["class and count", "wells", "serial numbers", "dates"],
)
def test_other_ids_are_no_replicates(read, ids, labels):
    assert "hidden_groups" not in codes(read(table(labels, id=ids)).dataset)


def test_many_measurements_that_each_set_the_classes_apart_are_no_leak(read):
    classes = np.arange(ROWS) % 3
    peaks = {f"peak{i}": classes + np.random.default_rng(i).random(ROWS).round(3) / 2 for i in range(3)}
    assert "leak" not in codes(read(table(classes, **peaks)).dataset)
