"""Each choice of a run under its two public names: the keyword of `fit_file`, and the flag of `lmnn fit`."""

import csv
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lmnn_core.data.dataset import BELOW_LIMIT_CHOICES, GUESS, Dataset, ReadOptions, Role
from lmnn_core.data.target import TASKS
from lmnn_core.run.presets import PAPER, PRESET_SETTINGS, PRESETS, FitOptions
from lmnn_core.settings import AUTO_SECONDS, SETTINGS, FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import comma_joined, listed


class _Reading(NamedTuple):
    field: str
    flag: str


SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR_WORDS = {"\t": "tab", " ": "space"}
_READING = {
    "label": _Reading("label", "--label"),
    "task": _Reading("task", "--task"),
    "group": _Reading("group", "--group"),
    "group_replicates": _Reading("group_replicates", "--group-replicates"),
    "no_groups": _Reading("no_groups", "--no-groups"),
    "no_spectrum": _Reading("no_spectrum", "--no-spectrum"),
    "files": _Reading("files", "--file"),
    "roles": _Reading("roles", "--role"),
    "test": _Reading("test_source", "--test"),
    "sheet": _Reading("part", "--sheet"),
    "header_row": _Reading("header_row", "--header-row"),
    "separator": _Reading("separator", "--separator"),
    "decimal": _Reading("decimal", "--decimal"),
    "merge_spellings": _Reading("merge_spellings", "--keep-spellings"),
    "drop_duplicates": _Reading("drop_duplicates", "--drop-duplicates"),
    "transpose": _Reading("transpose", "--transpose"),
    "long": _Reading("long", "--long"),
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
FLAGS |= {"preset": "--preset", "auto_seconds": "--auto-seconds"}


def from_keywords(keywords: Mapping[str, Any]) -> tuple[ReadOptions, FitOptions]:
    for keyword in keywords:
        if keyword not in FLAGS:
            raise TypeError(f"There is no option {keyword!r}. Choose from {', '.join(FLAGS)}.")
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    for keyword in ("threshold", "sensitivity"):
        if isinstance(asked := given.get(keyword), Mapping) and len(asked) == 1:
            given[keyword] = "{}={}".format(*next(iter(asked.items())))
    reading = {each.field: given.pop(keyword) for keyword, each in _READING.items() if keyword in given}
    return _read_options(reading), FitOptions(given.pop("preset", "recommended"), given)


def _read_options(given: dict[str, Any]) -> ReadOptions:
    """Makes the checks and conversions that click does for the commands."""
    given |= {
        field: str(given[field]) for field in ("label", "group", "part", "labels_part") if field in given
    }
    given |= {field: os.fspath(given[field]) for field in ("test_source", "labels_source") if field in given}
    if "separator" in given:
        given["separator"] = SEPARATOR_NAMES.get(given["separator"], str(given["separator"]))
    codes, models, roles = given.get("missing_codes", ()), given.get("encoders", ()), given.get("roles", {})
    given["missing_codes"] = tuple(map(str, codes if isinstance(codes, list | tuple | set) else [codes]))
    given["encoders"] = tuple(map(os.fspath, models if isinstance(models, list | tuple) else [models]))
    files = given.get("files", ())
    given["files"] = tuple(map(os.fspath, files if isinstance(files, list | tuple) else [files]))
    given["long"] = long_names(given.get("long", ()))
    for field, choices in (("below_limit", BELOW_LIMIT_CHOICES), ("task", TASKS), ("decimal", (".", ","))):
        if field in given and given[field] not in choices:
            raise InputError(f"{field} must be one of {', '.join(map(repr, choices))}, not {given[field]!r}.")
    if not isinstance(roles, Mapping):
        raise InputError(f"roles must be a dict from column to role, not {roles!r}.")
    if unknown := [role for role in roles.values() if role not in tuple(Role)]:
        raise InputError(f"There is no role {listed(unknown)}. Choose from {', '.join(Role)}.")
    given["roles"] = {str(column): Role(role) for column, role in roles.items()}
    return ReadOptions(**given)


def long_names(given: str | Iterable[object]) -> tuple[str, ...]:
    """Reads the three columns of a long table. In one string, a name with a comma stands in double quotes."""
    names = next(csv.reader([given], skipinitialspace=True)) if isinstance(given, str) else given
    return tuple(str(name).strip() for name in names)


def remedy_words(remedy: Remedy) -> list[str]:
    """Gives the options that make a remedy's changes. What only leaving an option out can say has none."""
    changes = remedy.changes
    if remedy.part == "reading":
        usual = _values(GUESS, FitSettings())
        changes = {
            keyword: changes[each.field]
            for keyword, each in _READING.items()
            if changes.get(each.field, usual[keyword]) != usual[keyword]
        }
    elif not all(FLAGS[keyword] and value for keyword, value in changes.items()):
        return []
    return [word for each in changes.items() for word in option_words(*each)]


def option_words(keyword: str, value: Any) -> list[str]:
    """Spells a value that is not the default for the command line."""
    flag = str(FLAGS[keyword])
    if keyword == "auto_seconds":
        return ["--auto"] if value == AUTO_SECONDS else ["--auto", flag, str(value)]
    if isinstance(value, bool):
        return [f"--no-{flag[2:]}" if keyword in ("transpose", *PRESET_SETTINGS) and not value else flag]
    if keyword == "long":
        return [flag, comma_joined(value)]
    if isinstance(value, dict):
        value = [f"{column}={role}" for column, role in value.items()]
    if isinstance(value, list | tuple):
        return [word for each in value for word in (flag, each)]
    return [flag, _SEPARATOR_WORDS.get(value, value) if keyword == "separator" else str(value)]


def to_keywords(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    """Gives the keywords that differ from their defaults."""
    chosen, usual = _values(reading, settings), _values(GUESS, FitSettings())
    return {keyword: value for keyword, value in chosen.items() if value != usual[keyword]}


def keywords_to_repeat(dataset: Dataset, settings: FitSettings) -> dict[str, Any]:
    """Gives the fewest keywords of `fit_file` that read the table again and fit it with these settings."""

    def lacking(options: FitOptions) -> dict[str, Any]:
        given = options.settings_for(dataset)
        return {name: value for name in SETTINGS if (value := settings.value(name)) != given.value(name)}

    ways = []
    for preset in PRESETS:
        changes = lacking(FitOptions(preset))
        changes |= lacking(FitOptions(preset, changes))  # a matrix or Auto implies other changes
        if None not in changes.values():  # which no keyword can say
            ways.append(changes if preset == "recommended" else {"preset": preset} | changes)
    everything = {name: settings.value(name) for name in SETTINGS}
    return to_keywords(dataset.options, PAPER) | min(ways, key=len, default=everything)


def _values(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    read = {keyword: getattr(reading, each.field) for keyword, each in _READING.items()}
    return read | {name: settings.value(name) for name in SETTINGS}
