"""Carries edits over to a table that was read again, in which rows may have moved, changed or gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.edits.edit import AS_READ, EXCLUDED, Assignment, Edit
from lmnn_core.data.edits.edited_dataset import as_read, edits_of, effect_of, with_edits, with_new_rows
from lmnn_core.data.edits.net_effect import LEFT_OUT, NetEffect
from lmnn_core.data.rows import NEW, Rows, origins_of, row_name
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed, quoted

_SAMPLED_ROWS = 200
_Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Reloaded:
    dataset: Dataset
    unfit: tuple[Notice, ...]  # one for each cause; none if every edit still fits


def carry_edits(earlier: Dataset, fresh: Dataset) -> Reloaded:
    """Carries edits, new rows and colours over. Rows are known by their cells, or else by their ids."""
    old, edits = as_read(earlier), edits_of(earlier)
    was = effect_of(earlier)
    is_same_class = (old.label_name, old.target.task) == (fresh.label_name, fresh.target.task)
    new_cells = (source for source in old.cells if NEW in origins_of(source.row_keys))
    files = tuple(dict.fromkeys([*fresh.input_files, *old.input_files]))
    fresh = replace(fresh, cells=(*fresh.cells, *new_cells), input_files=files)
    fresh = _with_new_rows_of(old, _in_colours(fresh, was.first_colours) if is_same_class else fresh)
    if not edits:
        return Reloaded(fresh, ())

    now = NetEffect.of(fresh)
    places = _match_rows(old, fresh)
    is_lost, is_relabelled = places < 0, was.is_edited & (was.slots != LEFT_OUT)
    is_overruled = ~is_lost & is_relabelled
    if is_same_class:  # what the file says now is the user's later word
        given = _class_texts(fresh)[places]
        wanted = np.array(was.names, object)[was.slots.clip(0)]
        is_overruled &= (given != _class_texts(old)) & (given != wanted)
    new_keys = np.where(is_lost | is_overruled, -1, now.keys[places])

    kept: list[Edit] = []
    gone: list[str] = []
    refused: list[str] = []
    for edit in edits:
        gone += [each.old for each in edit.renamings if not is_same_class or each.old not in now.names]
        renamings = tuple(each for each in edit.renamings if is_same_class and each.old in now.names)
        moved = tuple(
            Assignment(tuple(keys[keys >= 0].tolist()), each.to)
            for each in edit.assignments
            if (is_same_class or each.to in (EXCLUDED, AS_READ))
            and ((keys := new_keys[was.find(each.keys)]) >= 0).any()
        )
        if moved or renamings:
            is_whole = (moved, renamings) == (edit.assignments, edit.renamings)
            fitting = edit if is_whole else Edit(edit.title, moved, renamings)
            try:
                now, kept = now.after([fitting]), [*kept, fitting]
            except InputError as error:
                refused.append(f"The edit {quoted(edit.title)} no longer fits. {error}")

    cause = "The file now gives another class" if is_same_class else "The class column is another"
    unfit = [
        f"{text}, so {counted(len(keys), 'edit no longer fits', 'edits no longer fit')}: "
        f"{'row' if len(keys) == 1 else 'rows'} {listed(map(row_name, np.sort(keys)), show=str)} "
        "in the earlier numbering."
        for text, keys in (
            ("Rows are gone or can't be recognised", was.keys[is_lost & was.is_edited]),
            (cause, was.keys[is_overruled]),
        )
        if len(keys)
    ]
    unfit += refused
    if gone:
        unfit.append(f"There is no class {listed(dict.fromkeys(gone))} to rename or merge any more.")
    try:
        dataset = with_edits(fresh, kept)
    except InputError as error:
        dataset, unfit = fresh, [f"No edit is kept for {quoted(fresh.name)}. {error}"]
    return Reloaded(dataset, tuple(Notice("edits_unfit", text) for text in unfit))


def _in_colours(fresh: Dataset, earlier: dict[str, int]) -> Dataset:
    added = [name for name in fresh.class_names if name not in earlier]
    if fresh.is_numeric or len(added) == len(fresh.class_names):
        return fresh
    first = max(earlier.values()) + 1
    return replace(fresh, colours=earlier | {name: first + place for place, name in enumerate(added)})


def _with_new_rows_of(old: Dataset, fresh: Dataset) -> Dataset:
    """Adds the old dataset's new rows to the fresh one, with gaps in the columns that they lack."""
    if not old.unlabelled:
        return fresh
    new = old.unlabelled.only(np.flatnonzero(origins_of(old.unlabelled.row_keys) == NEW))
    if not new:
        return fresh
    values = np.full((len(new), len(fresh.features)), np.nan)
    for before, after in _shared_columns(old, fresh):
        values[:, after] = _recoded(new.values[:, before], old.features[before], fresh.features[after])
    return with_new_rows(fresh, values, new.notes, new.row_numbers, new.thumbnails)


