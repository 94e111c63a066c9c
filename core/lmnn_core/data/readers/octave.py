"""The text that GNU Octave's `save` writes by default, even to a file named .mat."""

import re

import numpy as np

from lmnn_core.data.limits import check_cells
from lmnn_core.data.readers.formats import TextFile
from lmnn_core.data.readers.named_arrays import Array, table_of_variables
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError

_MATRIX = re.compile(r"(\w+)\n# type: (?:float )?matrix\n# rows: (\d+)\n# columns: (\d+)\n")
_TOO_SMALL = re.compile(r"\w+\n# type: (?:\w+ scalar|scalar|bool|(?:sq_)?string\n# elements: 1)\n")


def recognises(file: TextFile) -> bool:
    return file.head.startswith("# Created by Octave")


def read(file: TextFile) -> Table:
    table = table_of_variables(file.name, variables(file.name, file.text.read()), file.options)
    table.is_column_major = True
    return table


def variables(name: str, text: str) -> dict[str, Array]:
    arrays = {}
    for variable in text.split("\n# name: ")[1:]:
        if match := _MATRIX.match(variable):
            shape = int(match[2]), int(match[3])
            check_cells(name, shape[0] * shape[1])
            lines = variable[match.end() :].replace("NA", "NaN").splitlines()
            if shape[0] * shape[1] > 1:
                arrays[match[1]] = np.loadtxt(lines).reshape(shape).squeeze()
        elif not _TOO_SMALL.match(variable):
            raise InputError(f"{name} holds more than plain matrices. In Octave, write it with save -v7.")
    return arrays
