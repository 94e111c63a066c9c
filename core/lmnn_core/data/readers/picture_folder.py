"""A folder of pictures as a table of their paths and classes: one sub-folder is one class."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import MAX_PICTURES
from lmnn_core.data.readers.folders import CLASS, classes_in_folders, too_many_files
from lmnn_core.data.table import Table
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed

PICTURE = "picture"


def is_picture(path: PurePosixPath) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_picture_folder(name: str, folder: Path, files: Sequence[PurePosixPath]) -> Table:
    paths, others = list(filter(is_picture, files)), [path for path in files if not is_picture(path)]
    if not paths:
        raise InputError(f"{name} is a folder without pictures. To open a table, name its file.")
    if len(paths) > MAX_PICTURES:
        raise too_many_files(name)
    classes, is_test = classes_in_folders(paths)
    table = table_of_pictures(folder, list(map(str, paths)))
    table.append(CLASS, pa.chunked_array([classes], pa.string()), Role.CLASS)
    table.is_test = np.array(is_test) if any(is_test) and not all(is_test) else None
    if others:
        text = (
            f"Passed over, as not named like a picture: {counted(len(others), 'file')}, {listed(others, 3)}."
        )
        table.findings.add("not_pictures", text)
    return table


def table_of_pictures(folder: Path, paths: Sequence[str]) -> Table:
    table = Table([], [], np.arange(1, len(paths) + 1), folder=folder, is_of_pictures=True)
    table.append(PICTURE, pa.chunked_array([paths], pa.string()), Role.IMAGE)
    return table
