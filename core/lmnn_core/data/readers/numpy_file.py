"""NumPy's .npy and .npz, read as named arrays. Nothing is unpickled."""

import numpy as np

from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.named_arrays import (
    TELLING_STEMS,
    Array,
    plain_arrays,
    stem_of,
    table_of_variables,
)
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed


def recognises(file: BinaryFile) -> bool:
    return file.start.startswith(b"\x93NUMPY") or (file.suffix == ".npz" and file.start.startswith(b"PK"))


def read(file: BinaryFile) -> Table:
    arrays, refused = variables(file, "array")
    if needed := [key for key in refused if stem_of(key) in TELLING_STEMS or len(arrays) < 2]:
        raise holds_objects(file, needed)
    return table_of_variables(file.name, dict(plain_arrays(file.name, arrays)), file.options)


def variables(file: BinaryFile, lone_name: str) -> tuple[dict[str, Array], list[str]]:
    """The arrays, and the names of those that were left unread for holding Python objects."""
    arrays, refused = {}, []
    with file.path.open("rb") as stream:
        content = np.load(stream, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {lone_name: content}, []
        for key in content:
            try:
                arrays[key] = content[key]
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                refused.append(key)
    return arrays, refused


def holds_objects(file: BinaryFile, names: list[str]) -> InputError:
    return InputError(
        f"In {file.name}, {listed(names)} holds Python objects, which could run code if they were "
        "loaded. Save it as numbers or text, with astype(float) or astype(str)."
    )
