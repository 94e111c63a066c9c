"""Builds a `Dataset` from columns that have roles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import FITTED_ROLES, Dataset, Feature, ReadOptions, Role
from lmnn_core.data.encoded_columns import Block, are_usable, classes_left, with_full_paths
from lmnn_core.data.inference.column_types import marks_split
from lmnn_core.data.inference.copies import distinct_rows, first_occurrences
from lmnn_core.data.inference.image_layout import find_image_layout
from lmnn_core.data.inference.missing_codes import empty_codes, report_emptied
from lmnn_core.data.inference.replicates import subjects_of
from lmnn_core.data.inference.spectra import with_spectrum
from lmnn_core.data.inference.task import is_number_to_predict, read_outcome
from lmnn_core.data.inference.vocabulary import TEST_WORDS
from lmnn_core.data.limits import MAX_CLASSES, check_size
from lmnn_core.data.parsing.categories import (
    NO_CATEGORY,
    NO_CLASS,
    Coded,
    code_names,
    is_na_a_code,
    is_short_code,
)
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.lists import read_vectors, vector_features
from lmnn_core.data.rows import Rows
from lmnn_core.data.schema import completed, numeric_feature, parse_rows, with_gaps
from lmnn_core.data.table import Cells, Findings, Table, reread
from lmnn_core.data.target import check_numbers
from lmnn_core.encoders.encoding import Encoded
from lmnn_core.utils.arrays import Bools, Floats, Ints, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, exact, listed, numbered_rows, quoted

_MOST_ASIDES, _MOST_ASIDE_CELLS = 50, 5_000_000


def assemble(
    blocks: Sequence[Block],
    roles: Sequence[Role],
    options: ReadOptions,
    findings: Findings,
    encode_columns: Callable[[], Mapping[int, Encoded]],
) -> Dataset:
    """Builds the dataset. `encode_columns` may take minutes, so it waits until the classes are checked."""
    main = blocks[0]
    _check_roles(main.name, roles)
    having = {role: [index for index, given in enumerate(roles) if given == role] for role in Role}
    fitted = sorted(index for role in FITTED_ROLES for index in having[role])
    label = having[Role.CLASS][0]
    row_numbers = np.concatenate([block.table.row_numbers for block in blocks])
    check_size(main.name, len(row_numbers), len(fitted))

    outcome, outcomes = None, np.empty(0)
    if is_number_to_predict(main.columns[label], options, findings):
        outcome, outcomes = read_outcome(blocks, label, options, findings)
        classes = _as_classes(outcomes)
    else:
        classes = _classes(blocks, label, options, findings)
    encoded = encode_columns()
    features, values = _features(blocks, fitted, roles, encoded, options, findings)
    emptied = empty_codes(values, with_gaps(features, options.missing_codes))
    report_emptied(emptied, options.missing_codes, findings)
    features = completed(features, values[: len(main.table.row_numbers)], options.missing_codes)
    is_usable = are_usable(values, encoded, row_numbers, findings)
    classes = classes if is_usable.all() else classes_left(main.name, classes, is_usable)
    rows = _kept_rows(
        values, classes.codes, is_usable, row_numbers, "outcome" if outcome else "class", options, findings
    )
    group = having[Role.GROUP][-1] if having[Role.GROUP] else None
    origins = np.repeat(np.arange(len(blocks)), [len(block.table.row_numbers) for block in blocks])
    ids = {main.columns[i].name: _texts(blocks, i) for i in having[Role.GROUP] + having[Role.NOTE]}
    notes = {name: cells.to_numpy() for name, cells in ids.items()}
    if group is not None and not options.group_replicates:
        del notes[next(iter(ids))]
    notes |= {main.columns[index].name: _texts(blocks, index).to_numpy() for index in encoded}
    pictures = {
        main.columns[i].name: each.thumbnails for i, each in encoded.items() if roles[i] == Role.IMAGE
    }
    every = Rows(
        values,
        row_numbers,
        notes,
        None if group is None else _groups(blocks, group, options),
        _test_rows(blocks, having[Role.IGNORED], rows, findings),
        origins if origins.any() else None,
        _asides(blocks, having[Role.GROUP], having[Role.IGNORED], len(row_numbers)),
        pictures or None,
    )
    dataset = Dataset(
        name=main.name,
        source="",
        features=features,
        label_name=main.columns[label].name,
        class_names=classes.names,
        labels=classes.codes[rows],
        options=with_full_paths(options),
        is_folder=main.table.is_of_pictures and bool(pictures),
        is_transposed=main.table.is_transposed,
        has_header=main.table.has_names,
        class_codes=main.columns[label].codes,
        group_name=None if group is None else main.columns[group].name,
        unlabelled=every.only(np.flatnonzero((classes.codes < 0) & is_usable)) or None,
        encoders={main.columns[index].name: each.encoder for index, each in encoded.items()} or None,
        **vars(every.only(rows) if len(rows) < len(every) else every),
    )
    if outcome:
        check_numbers(outcomes[rows], f"The outcome {quoted(outcome.name)} of {main.name}")
        dataset = dataset.with_numbers(outcomes[rows], outcome)
    if not (having[Role.CATEGORY] or encoded or main.table.spectrum):
        dataset = replace(dataset, image_layout=_image_layout(main.table, fitted, dataset.values))
    return dataset if dataset.image_layout is not None else with_spectrum(dataset, main.table, findings)


def _check_roles(name: str, roles: Sequence[Role]) -> None:
    if Role.CLASS not in roles:
        raise InputError(
            f"No column of {name} is the class. Choose one, or give a file of labels (--labels)."
        )
    if not any(role in FITTED_ROLES for role in roles):
        raise InputError(f"{name} has no numeric or category column to fit, besides the class.")


def _image_layout(table: Table, fitted: list[int], values: Floats) -> Ints | None:
    """The file's own layout if exactly its pixels are fitted, and else a guess."""
    layout = table.image_layout
    if layout is not None and fitted == list(range(layout.size)) and values.shape[1] == layout.size:
        return layout
    return find_image_layout(values, table.is_column_major)


