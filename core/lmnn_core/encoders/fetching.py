"""A model is found on this machine, or downloaded. Only its name is ever sent."""

import hashlib
import io
import logging
import platform
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

from lmnn_core.encoders.encoder import DEFAULTS, NOUNS, Kind, is_folder_name
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.extras import how_to_add
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

_LIBRARIES = ("torch", "transformers", "sentence_transformers", "huggingface_hub")
_DESCRIPTIONS = ("modules.json", "config.json")
_SMALL_PARTS = (".json", ".txt", ".model", ".codes", ".jinja")  # no code, and no weights for other libraries
_NAME_A_FOLDER = "name a folder that holds a copy of the model (--encoder FOLDER)"


class DownloadNeeded(InputError):
    """This error says what would be downloaded, to a caller that wants to ask first."""


@dataclass(frozen=True)
class ModelFiles:
    kind: Kind
    name: str
    revision: str
    folder: Path


def has_libraries() -> bool:
    return all(map(find_spec, _LIBRARIES))


def fetch(kind: Kind, name: str, revision: str | None, monitor: Monitor, may_download: bool) -> ModelFiles:
    """Find `name` as a folder, or else on the hub. Without a `revision`, any that is here will do."""
    if not has_libraries():
        raise InputError(f"Encoding {NOUNS[kind]}s needs the extra 'encoders'. {_way_to_the_extra()}")
    if revision is None or is_folder_name(name):
        folder = Path(name).expanduser().absolute()
        if _holds_model(folder):
            return ModelFiles(kind, str(folder), _digest(folder), folder)
        if is_folder_name(name) or name.startswith((".", "~")) or folder.exists():
            raise InputError(f"There is no model in {name}: {_NAME_A_FOLDER}, with its config.json.")
    name = f"sentence-transformers/{name}" if kind == "text" and "/" not in name else name
    folder = _on_disk(kind, name, revision) or _download(kind, name, revision, monitor, may_download)
    return ModelFiles(kind, name, folder.name, folder)


def _way_to_the_extra() -> str:
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        return (
            "It can't be had on Intel Macs, for which torch is no longer built. Fit on another computer: "
            "the saved work opens here. If this Mac has Apple silicon, install Python's build for it."
        )
    return how_to_add("encoders")


def _holds_model(folder: Path) -> bool:
    return any((folder / description).is_file() for description in _DESCRIPTIONS)


def _digest(folder: Path) -> str:
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    digests = (
        _file_digest(path, path.stat().st_mtime_ns) for name in _needed(names) for path in [folder / name]
    )
    return hashlib.sha256(b"".join(digests)).hexdigest()


@cache
def _file_digest(path: Path, changed: int) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _needed(names: list[str]) -> list[str]:
    """List a model's files with the descriptions last, so that a download that has them is whole."""
    paths = [PurePosixPath(name) for name in names if not name.startswith((".", "onnx/", "openvino/"))]
    safe = {path.parent for path in paths if path.suffix == ".safetensors"}
    needed = (
        str(path)
        for path in paths
        if path.suffix in (".safetensors", *_SMALL_PARTS)
        or (path.match("pytorch_model*.bin") and path.parent not in safe)
    )
    return sorted(needed, key=lambda name: (name == "modules.json", name in _DESCRIPTIONS, name))


def _on_disk(kind: Kind, name: str, revision: str | None) -> Path | None:
    """Another program may have fetched a model for text without its modules.json, which says how to pool."""
    from huggingface_hub import try_to_load_from_cache

    try:
        modules, config = (try_to_load_from_cache(name, each, revision=revision) for each in _DESCRIPTIONS)
    except ValueError:
        raise InputError(f"{quoted(name, 200)} is neither a folder nor the name of a model.") from None
    found = modules if isinstance(modules, str) else config
    if not isinstance(found, str) or (kind == "text" and modules is None):  # None is "never asked for"
        return None
    folder = Path(found).parent
    return folder if any(folder.rglob("*.safetensors")) or any(folder.rglob("*.bin")) else None


def _download(kind: Kind, name: str, revision: str | None, monitor: Monitor, may_download: bool) -> Path:
    import huggingface_hub as hub

    monitor.step(f"Looking up {name}")
    try:
        listed = hub.model_info(name, revision=revision, files_metadata=True, timeout=30).siblings
        known = {file.rfilename: file.size for file in listed}
        sizes = {
            file: known[file] or hub.hf_hub_download(name, file, revision=revision, dry_run=True).file_size
            for file in _needed(list(known))
        }
        if not sizes.keys() & _DESCRIPTIONS:
            raise InputError(f"{name} is not a model of transformers or of sentence-transformers.")
        total = sum(sizes.values())
        notice = (
            f"The encoder {name} ({max(total / 1e6, 1):,.0f} MB) will be downloaded from Hugging Face, once. "
            f"Your {NOUNS[kind]}s stay on this machine."
        )
        if not may_download:
            raise DownloadNeeded(notice)
        logging.getLogger(__name__).warning(notice)  # which reaches a terminal and a script alike
        done = 0
        for file, size in sizes.items():
            text = f"Downloading {name} ({total / 1e6:,.0f} MB); your {NOUNS[kind]}s stay on this machine"
            monitor.step(text, done / total)
            bar = _reporting_bar(text, done, total, monitor)
            path = hub.hf_hub_download(name, file, revision=revision, tqdm_class=bar)
            done += size
        if kind == "text" and "modules.json" not in sizes:
            with suppress(hub.errors.HfHubHTTPError):  # the client remembers that there is none
                hub.hf_hub_download(name, "modules.json", revision=revision)
    except InputError:
        raise
    except Exception as error:  # the hub's client raises those of its own HTTP library, which varies
        monitor.check()
        raise InputError(_why_not(kind, name, error)) from error
    return Path(path).parent


def _reporting_bar(text: str, before: int, total: int, monitor: Monitor) -> Any:
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            monitor.step(text, min((before + self.n) / total, 1))

    return Bar


def _why_not(kind: Kind, name: str, error: Exception) -> str:
    if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
        return (
            f"There is no folder {quoted(name, 200)}, and Hugging Face offers no such model. "
            f"Check its name, which is like {DEFAULTS[kind]}, or {_NAME_A_FOLDER}."
        )
    cause = error.strerror if isinstance(error, OSError) and error.strerror else "there may be no network"
    return f"The encoder {name} could not be downloaded: {cause}. Try again, or {_NAME_A_FOLDER}."
