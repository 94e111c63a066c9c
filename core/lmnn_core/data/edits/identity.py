"""Finds the rows that a table of edits means by their ids or cells, since sorting moves their numbers."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.inference.id_links import holds_ids, id_key, only_counts_rows
from lmnn_core.data.inference.vocabulary import SAMPLE_WORDS, words_of
from lmnn_core.data.new_rows import values_from_rows
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.rows import NEW, Rows, key_of, origins_of, row_name
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted

_MOST_COMPARED = 50  # columns, which are enough to tell rows apart
_Columns = Mapping[str, Sequence[str]]
_Pair = tuple[Sequence[Hashable], Sequence[Hashable]]  # a column's cells in the table, and in the edits


def id_column(original: Dataset, among: _Columns | None = None) -> str | None:
    """The note that names each row of a file, if there is one."""
    rows = _rows_of_files(original)
    origins = origins_of(rows.row_keys).tolist()
    for title in sorted(rows.notes, key=lambda title: SAMPLE_WORDS.isdisjoint(words_of(title))):
        if (among is None or title in among) and holds_ids(title, texts := rows.notes[title].tolist()):
            named = [(origin, tidy(text)) for origin, text in zip(origins, texts, strict=True) if text]
            if len(set(named)) == len(named):
                return title
    return None


def find_rows(
    name: str, original: Dataset, numbers: Sequence[str], classes: Sequence[str], cells: _Columns
) -> list[str]:
    """Gives each line of edits its row's present number. `cells` are the lines' other columns."""
    rows = _rows_of_files(original)
    title = id_column(original, cells)
    pairs = (
        [_as_ids(rows.notes[title].tolist(), cells[title])]
        if title
        else _shared_cells(name, original, rows, cells)
    )
    if not pairs:
        return list(numbers)
    places, lines = defaultdict[Hashable, list[int]](list), defaultdict[Hashable, list[int]](list)
    for place, identity in enumerate(zip(*(own for own, _ in pairs), strict=True)):
        places[identity].append(place)
    keys = [key_of(number) for number in numbers]
    for line, identity in enumerate(zip(*(theirs for _, theirs in pairs), strict=True)):
        if not (title and identity == ("",)):
            lines[identity].append(line)

    def shown(line: int) -> str:
        return quoted(cells[title][line]) if title else f"row {numbers[line] or line + 2}"

    if lost := [each[0] for said, each in lines.items() if said not in places]:
        what = f"the {quoted(title)}" if title else "the cells of"
        raise InputError(
            f"No row of {original.name} has {what} {listed(map(shown, lost), show=str)} in {name}."
        )

    found, row_keys, as_read = list(numbers), rows.row_keys, _class_names(original)
    for said, alike in lines.items():
        candidates = places[said]
        if len(candidates) == 1:
            chosen = candidates * len(alike)
        elif {keys[line] for line in alike} <= set(row_keys[candidates].tolist()):
            continue
        elif (
            paired := _paired(
                rows.values, row_keys, candidates, as_read, [(keys[i], classes[i]) for i in alike]
            )
        ) is None:
            raise InputError(
                f"In {name}, {shown(alike[0])} could be any of the rows "
                f"{listed(map(row_name, row_keys[candidates]), show=str)} of {original.name}. "
                "Give each row an id of its own."
            )
        else:
            chosen = paired
        for line, place in zip(alike, chosen, strict=True):
            found[line] = row_name(int(row_keys[place]))
    return found


def _rows_of_files(original: Dataset) -> Rows:
    """The rows in the order of their files, without new rows, which edits bring along themselves."""
    others = original.unlabelled
    rows = original.rows.followed_by(others)
    if others:
        places = np.argsort(rows.row_keys, kind="stable")
        rows = rows.only(places[origins_of(rows.row_keys[places]) != NEW])
    return rows


def _class_names(original: Dataset) -> dict[int, str]:
    names, labels = original.answers
    return dict(zip(original.row_keys.tolist(), (names[label] for label in labels), strict=True))


def _as_ids(own: Sequence[str], theirs: Sequence[str]) -> _Pair:
    """Spells ids so that a spreadsheet's 7 finds 007, unless that makes two of them one."""
    spell = id_key if len(set(map(id_key, own))) == len(set(own)) else tidy
    return list(map(spell, own)), list(map(spell, theirs))


