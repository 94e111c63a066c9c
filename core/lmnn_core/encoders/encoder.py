"""An `Encoder` records which model gave a column its vectors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Literal

from lmnn_core.utils.errors import InputError

Kind = Literal["text", "image"]
DEFAULTS: dict[Kind, str] = {
    "text": "sentence-transformers/all-MiniLM-L6-v2",
    "image": "facebook/dinov2-small",
}
NOUNS: dict[Kind, str] = {"text": "sentence", "image": "picture"}
PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".avif"),
    *(".pgm", ".ppm", ".pbm", ".jp2", ".heic", ".heif"),  # the last two only to be named as unreadable
)


@dataclass(frozen=True)
class Encoder:
    kind: Kind
    name: str  # on the model hub, or a folder's full path
    revision: str  # the hub's commit, or a digest of the folder
    signature: tuple[float, ...] = ()  # how its vector of a fixed input begins, to know a copy of it by

    @property
    def title(self) -> str:
        return f"{short_name(self.name)} (revision {self.revision[:12]})"

    @property
    def call(self) -> str:
        """This names the library's call that gives the same vectors, for whoever repeats the work."""
        if self.kind == "text":
            return "SentenceTransformer.encode"
        return (
            "AutoImageProcessor and AutoModel of transformers, on upright RGB: the pooler_output, "
            "or without a trained pooler the class token or else the mean of last_hidden_state"
        )


def is_folder_name(name: str) -> bool:
    return bool(PureWindowsPath(name).root)  # which takes either slash


def short_name(name: str) -> str:
    return PureWindowsPath(name).name if is_folder_name(name) else name


def split_choice(choice: str) -> tuple[str, str]:
    """Split 'text=NAME' or 'NAME' into its kind, which may be empty, and the name."""
    kind, _, name = choice.partition("=")
    return (kind, name) if kind in DEFAULTS else ("", choice)


def chosen_name(kind: Kind, choices: Sequence[str], kinds: Collection[Kind]) -> str | None:
    """Return the model that the user chose for one of the `kinds` that a table has."""
    names = dict(map(split_choice, choices))
    if kind not in names and "" in names and len(set(kinds) - set(names)) > 1:
        raise InputError(
            "There are both sentences and pictures to encode, so say which the encoder is for: "
            f"text={names['']} or image={names['']}."
        )
    return names.get(kind) or names.get("")