def _texts(blocks: Sequence[Block], index: int) -> Cells:
    return pa.chunked_array(
        [chunk for block in blocks for chunk in block.columns[index].texts.chunks], pa.string()
    )


def _names(blocks: Sequence[Block], index: int) -> Cells:
    """Gives a column of classes or categories, with a test file's codes or labels as the main file's."""
    main, *others = (block.columns[index] for block in blocks)
    like = Feature(main.name, tuple(pc.unique(main.texts).to_pylist()), codes=main.codes) if others else None
    parts = [main.texts, *(column.spelt_as(like) for column in others if like)]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())


def _asides(
    blocks: Sequence[Block], groups: Sequence[int], ignored: Sequence[int], rows: int
) -> dict[str, Texts] | None:
    """The columns that are kept only to colour plots by. Text that is new in most rows is no use for that."""
    columns = blocks[0].columns
    useful = (
        index
        for index in ignored
        if not columns[index].list_lengths
        and (distinct := len(pc.unique(columns[index].texts))) > 1
        and (distinct <= len(columns[index].texts) // 3 or columns[index].is_numeric)
    )
    kept = islice(chain(groups, useful), min(_MOST_ASIDES, _MOST_ASIDE_CELLS // rows))
    return {columns[index].name: _texts(blocks, index).to_numpy() for index in kept} or None


def _groups(blocks: Sequence[Block], index: int, options: ReadOptions) -> Ints:
    ids = subjects_of(_texts(blocks, index)) if options.group_replicates else _texts(blocks, index)
    # To take P1 and p1 for one subject costs a little evidence. To part one subject would leak.
    ids = pc.utf8_lower(ids) if options.merge_spellings else ids
    groups = code_names(ids, NO_CATEGORY, options.merge_spellings).codes
    groups[groups < 0] = groups.max() + 1 + np.arange((groups < 0).sum())  # each on its own
    return groups


def _as_classes(outcomes: Floats) -> Coded:
    """Makes each distinct number a class, by which copies and rows without one are told."""
    distinct = np.unique(outcomes[~np.isnan(outcomes)])
    codes = np.where(np.isnan(outcomes), -1, distinct.searchsorted(outcomes))
    return Coded(tuple(map(exact, distinct.tolist())), codes, [], [])


def _classes(blocks: Sequence[Block], index: int, options: ReadOptions, findings: Findings) -> Coded:
    name, column = blocks[0].name, blocks[0].columns[index]
    where = f"The class column {quoted(column.name)} of {name}"
    texts = _names(blocks, index)
    if (distinct := len(pc.unique(texts))) > MAX_CLASSES:
        raise InputError(
            f"{where} has {distinct:,} different values, and the limit is {MAX_CLASSES:,} classes. "
            "If it is a measurement, predict the number (--task regression). If it is an id, choose another "
            "column (--label), give the classes in another file (--labels), or take each column as a sample "
            "(--transpose)."
        )
    # Among numbers, NA is a gap; among names, it is a name.
    is_numbered = column.is_numeric and len(column.counts) > 1
    classes = code_names(
        texts, NO_CATEGORY if is_numbered else NO_CLASS, options.merge_spellings, len(column.cells)
    )
    if len(classes.names) < 2:
        content = f"only one class, {quoted(classes.names[0])}" if classes.names else "no values"
        raise InputError(f"{where} holds {content}. At least two classes are needed.")
    if gaps := [name for name in classes.names if name.lower() in NO_CATEGORY]:
        text = (
            f"{listed(gaps)} is taken as a class. If it means that the class is unknown, empty those cells."
        )
        findings.add("class_like_missing", text)
    _report_spellings(column.name, classes, options, findings)
    return classes


def _report_spellings(name: str, coded: Coded, options: ReadOptions, findings: Findings) -> None:
    def told(families: Sequence[Sequence[str]], outcome: str) -> str:
        examples = [*map(listed, families[:3]), *("…" for _ in families[3:4])]
        subject = f"In {quoted(name)}, spellings that differ only by case or form"
        return f"{subject} are {outcome}: {'; '.join(examples)}."

    if coded.merged:
        is_code = any(is_short_code(family[0]) for family in coded.merged)
        remedy = reread("Keep them apart", merge_spellings=False)
        findings.add("spellings", told(coded.merged, "taken as one"), remedy, doubt=is_code)
    apart = [family for family in coded.variants if set(family) <= set(coded.names)]
    if apart and options.merge_spellings:
        text = (
            told(apart, "too common to be slips, and kept apart")
            + " If they are one, rename them in the file."
        )
        findings.add("spellings_apart", text, doubt=not all(is_short_code(family[0]) for family in apart))
    elif apart:
        findings.add("spellings", told(apart, "kept apart"), reread("Merge rare ones", merge_spellings=True))


def _features(
    blocks: Sequence[Block],
    fitted: Sequence[int],
    roles: Sequence[Role],
    encoded: Mapping[int, Encoded],
    options: ReadOptions,
    findings: Findings,
) -> tuple[tuple[Feature, ...], Floats]:
    """Guesses the schema, and parses the training rows and any test rows by it."""
    main = blocks[0]
    vectors = {index: _vectors(blocks, index) for index in fitted if roles[index] == Role.VECTOR}
    vectors |= {index: each.vectors for index, each in encoded.items()}
    features: list[Feature] = []
    for index in fitted:
        column = main.columns[index]
        if index in vectors:
            features += vector_features(column.name, vectors[index].shape[1])
        elif roles[index] == Role.NUMERIC:
            features.append(numeric_feature(column))
            column.is_decimal_certain = True  # its mark is the schema's
        else:
            features.append(_category_feature(column, _names(blocks, index), options, findings))

    ends = np.cumsum([len(block.table.row_numbers) for block in blocks]).tolist()
    check_size(main.name, ends[-1], len(features))
    values = np.empty((ends[-1], len(features)), order="F")
    for block, rows in zip(blocks, map(slice, [0, *ends], ends), strict=False):
        own = {main.columns[index].name: each[rows] for index, each in vectors.items()}
        columns, where = (
            [block.columns[index] for index in fitted],
            "" if block is main else f" of {block.name}",
        )
        parse_rows(block.name, block.table, columns, features, own, values[rows], where)
    return tuple(features), values


def _category_feature(column: Column, texts: Cells, options: ReadOptions, findings: Findings) -> Feature:
    missing = NO_CLASS if column.declared == Role.CATEGORY else NO_CATEGORY
    if "na" in missing and is_na_a_code(pc.unique(column.texts).to_pylist()):
        missing -= {"na"}
        text = f"In {quoted(column.name)}, NA is taken as a category, like the other initials."
        findings.add(
            "category_like_missing", f"{text} If it means that the value is unknown, empty those cells."
        )
    coded = code_names(texts, missing, options.merge_spellings, len(column.cells))
    if not coded.names:
        raise InputError(f"The column {quoted(column.name)} is empty, so it can't be a category.")
    _report_spellings(column.name, coded, options, findings)
    return Feature(column.name, coded.names, codes=column.codes)


def _vectors(blocks: Sequence[Block], index: int) -> Floats:
    parts: list[Floats] = []
    for block in blocks:
        length = parts[0].shape[1] if parts else None
        column = block.columns[index]
        parts.append(read_vectors(block.name, column.name, column.cells, block.table.row_numbers, length))
    return np.concatenate(parts) if parts[1:] else parts[0]


def _kept_rows(
    values: Floats,
    labels: Ints,
    is_usable: Bools,
    row_numbers: Ints,
    noun: str,
    options: ReadOptions,
    findings: Findings,
) -> Ints:
    rows = np.flatnonzero(labels >= 0)
    if count := len(unlabelled := row_numbers[(labels < 0) & is_usable]):
        text = f"{counted(count, f'row has no {noun} and is', f'rows have no {noun} and are')} set aside"
        findings.add("no_class", f"{text}: {numbered_rows(unlabelled.tolist())}.", doubt=count > len(rows))
    if options.drop_duplicates:
        distinct = rows[distinct_rows(first_occurrences(values)[rows], labels[rows])]
        if count := len(rows) - len(distinct):
            text = f"Left out as copies of earlier rows: {counted(count, 'row')}."
            findings.add("duplicates_dropped", text, reread("Keep them", drop_duplicates=False))
        rows = distinct
    return rows


def _test_rows(
    blocks: Sequence[Block], ignored: Sequence[int], rows: Ints, findings: Findings
) -> Bools | None:
    main, *others = blocks
    own, origin = main.table.is_test, "the file marks as such"
    for column in (main.columns[index] for index in ignored):
        if own is None and marks_split(column):
            own = np.asarray(pc.is_in(pc.ascii_lower(column.texts), pa.array(TEST_WORDS)))
            origin = f"{quoted(column.name)} marks as such"
    if own is None and not others:
        return None
    if others:
        origin = f"come from {others[0].name}" + ("" if own is None else f", or that {origin}")
    is_test = np.ones(sum(len(block.table.row_numbers) for block in blocks), dtype=bool)
    is_test[: len(main.table.row_numbers)] = False if own is None else own
    findings.add("own_test_rows", f"The test rows are the {is_test[rows].sum():,} that {origin}.")
    return is_test
