"""Offers the presets, and describes any settings as one of them with its changes."""

from pathlib import Path

from lmnn_core.data.dataset import Dataset
from lmnn_core.run.presets import PRESETS, FitOptions
from lmnn_core.settings import SETTINGS, FitSettings

_FOREMOST = ("feature_map", "n_neighbors", "pretreat", "range")  # in a run's line, which may be cut short
_SHORT_TITLES = {"n_neighbors": "k", "mu": "μ", "rule": "Rule"}


def with_preset(name: str, dataset: Dataset, settings: FitSettings) -> FitSettings:
    """Apply a preset. The seed and the threshold stay, and so does the classroom's draw and vote."""
    split = vars(settings.split) if settings.classroom else {"seed": settings.split.seed}
    preset = FitOptions(name, {**split, "classroom": settings.classroom}).settings_for(dataset)
    return preset.changed(threshold=settings.threshold, sensitivity=settings.sensitivity)


def nearest_preset(dataset: Dataset, settings: FitSettings) -> tuple[str, list[str]]:
    """Return the preset from which the fewest settings differ, and the names of those."""
    changes = {name: _differences(settings, with_preset(name, dataset, settings)) for name in PRESETS}
    return min(changes.items(), key=lambda entry: len(entry[1]))


def changed_settings(dataset: Dataset, settings: FitSettings) -> list[str]:
    """Name the settings that differ from the nearest preset, and the seed, which is in none."""
    changes = nearest_preset(dataset, settings)[1]
    return [*changes, "seed"] if settings.split.seed else changes


def describe_settings(dataset: Dataset, settings: FitSettings) -> str:
    base = "Classroom" if settings.classroom else PRESETS[nearest_preset(dataset, settings)[0]].title
    changes = sorted(changed_settings(dataset, settings), key=lambda name: name not in _FOREMOST)
    matrix = [f"matrix {Path(settings.metric).name}"] if settings.metric else []
    rules = [f"{name} {value}" for name in ("threshold", "sensitivity") if (value := settings.value(name))]
    text = ", ".join([*matrix, *(describe_setting(name, settings) for name in changes), *rules])
    return f"{text} · {base}" if text else base


def short_title(name: str) -> str:
    return _SHORT_TITLES.get(name) or SETTINGS[name][1].title or name


def describe_setting(name: str, settings: FitSettings) -> str:
    """Word one setting, as in "k 5", "forest", "scaling: rank" or "no equal ridge"."""
    declared, value = SETTINGS[name][1], settings.value(name)
    title = _in_a_sentence(short_title(name))
    if declared.allowed.choices:
        choice = _in_a_sentence(declared.allowed.choices[value].title)
        return choice if name == "feature_map" else f"{title}: {choice}"
    if declared.allowed.type is str:
        return f"{title}: {value or declared.unset}"
    if declared.dial is None:
        return title if value else f"no {title}"
    if value is None:
        return f"{title}: {declared.dial.unset.lower()}"
    number = f"{100 * value:g}%" if declared.dial.percent else f"{value:.10g}{declared.dial.suffix}"
    return f"{title} {number}"


def _in_a_sentence(title: str) -> str:
    return title if title.isupper() else title.lower()


def _differences(settings: FitSettings, other: FitSettings) -> list[str]:
    offered = (name for name, (_, declared) in SETTINGS.items() if declared.title)
    differing = {name: None for name in offered if settings.value(name) != other.value(name)}
    if "ridge" in differing:  # which is chosen, or else says by itself that it is not
        differing.pop("ridge" if settings.auto_ridge else "auto_ridge", None)
    return list(differing)
