"""NumPy's .npy and .npz, read as named arrays. Nothing is unpickled."""

import numpy as np

from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.named_arrays import TELLING_STEMS, plain_arrays, stem_of, table_of_variables
from lmnn_core.data.table import Table
from lmnn_core.errors import InputError
from lmnn_core.wording import listed


def recognises(file: BinaryFile) -> bool:
    return file.start.startswith(b"\x93NUMPY") or (file.suffix == ".npz" and file.start.startswith(b"PK"))


def read(file: BinaryFile) -> Table:
    arrays, refused = {}, []
    with file.path.open("rb") as stream:
        content = np.load(stream, allow_pickle=False)
        for key in ["array"] if isinstance(content, np.ndarray) else content:
            try:
                arrays[key] = content if isinstance(content, np.ndarray) else content[key]
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                refused.append(key)
    if needed := [key for key in refused if stem_of(key) in TELLING_STEMS or len(arrays) < 2]:
        raise InputError(
            f"In {file.name}, {listed(needed)} holds Python objects, which could run code if they were "
            "loaded. Save it as numbers or text, with astype(float) or astype(str)."
        )
    return table_of_variables(file.name, dict(plain_arrays(file.name, arrays)), file.options)
