import io
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.edits.edit import leave_out, merge, relabel, rename, restore
from lmnn_core.data.edits.edited_dataset import edited, edits_of, with_edits
from lmnn_core.data.edits.file import edit_records, with_edits_from
from lmnn_core.data.loading import load_dataset
from lmnn_core.preprocessing.edit_counts import EditCounts, SideCounts, count_edits
from lmnn_core.project.file import read_project, write_project
from lmnn_core.project.project import Project
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, PreparationSettings, SplitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.validation.splits import split_rows

ROWS = st.lists(st.integers(2, 49), min_size=1, max_size=14, unique=True)
NAMES = st.sampled_from(["a", "b", "c", "d", "e", "=1+1", "0"])
STEPS = st.lists(
    st.tuples(st.just(relabel), ROWS, NAMES)
    | st.tuples(st.sampled_from([leave_out, restore]), ROWS)
    | st.tuples(st.just(rename), NAMES, NAMES)
    | st.tuples(st.just(merge), st.lists(NAMES, min_size=2, max_size=2, unique=True), NAMES),
    min_size=1,
    max_size=8,
)
SPLITS = [{}, {"test_share": 0}, {"seed": 3}, {"train_rows": 20}, {"train_rows": 16, "test_rows": 8}]


@pytest.fixture(scope="module")
def readings(plots, plots_file):
    """Plain, in groups, and with test rows of its own."""
    paths = plots_file, plots_file.with_name("sites.csv"), plots_file.with_name("marked.csv")
    plots.to_csv(paths[1], index=False)
    marked = plots.drop(columns="site").assign(split=np.where(np.arange(48) < 14, "test", "train"))
    marked.to_csv(paths[2], index=False)
    found = load_dataset(paths[0]), load_dataset(paths[1], ReadOptions(group="site")), load_dataset(paths[2])
    assert found[1].groups is not None
    assert found[2].is_test is not None
    return found


def history(dataset, steps):
    """Each step that is accepted, with the dataset after it."""
    for make, *arguments in steps:
        with suppress(InputError):
            dataset = edited(dataset, make(*arguments))
            yield make, arguments, dataset


def content(dataset):
    names = [dataset.class_names[label] for label in dataset.labels]
    cells = [
        (*np.nan_to_num(row, nan=99), note)
        for row, note in zip(dataset.values, dataset.notes["id"], strict=True)
    ]
    return list(zip(dataset.row_keys.tolist(), names, cells, strict=True)), dataset.class_names


@given(steps=STEPS)
@settings(max_examples=120)
def test_edits_do_what_they_say_and_undone_restore_the_data(readings, plots, steps):
    original = readings[0]
    states, colours = [content(original)], dict(zip("abcd", range(4), strict=True))
    in_file = dict(enumerate(plots["class"], 2))
    classes, dataset = dict(in_file), original
    for make, (what, *to), dataset in history(original, steps):
        olds = []
        if make in (rename, merge):
            olds = [what] if make is rename else what
            classes, in_file = (
                {row: to[0] if name in olds else name for row, name in each.items()}
                for each in (classes, in_file)
            )
        else:
            classes |= {row: in_file[row] if make is restore else to[0] if to else None for row in what}
        rows, names = content(dataset)
        assert [(row, name) for row, name, _ in rows] == [each for each in classes.items() if each[1]]
        assert all(cells[-1] == f"p{row - 2}" and cells[0] == plots.x[row - 2] for row, _, cells in rows)
        assert list(names) == sorted({name for _, name, _ in rows})
        for apart, mark in ((dataset.unlabelled, ""), (dataset.left_out, None)):
            assert sorted(apart.row_keys if apart else []) == [row for row in classes if classes[row] == mark]
        now = dict(zip(names, dataset.colour_indices, strict=True))
        assert len(set(now.values())) == len(now)
        assert all(now[name] == colours[name] for name in now if name in colours and name not in olds)
        states.append((rows, names))
        colours = now
    assert content(with_edits_from(original, edit_records(dataset))) == states[-1]
    while edits_of(dataset):
        assert content(dataset) == states.pop()
        dataset = with_edits(dataset, edits_of(dataset)[:-1])
    assert dataset is original
    assert [content(original)] == states


