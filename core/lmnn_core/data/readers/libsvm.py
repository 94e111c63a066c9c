"""LIBSVM's sparse text: a class, then index:value for each feature that is not zero."""

import io
import re

import numpy as np

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import MAX_COLUMNS, check_memory, check_size, check_sparse_cells
from lmnn_core.data.readers.formats import TextFile
from lmnn_core.data.readers.named_arrays import append_column, matrix_table
from lmnn_core.data.table import Table
from lmnn_core.utils.wording import counted

_LIBSVM = re.compile(
    r"(?:\s|#[^\r\n]*)*+[-+\d.e]+(?:[ \t]+qid:\d+)?(?:[ \t]+\d+:[-+\d.eE]+)*+[ \t]*(?:#|\r|\n|\Z)"
)

_MOST_CELLS_WITH_ZEROS = 50_000_000
_COPIES_TO_READ = 4


def recognises(file: TextFile) -> bool:
    has_entry = re.search(r"[ \t]\d+:[-+\d.]", file.head[:4096])
    return file.options.separator is None and bool(has_entry and _LIBSVM.match(file.head))


def read(file: TextFile) -> Table:
    from scipy.sparse import csr_array
    from sklearn.datasets import load_svmlight_file

    name, text = file.name, file.text.read()
    check_size(name, text.count("\n"), 1)
    matrix, labels, queries = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True, query_id=True)
    used, width = np.unique(matrix.indices), matrix.shape[1]
    is_vast = matrix.shape[0] * width > _MOST_CELLS_WITH_ZEROS or width > MAX_COLUMNS
    kept = used if is_vast else np.arange(0 if 0 in used else 1, width)
    check_size(name, matrix.shape[0], len(kept))
    check_sparse_cells(name, matrix.shape[0], len(kept))
    work = f"Spelling out the zeros of {name}, with {matrix.shape[0]:,} rows and {len(kept):,} features,"
    way_out = "Keep fewer rows, or first reduce the features, as by SVD."
    check_memory(work, _COPIES_TO_READ * matrix.shape[0] * len(kept), way_out)
    # Renumbered by hand, since picking columns would take memory for each of the unused ones.
    entries = matrix.data, np.searchsorted(kept, matrix.indices), matrix.indptr
    dense = csr_array(entries, shape=(matrix.shape[0], len(kept))).toarray(order="F")
    table = matrix_table(dense, [f"x{index}" for index in kept])
    if len(queries) == len(labels):
        append_column(table, "qid", queries, Role.GROUP)
    append_column(table, "class", labels, Role.CLASS)
    if is_vast and (unused := width - len(kept) - (0 not in used)):
        table.findings.add(
            "columns_left_out", f"Left out, as no row has a value in them: {counted(unused, 'feature')}."
        )
    table.is_sparse = True
    return table
