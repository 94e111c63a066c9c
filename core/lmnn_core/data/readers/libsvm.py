"""LIBSVM's sparse text: a class, then index:value for each feature that is not zero."""

import io
import re

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import TextFile
from lmnn_core.data.readers.named_arrays import append_column, matrix_table
from lmnn_core.data.table import Table

_LIBSVM = re.compile(r"(?:\s|#[^\r\n]*)*+[-+\d.e]+(?:[ \t]+\d+:[-+\d.eE]+)*+[ \t]*(?:#|\r|\n|\Z)")


def recognises(file: TextFile) -> bool:
    has_entry = re.search(r"[ \t]\d+:[-+\d.]", file.head[:4096])
    return file.options.separator is None and bool(has_entry and _LIBSVM.match(file.head))


def read(file: TextFile) -> Table:
    from sklearn.datasets import load_svmlight_file

    name, text = file.name, file.text.read()
    check_size(name, text.count("\n"), 1)
    matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    check_size(name, *matrix.shape)
    first = 0 if (matrix.indices == 0).any() else 1
    table = matrix_table(
        matrix[:, first:].toarray(), [f"x{index}" for index in range(first, matrix.shape[1])]
    )
    append_column(table, "class", labels, Role.CLASS)
    table.is_sparse = True
    return table
