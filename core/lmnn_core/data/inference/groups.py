"""Finds the rows that belong together, such as copies, replicates and subjects, and any site or batch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.dataset import COPIES, Dataset
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.copies import copy_groups, distinct_rows
from lmnn_core.data.inference.group_evidence import Effect, NearestRows
from lmnn_core.data.inference.replicates import (
    FEWEST_GROUPS,
    could_be_numbering,
    could_name_subjects,
    counts_subjects,
    identifies_class,
    stem_groups,
)
from lmnn_core.data.table import Findings, reread
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import listed, quoted

_MOST_NOTES, _MOST_CATEGORIES = 30, 100
_EDGE_COLUMNS = 25  # in a wide table, a number that names a subject stands at one end
_MOST_SITES = 20
_GLANCE = 80  # rows by which most categories are dismissed
_GROUP_EFFECT = Effect(excess=0.1, rise=0.01, deviations=1.5)
_BATCH_EFFECT = Effect(
    excess=0.25, rise=0.03, deviations=2.5
)  # ordinary categories go with other features too


@dataclass(frozen=True, eq=False)
class _Candidate:
    name: str
    groups: Ints  # from 0, for the rows with a class and then for those without
    column: int | None = None  # where it is a feature
    is_stem: bool = False


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str | None
    groups: Ints  # as a candidate's; without a name, each row is its own
    is_stem: bool = False
    has_copies: bool = False
    subject_columns: tuple[int, ...] = ()  # features that only name a subject
    batch: str | None = None


def find_grouping(
    dataset: Dataset, first: Ints, leaks: Collection[int], traits: Collection[str], kept: Collection[str]
) -> Grouping:
    """Goes from the finest candidate to the coarsest, and takes each that matters beyond those before it.

    `first` is each row's first occurrence. `traits` are the notes that came with the labels, of which some
    are ordinary categories. `kept` are the columns whose role the user chose.
    """
    labels, count = dataset.labels, len(dataset.labels)
    grouping = _given(dataset, first)
    distinct = distinct_rows(first, labels)
    edges = [place for place in _edge_columns(dataset) if dataset.features[place].part_of is None]
    once = distinct if len(distinct) < count else slice(None)  # which spares a copy of each column
    subjects = [i for i in edges if _could_be_subjects(dataset.values[once, i], labels[once])]
    ids = [i for i in subjects if dataset.features[i].categories or could_be_numbering(dataset.values[:, i])]
    of_notes, batches = _note_candidates(dataset, traits)
    candidates = [*of_notes, *(_of_feature(dataset, i) for i in dict.fromkeys([*ids, *subjects]))]
    batches += [_of_feature(dataset, i) for i in edges if i not in subjects and _could_be_batch(dataset, i)]
    nearest = NearestRows(dataset, {*leaks, *ids})

    def is_subject(place: int, held: Ints) -> bool:
        rows = np.unique(_crossed(held, _of_feature(dataset, place).groups)[:count], return_index=True)[1]
        is_category = dataset.features[place].categories is not None
        return identifies_class(dataset.values[rows, place], labels[rows], is_category)

    named = {i for i in ids if i not in leaks and is_subject(i, _padded(dataset, first))}
    named |= {i for i in ids if not dataset.features[i].categories and counts_subjects(dataset.values[:, i])}
    is_open = dataset.group_name not in kept
    for each in sorted(candidates, key=lambda each: -each.groups.max()):
        joined = _joined(grouping.groups, each.groups)
        if joined.max() == grouping.groups.max():
            if each.column in ids and _crossed(joined, each.groups).max() <= 1.1 * joined.max():
                named.add(each.column)  # the same subjects, named twice
            continue
        evidence = nearest.weigh(each.groups[:count], grouping.groups[:count], each.column)
        # A subject's own weight stays a feature, and so gives its other rows away however unlike they are.
        stays = each.column not in leaks and (each.column not in ids or each.name in kept)
        betrays = each.column is not None and stays and is_subject(each.column, grouping.groups)
        if not (betrays or evidence.matters(len(candidates), _GROUP_EFFECT)):
            continue
        if each.column in ids:
            named.add(each.column)
        if is_open and 2 * joined.max() >= each.groups.max() and _can_judge(joined[:count], labels):
            grouping = replace(grouping, name=each.name, groups=joined, is_stem=each.is_stem)
        elif not each.is_stem and each.name != grouping.name:
            batches.append(each)

    subject_columns = tuple(sorted(i for i in named if dataset.features[i].name not in kept))
    batch = _batch(nearest, [each for each in batches if each.name != grouping.name], grouping.groups[:count])
    return replace(grouping, subject_columns=subject_columns, batch=batch)


def _given(dataset: Dataset, first: Ints) -> Grouping:
    """Gives the groups that are named or declared, joined by any copies."""
    name, groups = dataset.group_name, _padded(dataset, np.arange(len(first)))
    if dataset.groups is not None:
        others = dataset.unlabelled.groups if dataset.unlabelled else None
        groups = _numbered(dataset.groups if others is None else np.append(dataset.groups, others))
    given = Grouping(name, groups, dataset.options.group_replicates)
    if (copies := copy_groups(dataset.values, first)) is None:
        return given
    joined = _joined(groups, _padded(dataset, copies))
    # Something that every group has, such as a blank, must not make one group of them all.
    if name is not None and (
        2 * joined.max() < groups.max() or not _can_judge(joined[: len(first)], dataset.labels)
    ):
        return given
    return replace(given, name=name or COPIES, groups=joined, has_copies=bool(joined.max() < groups.max()))


def _could_be_subjects(column: Floats, labels: Ints) -> bool:
    """Whether a feature is a candidate. Fractions that merely go with the class are a good measurement."""
    if not could_name_subjects(column, labels):
        return False
    return not (np.nan_to_num(column) % 1).any() or identifies_class(column, labels, is_category=False)


def _edge_columns(dataset: Dataset) -> list[int]:
    count = len(dataset.features)
    numbers = () if dataset.image_layout is not None else range(count)
    categories = [place for place, feature in enumerate(dataset.features) if feature.categories]
    return sorted({*numbers[:_EDGE_COLUMNS], *numbers[-_EDGE_COLUMNS:], *categories[:_MOST_CATEGORIES]})


def _note_candidates(dataset: Dataset, traits: Collection[str]) -> tuple[list[_Candidate], list[_Candidate]]:
    """Gives the candidates for the groups, and those for the batch."""
    labels, found, batches = dataset.labels, [], []
    for name, texts in list(dataset.notes.items())[:_MOST_NOTES]:
        if dataset.unlabelled is not None:
            texts = np.append(texts, dataset.unlabelled.notes[name])
        counts = set()
        for place, groups in enumerate(map(_numbered, stem_groups(texts, labels))):
            each, own = _Candidate(name, groups, is_stem=place > 0), groups[: len(labels)]
            if groups.max() in counts or len(np.unique(own)) == len(own):
                continue
            counts.add(groups.max())
            words = set(known.words_of(name))
            is_trait = name in traits and words.isdisjoint(known.ID_WORDS | known.GROUP_WORDS | {"name"})
            is_kind = (
                is_trait and groups.max() < _MOST_SITES and not could_name_subjects(own.astype(float), labels)
            )
            if not place and (is_kind or not _can_judge(own, labels)):
                if _has_sites(name, own):
                    batches.append(each)
                break
            if _can_judge(own, labels) and not (place and _spells_design(dataset, own)):
                found.append(each)
    return found, batches


def _spells_design(dataset: Dataset, stems: Ints) -> bool:
    """Whether a stem only names the class or the conditions, as those of tumour_1 and dry_clay_1 do."""
    labels, count = dataset.labels, len(np.unique(stems))
    has_several = _groups_by_class(stems, labels) > 1
    if count < 2 * len(has_several) and has_several.mean() <= 0.5:
        return True
    cells = labels
    for place in (place for place, feature in enumerate(dataset.features) if feature.categories):
        cells = _crossed(cells, np.nan_to_num(dataset.values[:, place] + 1).astype(np.int64))
        if cells.max() >= 2 * count:
            return False
    return bool(_crossed(cells, stems).max() == cells.max())


def _is_called_batch(name: str) -> bool:
    words = set(known.words_of(name)) - known.ID_WORDS - known.MAYBE_ID_WORDS
    return bool(words) and words <= known.BATCH_WORDS


def _has_sites(name: str, codes: Ints) -> bool:
    """Whether there are three common values. Two, such as the sexes, need a name that says batch."""
    return int((np.bincount(codes) >= 3).sum()) >= (2 if _is_called_batch(name) else 3)


def _could_be_batch(dataset: Dataset, place: int) -> bool:
    """Whether a feature is a category, or whole numbers that are so named or come in one block each."""
    feature, column = dataset.features[place], dataset.values[:, place]
    if feature.categories is not None:
        return _has_sites(feature.name, column[~np.isnan(column)].astype(np.int64))
    is_named = _is_called_batch(feature.name)
    blocks = 1 + np.count_nonzero(np.diff(column))
    if not (is_named or 2 < blocks <= len(column) / 3) or (np.nan_to_num(column) % 1).any():
        return False
    values = len(np.unique(column))
    return 1 < values <= len(column) / 3 and (is_named or values == blocks)


def _batch(nearest: NearestRows, candidates: Sequence[_Candidate], held: Ints) -> str | None:
    """Names the candidate whose new values raise the error most, if any matters."""
    rises = {}
    for each in candidates:
        groups = each.groups[: len(held)]
        if nearest.weigh(groups, held, each.column, _GLANCE).excess < _BATCH_EFFECT.excess / 2:
            continue
        evidence = nearest.weigh(groups, held, each.column)
        if evidence.matters(len(candidates), _BATCH_EFFECT):
            rises[each.name] = evidence.error_held_out - evidence.error
    return max(rises, key=rises.__getitem__, default=None)


def with_grouping(dataset: Dataset, grouping: Grouping, findings: Findings) -> Dataset:
    """Gives the dataset its groups and its batch, unless the user wants none, and tells of them."""
    name, (groups, others) = grouping.name, np.split(grouping.groups, [len(dataset.labels)])
    is_grouped = name is not None and not dataset.options.no_groups
    dataset = replace(
        dataset,
        group_name=name if is_grouped else None,
        groups=groups if is_grouped else None,
        unlabelled=dataset.unlabelled and replace(dataset.unlabelled, groups=others if is_grouped else None),
        batch=None if dataset.options.no_groups else grouping.batch,
    )
    if is_grouped:
        remedy = reread(f"Split {'copies' if name == 'copies' else 'the groups'} freely", no_groups=True)
        findings.add("grouped", f"{_what_is_grouped(dataset, grouping, groups)} held out together.", remedy)
        _report_limits(dataset, groups, findings)
    if batch := dataset.batch:
        text = f"Rows with the same {quoted(batch)} are alike, so a new {quoted(batch)} is harder to predict."
        remedy = reread(f"Hold out each {quoted(batch, 24)}", group=batch, group_replicates=False)
        findings.add("batch", text, remedy)
    return dataset


def _what_is_grouped(dataset: Dataset, grouping: Grouping, groups: Ints) -> str:
    name = str(grouping.name)
    if name == COPIES and grouping.has_copies:
        return "Copies of a row are"
    text = f"Rows with the same {quoted(name)}"
    if grouping.is_stem and name in dataset.notes:
        ids = list(dict.fromkeys(dataset.notes[name][groups == np.bincount(groups).argmax()]))
        text = f"Rows with a like {quoted(name)}, such as {listed(ids[:2])},"
    return f"{text.removesuffix(',')}, and copies, are" if grouping.has_copies else f"{text} are"


def _report_limits(dataset: Dataset, groups: Ints, findings: Findings) -> None:
    is_alone = (_groups_by_class(groups, dataset.labels) == 1) & (np.bincount(dataset.labels) > 1)
    names = [dataset.class_names[label] for label in np.flatnonzero(is_alone)]
    if names and not dataset.is_numeric:
        verb = "each have" if names[1:] else "has"
        text = f"{listed(names)} {verb} only one group, and so can't be both learned and judged."
        findings.add("beyond_judging", text)


def _can_judge(groups: Ints, labels: Ints) -> bool:
    """Whether there are enough groups to hold some out, in the classes of at least half the rows."""
    has_several = _groups_by_class(groups, labels) > 1
    return len(np.unique(groups)) >= FEWEST_GROUPS and bool(has_several[labels].mean() >= 0.5)


def _groups_by_class(groups: Ints, labels: Ints) -> Ints:
    classes = labels.max() + 1
    return np.bincount(np.unique(groups * classes + labels) % classes, minlength=classes)


def _of_feature(dataset: Dataset, place: int) -> _Candidate:
    column = dataset.values[:, place]
    if dataset.unlabelled is not None:
        column = np.append(column, dataset.unlabelled.values[:, place])
    groups = np.unique(column, return_inverse=True, equal_nan=False)[1]
    return _Candidate(dataset.features[place].name, groups, place)


def _padded(dataset: Dataset, groups: Ints) -> Ints:
    """Adds a group for each row that has no class."""
    return np.append(groups, groups.max() + 1 + np.arange(len(dataset.unlabelled or ())))


def _numbered(groups: Ints) -> Ints:
    return np.asarray(np.cumsum(np.bincount(groups) > 0)[groups] - 1)


def _crossed(first: Ints, second: Ints) -> Ints:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _joined(first: Ints, second: Ints) -> Ints:
    """Gives the finest grouping that parts no group of either: the connected components of the two."""
    roots = np.arange(first.max() + 1)
    while True:
        lowest = np.full(second.max() + 1, len(roots))
        np.minimum.at(lowest, second, roots[first])
        if (lowest[second] == roots[first]).all():
            return _numbered(roots[first])
        np.minimum.at(roots, roots[first], lowest[second])
        while (roots != roots[roots]).any():
            roots = roots[roots]