def _shared_columns(old: Dataset, fresh: Dataset) -> list[tuple[int, int]]:
    places = {(each.name, each.categories is None): place for place, each in enumerate(fresh.features)}
    return [
        (place, places[kind])
        for place, each in enumerate(old.features)
        if (kind := (each.name, each.categories is None)) in places
        and (old.encoders or {}).get(each.part_of or "") == (fresh.encoders or {}).get(each.part_of or "")
    ]


def _recoded(values: Floats, before: Feature, after: Feature) -> Floats:
    if before.categories is None or after.categories is None:
        return values
    places = {name: place for place, name in enumerate(after.categories)}
    codes = np.array([*(places.get(name, -1) for name in before.categories), np.nan, -1])
    return codes[np.nan_to_num(values, nan=-2).astype(np.int64)]


def _class_texts(dataset: Dataset) -> NDArray[np.object_]:
    names, labels = dataset.answers
    named = np.array(names, object)[labels]
    return np.concatenate([named, np.full(len(dataset.unlabelled or ()), "", object)])


def _match_rows(old: Dataset, fresh: Dataset) -> Ints:
    """For each place in the old net effect, that in the fresh one; -1 where there is no sure match."""
    before, after = (each.rows.followed_by(each.unlabelled) for each in (old, fresh))
    notes = [(before.notes[name], after.notes[name]) for name in before.notes if name in after.notes]
    ids = _row_hashes(before, after, notes)
    columns = [
        (_recoded(before.values[:, was], old.features[was], fresh.features[now]), after.values[:, now])
        for was, now in _shared_columns(old, fresh)
    ]
    cells = _row_hashes(before, after, [*notes, *columns])
    numbers = before.row_keys.view(np.uint64), after.row_keys.view(np.uint64)

    # Identical rows pair up in order if they are as many as before, and else only where they stood.
    places = _pair(*cells, in_order=True)
    for digests in ((cells[0] ^ numbers[0], cells[1] ^ numbers[1]), ids):
        found = _pair(*digests, in_order=False)
        places = np.where((places < 0) & ~np.isin(found, places), found, places)
    return places


def _row_hashes(
    before: Rows, after: Rows, columns: Sequence[tuple[NDArray[np.generic], NDArray[np.generic]]]
) -> tuple[_Hashes, _Hashes]:
    """Hashes each row's origin and cells, skipping columns that changed as a whole, as by a new unit."""
    digests = [pd.util.hash_array(origins_of(rows.row_keys)) for rows in (before, after)]
    for old, fresh in columns:
        hashes = [pd.util.hash_array(each) for each in (old, fresh)]
        fewer, more = sorted(hashes, key=len)
        sample = pd.Series(fewer[:: len(fewer) // _SAMPLED_ROWS + 1])
        if np.array_equal(fewer, more) or sample.isin(more).mean() >= 0.5:
            digests = [pd.util.hash_array(each ^ added) for each, added in zip(digests, hashes, strict=True)]
    return digests[0], digests[1]


def _pair(before: _Hashes, after: _Hashes, *, in_order: bool) -> Ints:
    """Pairs the k-th rows that share a hash, where both tables have that hash equally often."""
    (order, runs), (fresh_order, fresh_runs) = (
        (np.argsort(each, kind="stable"), np.sort(each)) for each in (before, after)
    )
    start, fresh_start = np.searchsorted(runs, runs), np.searchsorted(fresh_runs, runs)
    count = np.searchsorted(runs, runs, "right") - start
    is_sure = (count == np.searchsorted(fresh_runs, runs, "right") - fresh_start) & (in_order | (count == 1))
    places = np.full(len(before), -1)
    places[order[is_sure]] = fresh_order[(fresh_start + np.arange(len(runs)) - start)[is_sure]]
    return places