@given(steps=STEPS)
def test_every_row_keeps_its_side_in_every_kind_of_split(readings, steps):
    for original in readings:
        dataset = [original, *(each for _, _, each in history(original, steps))][-1]
        had_class = set(original.row_keys) & set(dataset.row_keys)
        for split, missing in ((SplitSettings(**each), way) for each in SPLITS for way in ("impute", "drop")):
            before, after = (
                split_rows(each, split, PreparationSettings(missing=missing)) for each in (original, dataset)
            )
            for was, now in zip(before, after, strict=True):
                assert set(dataset.row_keys[now]) & had_class == set(original.row_keys[was]) & had_class
            assert set(dataset.row_keys) - had_class <= set(dataset.row_keys[np.concatenate(after)])
            if dataset.groups is not None:
                assert not set(dataset.groups[after[0]]) & set(dataset.groups[after[1]])
            if dataset.is_test is not None and split.test_share:
                assert not dataset.is_test[after[0]].any()


@given(steps=STEPS)
@settings(max_examples=10)
def test_saved_and_opened_edits_give_the_same_run(readings, steps):
    chosen, stream = FitSettings().changed(n_jobs=1), io.BytesIO()
    states = [readings[1], *(each for _, _, each in history(readings[1], steps))]
    run = run_fit(FitRequest(states[len(states) // 2], chosen))
    write_project(Project(states[-1], chosen, (run,)), stream)
    opened = read_project("saved", io.BytesIO(stream.getvalue()))
    assert edits_of(opened.dataset) == edits_of(states[-1])
    assert content(opened.dataset) == content(states[-1])
    assert content(opened.run().data.dataset) == content(run.data.dataset)
    assert with_edits(opened.dataset, ()) is with_edits(opened.run().data.dataset, ())
    again = run_fit(FitRequest(opened.run().data.dataset, chosen))
    assert np.array_equal(again.metric.components, run.metric.components)
    assert again.edit_counts == opened.run().edit_counts == run.edit_counts


def test_edited_rows_are_counted_on_their_side(readings):
    original, chosen = readings[0], FitSettings()
    train, test = (original.row_keys[rows] for rows in split_rows(original, chosen.split))
    edits = [relabel(test[:2], "e"), leave_out([test[2], *train[:3]]), relabel([6], "a"), merge("ab", "a")]
    edits += [rename("c", "z"), relabel([train[5]], "f"), restore([train[5]])]
    dataset = with_edits(original, edits)
    counts = count_edits(dataset, chosen, *split_rows(dataset, chosen.split))
    assert counts == EditCounts(SideCounts(2, 0, 1), SideCounts(0, 1, 3), 2, ("e",))
    assert counts.sentence.startswith("Edited: 3 test rows (2 relabelled, 1 left out); 4 training rows")
    assert dataset.colours == {"a": 0, "z": 2, "d": 3, "e": 4}


def test_compare_draws_from_all_rows_of_an_edited_table(readings):
    original, dataset = (
        replace(each, is_test=None) for each in (readings[2], edited(readings[2], rename("a", "z")))
    )
    assert np.array_equal(split_rows(dataset, SplitSettings())[1], split_rows(original, SplitSettings())[1])


def test_relabelling_copies_no_values(readings):
    fewer = edited(readings[0], leave_out([2]))
    assert edited(readings[0], relabel([3, 4], ["a", "B"])).values is readings[0].values
    assert edited(fewer, relabel([3], "A")).values is fewer.values
    assert edited(fewer, relabel([3], "A")).class_names == tuple("abcd")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: relabel([77], "a"), "does not have: 77"),
        (lambda: rename("q", "a"), "does not have: 'q'"),
        (lambda: merge("abcd", "a"), "only the class 'a'"),
        (lambda: leave_out(range(2, 50)), "no row with a class"),
        (lambda: rename("a", " "), "needs a name"),
        (lambda: rename("a", "(Excluded)"), "left out"),
        (lambda: relabel([2], "NA"), "stands for none"),
    ],
)
def test_what_cannot_be_done_is_refused(readings, make, cause):
    with pytest.raises(InputError, match=cause):
        edited(readings[0], make())
