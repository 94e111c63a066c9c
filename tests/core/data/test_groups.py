import numpy as np
import pytest

from data_tables import joined, names_of, notice
from lmnn_core.data.inference.alternatives import grouped_by_batch
from lmnn_core.data.inference.replicates import could_name_subjects
from lmnn_core.data.loading import load_dataset

ROWS = np.arange(240)
SUBJECTS = ROWS // 4
RANDOM = np.random.default_rng(1)
LABELS = RANDOM.integers(2, size=60)[SUBJECTS]
NOISE = RANDOM.normal(size=(240, 4))
REPLICATES = RANDOM.normal(size=(60, 4))[SUBJECTS] + NOISE / 20


def table(values=REPLICATES, labels=LABELS, **columns):
    columns |= {**dict(zip("tuvw", values.round(3).T, strict=True)), "class": labels}
    return joined([list(columns), *zip(*columns.values(), strict=True)])


def assert_grouped(dataset, name, groups):
    assert dataset.group_name == name
    np.testing.assert_array_equal(dataset.groups[:, None] == dataset.groups, groups[:, None] == groups)


@pytest.mark.parametrize(
    "form",
    [
        "{s}_{r}",
        "{s}.{r}",
        "M-{s}-rep{r}",
        "S{s}{letter}",
        "p{s} ({r}).jpg",
        "S{s}",
        "鼠{s}号{r}",
        "r{r}_m{s}",
    ],
)
def test_replicates_are_grouped_and_one_click_undoes_it(read, form):
    text = table(
        probe=[form.format(s=s + 300, r=i % 4 + 1, letter="abcd"[i % 4]) for i, s in enumerate(SUBJECTS)]
    )
    dataset = read(text).dataset
    assert_grouped(dataset, "probe", SUBJECTS)
    free = read(text, **notice(dataset, "grouped").remedy.changes).dataset
    assert (free.groups, free.group_name) == (None, None)
    assert names_of(dataset) == names_of(free) == list("tuvw")


@pytest.mark.parametrize("labels", [LABELS, SUBJECTS // 30], ids=["mixed", "in blocks"])
def test_a_subjects_number_groups_and_is_no_feature(read, labels):
    values = REPLICATES if labels is LABELS else REPLICATES[::-1]
    dataset = read(table(values, labels, Maus=SUBJECTS + 1)).dataset
    assert_grouped(dataset, "Maus", SUBJECTS)
    assert names_of(dataset) == list("tuvw")
    unlike = read(table(NOISE, labels, Maus=SUBJECTS + 1)).dataset
    assert (names_of(unlike), unlike.groups) == (list("tuvw"), None)


def test_a_subjects_own_measurement_stays_and_groups(read):
    dataset = read(table(NOISE, weight=np.random.default_rng(0).normal(size=60).round(5)[SUBJECTS])).dataset
    assert_grouped(dataset, "weight", SUBJECTS)
    assert "weight" in names_of(dataset)


@pytest.mark.parametrize("cage_effect", [0, 8])
def test_the_coarsest_stem_that_matters_is_taken(read, cage_effect):
    random, cages = np.random.default_rng(2), ROWS // 12
    values = REPLICATES + cage_effect * random.normal(size=(20, 4))[cages]
    dataset = read(table(values, cages % 2, id=[f"c{i // 12}_m{i // 4 % 3}_{i % 4}" for i in ROWS])).dataset
    assert_grouped(dataset, "id", cages if cage_effect else SUBJECTS)


@pytest.mark.parametrize(
    "ids",
    [[f"S{s}_{i % 4}" for i, s in enumerate(SUBJECTS)], [f"{'ab'[c]}_{i}" for i, c in enumerate(LABELS)]],
    ids=["unlike replicates", "class and count"],
)
def test_an_id_that_makes_no_difference_changes_nothing(read, ids):
    dataset, plain = read(table(NOISE, id=ids)).dataset, read(table(NOISE)).dataset
    assert (dataset.groups, dataset.batch) == (None, None)
    np.testing.assert_array_equal(dataset.values, plain.values)


def test_a_class_with_one_group_is_told(read):
    labels = np.where(SUBJECTS == 7, 2, LABELS)
    dataset = read(table(labels=labels, id=[f"S{s}" for s in SUBJECTS])).dataset
    assert_grouped(dataset, "id", SUBJECTS)
    assert notice(dataset, "beyond_judging").text.startswith("'2' has only one group")


def test_copies_are_grouped_and_join_other_groups(read):
    assert_grouped(read(table(NOISE[SUBJECTS])).dataset, "copies", SUBJECTS)
    values = np.vstack([NOISE[:-1], NOISE[:1]])
    assert_grouped(read(table(values, patient=SUBJECTS)).dataset, "patient", SUBJECTS % 59)


def test_repeats_among_few_possible_values_are_no_copies(read):
    assert read(table(NOISE.round())).dataset.groups is None
    assert load_dataset("sample:iris").groups is None


def test_a_site_stays_a_feature_and_can_be_held_out(read):
    sites, labels = ROWS % 6, ROWS // 6 % 2
    values = NOISE / 5 + np.random.default_rng(3).normal(size=(6, 2, 4))[sites, labels]
    text = table(values, labels, Ort=np.array(list("pqrstu"))[sites])
    dataset = read(text).dataset
    assert (dataset.batch, dataset.groups, names_of(dataset)[0]) == ("Ort", None, "Ort")
    for held in (grouped_by_batch(dataset), read(text, **notice(dataset, "batch").remedy.changes).dataset):
        assert_grouped(held, "Ort", sites)
        assert (names_of(held), held.batch) == (list("tuvw"), None)


def test_replicates_are_found_in_a_sample_of_a_large_table(read):
    random, subjects = np.random.default_rng(4), np.arange(6000) // 3
    values = random.normal(size=(2000, 4))[subjects] + random.normal(size=(6000, 4)) / 50
    dataset = read(table(values, subjects % 2, id=[f"S{s}-{i % 3}" for i, s in enumerate(subjects)])).dataset
    assert dataset.target.unit_count == 2000


def test_thousands_of_subjects_are_told_from_a_rounded_measurement_by_some_of_them():
    random, subjects = np.random.default_rng(0), np.repeat(np.arange(5000.0), 3)
    assert could_name_subjects(subjects, np.repeat(random.integers(2, size=5000), 3))
    assert not could_name_subjects(subjects, random.integers(2, size=15_000))
