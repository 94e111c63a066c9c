"""Vectors and thumbnails on disk, by the model and by the content that they were made from."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lmnn_core.utils.errors import InputError

_FILE = "vectors-1.sqlite"  # the number rises when the same input would give another vector
Entry = tuple[bytes, bytes, str]  # the content's digest, the vector's float32 bytes, the thumbnail


class Cache:
    def __init__(self, database: sqlite3.Connection, model: str) -> None:
        self._database, self._model = database, model

    def get(self, digest: bytes) -> tuple[bytes, str] | None:
        query = "SELECT vector, thumbnail FROM vectors WHERE model = ? AND content = ?"
        found: tuple[bytes, str] | None = self._database.execute(query, (self._model, digest)).fetchone()
        return found

    def keep(self, entries: Iterable[Entry]) -> None:
        with self._database:
            rows = ((self._model, *entry) for entry in entries)
            self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)


def cache_path() -> Path:
    if home := os.environ.get("LMNN_EXPLORER_HOME"):
        return Path(home, _FILE)
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "lmnn-explorer", _FILE)


@contextmanager
def open_cache(model: str) -> Iterator[Cache]:
    path = cache_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors "
                "(model TEXT, content BLOB, vector BLOB, thumbnail TEXT, PRIMARY KEY (model, content))"
            )
            yield Cache(database, model)
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"The cache of vectors, {path}, can't be used: {error}. "
            "Delete it, or name another folder in the variable LMNN_EXPLORER_HOME."
        ) from error
