"""Turns the scene's view and selection into the JSON that a saved file holds, and back."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from PySide6.QtGui import QColor

from lmnn_core.analysis.projection import Kind, View
from lmnn_gui.state.plot_style import CLASS_VARIABLE, Variable, VariableKind
from lmnn_gui.state.scene import Scene

_OVERLAYS = ("has_rings", "has_ellipses", "has_arrows")


def view_state(scene: Scene) -> dict[str, Any]:
    selection, style = scene.selection, scene.style
    return {
        "view": scene.view.kind.value,
        "features": list(scene.view.features),
        "equal_axes": scene.has_equal_axes,
        "time": scene.time,
        "tab": scene.tab,
        "per_deviation": scene.per_deviation,
        "selected": selection.rows.tolist(),
        "current": selection.current,
        "hidden_classes": sorted(selection.hidden_classes),
        "left_run": list(scene.runs).index(scene.left_run) if scene.left_run else None,
        "colour": list(style.colour),
        "shape": style.shape and list(style.shape),
        "own_colours": [[column, *pair] for column, own in style.own_colours.items() for pair in own.items()],
        **{name: getattr(style, name) for name in _OVERLAYS},
    }


def restore_view(scene: Scene, state: Mapping[str, Any]) -> None:
    """Restore a view, once the data is shown. An entry that doesn't suit the data is passed over."""
    if (data := scene.data) is None:
        return
    features = _indices(state.get("features"), data.features.shape[1])
    if state.get("view") in list(Kind):
        pair = (features[0], features[1]) if len(features) == 2 else View().features
        scene.set_view(View(Kind(state["view"]), pair))
    if isinstance(t := state.get("time"), int | float) and isfinite(t):
        scene.set_time(t)
    scene.set_equal_axes(state.get("equal_axes") is not False)
    scene.set_per_deviation(state.get("per_deviation") is not False)
    if isinstance(tab := state.get("tab"), str):
        scene.set_tab(tab)
    rows, classes = len(data.dataset.labels), len(data.dataset.class_names)
    scene.selection.select(_indices(state.get("selected"), rows), *_indices([state.get("current")], rows))
    scene.selection.hide_classes(frozenset(_indices(state.get("hidden_classes"), classes)))
    for index in _indices([state.get("left_run")], len(scene.runs)):
        scene.set_left_run(list(scene.runs)[index])
    scene.restyle(
        colour=_variable(state.get("colour")) or CLASS_VARIABLE,
        shape=_variable(state.get("shape")),
        own_colours=_own_colours(state.get("own_colours")),
        **{name: state[name] for name in _OVERLAYS if isinstance(state.get(name), bool)},
    )


def _variable(stored: object) -> Variable | None:
    match stored:
        case [str(kind), str(column)] if kind in list(VariableKind):
            return Variable(VariableKind(kind), column)
    return None


def _own_colours(stored: object) -> dict[str, dict[str, str]]:
    own: dict[str, dict[str, str]] = {}
    for entry in stored if isinstance(stored, list) else ():
        match entry:
            case [str(column), str(value), str(colour)] if QColor.isValidColorName(colour):
                own.setdefault(column, {})[value] = colour
    return own


def _indices(values: object, size: int) -> list[int]:
    if not isinstance(values, list):
        return []
    return [value for value in values if type(value) is int and 0 <= value < size]
