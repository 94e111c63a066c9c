"""Modules that pickles of release 1.0.0 name, and where their classes are now."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_HOMES = {
    "data.preparation": {"Preparation": "data.prepare.features"},
    "data.edits.laying": {"EditedDataset": "data.edits.edited_dataset"},
    "notices": {"Notice": "utils.notices", "Remedy": "utils.notices"},
    "storage.model": {"Model": "model"},
    "results": {
        "FitResult": "run.result",
        "Impostors": "run.result",
        "PreparedData": "data.prepare.prepared_data",
        "Score": "evaluation.score",
        "Trial": "evaluation.auto.trial",
    },
}


def register() -> None:
    for former, homes in _HOMES.items():
        module = sys.modules[f"lmnn_core.{former}"] = ModuleType(f"lmnn_core.{former}")
        vars(module)["__getattr__"] = partial(_find, homes)


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(f"lmnn_core.{homes[name]}"), name)
