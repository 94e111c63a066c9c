"""Applies a list of edits to a dataset, and adds new rows to it. To undo, apply the list without its last."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edit import Edit, in_order
from lmnn_core.data.edits.net_effect import LEFT_OUT, UNLABELLED, NetEffect
from lmnn_core.data.limits import MAX_CLASSES
from lmnn_core.data.rows import NEW, Rows, origins_of
from lmnn_core.data.target import check_numbers
from lmnn_core.utils.arrays import Floats, Ints, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed


@dataclass(frozen=True, eq=False, kw_only=True)
class EditedDataset(Dataset):
    """The table as corrected: whatever reads a `Dataset` need not know of edits."""

    original: Dataset
    edits: tuple[Edit, ...]
    effect: NetEffect
    places: Ints  # (n,) each row's place in the net effect
    left_out: Rows | None  # to be shown, and restored

    def changed_as_read(self, change: Callable[[Dataset], Dataset]) -> Dataset:
        return with_edits(change(self.original), self.edits)


def as_read(dataset: Dataset) -> Dataset:
    return dataset.original if isinstance(dataset, EditedDataset) else dataset


def edits_of(dataset: Dataset) -> tuple[Edit, ...]:
    return dataset.edits if isinstance(dataset, EditedDataset) else ()


def effect_of(dataset: Dataset) -> NetEffect:
    return dataset.effect if isinstance(dataset, EditedDataset) else NetEffect.of(dataset)


def edited(dataset: Dataset, edit: Edit) -> Dataset:
    return with_edits(dataset, (*edits_of(dataset), edit))


def with_edits(dataset: Dataset, edits: Sequence[Edit]) -> Dataset:
    """The dataset with these edits in place of its own. Values are copied only if rows come or go."""
    original, edits = as_read(dataset), tuple(edits)
    if not edits:
        return original
    earlier = dataset if isinstance(dataset, EditedDataset) else None
    if earlier and edits[: len(earlier.edits)] == earlier.edits:
        effect = earlier.effect.after(edits[len(earlier.edits) :])
    else:
        effect = NetEffect.of(original).after(edits)

    if earlier and np.array_equal(np.minimum(earlier.effect.slots, 0), np.minimum(effect.slots, 0)):
        places, rows, unlabelled, left_out = (
            earlier.places,
            earlier.rows,
            earlier.unlabelled,
            earlier.left_out,
        )
    else:
        places, rows, unlabelled, left_out = _partition_rows(original, effect)
    corrected = replace(original, **vars(rows), unlabelled=unlabelled)
    if original.is_numeric:
        outcomes = np.array(effect.names, np.float64)[effect.slots[places]]
        check_numbers(outcomes, "After the edits, the outcome")
        corrected = corrected.with_numbers(outcomes)
    else:
        corrected = _with_classes(corrected, effect, places)
    corrected = replace(corrected, notices=_notices(original, corrected))
    return EditedDataset(
        **vars(corrected), original=original, edits=edits, effect=effect, places=places, left_out=left_out
    )


def _with_classes(dataset: Dataset, effect: NetEffect, places: Ints) -> Dataset:
    slots = _classes_in_order(dataset, effect)
    names = tuple(str(effect.names[slot]) for slot in slots)
    index = np.zeros(len(effect.names), np.int64)
    index[slots] = np.arange(len(slots))
    colours = {name: effect.colours[slot] for name, slot in zip(names, slots, strict=True)}
    return replace(dataset, class_names=names, labels=index[effect.slots[places]], colours=colours)


def _classes_in_order(original: Dataset, effect: NetEffect) -> list[int]:
    """The slots of the classes that have rows, ordered as reading the corrected table would."""
    present = np.flatnonzero(np.bincount(effect.slots[effect.slots >= 0])).tolist()
    slots = {str(effect.names[slot]): slot for slot in present}
    if len(slots) < 2:
        left = f"only the class {listed(slots)}" if slots else "no row with a class"
        raise InputError(f"The edits would leave {left}. At least two classes are needed.")
    if len(slots) > MAX_CLASSES:
        raise InputError(f"The edits would make {len(slots):,} classes, and the limit is {MAX_CLASSES:,}.")
    if slots.keys() <= set(original.class_names):
        return [slots[name] for name in original.class_names if name in slots]
    return [slots[name] for name in in_order(slots)]


def _partition_rows(original: Dataset, effect: NetEffect) -> tuple[Ints, Rows, Rows | None, Rows | None]:
    """The labelled rows' places, those rows in the file's order, the unlabelled and the left out."""
    places = np.flatnonzero(effect.slots >= 0)
    rows = rows_at(original, places)
    if len(places) and places[-1] >= len(original.labels):
        order = np.argsort(effect.keys[places], kind="stable")
        places, rows = places[order], rows.only(order)
        is_coded = np.array([feature.categories is not None for feature in original.features])
        rows = replace(rows, values=np.where(is_coded & (rows.values < 0), np.nan, rows.values))  # unseen
    unlabelled, left_out = (
        rows_at(original, np.flatnonzero(effect.slots == s)) for s in (UNLABELLED, LEFT_OUT)
    )
    return places, rows, unlabelled or None, left_out or None


def rows_at(original: Dataset, places: Ints) -> Rows:
    """The rows at some places of the net effect, which must be sorted."""
    count, unlabelled = len(original.labels), original.unlabelled
    first, later = np.split(places, [np.searchsorted(places, count)])
    rows = original.rows if len(first) == count else original.rows.only(first)
    return rows.followed_by(unlabelled and unlabelled.only(later - count))


def _notices(original: Dataset, corrected: Dataset) -> tuple[Notice, ...]:
    """The reading's notices, without those that the edits have outdated."""
    names, unlabelled, noun = corrected.class_names, corrected.unlabelled, corrected.words.noun
    outdated: Mapping[str, bool] = {
        "wild_outcome": not np.array_equal(original.target.values, corrected.target.values),
        "no_class": len(unlabelled or ()) != len(original.unlabelled or ()),
        "class_like_missing": not set(original.class_names) <= set(names),
    }
    notices = [notice for notice in original.notices if not outdated.get(notice.code)]
    if unlabelled and outdated["no_class"]:
        rows = counted(len(unlabelled), f"row has no {noun} and is", f"rows have no {noun} and are")
        notices.append(Notice("no_class", f"{rows} set aside."))
    return tuple(notices)


