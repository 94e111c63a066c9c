"""Says what dropped or copied files are, and how several are read as one source."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMimeData

from lmnn_core.data.dataset import GUESS, ReadOptions
from lmnn_core.utils.errors import InputError

_TRIED_FILES = 10


def local_paths(content: QMimeData | None) -> list[str]:
    return [url.toLocalFile() for url in content.urls() if url.isLocalFile()] if content else []


def as_source(paths: Sequence[str]) -> tuple[str, ReadOptions]:
    """Name one file as itself, and several as a choice from the folder that holds them."""
    if len(paths) == 1:
        return paths[0], GUESS
    try:
        folder = os.path.commonpath([Path(path).parent for path in paths])
    except ValueError:
        raise InputError("Those files are on different drives. Put them in one folder.") from None
    return folder, replace(GUESS, files=tuple(Path(path).relative_to(folder).as_posix() for path in paths))


def are_scans(paths: Sequence[str]) -> bool:
    """Tell whether these are files of spectra, and no table or folder. It reads them, so run it as a job."""
    from lmnn_core.data.readers.spectra.files import holds_scans, is_other_makers

    files = list(map(Path, paths))
    tried = files[:: 1 + len(files) // _TRIED_FILES]
    return not any(map(Path.is_dir, files)) and any(
        holds_scans(each) or is_other_makers(each) for each in tried
    )
