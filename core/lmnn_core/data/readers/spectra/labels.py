"""Finds spectra's files in a table of labels, which may name them with or without folder and suffix."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference.id_links import id_key, key_columns
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.readers.spectra.files import bare_name
from lmnn_core.data.readers.spectra.stacking import FILE
from lmnn_core.data.table import Table


def add_ids_as_in(labels: Table, table: Table) -> None:
    """Adds a column that names each file as the labels do, unless its path does so already."""
    paths = table.columns[table.names.index(FILE)].to_pylist()
    spellings = {
        index: _spelt_as(paths, as_texts(labels.columns[index]).to_pylist()) for index in key_columns(labels)
    }
    best = max(spellings, key=lambda index: sum(map(bool, spellings[index])), default=None)
    if best is not None and any(
        found not in ("", path) for found, path in zip(spellings[best], paths, strict=True)
    ):
        ids = [found or path for found, path in zip(spellings[best], paths, strict=True)]
        title = labels.names[best] if labels.has_names and labels.names[best] not in table.names else "sample"
        table.append(title, pa.chunked_array([ids], pa.string()), Role.NOTE)


def _spelt_as(paths: list[str], ids: list[str]) -> list[str]:
    """Gives each path's id, or empty text. A shortened id counts only if no other shortens to the same."""
    whole, shortened = (
        {id_key(text.replace("\\", "/")): text for text in ids},
        defaultdict[str, set[str]](set),
    )
    for text in ids:
        parts = re.sub(r"\.[A-Za-z]{2,5}$", "", text).replace("\\", "/").split("/")
        for start in range(len(parts)):
            shortened[id_key("/".join(parts[start:]))].add(text)
    known = {key: min(texts) for key, texts in shortened.items() if len(texts) == 1} | whole

    def found(path: PurePosixPath) -> str:
        forms = map(id_key, (str(path), str(path.parent / bare_name(path)), path.name, bare_name(path)))
        return next((known[form] for form in forms if form in known), "")

    return [found(PurePosixPath(path)) for path in paths]