def with_new_rows(
    dataset: Dataset,
    values: Floats,
    notes: Mapping[str, Texts] | None = None,
    numbers: Ints | None = None,
    thumbnails: Mapping[str, Texts] | None = None,
) -> Dataset:
    """Adds unlabelled rows, as `read_new_rows` gives them. Their numbers count on unless given."""
    dataset, edits = as_read(dataset), edits_of(dataset)
    count, unlabelled = len(values), dataset.unlabelled
    if numbers is None:
        earlier = (
            unlabelled.row_numbers[origins_of(unlabelled.row_keys) == NEW] if unlabelled else np.zeros(0, int)
        )
        numbers = earlier.max(initial=0) + 1 + np.arange(count)
    groups = [each.groups for each in (dataset, unlabelled) if each and each.groups is not None]
    new = Rows(
        values,
        numbers,
        {name: (notes or {}).get(name, np.full(count, "", object)) for name in dataset.notes},
        np.concatenate(groups).max() + 1 + np.arange(count) if groups else None,  # each on its own
        None if dataset.is_test is None else np.zeros(count, bool),
        np.full(count, NEW),
        thumbnails=dataset.thumbnails
        and {name: (thumbnails or {}).get(name, np.full(count, "", object)) for name in dataset.thumbnails},
    )
    return with_edits(
        replace(dataset, unlabelled=unlabelled.followed_by(new) if unlabelled else new or None), edits
    )
