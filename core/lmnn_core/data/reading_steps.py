"""The steps of reading, in order: table, orientation, labels, roles, data set, notices."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from lmnn_core.data.assembly import assemble
from lmnn_core.data.dataset import FITTED_ROLES, Pasted, ReadOptions, Role
from lmnn_core.data.encoded_columns import Block, encode_columns
from lmnn_core.data.inference.long_layout import ask_if_long, long_titles, widened
from lmnn_core.data.inference.orientation import add_classes_from_names, oriented
from lmnn_core.data.inference.quality import checked
from lmnn_core.data.inference.roles import assign_roles, chosen_columns, settled_roles
from lmnn_core.data.inference.spectra import declare_points, table_axis
from lmnn_core.data.own_columns import keep_cells
from lmnn_core.data.parsing.column import Column, columns_of, parse_numbers
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.parsing.matching import match_columns
from lmnn_core.data.readers.folders import CLASS
from lmnn_core.data.readers.further_rows import read_further_spectra, read_further_table, read_pictures
from lmnn_core.data.readers.labels_file import Labels, add_labels, own_labels, read_labels
from lmnn_core.data.readers.opening import read_table
from lmnn_core.data.readers.refusals import WrongEncoding
from lmnn_core.data.reading import Preview, Reading
from lmnn_core.data.samples import PREFIX
from lmnn_core.data.table import OTHER_COLUMNS, Table, locate
from lmnn_core.encoders.fetching import DownloadNeeded
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import InputFile

_PREVIEW_ROWS, _PREVIEW_CELLS = 100, 50_000


def read_in_steps(
    source: str | Pasted, options: ReadOptions, monitor: Monitor, may_download: bool
) -> Reading:
    try:
        name, table = read_table(source, options, monitor)
    except WrongEncoding as error:
        return Reading(source, error.name, options, _preview_of_lines(error.lines), None, str(error), ())
    found = own_labels(name, table) if options.labels_source is None else None
    settled = replace(options, labels_source=found or options.labels_source)
    labels = read_labels(source, settled, monitor)
    monitor.step("Finding the samples")
    file_columns = tuple(table.names)
    if options.long:
        options = replace(options, long=long_titles(name, table, options))
        table = widened(name, table, options)
    else:
        table = oriented(name, table, options, (labels.table, *labels.others) if labels else ())
        if options.transpose is None and table.findings.question is None and not table.is_of_scans:
            ask_if_long(name, table)
    if labels is not None and table.findings.question is None:
        add_labels(name, table, labels)
    elif table.is_of_scans and Role.CLASS not in table.declared.values():
        table.append(CLASS, pa.chunked_array([[""] * len(table.row_numbers)]), Role.CLASS)
        table.problem = table.problem or _lacking_classes(name, table)
    columns = columns_of(table, options.decimal, below_limit=options.below_limit)
    if (
        len(columns) < 2
        and options.separator is None
        and len(table.parts) < 2
        and not columns[0].list_lengths
    ):
        raise InputError(
            f"{name} has only one column, and a table needs a class column and a feature. "
            "If it holds the classes, open the file of features and give this one as its labels (--labels)."
        )
    parse_numbers(columns, monitor)
    declare_points(table, columns, options)
    findings = table.findings
    # Until the layout is settled, the labels are not joined, and the user may have named their columns.
    wishes = options if labels is None or findings.question is None else replace(options, **OTHER_COLUMNS)
    roles = assign_roles(name, columns, table.extras, wishes, findings)
    if table.is_of_scans:  # which would offer to fit the files' names, and so the classes in them
        findings.drop("notes_guessed")

    dataset, problem, download = None, table.problem, None
    if table.is_of_pictures and labels is None and len(set(table.columns[1].to_pylist()) - {""}) < 2:
        problem = problem or (
            f"{name} needs a sub-folder of pictures for each class, and two at least. "
            "Or give a file with the pictures' names and classes (--labels)."
        )
    if problem is None:
        monitor.step("Checking the data")
        try:
            blocks = [Block(name, table, columns)]
            if options.test_source is not None:
                blocks.append(_test_block(options.test_source, blocks[0], roles, labels, settled, monitor))
            encoding = partial(encode_columns, blocks, roles, options, monitor, may_download)
            dataset = assemble(blocks, roles, options, findings, encoding)
        except DownloadNeeded as needed:
            download = str(needed)
        except InputError as error:
            problem = str(error)
    if dataset is not None:
        monitor.check()
        traits = {table.names[index] for index in table.extras | table.declared.keys()}
        dataset = checked(dataset, chosen_columns(name, table.names, wishes), traits, findings)
        roles = settled_roles(table.names, roles, dataset)
        path = "" if isinstance(source, Pasted) else source
        given = path, *options.other_sources, *(file for block in blocks for file in block.table.label_tables)
        files = (each for each in given if each and not str(each).startswith(PREFIX))
        dataset = replace(
            dataset,
            source=path,
            notices=tuple(findings.notices),
            input_files=(
                *map(InputFile.of, files),
                *(InputFile(str(file.absolute())) for block in blocks for file in block.table.files),
            ),
            cells=tuple(
                keep_cells(block.table, block.columns, origin, dataset) for origin, block in enumerate(blocks)
            ),
        )
    preview = replace(_preview(table, roles, labels), file_columns=file_columns)
    return Reading(
        source,
        name,
        replace(options, labels_source=settled.labels_source),
        preview,
        dataset,
        problem,
        tuple(findings.doubts),
        findings.objection,
        download,
        findings.question,
    )


def _lacking_classes(name: str, table: Table) -> str:
    if len(table.row_numbers) == 1:
        return f"{name} holds one spectrum. To learn from many, open their folder, or drop them together."
    if not table.files:
        return (
            f"{name} holds {len(table.row_numbers):,} spectra, but no classes. "
            "Give a file with a class or a number for each, in the same order (--labels)."
        )
    return (
        f"Nothing in {name} says what each spectrum is. Give each class a sub-folder, or name the files "
        "as in 'cotton 1', 'cotton 2' and 'silk 1', or give a table of the files' names with their classes "
        "or numbers (--labels)."
    )


def _test_block(
    source: str,
    main: Block,
    roles: Sequence[Role],
    labels: Labels | None,
    options: ReadOptions,
    monitor: Monitor,
) -> Block:
    def having(*kinds: Role) -> list[str]:
        return [title for title, role in zip(main.table.names, roles, strict=True) if role in kinds]

    wanted, label, pictures = having(*FITTED_ROLES), having(Role.CLASS), having(Role.IMAGE)
    given = ReadOptions(decimal=options.decimal, encoding=options.encoding, long=options.long)
    axis = table_axis(main.table, main.columns, wanted)
    with_labels = replace(given, labels_source=options.labels_source, part=options.part)
    if axis and label and (spectra := read_further_spectra(source, axis, label[0], with_labels, monitor)):
        name, table = spectra
    elif Path(source).is_dir() and label:
        name, table = read_pictures(source, pictures, label[0], monitor)
    else:
        name, table = read_further_table(
            source, wanted, main.table.is_transposed, options.part, given, monitor
        )
    if table.problem is not None:
        raise InputError(table.problem)
    is_inside = main.table.folder in Path(options.labels_source or "").parents
    if is_inside and {file.name for file in table.files} & {file.name for file in main.table.files}:
        labels = None  # a folder's own labels are of its files, and not of their namesakes
    if None in locate(label, table.names) and labels is not None:
        add_labels(name, table, labels, by_id_only=True)
    elif None in locate(label, table.names) and table.is_transposed:
        add_classes_from_names(table)
    columns = columns_of(table, options.decimal, main.columns[0].decimal, options.below_limit)
    for notice in table.findings.notices:
        is_doubt = notice in table.findings.doubts
        main.table.findings.add(notice.code, f"{name}: {notice.text}", doubt=is_doubt)
    table.findings = main.table.findings
    if len(columns) == len(main.columns) and not (
        table.is_sparse or (table.has_names and main.table.has_names)
    ):
        return Block(name, table, columns)

    blank = pa.chunked_array([pa.nulls(len(table.row_numbers), pa.string()).fill_null("")])
    places = locate(main.table.names, table.names)
    matched = [Column("", blank) if place is None else columns[place] for place in places]
    for kinds in (FITTED_ROLES, (Role.CLASS,), (Role.GROUP,)):
        indices = [index for index, role in enumerate(roles) if role in kinds]
        found = match_columns(name, table, columns, [main.table.names[index] for index in indices], axis)
        for index, column in zip(indices, found, strict=True):
            matched[index] = column
    return Block(name, table, matched)


def _preview_of_lines(lines: Sequence[str]) -> Preview:
    numbers = tuple(range(1, len(lines) + 1))
    return Preview(
        ("Lines",), (Role.IGNORED,), (tuple(lines),), numbers, (), None, None, None, has_columns=False
    )


def _preview(table: Table, roles: Sequence[Role], labels: Labels | None) -> Preview:
    rows = max(5, min(_PREVIEW_ROWS, _PREVIEW_CELLS // len(roles)))
    is_settled = table.is_of_scans or (labels is None and table.declares_class)
    return Preview(
        names=tuple(table.names),
        roles=tuple(roles),
        columns=tuple(tuple(as_texts(cells[:rows]).to_pylist()) for cells in table.columns),
        row_numbers=tuple(table.row_numbers[:rows].tolist()),
        parts=table.parts,
        part=table.part,
        header_row=table.header_row,
        separator=table.separator,
        encoding=table.encoding,
        is_transposed=table.is_transposed or (None if is_settled else False),
        labels_parts=labels.table.parts if labels else (),
        labels_part=labels.table.part if labels else None,
    )
