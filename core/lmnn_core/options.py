"""Each choice of a run under its two public names: the keyword of `fit_file`, and the flag of `lmnn fit`."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from lmnn_core.data.dataset import GUESS, ReadOptions, Role
from lmnn_core.errors import InputError
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.wording import listed


class _Reading(NamedTuple):
    field: str
    flag: str


_READING = {
    "label": _Reading("label", "--label"),
    "group": _Reading("group", "--group"),
    "group_replicates": _Reading("group_replicates", "--group-replicates"),
    "roles": _Reading("roles", "--role"),
    "test": _Reading("test_source", "--test"),
    "sheet": _Reading("part", "--sheet"),
    "header_row": _Reading("header_row", "--header-row"),
    "separator": _Reading("separator", "--separator"),
    "decimal": _Reading("decimal", "--decimal"),
    "merge_spellings": _Reading("merge_spellings", "--keep-spellings"),
    "drop_duplicates": _Reading("drop_duplicates", "--drop-duplicates"),
}
# By keyword. None stands for what no option of `lmnn fit` says alone.
FLAGS = {keyword: each.flag for keyword, each in _READING.items()} | {
    keyword: each.flag for keyword, (_, each) in SETTINGS.items()
}


def from_keywords(keywords: Mapping[str, Any]) -> tuple[ReadOptions, FitSettings]:
    for keyword in keywords:
        if keyword not in FLAGS:
            raise TypeError(f"There is no option {keyword!r}. Choose from {', '.join(FLAGS)}.")
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    reading = {each.field: given.pop(keyword) for keyword, each in _READING.items() if keyword in given}
    reading |= {field: str(reading[field]) for field in ("label", "group") if field in reading}
    if "test_source" in reading:
        reading["test_source"] = os.fspath(reading["test_source"])
    if unknown := [role for role in reading.get("roles", {}).values() if role not in tuple(Role)]:
        raise InputError(f"There is no role {listed(unknown)}. Choose from {', '.join(Role)}.")
    reading["roles"] = {str(column): Role(role) for column, role in reading.get("roles", {}).items()}
    return ReadOptions(**reading), FitSettings().changed(**given)


def to_keywords(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    """Those that differ from their defaults."""
    chosen, usual = _values(reading, settings), _values(GUESS, FitSettings())
    return {keyword: value for keyword, value in chosen.items() if value != usual[keyword]}


def _values(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    read = {keyword: getattr(reading, each.field) for keyword, each in _READING.items()}
    return read | {name: settings.value(name) for name in SETTINGS}
