"""Each choice of a run under its two public names: the keyword of `fit_file`, and the flag of `lmnn fit`."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from lmnn_core.data.dataset import GUESS, ReadOptions, Role
from lmnn_core.errors import InputError
from lmnn_core.settings import FitSettings, PreparationSettings, SolverSettings, SplitSettings
from lmnn_core.wording import listed


class Option(NamedTuple):
    part: str
    field: str
    flag: str | None  # None for what only `lmnn classroom` sets


OPTIONS = {
    "label": Option("reading", "label", "--label"),
    "group": Option("reading", "group", "--group"),
    "roles": Option("reading", "roles", "--role"),
    "test": Option("reading", "test_source", "--test"),
    "sheet": Option("reading", "part", "--sheet"),
    "header_row": Option("reading", "header_row", "--header-row"),
    "separator": Option("reading", "separator", "--separator"),
    "decimal": Option("reading", "decimal", "--decimal"),
    "merge_spellings": Option("reading", "merge_spellings", "--keep-spellings"),
    "drop_duplicates": Option("reading", "drop_duplicates", "--drop-duplicates"),
    "test_share": Option("split", "test_share", "--test-share"),
    "seed": Option("split", "seed", "--seed"),
    "train_rows": Option("split", "train_rows", None),
    "test_rows": Option("split", "test_rows", None),
    "scale": Option("preparation", "scale", "--scale"),
    "missing": Option("preparation", "missing", "--missing"),
    "pca": Option("preparation", "pca", "--pca"),
    "n_neighbors": Option("solver", "n_neighbors", "-k"),
    "mu": Option("solver", "mu", "--mu"),
    "solver": Option("solver", "solver", "--solver"),
    "tol": Option("solver", "tol", "--tol"),
    "max_time": Option("solver", "max_time", "--max-time"),
    "ridge": Option("solver", "ridge", "--ridge"),
    "passes": Option("solver", "passes", "--passes"),
    "diagonal": Option("solver", "diagonal", "--diagonal"),
    "n_components": Option("solver", "n_components", "--n-components"),
    "n_jobs": Option("solver", "n_jobs", "--jobs"),
    "rule": Option("fit", "rule", "--rule"),
    "classroom": Option("fit", "classroom", None),
}


def from_keywords(keywords: Mapping[str, Any]) -> tuple[ReadOptions, FitSettings]:
    parts = defaultdict[str, dict[str, Any]](dict)
    for keyword, value in keywords.items():
        if keyword not in OPTIONS:
            raise TypeError(f"There is no option {keyword!r}. Choose from {', '.join(OPTIONS)}.")
        part, field, _ = OPTIONS[keyword]
        if value is not None:
            parts[part][field] = os.fspath(value) if keyword == "test" else value
    reading = parts["reading"]
    reading |= {field: str(reading[field]) for field in ("label", "group") if field in reading}
    if unknown := [role for role in reading.get("roles", {}).values() if role not in tuple(Role)]:
        raise InputError(f"There is no role {listed(unknown)}. Choose from {', '.join(Role)}.")
    reading["roles"] = {str(column): Role(role) for column, role in reading.get("roles", {}).items()}
    return ReadOptions(**reading), FitSettings(
        SplitSettings(**parts["split"]),
        PreparationSettings(**parts["preparation"]),
        SolverSettings(**parts["solver"]),
        **parts["fit"],
    )


def to_keywords(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    """Those that differ from their defaults."""
    chosen, usual = _values(reading, settings), _values(GUESS, FitSettings())
    return {keyword: value for keyword, value in chosen.items() if value != usual[keyword]}


def _values(reading: ReadOptions, settings: FitSettings) -> dict[str, Any]:
    parts = vars(settings) | {"reading": reading, "fit": settings}
    return {keyword: getattr(parts[part], field) for keyword, (part, field, _) in OPTIONS.items()}
