"""Sentences and pictures to test with, and stand-ins for the models where the vectors don't matter."""

import zlib
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

from lmnn_core.data import encoded_columns
from lmnn_core.encoders import encoding
from lmnn_core.encoders.fetching import DownloadNeeded, ModelFiles

TOPICS = {
    "food": ("soup", "bread", "salad", "cake"),
    "travel": ("train", "flight", "ferry", "hotel"),
    "weather": ("rain", "snow", "fog", "storm"),
}
FORMS = ("What about the {} today?", "I did not like the {}, at all", "Tell me <b>more</b> about the {}")


def write_sentences(path):
    lines = [
        f'"{form.format(word)}",{topic}' for topic in TOPICS for form, word in product(FORMS, TOPICS[topic])
    ]
    path.write_text("\n".join(["text,topic", *lines]) + "\n")
    return path


def draw(colour, seed):
    picture, corner = Image.new("RGB", (64, 48), "white"), np.random.default_rng(seed).integers(0, 12, 2)
    ImageDraw.Draw(picture).ellipse([*corner.tolist(), 40 + seed % 23, 44], colour)
    return picture


def write_pictures(folder, count=8, first=0):
    for colour, seed in product(("blue", "red"), range(first, first + count)):
        (folder / colour).mkdir(parents=True, exist_ok=True)
        draw(colour, seed).save(folder / colour / f"{seed}.png")
    return folder


class StandIn:
    """Counts words, and shrinks a picture to four pixels. `seen` is how many things it was given."""

    def __init__(self, monkeypatch, home):
        self.seen, self.is_downloaded = 0, True
        monkeypatch.setattr(encoding, "_run", self._run)
        monkeypatch.setattr(encoded_columns, "fetch", self._fetch)
        monkeypatch.setenv("LMNN_EXPLORER_HOME", str(home))

    def _fetch(self, kind, name, revision, monitor, may_download):
        if not (self.is_downloaded or may_download):
            raise DownloadNeeded(f"The encoder {name} will be downloaded.")
        self.is_downloaded = True
        return ModelFiles(kind, name, f"r{zlib.crc32(name.encode())}", None)

    def _run(self, files, things):
        vectors = np.array([self._vector(thing) for thing in things], np.float32)
        self.seen += len(vectors)
        return vectors + ("other" in files.name)

    @staticmethod
    def _vector(thing):
        if not isinstance(thing, str):
            return np.ravel(thing.resize((2, 2))) / 255
        topics = [3 * any(word in thing for word in words) for words in TOPICS.values()]
        return [*topics, *np.random.default_rng(zlib.crc32(thing.encode())).random(5)]
