"""Formats that state their columns' types: Parquet, ARFF and LIBSVM."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import arff
import numpy as np
import pyarrow as pa

from lmnn_core.data.columns.vocabulary import CLASS_NAMES
from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.variables import append_column, matrix_table
from lmnn_core.data.table import Table, distinct_names
from lmnn_core.errors import InputError
from lmnn_core.monitor import Monitor
from lmnn_core.wording import listed

_CELLS_PER_BATCH = 200_000
_ARFF = re.compile(r"(?:\s|%[^\r\n]*)*+@relation\b", re.IGNORECASE)
_LIBSVM = re.compile(r"(?:\s|#[^\r\n]*)*+[-+\d.e]+(?:[ \t]+\d+:[-+\d.eE]+)*+[ \t]*(?:#|\r|\n|\Z)")


def read_parquet(name: str, path: Path) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_size(name, file.metadata.num_rows, file.metadata.num_columns)
        content = file.read()
    table = Table([], [], np.arange(1, len(content) + 1))
    left_out = []
    for column, cells in zip(content.column_names, content.columns, strict=True):
        kind = cells.type
        if pa.types.is_nested(kind) or "binary" in str(kind):
            left_out.append(column)
            continue
        if pa.types.is_dictionary(kind):
            table.declared[len(table.names)] = Role.CATEGORY
        if column.startswith("__index_level_"):  # a pandas index
            table.declared[len(table.names)] = Role.NOTE
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        table.names.append(column)
        table.columns.append(cells if is_number else cells.cast(pa.string()).fill_null(""))
    table.names = distinct_names(table.names)
    if left_out:
        table.findings.add(
            "columns_left_out", f"Left out, as they hold lists or bytes: {listed(left_out)}.", doubt=True
        )
    return table


def is_arff(text: str) -> bool:
    return _ARFF.match(text) is not None


def read_arff(name: str, text: str, monitor: Monitor) -> Table:
    head, *rest = re.split(r"(?im)(?<![^\r\n])[ \t]*@data\b", text, maxsplit=1)
    # Weka and KEEL write what the library refuses: tabs, remarks, dates, ranges and lists of inputs.
    head = head.replace("\t", " ")
    head = re.sub(r"(?im)(\}| real| integer| numeric| string) *%[^'\"}\n]*$", r"\1", head)
    outputs = re.findall(r"(?im)^ *@outputs? +(.*\S)", head)
    head = re.sub(r"""(?im)^( *@attribute +(?:'.*?'|".*?"|\S+) +)date\b.*""", r"\1string", head)
    head = re.sub(r"(?im) (?:real|integer|numeric) *(?:\[.*\])? *$", " real", head)
    head = re.sub(r"(?im)^( *@attribute +[^\s'\"{]+)\{", r"\1 {", head)
    head = re.sub(r"(?im)^ *@(?:in|out)puts?\b.*", "%", head)
    check_size(name, text.count("\n") - head.count("\n"), head.lower().count("@attribute"))
    line_number = 0

    def lines() -> Iterator[str]:
        nonlocal line_number
        for line in io.StringIO("@data".join([head, *rest])):
            line_number += 1
            yield line.replace("<null>", "?")  # KEEL's missing value

    try:
        content = arff.load(lines(), return_type=arff.DENSE_GEN)
        kinds = [kind for _, kind in content["attributes"]]
        schema = pa.schema(("", pa.float64() if kind == "REAL" else pa.string()) for kind in kinds)
        batches = []
        while rows := list(islice(content["data"], 1 + _CELLS_PER_BATCH // len(kinds))):
            monitor.step("Reading the rows")
            batches.append(pa.record_batch([list(cells) for cells in zip(*rows, strict=True)], schema))
    except arff.ArffException as error:
        error.line = line_number
        cause = str(error).strip().rstrip(".")[:200]
        raise InputError(f"{name} is cut short or breaks the ARFF format: {cause}.") from error

    names = distinct_names(column for column, _ in content["attributes"])
    columns = pa.Table.from_batches(batches, schema).columns
    columns = [cells.fill_null("") if pa.types.is_string(cells.type) else cells for cells in columns]
    table = Table(names, columns, np.arange(1, sum(map(len, batches)) + 1))
    table.declared = {index: Role.CATEGORY for index, kind in enumerate(kinds) if isinstance(kind, list)}
    if outputs and outputs[0] in names:
        table.declared[names.index(outputs[0])] = Role.CLASS
    elif isinstance(kinds[-1], list) and CLASS_NAMES.isdisjoint(column.lower() for column in names):
        table.declared[len(kinds) - 1] = Role.CLASS
    return table


def is_libsvm(text: str) -> bool:
    return _LIBSVM.match(text) is not None and re.search(r"[ \t]\d+:[-+\d.]", text[:4096]) is not None


def read_libsvm(name: str, text: str) -> Table:
    from sklearn.datasets import load_svmlight_file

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
