"""Classes and other columns from a second file or sheet, matched by id or else by position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.id_links import Link, best_link, id_key, key_columns, keys_among, unmatched_ids
from lmnn_core.data.inference.orientation import transposed
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.readers.opening import read_table
from lmnn_core.data.readers.spectra.labels import add_ids_as_in, ids_as_in, paths_of
from lmnn_core.data.table import OTHER_COLUMNS, Cells, Table, distinct_names, locate, numbered, reread
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class Labels:
    name: str
    table: Table
    others: tuple[Table, ...]  # further readings, for a file too plain to show its header or separator


def own_labels(name: str, table: Table) -> str | None:
    """Gives the path of a folder's one table of labels, unless it lacks the sub-folders' classes."""
    if not table.label_tables:
        return None
    last, (path, *rivals) = len(table.names) - 1, table.label_tables
    has_column = table.declared.get(last) == Role.CLASS
    classes = _spellings(table.columns[last]) if has_column else set()
    if local := next((each for each in table.label_tables if _has_namesakes(each, table)), None):
        text = (
            f"{local.name} in {quoted(local.parent.name)} is not used, since files elsewhere in {name} have "
            "the same names. Open that sub-folder, with any other as test rows (--test)."
        )
        table.findings.add("labels_in_folder", text, doubt=True)
        # Two namesakes pass for a class of their own.
        table.problem = None if 0 < 2 * len(classes) < len(table.row_numbers) else text
        return None
    use_it = reread(f"Use {quoted(path.name, 24)}", labels_source=str(path), **OTHER_COLUMNS)
    if rivals:
        names = listed((each.relative_to(table.folder or "").as_posix() for each in table.label_tables), 20)
        text = (
            f"{name} holds several tables of labels, so none is used: {names}. Name the right one (--labels)."
        )
        table.findings.add("labels_in_folder", text, use_it, doubt=True)
        table.problem = None if classes else f"Choose the labels of {name}: {names} (--labels)."
        return None
    moved = _contradicted(table, table.label_tables[path], classes) if classes else None
    if classes and moved is None and all(each.code != "class_in_names" for each in table.findings.notices):
        text = f"The classes are the sub-folders. To predict a column of {path.name}, name it (--labels)."
        table.findings.add("labels_in_folder", text, use_it, doubt=True)  # it may be only a log
        return None
    if has_column:
        del table.names[last], table.columns[last], table.declared[last]
        table.findings.drop("class_in_names")
    text = f"{name} holds a table of labels, {path.name}, which is used."
    if classes and moved != []:
        other = f" to {listed(moved)}" if moved else f": {listed(sorted(classes))}"
        text += f" The files' paths would give other classes{other}."
        remedy = reread("Use those", labels_source="", **OTHER_COLUMNS)
        table.findings.add("labels_in_folder", text, remedy, doubt=True)
    else:
        table.findings.add("labels_in_folder", text)
    return str(path)


def _has_namesakes(labels: Path, table: Table) -> bool:
    """Whether a table in a sub-folder would also label files outside it that only share a name."""
    files = [Path(table.folder or "", each) for each in paths_of(table)]
    own = {file.name for file in files if labels.parent in file.parents}
    return any(file.name in own for file in files if labels.parent not in file.parents)


def _contradicted(table: Table, labels: Table, classes: set[str]) -> list[str] | None:
    """Lists the files whose path and label name different `classes`. None if the labels lack those."""
    if (found := ids_as_in(labels, table)) is None:
        return None
    ids, by_path = as_texts(labels.columns[found[0]]).to_pylist(), table.columns[-1].to_pylist()
    files, lists = list(zip(paths_of(table), found[1], by_path, strict=True)), []
    for cells in filter(lambda cells: classes <= _spellings(cells), labels.columns):
        given = {
            key: text.casefold() for key, text in zip(ids, as_texts(cells).to_pylist(), strict=True) if text
        }
        lists.append(
            [path for path, key, own in files if key and own and given.get(key) not in (None, own.casefold())]
        )
    return min(lists, key=len, default=None)


def _spellings(cells: Cells) -> set[str]:
    return {text.casefold() for text in pc.unique(as_texts(cells)).to_pylist() if text}


def read_labels(source: str | Pasted, options: ReadOptions, monitor: Monitor) -> Labels | None:
    if not options.labels_source and options.labels_part is None:
        return None
    origin = options.labels_source or source
    given = ReadOptions(part=options.labels_part, encoding=options.encoding)
    try:
        name, table = read_table(origin, given, monitor)
    except InputError:  # one line of words passes for a header without rows
        name, table = read_table(origin, replace(given, header_row=0), monitor)
    if options.labels_part is not None:
        name = f"{quoted(table.part)} in {name}"
    readings = []
    if table.separator == " " and len(table.row_numbers) > 1:  # perhaps one column, as of 'red pine'
        readings.append(given := replace(given, separator="\t"))
    if table.header_row is not None and len(table.row_numbers) > 1:
        readings.append(replace(given, header_row=0 if table.has_names else int(table.row_numbers[0])))
    others = [read_table(origin, each, monitor)[1] for each in readings]
    if len(table.row_numbers) <= 2 < len(table.names) and Role.CLASS not in table.declared.values():
        others.append(_as_one_column(table) if len(table.row_numbers) == 1 else transposed(name, table))
    return Labels(name, table, tuple(others))


def _as_one_column(table: Table) -> Table:
    cells = pa.chunked_array([[as_texts(column)[0].as_py() for column in table.columns]])
    return Table([numbered(0)], [cells], np.arange(1, len(cells) + 1), has_names=False)


def add_labels(name: str, table: Table, labels: Labels, by_id_only: bool = False) -> None:
    """Appends the labels' columns to a table. A row that they don't name gets empty cells."""
    source, findings = labels.table, table.findings
    if table.files or table.is_of_pictures:
        add_ids_as_in(source, table)
    link = best_link(table, source)
    if (link is None or link.is_counter) and (pair := unmatched_ids(table, source, link)):
        raise _no_id_in_both(name, table, labels, *pair)
    if link:
        rows = _rows_by_id(name, table, labels, link)
        found = [row for row in rows if row >= 0]
        if table.declared.get(link.own) != Role.IMAGE:
            table.declared[link.own] = Role.GROUP if 2 * len(set(found)) <= len(found) else Role.NOTE
    elif by_id_only:
        raise InputError(f"{name} has no class column, and none of its ids is in {labels.name}.")
    else:
        source, rows = _rows_by_position(name, table, labels)
    if source.problem is not None:
        raise InputError(source.problem)
    for notice in source.findings.notices:
        if notice.code != "transposed":
            findings.add(notice.code, f"{labels.name}: {notice.text}", doubt=notice in source.findings.doubts)

    key = link.theirs if link else None
    if len(source.names) == 1 and link:
        raise InputError(f"{labels.name} has only ids, and no column of classes.")
    _append_columns(table, source, rows, key)


def _append_columns(table: Table, source: Table, rows: Sequence[int], key: int | None) -> None:
    """Appends the `rows` of the labels as extras. Their column of ids, `key`, comes only if it is new."""
    added = [index for index in range(len(source.names)) if index != key]
    names = [title if source.has_names else f"labels {index + 1}" for index, title in enumerate(source.names)]
    if len(added) == 1 and not source.has_names:
        names[added[0]] = "class"
    if key is not None and source.names[key] != numbered(key) and locate([names[key]], table.names) == [None]:
        added.insert(0, key)
    _demote_own_classes(table, names)
    table.extras = set(range(len(table.names), len(table.names) + len(added)))
    for index in added:
        cells = source.columns[index].take(pa.array(rows, mask=np.less(rows, 0)))
        role = Role.NOTE if index == key else source.declared.get(index)
        table.append(
            names[index],
            cells.fill_null("") if pa.types.is_string(cells.type) else cells,
            None if role == Role.NUMERIC else role,
        )
    table.names = distinct_names(table.names)


def _demote_own_classes(table: Table, new_names: Sequence[str]) -> None:
    for index, title in enumerate(table.names):
        if table.declared.get(index) == Role.CLASS or title.lower() in known.CLASS_NAMES:
            table.declared[index] = Role.NOTE
            table.names[index] = f"{title} (2)" if title in new_names else title
    for index in table.extras:
        table.declared[index] = Role.NOTE


def _rows_by_id(name: str, table: Table, labels: Labels, link: Link) -> list[int]:
    source = labels.table
    own, theirs = (
        as_texts(cells).to_pylist() for cells in (table.columns[link.own], source.columns[link.theirs])
    )
    loose: dict[str, list[int]] = {}
    for row, text in enumerate(theirs):
        loose.setdefault(id_key(text), []).append(row)
    rows = []
    for text, key in zip(own, keys_among(own, loose), strict=True):
        found = loose.get(key, []) if text else []
        found = [row for row in found if theirs[row] == text] or found
        if len(found) > 1 and any(
            len(pc.unique(as_texts(cells.take(found)))) > 1 for cells in source.columns
        ):
            numbers = listed(source.row_numbers[found], show=str)
            raise InputError(
                f"In {labels.name}, the rows {numbers} differ, but all have the id {quoted(text)}."
            )
        rows.append(found[0] if found else -1)

    text = (
        f"The labels come from {labels.name}, matched by id: its {quoted(source.names[link.theirs])} "
        f"with {quoted(table.names[link.own])}."
    )
    if lacking := [given for given, row in zip(own, rows, strict=True) if row < 0]:
        text += f" It lacks {counted(len(lacking), 'id')} of {name}: {listed(lacking)}."
    used = {theirs[row] for row in rows if row >= 0}
    if spare := [given for given in theirs if given not in used]:
        text += f" {counted(len(spare), 'of its ids is', 'of its ids are')} not in {name}: {listed(spare)}."
    table.findings.add("labels_by_id", text, doubt=bool(lacking))
    return rows


def _rows_by_position(name: str, table: Table, labels: Labels) -> tuple[Table, list[int]]:
    count, keys = len(table.row_numbers), key_columns(labels.table)
    # Spaces separate nothing where the cells are all words.
    preferred = labels.others[:1] if labels.table.separator == " " and not keys else ()
    for source in (*preferred, labels.table, *labels.others):
        places = source.row_numbers - (source.header_row or 0) - 1
        has_blank_lines = len(source.names) == 1 and source.header_row is not None and places[-1] == count - 1
        is_forced = source.has_names != labels.table.has_names and len(labels.table.row_numbers) > 2
        fits = len(places) == count or (has_blank_lines and not is_forced)
        if fits and (not is_forced or _fits_first_row(source)):
            rows = np.full(count, -1)
            rows[slice(None) if len(places) == count else places] = np.arange(len(places))
            text = (
                f"The labels come from {labels.name}, matched by position: its first with the first sample."
            )
            if is_forced:
                text += (
                    f" Its first row is taken as {'names' if source.has_names else 'data'}, to make as many."
                )
            table.findings.add("labels_by_position", text, doubt=is_forced)
            return source, rows.tolist()
    raise InputError(
        f"{labels.name} has {counted(len(labels.table.row_numbers), 'row')}, and {name} has "
        f"{counted(count, 'sample')}, so they can't be matched by position. Give both a column of ids."
    )


def _no_id_in_both(name: str, table: Table, labels: Labels, own: int, theirs: int) -> InputError:
    def shown(side: Table, index: int) -> str:
        return f"{quoted(side.names[index])} has {listed(as_texts(side.columns[index][:2]).to_pylist())}"

    return InputError(
        f"No id is in both {name}, whose {shown(table, own)}, and {labels.name}, whose "
        f"{shown(labels.table, theirs)}. Write the ids alike. "
        "To match by position, take them out of the labels."
    )


def _fits_first_row(labels: Table) -> bool:
    """Whether the first row suits its reading: a class is no header, and 'label' is no class."""
    if not labels.has_names:
        return not any(known.names_class(as_texts(cells[:1])[0].as_py()) for cells in labels.columns)
    titles = labels.rows_above[-1]
    return not any(
        title in as_texts(cells).to_pylist() for title, cells in zip(titles, labels.columns, strict=True)
    )
