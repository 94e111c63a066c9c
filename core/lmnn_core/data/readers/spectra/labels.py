"""Finds a folder's tables of labels, and its files in them, named with or without folder and suffix."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.column_types import guess_role
from lmnn_core.data.inference.id_links import id_key, key_columns
from lmnn_core.data.parsing.column import columns_of
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.readers.folders import bare_name
from lmnn_core.data.readers.formats import SUFFIXES
from lmnn_core.data.readers.spectra.stacking import FILE
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError

_MOST_TRIED, _LARGEST_TRIED = 20, 2**25  # files, and bytes
_ID_TITLES = known.SAMPLE_WORDS | known.MAYBE_ID_WORDS | {"name", "probe"}


def tables_of_labels(
    folder: Path, files: Sequence[PurePosixPath], suspects: Sequence[str], as_table: Callable[[Path], Table]
) -> dict[Path, Table]:
    """Finds the `suspects` that name the other `files`, and give them classes or numbers."""
    paths = [path for each in suspects if (path := folder / each).suffix.lower() in SUFFIXES]
    kinds, found = Counter(path.suffix for path in paths), {}
    forms = list(map(_forms, files)) if paths else []
    # Where each spectrum has a file of remarks, the table is the odd one out.
    for path in sorted(paths, key=lambda path: (kinds[path.suffix], len(path.parts)))[:_MOST_TRIED]:
        with suppress(InputError, OSError):
            if path.stat().st_size <= _LARGEST_TRIED and _labels_files(table := as_table(path), forms):
                found[path] = table
    return dict(sorted(found.items()))


def _labels_files(table: Table, forms: Sequence[list[str]]) -> bool:
    if {"predicted", "z1"} <= set(table.names):  # a model's own answers, saved beside the files, are no truth
        return False
    columns, others = columns_of(table, None), len(forms) - 1
    for key in key_columns(table):
        ids = columns[key].texts.to_pylist()
        # An axis meets numbered files by chance, but has many more points and no such title.
        may_be_axis = columns[key].is_numeric and _ID_TITLES.isdisjoint(known.words_of(table.names[key]))
        needed = len(ids) if may_be_axis else min(len(ids), others)
        if len(set(_spelt_as(forms, ids)) - {""}) >= max(needed / 2, min(2, others), 1):
            return any(
                guess_role(index, columns).role in (Role.NUMERIC, Role.CATEGORY)
                and len(column.counts) >= min(2, len(ids))
                for index, column in enumerate(columns)
                if index != key
            )
    return False


def paths_of(table: Table) -> list[str]:
    """Gives each row's file, from the folder down."""
    paths: list[str] = table.columns[0 if table.is_of_pictures else table.names.index(FILE)].to_pylist()
    return paths


def ids_as_in(labels: Table, table: Table) -> tuple[int, list[str]] | None:
    """Gives the labels' column of ids, and each file's id in it, or empty text."""
    forms = [_forms(PurePosixPath(path)) for path in paths_of(table)]
    spellings = {
        index: _spelt_as(forms, as_texts(labels.columns[index]).to_pylist()) for index in key_columns(labels)
    }
    return max(spellings.items(), key=lambda each: sum(map(bool, each[1])), default=None)


def add_ids_as_in(labels: Table, table: Table) -> None:
    """Adds a column that names each file as the labels do, unless its path does so already."""
    if (found := ids_as_in(labels, table)) is None:
        return
    (best, spellings), paths = found, paths_of(table)
    if (ids := [spelt or path for spelt, path in zip(spellings, paths, strict=True)]) != paths:
        title = labels.names[best] if labels.has_names and labels.names[best] not in table.names else "sample"
        table.append(title, pa.chunked_array([ids], pa.string()), Role.NOTE)


def _spelt_as(forms: Sequence[list[str]], ids: list[str]) -> list[str]:
    """Gives each file's id, or empty text. A shortened id counts only if no other shortens to the same."""
    whole, shortened = (
        {id_key(text.replace("\\", "/")): text for text in ids},
        defaultdict[str, set[str]](set),
    )
    for text in ids:
        parts = re.sub(r"\.[A-Za-z]{2,5}$", "", text).replace("\\", "/").split("/")
        for start in range(len(parts)):
            shortened[id_key("/".join(parts[start:]))].add(text)
    spellings = {key: min(texts) for key, texts in shortened.items() if len(texts) == 1} | whole
    return [next((spellings[form] for form in own if form in spellings), "") for own in forms]


def _forms(path: PurePosixPath) -> list[str]:
    """Gives the keys of a file's names, from the fullest to the barest."""
    return list(map(id_key, (str(path), str(path.parent / bare_name(path)), path.name, bare_name(path))))
