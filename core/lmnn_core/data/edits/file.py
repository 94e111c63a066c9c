"""Edits as a table of `row`, id and `class`: written as their net effect, and read as users save it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lmnn_core.data.dataset import Dataset, Feature, source_columns
from lmnn_core.data.edits.edit import EXCLUDED, Edit, Renaming, assignments, known_as, means_none
from lmnn_core.data.edits.edited_dataset import EditedDataset, as_read, edited, effect_of, with_new_rows
from lmnn_core.data.edits.identity import find_rows, id_column
from lmnn_core.data.edits.net_effect import LEFT_OUT, NetEffect
from lmnn_core.data.new_rows import values_from_rows
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.readers.opening import read_cells
from lmnn_core.data.rows import NEW, key_of, origins_of, row_name
from lmnn_core.data.table import distinct_names, locate
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import listed, quoted

WHOLE_CLASS = "class:"  # in place of a row, before the name of a class
_ROW_NAMES = ("row", "rows", "row number", "row_number")
_CLASS_NAMES = ("new class", "new_class", "class", "label")
_HEAD_LINES = 20  # in which the header is looked for
_Columns = dict[str, list[str]]


def edit_records(dataset: Dataset) -> list[dict[str, Any]]:
    """Lists the renamed classes and then the edited rows, each with its id. A new row brings its cells."""
    if not isinstance(dataset, EditedDataset):
        return []
    effect, original = dataset.effect, dataset.original
    paths, ids = _paths(original), _ids(original)
    records: list[dict[str, Any]] = [
        {"row": f"{WHOLE_CLASS} {old}", "class": effect.names[slot]}
        for old, slot in zip(original.answers[0], effect.heirs, strict=True)
        if effect.names[slot] != old
    ]
    for place in effect.by_key[effect.is_edited[effect.by_key]].tolist():
        key, slot = int(effect.keys[place]), effect.slots[place]
        name = row_name(key)
        name = paths.get(key, name)
        record = {"row": key if name.isdigit() else name, "class": effect.names[max(slot, 0)]}
        if slot == LEFT_OUT:
            record["class"] = EXCLUDED
        record |= ids.get(key, {})
        if original.unlabelled and origins_of(effect.keys[place]) == NEW:
            index, unlabelled = place - len(original.labels), original.unlabelled
            cells = {note: str(texts[index]) for note, texts in unlabelled.notes.items()}
            cells.update(_cells(original.features, unlabelled.values[index]))
            record |= {_own_name(column): cell for column, cell in cells.items()}
        records.append(record)
    return records


def with_edits_from(dataset: Dataset, source: Any, monitor: Monitor = SILENT) -> Dataset:
    """Applies a file, a DataFrame, a list of records or a mapping from row to class, as one edit."""
    is_file = isinstance(source, str | os.PathLike)
    name = Path(source).name if is_file else "The table of edits"
    columns, decimal = _read(os.fspath(source), dataset, monitor) if is_file else (_as_columns(source), ".")
    if not any(columns.values()):
        return dataset
    rows, classes = _row_and_class(name, columns, dataset)
    effect = effect_of(dataset)
    if effect.is_numeric:
        classes = [cell.replace(decimal, ".") for cell in classes]
    numbers = {path: row_name(key) for key, path in _paths(as_read(dataset)).items()}
    rows = [numbers.get(row.replace("\\", "/"), row) for row in rows]
    rows = _found_again(name, as_read(dataset), rows, classes, columns, decimal)
    renamed, given, line_of = _meanings(name, rows, classes, effect)

    keys = np.array(list(given), np.int64)
    absent = keys[effect.find(keys) < 0]
    if len(unknown := absent[origins_of(absent) != NEW]):
        raise InputError(_no_such_rows(name, dataset, unknown))
    if len(absent):
        cells = {column: [texts[line_of[key]] for key in absent] for column, texts in columns.items()}
        dataset = _with_brought_rows(name, dataset, absent, cells, decimal)
    dropped = [effect.names.index(old) for old, new in renamed.items() if new == EXCLUDED]
    given = dict.fromkeys(effect.keys[np.isin(effect.slots, dropped)].tolist(), EXCLUDED) | given
    renamings = tuple(Renaming(old, new) for old, new in renamed.items() if new != EXCLUDED)
    if not given and not renamings:
        return dataset
    title, path = (f"Edits from {name}", str(Path(source).absolute())) if is_file else ("Edits", "")
    return edited(dataset, Edit(title, assignments(given.items()), renamings, path))


def _paths(original: Dataset) -> dict[int, str]:
    """The paths of a folder's pictures by row key, since their numbers move when others are added."""
    if not original.is_folder:
        return {}
    rows = original.rows.followed_by(original.unlabelled)
    named = zip(rows.row_keys.tolist(), original.picture_names(rows) or (), strict=True)
    return {key: path for key, path in named if origins_of(np.array(key)) != NEW}


