"""A column of sentences or pictures is encoded a batch at a time, and each content only once."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lmnn_core.encoders.encoder import NOUNS, Encoder, short_name
from lmnn_core.encoders.fetching import ModelFiles
from lmnn_core.encoders.pictures import Unreadable, open_picture, thumbnail_of
from lmnn_core.utils.arrays import Floats, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted

Content = str | Path  # a sentence, or a picture's file
Entry = tuple[bytes, bytes, str]  # the content's digest, the vector's float32 bytes, the thumbnail

BATCH = {"text": 32, "image": 8}
_SIGNATURE_LENGTH = 8
_one_at_a_time = threading.Lock()  # a tokenizer can't serve two threads
_CACHE_FILE = "vectors-1.sqlite"  # the number rises when the same input would give another vector


@dataclass(frozen=True, eq=False)
class Encoded:
    encoder: Encoder
    vectors: Floats  # (n, width); NaN where there was nothing, or nothing that could be read
    thumbnails: Texts  # (n,) empty but for pictures
    faults: dict[int, str]  # by place, why a picture could not be read


class Cache:
    """The cache has vectors and thumbnails on disk, by the model and the content that they were made from."""

    def __init__(self, database: sqlite3.Connection, model: str) -> None:
        self._database, self._model = database, model

    def get(self, digest: bytes) -> tuple[bytes, str] | None:
        query = "SELECT vector, thumbnail FROM vectors WHERE model = ? AND content = ?"
        found: tuple[bytes, str] | None = self._database.execute(query, (self._model, digest)).fetchone()
        return found

    def put(self, entries: Iterable[Entry]) -> None:
        with self._database:
            rows = ((self._model, *entry) for entry in entries)
            self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)


def cache_path() -> Path:
    if home := os.environ.get("LMNN_EXPLORER_HOME"):
        return Path(home, _CACHE_FILE)
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "lmnn-explorer", _CACHE_FILE)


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


def probe(files: ModelFiles, monitor: Monitor) -> tuple[Encoder, int]:
    """Return the encoder's record and the length of its vectors. Once cached, this loads no model."""
    with open_cache(_cache_name(files)) as cache:
        if (found := cache.get(b"probe")) is None:
            monitor.step(f"Loading {short_name(files.name)}")
            fixed = (
                "Which rows are alike?" if files.kind == "text" else Image.radial_gradient("L").convert("RGB")
            )
            found = _run(files, [fixed])[0].tobytes(), ""
            cache.put([(b"probe", *found)])
    vector = np.frombuffer(found[0], np.float32)
    return Encoder(files.kind, files.name, files.revision, tuple(vector[:_SIGNATURE_LENGTH].tolist())), len(
        vector
    )


def encode(files: ModelFiles, contents: Sequence[Content | None], monitor: Monitor) -> Encoded:
    """Encode the contents. Every batch goes to the cache as it ends, so Stop loses one batch at most."""
    encoder, width = probe(files, monitor)
    done = Encoded(encoder, np.full((len(contents), width), np.nan), np.full(len(contents), "", object), {})
    with open_cache(_cache_name(files)) as cache:
        waiting = _take_cached(contents, cache, done, monitor)
        # Sentences of like length need the least padding.
        costs = {digest: _cost(contents[places[0]]) for digest, places in waiting.items()}
        order, size = sorted(waiting, key=costs.__getitem__, reverse=True), BATCH[files.kind]
        if order:
            monitor.step(f"Loading {short_name(files.name)}")
            _run(files, [])  # so that loading does not count towards the time left
        spent, total, timed = 0, sum(costs.values()), monitor.timed()
        for start in range(0, len(order), size):
            text = f"Encoding {counted(len(order), NOUNS[files.kind])}"
            timed.step(f"{text}: {start:,} done" if start else text, spent / total)
            batch = {digest: waiting[digest] for digest in order[start : start + size]}
            _encode_batch(files, contents, batch, cache, done)
            spent += sum(map(costs.__getitem__, batch))
    return done


def _cache_name(files: ModelFiles) -> str:
    return f"{files.kind} {files.revision}"


def _cost(content: Content | None) -> int:
    return 20 + min(len(content), 2000) if isinstance(content, str) else 1


def _take_cached(
    contents: Sequence[Content | None], cache: Cache, done: Encoded, monitor: Monitor
) -> dict[bytes, list[int]]:
    """Fill in the vectors that are cached, and return the places of the others by their digest."""
    waiting: dict[bytes, list[int]] = {}
    for place, content in enumerate(contents):
        if place % (2000 if done.encoder.kind == "text" else 20) == 0:
            monitor.step(f"Looking for {NOUNS[done.encoder.kind]}s encoded before", place / len(contents))
        if content is None:
            continue
        try:
            digest = _digest(content)
        except Unreadable as fault:
            done.faults[place] = str(fault)
            continue
        if found := cache.get(digest):
            done.vectors[place], done.thumbnails[place] = np.frombuffer(found[0], np.float32), found[1]
        else:
            waiting.setdefault(digest, []).append(place)
    return waiting


def _digest(content: Content) -> bytes:
    if isinstance(content, str):
        return hashlib.sha256(content.encode()).digest()
    try:
        if not content.is_file():
            raise Unreadable("not found")
        with content.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()
    except OSError as error:
        raise Unreadable(str(error.strerror).lower()) from error


def _encode_batch(
    files: ModelFiles,
    contents: Sequence[Content | None],
    batch: dict[bytes, list[int]],
    cache: Cache,
    done: Encoded,
) -> None:
    thumbnails: dict[bytes, str] = {}

    def opened() -> Iterator[Any]:
        for digest, places in batch.items():
            content = contents[places[0]]
            try:
                picture = open_picture(content) if isinstance(content, Path) else None
            except Unreadable as fault:
                done.faults.update(dict.fromkeys(places, str(fault)))
                continue
            thumbnails[digest] = thumbnail_of(picture) if picture else ""
            yield picture or content

    vectors = _run(files, opened())
    entries = list(zip(thumbnails, vectors, thumbnails.values(), strict=True))
    cache.put((digest, vector.tobytes(), thumbnail) for digest, vector, thumbnail in entries)
    for digest, vector, thumbnail in entries:
        done.vectors[batch[digest]], done.thumbnails[batch[digest]] = vector, thumbnail


def _run(files: ModelFiles, contents: Iterable[Any]) -> NDArray[np.float32]:
    with _one_at_a_time:
        from lmnn_core.encoders import models

        model = models.load(files)
        try:
            return model(contents)
        except Exception as error:  # such as a model for other inputs, or a GPU that is full
            raise models.unusable(files, error) from error