def _shared_cells(name: str, original: Dataset, rows: Rows, cells: _Columns) -> list[_Pair]:
    """The columns that both have, without those that were rewritten, as a spreadsheet does with dates."""
    features = list(islice(_feature_cells(original, rows, cells), _MOST_COMPARED))
    pairs, counters = [], []
    for title, texts in {**(rows.asides or {}), **rows.notes}.items():
        if title in cells:
            own, theirs = pair = _as_ids(texts.tolist(), cells[title])
            if only_counts_rows(title, texts.tolist()):
                counters.append(pair)
            elif set(theirs) <= set(own) or not (features or SAMPLE_WORDS.isdisjoint(words_of(title))):
                pairs.append(pair)
    kept = [(own, theirs) for own, theirs in features if set(theirs) <= set(own)]
    if features and 2 * len(kept) < len(features):
        raise InputError(
            f"The cells in {name} are not those of {original.name}, and there are no ids to go by. "
            "To go by the rows' numbers, keep only the columns 'row' and 'class'."
        )
    return pairs + kept or counters


def _feature_cells(original: Dataset, rows: Rows, cells: _Columns) -> Iterator[_Pair]:
    columns = defaultdict[str, dict[int, Feature]](dict)
    for place, feature in enumerate(original.features):
        if feature.name in cells:
            columns[feature.name][place] = replace(feature, part_of=None)
        elif feature.column in cells and feature.column not in (original.encoders or ()):
            columns[feature.column][place] = feature
    for title, features in columns.items():
        values = np.full((len(cells[title]), len(features)), np.inf)  # which no row has
        with suppress(InputError):
            frame = pd.DataFrame({title: cells[title]})
            values, _ = values_from_rows(frame, list(features.values()), replace(original, encoders=None))
        for place, theirs in zip(features, values.T, strict=True):
            # To six digits, which is what survives a spreadsheet.
            yield (
                [f"{value:.6g}" for value in rows.values[:, place] + 0],
                [f"{value:.6g}" for value in theirs + 0],
            )


def _paired(
    values: Floats,
    row_keys: Ints,
    candidates: list[int],
    as_read: Mapping[int, str],
    lines: Sequence[tuple[int | None, str]],
) -> list[int] | None:
    """Pairs lines with copies of one row, changing as few classes as can be. None if the rows differ."""
    origins = origins_of(row_keys[candidates]).tolist()
    chosen: dict[int, int] = {}
    by_origin = defaultdict[int | None, list[int]](list)
    for line, (key, _) in enumerate(lines):
        by_origin[None if key is None else int(origins_of(np.array(key)))].append(line)
    for origin, alike in by_origin.items():
        free = [place for place, own in zip(candidates, origins, strict=True) if origin in (own, None)]
        if len(free) == 1:
            chosen |= dict.fromkeys(alike, free[0])
            continue
        if len(alike) > len(free) or len(pd.DataFrame(values[free]).drop_duplicates()) > 1:
            return None
        by_class = defaultdict[str, list[int]](list)
        for place in reversed(free):
            by_class[as_read.get(int(row_keys[place]), "")].append(place)
        for line in alike:
            if same := by_class[tidy(lines[line][1])]:
                chosen[line] = same.pop()
        rest = sorted(place for each in by_class.values() for place in each)
        chosen |= dict(zip([line for line in alike if line not in chosen], rest, strict=False))
    return [chosen[line] for line in range(len(lines))]