def _ids(original: Dataset) -> dict[int, dict[str, str]]:
    """Each row's id under the name of its column, by row key."""
    if original.is_folder or (title := id_column(original)) is None:
        return {}
    parts = filter(None, (original.rows, original.unlabelled))
    named = (pair for rows in parts for pair in zip(rows.row_keys.tolist(), rows.notes[title], strict=True))
    return {key: {_own_name(title): str(text)} for key, text in named}


def _found_again(
    name: str, original: Dataset, rows: list[str], classes: Sequence[str], columns: _Columns, decimal: str
) -> list[str]:
    """Renumbers the lines that are about a row of a file, by whatever else they say of that row."""
    is_new = [(key := key_of(row)) is not None and origins_of(np.array(key)) == NEW for row in rows]
    lines = [
        line
        for line, (row, cell) in enumerate(zip(rows, classes, strict=True))
        if cell.strip() and not (is_new[line] or row.lower().startswith(WHOLE_CLASS))
    ]
    numeric = {feature.name for feature in original.features if feature.categories is None}
    titles = list(
        {*original.notes, *(original.asides or ()), *source_columns(original.features), *numeric}
        - {original.label_name}
    )
    everything, cells = list(columns.values()), {}
    for title, place in zip(titles, locate(map(_own_name, titles), list(columns)), strict=True):
        if place is not None:
            texts = [everything[place][line] for line in lines]
            cells[title] = [text.replace(decimal, ".") for text in texts] if title in numeric else texts
    if not (lines and cells):
        return rows
    found = find_rows(name, original, [rows[i] for i in lines], [classes[i] for i in lines], cells)
    renumbered = dict(zip(lines, found, strict=True))
    return [renumbered.get(line, row) for line, row in enumerate(rows)]


def _meanings(
    name: str, rows: Sequence[str], classes: Sequence[str], effect: NetEffect
) -> tuple[dict[str, str], dict[int, str], dict[int, int]]:
    """The new name of each class, the class of each row, and the line that each row is on."""
    renamed: dict[str, str] = {}
    given: dict[int, str] = {}
    line_of: dict[int, int] = {}
    meant = {cell: EXCLUDED if tidy(cell).lower() == EXCLUDED else tidy(cell) for cell in set(classes)}
    # A blank leaves its row alone, and so does the NA that R writes for one.
    blanks = {cell for cell, text in meant.items() if means_none(text) and text not in effect.names}
    for line, (row, cell) in enumerate(zip(rows, classes, strict=True)):
        if cell in blanks:
            continue
        if row.lower().startswith(WHOLE_CLASS):
            old = known_as(tidy(row[len(WHOLE_CLASS) :]), effect.names, effect.is_loose)
            if old not in effect.names:
                raise InputError(f"{name} names the class {quoted(old)}, which the table does not have.")
            _put(renamed, old, meant[cell], f"{name} gives the class {quoted(old)}", effect)
        elif (key := key_of(row)) is not None:
            _put(given, key, meant[cell], f"{name} gives row {row_name(key)}", effect)
            line_of[key] = line
        else:
            what = f"{quoted(row)} is not a row" if row else f"the class {quoted(cell)} has no row beside it"
            raise InputError(f"In {name}, {what}. Give a row's number, or a name such as 'test 12'.")
    return renamed, given, line_of


def _put(chosen: dict[Any, str], key: Any, name: str, subject: str, effect: NetEffect) -> None:
    if known_as(name, [chosen.setdefault(key, name)], effect.is_loose) != chosen[key]:
        raise InputError(f"{subject} two classes, {quoted(chosen[key])} and {quoted(name)}. Keep one line.")


