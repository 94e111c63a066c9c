"""All that opens what earlier releases stored: `files.py` for .lmnn files, and `pickles.py` for pickles.

Those pickles name modules that are gone. Stand-ins for them are registered when `lmnn_core` is imported.
"""

import sys
from functools import partial
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_PICKLES = "project.legacy.pickles"
_STAND_IN = f"{_PICKLES}:StandIn"
# For each former module: the module that has its names now, or each name's own home.
_HOMES: dict[str, str | dict[str, str]] = {
    "estimator": "api.estimators",
    "classifier": "api.estimators",
    "classifier_cv": "api.estimators",
    "model": {"_unpickled": "api.models:model_from_bytes"},
    "pair_methods": {"_distance": f"{_PICKLES}:distance"},
    "notices": "utils.notices",
    "results": {
        "FitResult": _STAND_IN,
        "PreparedData": _STAND_IN,
        "Impostors": "run.result:Impostors",
        "Score": "evaluation.scores:Score",
        "Trial": "evaluation.auto.candidates:Trial",
    },
    "data.preparation": {"Preparation": _STAND_IN},
    "storage": {},
    "storage.model": _PICKLES,
    "maps": {},
    "maps.linear": "model.maps.feature_map",
    "maps.curves": "model.maps.curves",
    "maps.kernel": "model.maps.kernel",
    "maps.forest": "model.maps.trees",
    "maps.boosted": "model.maps.trees",
    "pipeline": {},
    "pipeline.fitted": {"Pipeline": _STAND_IN},
    "pipeline.calibration": {"Calibration": _STAND_IN},
    "pipeline.training": {"Training": _STAND_IN},
    "pipeline.metric": "model.metric",
    "pipeline.rules": {},
    "pipeline.rules.rule": {"KnownRows": _STAND_IN},
    "pipeline.rules.majority": "model.rules.knn",
    "pipeline.rules.soft": "model.rules.soft_vote",
    "pipeline.rules.least_energy": "model.rules.energy",
    "pipeline.rules.per_class": "model.rules.per_class",
}


def register_former_modules() -> None:
    for former, homes in _HOMES.items():
        name = f"lmnn_core.{former}"
        # lmnn_core.model was a module, and is a package now.
        module = import_module(name) if former == "model" else sys.modules.setdefault(name, ModuleType(name))
        vars(module)["__getattr__"] = partial(_find, homes)


def _find(homes: str | dict[str, str], name: str) -> Any:
    if isinstance(homes, str) and name[0].isupper():
        return resolve_name(f"lmnn_core.{homes}:{name}")
    if isinstance(homes, dict) and name in homes:
        return resolve_name(f"lmnn_core.{homes[name]}")
    raise AttributeError(name)
