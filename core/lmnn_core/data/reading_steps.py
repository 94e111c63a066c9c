"""The steps of reading, in order: table, roles, data set, notices."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from lmnn_core.data.columns.column import Column, columns_of, parse_numbers
from lmnn_core.data.columns.matching import match_columns
from lmnn_core.data.columns.roles import assign_roles
from lmnn_core.data.columns_to_dataset import Block, assemble
from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.preview import Preview, Reading
from lmnn_core.data.quality import check_quality
from lmnn_core.data.readers.opening import read_table
from lmnn_core.data.table import Table, locate
from lmnn_core.errors import InputError
from lmnn_core.monitor import Monitor

_PREVIEW_ROWS, _PREVIEW_CELLS = 100, 50_000


def read_in_steps(source: str | Pasted, options: ReadOptions, monitor: Monitor) -> Reading:
    name, table = read_table(source, options, monitor)
    if len(table.names) < 2 and options.separator is None and len(table.parts) < 2:
        raise InputError(f"{name} has only one column, and a table needs a class column and a feature.")
    columns = columns_of(table, options.decimal)
    parse_numbers(columns, monitor)
    findings = table.findings
    roles = assign_roles(name, columns, options, findings)

    dataset, problem = None, table.problem
    if problem is None:
        monitor.step("Checking the data")
        try:
            blocks = [Block(name, table, columns)]
            if options.test_source is not None:
                blocks.append(_test_block(options.test_source, blocks[0], roles, options, monitor))
            dataset = assemble(blocks, roles, options, findings)
        except InputError as error:
            problem = str(error)
    if dataset is not None:
        monitor.check()
        check_quality(dataset, findings)
        path = "" if isinstance(source, Pasted) else source
        dataset = replace(dataset, source=path, notices=tuple(findings.notices))
    return Reading(source, name, options, _preview(table, roles), dataset, problem, tuple(findings.doubts))


def _test_block(
    source: str, main: Block, roles: Sequence[Role], options: ReadOptions, monitor: Monitor
) -> Block:
    name, table = read_table(source, ReadOptions(decimal=options.decimal), monitor)
    if table.problem is not None:
        raise InputError(table.problem)
    columns = columns_of(table, options.decimal, main.columns[0].decimal)
    for notice in table.findings.notices:
        main.table.findings.add(notice.code, f"{name}: {notice.text}", doubt=notice in table.findings.doubts)
    if len(columns) == len(main.columns) and not (
        table.is_sparse or (table.has_names and main.table.has_names)
    ):
        return Block(name, table, columns)

    blank = pa.chunked_array([pa.nulls(len(table.row_numbers), pa.string()).fill_null("")])
    places = locate(main.table.names, table.names)
    matched = [Column("", blank) if place is None else columns[place] for place in places]
    for wanted in ((Role.NUMERIC, Role.CATEGORY), (Role.CLASS,), (Role.GROUP,)):
        indices = [index for index, role in enumerate(roles) if role in wanted]
        found = match_columns(name, table, columns, [main.table.names[index] for index in indices])
        for index, column in zip(indices, found, strict=True):
            matched[index] = column
    return Block(name, table, matched)


def _preview(table: Table, roles: Sequence[Role]) -> Preview:
    rows = max(5, min(_PREVIEW_ROWS, _PREVIEW_CELLS // len(roles)))
    return Preview(
        names=tuple(table.names),
        roles=tuple(roles),
        columns=tuple(
            tuple(cells[:rows].cast(pa.string()).fill_null("").to_pylist()) for cells in table.columns
        ),
        row_numbers=tuple(table.row_numbers[:rows].tolist()),
        parts=table.parts,
        part=table.part,
        header_row=table.header_row,
        separator=table.separator,
    )