def _read(path: str, dataset: Dataset, monitor: Monitor) -> tuple[_Columns, str]:
    """Reads a file of edits as columns of text, and gives its decimal mark."""
    columns, decimal = read_cells(path, monitor)
    lines = list(zip(*(cells[:_HEAD_LINES] for cells in columns), strict=True))
    titles = {*_ROW_NAMES, *map(str.lower, dataset.notes)}
    header = next((i for i, line in enumerate(lines) if titles.intersection(map(str.lower, line))), 0)
    first = lines[header][0]
    if len(columns) == 2 and (key_of(first) is not None or first.lower().startswith(WHOLE_CLASS)):
        return {"row": columns[0], "class": columns[1]}, decimal
    if not lines[header][-1]:  # as where a comma has split a name
        raise InputError(f"The last column of {Path(path).name} has cells but no name. Check the separator.")
    names = distinct_names(map(tidy, lines[header]))
    return {name: cells[header + 1 :] for name, cells in zip(names, columns, strict=True)}, decimal


def _as_columns(source: Any) -> _Columns:
    if isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values())):
        source = list(source.items())
    frame = pd.DataFrame(source, dtype=object)
    if list(frame.columns) == [0, 1]:
        frame.columns = pd.Index(["row", "class"])
    return {
        str(name): ["" if pd.isna(cell) else str(cell) for cell in cells] for name, cells in frame.items()
    }


def _row_and_class(name: str, columns: _Columns, dataset: Dataset) -> tuple[list[str], list[str]]:
    names = list(columns)
    # In a corrected table, a column called "class" may be a mere feature.
    own = {each.casefold() for each in (*dataset.notes, *(feature.name for feature in dataset.features))}
    own |= {
        each.casefold() for source in dataset.cells for each in source.names if each != dataset.label_name
    }
    wanted = sorted([*_CLASS_NAMES, dataset.label_name], key=lambda each: each.casefold() in own)
    row, label = (
        next((names[place] for each in choices if (place := locate([each], names)[0]) is not None), None)
        for choices in (_ROW_NAMES, wanted)
    )
    has_cells = not own.isdisjoint(each.casefold() for each in names if each != label)
    if label is None or (row is None and not has_cells):
        raise InputError(
            f"{name} must have the columns 'row', or that of the ids, and 'class'. It has {listed(names)}."
        )
    return [cell.strip() for cell in columns[row]] if row else [""] * len(columns[label]), columns[label]


def _no_such_rows(name: str, dataset: Dataset, keys: Ints) -> str:
    numbers = as_read(dataset).row_numbers
    text = (
        f"{name} names a row that {dataset.name} does not have: {listed(map(row_name, keys), show=str)}. "
        f"Rows are numbered as in a spreadsheet, here from {numbers.min()} to {numbers.max()}."
    )
    return f"{text} Copies that were dropped are not among them." if dataset.options.drop_duplicates else text


def _with_brought_rows(name: str, dataset: Dataset, keys: Ints, cells: _Columns, decimal: str) -> Dataset:
    if lacking := [feature.name for feature in dataset.features if _own_name(feature.name) not in cells]:
        raise InputError(f"{name} names row {row_name(keys[0])}, and lacks its cells for {listed(lacking)}.")
    frame = {
        feature.name: [
            cell.replace(decimal, ".") if feature.categories is None else cell
            for cell in cells[_own_name(feature.name)]
        ]
        for feature in dataset.features
    }
    values, _ = values_from_rows(pd.DataFrame(frame), dataset.features)
    notes = {
        note: np.array(cells[_own_name(note)], object) for note in dataset.notes if _own_name(note) in cells
    }
    return with_new_rows(dataset, values, notes, np.array([int(row_name(key).split()[1]) for key in keys]))


def _cells(features: Sequence[Feature], values: Floats) -> Iterator[tuple[str, Any]]:
    for feature, value in zip(features, values.tolist(), strict=True):
        if feature.categories is None:
            yield feature.name, None if np.isnan(value) else value
        else:
            yield feature.name, feature.categories[int(value)] if value >= 0 else None


def _own_name(column: str) -> str:
    """Renames a user's column that would pass for `row` or `class`."""
    return f"{column} (2)" if column.casefold() in (*_ROW_NAMES, *_CLASS_NAMES) else column
