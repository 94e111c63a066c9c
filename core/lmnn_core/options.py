"""Each choice of a run under its two public names: the keyword of `fit_file`, and the flag of `lmnn fit`."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from lmnn_core.data.dataset import BELOW_LIMIT_CHOICES, GUESS, ReadOptions, Role
from lmnn_core.errors import InputError
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.wording import listed


class _Reading(NamedTuple):
    field: str
    flag: str


_SEPARATOR_WORDS = {"\t": "tab", " ": "space"}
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
    "transpose": _Reading("transpose", "--transpose"),
    "labels": _Reading("labels_source", "--labels"),
    "labels_sheet": _Reading("labels_part", "--labels-sheet"),
    "encoding": _Reading("encoding", "--encoding"),
    "missing_code": _Reading("missing_codes", "--missing-code"),
    "below_limit": _Reading("below_limit", "--below-limit"),
    "encoder": _Reading("encoders", "--encoder"),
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
    reading |= {
        field: os.fspath(reading[field]) for field in ("test_source", "labels_source") if field in reading
    }
    codes = reading.get("missing_codes", ())
    reading["missing_codes"] = tuple(map(str, codes if isinstance(codes, list | tuple | set) else [codes]))
    models = reading.get("encoders", ())
    reading["encoders"] = tuple(map(os.fspath, models if isinstance(models, list | tuple) else [models]))
    if reading.get("below_limit", GUESS.below_limit) not in BELOW_LIMIT_CHOICES:
        raise InputError(f"below_limit must be one of {', '.join(BELOW_LIMIT_CHOICES)}.")
    if unknown := [role for role in reading.get("roles", {}).values() if role not in tuple(Role)]:
        raise InputError(f"There is no role {listed(unknown)}. Choose from {', '.join(Role)}.")
    reading["roles"] = {str(column): Role(role) for column, role in reading.get("roles", {}).items()}
    return ReadOptions(**reading), FitSettings().changed(**given)


def reading_words(changes: Mapping[str, Any]) -> list[str]:
    """The options that set these fields of `ReadOptions`."""
    keywords = {keyword: changes[each.field] for keyword, each in _READING.items() if each.field in changes}
    usual = _values(GUESS, FitSettings())
    return [
        word for key, value in keywords.items() if value != usual[key] for word in option_words(key, value)
    ]


def option_words(keyword: str, value: Any) -> list[str]:
    """On the command line, for a value that is not the default."""
    flag = str(FLAGS[keyword])
    if isinstance(value, bool):
        return ["--no-transpose" if keyword == "transpose" and not value else flag]
    if isinstance(value, dict):
        value = [f"{column}={role}" for column, role in value.items()]
    if isinstance(value, list | tuple):
        return [word for each in value for word in (flag, each)]
    return [flag, _SEPARATOR_WORDS.get(value, value) if keyword == "separator" else str(value)]


def to_keywords(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    """Those that differ from their defaults."""
    chosen, usual = _values(reading, settings), _values(GUESS, FitSettings())
    return {keyword: value for keyword, value in chosen.items() if value != usual[keyword]}


def _values(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    read = {keyword: getattr(reading, each.field) for keyword, each in _READING.items()}
    return read | {name: settings.value(name) for name in SETTINGS}
