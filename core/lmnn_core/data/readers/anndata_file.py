"""AnnData's .h5ad, in its layouts before and since 0.7: a matrix of cells × genes, and `obs` beside it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference.vocabulary import CLASS_NAMES, words_of
from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.named_arrays import Array, matrix_table
from lmnn_core.data.table import Cells, Table, distinct_names
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted


def recognises(file: BinaryFile) -> bool:
    if not file.start.startswith(b"\x89HDF") or file.suffix == ".mat":
        return False
    import h5py

    with h5py.File(file.path) as stored:
        return "obs" in stored and "var" in stored


def read(file: BinaryFile) -> Table:
    import h5py

    with h5py.File(file.path) as stored:
        matrices = dict(_matrices(stored))
        part = file.options.part or next(iter(matrices), "X")
        if part not in matrices:
            raise InputError(
                f"{file.name} has no matrix {quoted(part)}. It has {listed(matrices, 20) or 'none'}."
            )
        rows, columns = _shape(matrices[part])
        try:
            check_size(file.name, rows, columns)
        except InputError as error:
            smaller = [key for key in matrices if key.startswith("obsm/")]
            way_out = f" Choose a smaller matrix with --sheet: {listed(smaller)}." if smaller else ""
            raise InputError(f"{error}{way_out}") from error
        matrix = _dense(matrices[part])
        if part.startswith("obsm/"):
            names = [f"{part[5:]}[{index + 1}]" for index in range(matrix.shape[1])]
        else:
            genes = stored[part[:-1] + "var" if part in ("raw/X", "raw.X") else "var"]
            names = next(_columns(genes, stored))[1].cast(pa.string()).to_pylist()
        table = matrix_table(matrix, names)
        for index, (title, cells, role) in enumerate(_columns(stored["obs"], stored)):
            table.extras.add(len(table.names))
            table.append(title, cells, role if index else Role.NOTE)
    table.names = distinct_names(table.names)
    if not (file.options.names_class or file.options.labels_source):
        _take_cell_types(table)
    table.parts, table.part = tuple(matrices), part
    return table


def _take_cell_types(table: Table) -> None:
    """Declares the cell type as the class, wherever it stands among the columns of `obs`."""
    names = {index: "".join(words_of(table.names[index])) for index in sorted(table.extras)}
    found = [index for index, name in names.items() if name in ("celltype", "celltypes")]
    if found and CLASS_NAMES.isdisjoint(names.values()):
        table.declared[found[0]] = Role.CLASS
        table.findings.add("class_guessed", f"{quoted(table.names[found[0]])} is taken as the class.")


def _matrices(stored: Any) -> Iterator[tuple[str, Any]]:
    keys = ["X", "raw/X", "raw.X"]
    for group in ("layers", "obsm"):
        if hasattr(stored.get(group), "keys"):
            keys += [f"{group}/{key}" for key in stored[group]]
    yield from ((key, stored[key]) for key in keys if key in stored and len(_shape(stored[key])) == 2)
    for key in getattr(getattr(stored.get("obsm"), "dtype", None), "names", None) or ():
        yield f"obsm/{key}", stored["obsm"][key]


def _shape(matrix: Any) -> tuple[int, ...]:
    given = getattr(matrix, "shape", None) or matrix.attrs.get(
        "shape", matrix.attrs.get("h5sparse_shape", ())
    )
    return tuple(map(int, given))


def _dense(matrix: Any) -> Array:
    from scipy import sparse

    if hasattr(matrix, "shape"):
        return np.asarray(matrix)
    is_by_row = "csr" in str(matrix.attrs.get("encoding-type", matrix.attrs.get("h5sparse_format")))
    parts = tuple(matrix[key][()] for key in ("data", "indices", "indptr"))
    compressed = (sparse.csr_array if is_by_row else sparse.csc_array)(parts, shape=_shape(matrix))
    compressed.check_format()  # its indices are trusted from here on
    return np.asarray(compressed.toarray())


def _columns(frame: Any, stored: Any) -> Iterator[tuple[str, Cells, Role | None]]:
    """Yields the title, cells and role of each column of a frame, the index first."""
    if hasattr(frame, "dtype"):
        records = frame[()]
        for key in records.dtype.names:
            yield key, *_coded(records[key], stored.get(f"uns/{key}_categories"))
        return
    for key in _texts([frame.attrs["_index"], *frame.attrs.get("column-order", ())]):
        item, title = frame[key], key.lstrip("_")
        if hasattr(item, "dtype"):
            yield title, *_coded(item[()], frame.get(f"__categories/{key}"))
        elif "codes" in item:
            yield title, *_coded(item["codes"][()], item["categories"])
        else:
            yield title, _cells(item["values"][()], item["mask"][()]), None


def _coded(values: Array, categories: Any) -> tuple[Cells, Role | None]:
    if categories is None:
        return _cells(values), None
    names = _texts((categories if hasattr(categories, "dtype") else categories["values"])[()])
    return _cells(np.array([*names, ""])[values]), Role.CATEGORY  # a gap is −1


def _cells(values: Array, is_missing: Array | None = None) -> Cells:
    if values.dtype.kind in "iuf":
        return pa.chunked_array([pa.array(values, mask=is_missing)])
    return pa.chunked_array([pa.array(_texts(values), pa.string(), mask=is_missing).fill_null("")])


def _texts(values: Any) -> list[str]:
    return [value.decode() if isinstance(value, bytes) else str(value) for value in values]
