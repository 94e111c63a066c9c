"""A metric under feature maps, as plain arrays and the numpy code that uses them."""

from typing import Any

import numpy as np

from lmnn_core.model.metric import Part
from lmnn_core.run.result import FitResult

_COORDINATES = '''
def coordinates(X, metric):
    """X has a column for each of input_names, after first_steps. metric is the export, as a dict."""
    x = (X - metric["centre"]) / metric["scale"]
    if "axes" in metric:
        x = x @ metric["axes"].T
    parts = []
    for name in map(str, metric["maps"]):
        a = {key.removeprefix(name + "_"): value for key, value in metric.items()}
        parts.append(MAPS[name](x, a) @ metric[name + "_L"].T)
    return np.hstack(parts)
'''


def map_arrays(run: FitResult) -> dict[str, Any]:
    """Each part's arrays bear its map's name in front. Its L includes its weight."""
    preparation, parts = run.data.preparation, run.metric.parts
    arrays: dict[str, Any] = {"centre": preparation.centre, "scale": preparation.scale}
    if preparation.axes is not None:
        arrays["axes"] = preparation.axes
    for part in parts:
        own = vars(part.feature_map) | {"L": part.components * np.sqrt(part.weight)}
        arrays |= {f"{part.map_name}_{key}": np.asarray(value) for key, value in own.items()}
    return arrays | {
        "maps": np.array([part.map_name for part in parts], str),
        "numpy_code": np.array(numpy_code(parts).splitlines(), str),
    }


def numpy_code(parts: tuple[Part, ...]) -> str:
    recipes = {part.map_name: part.feature_map.numpy_recipe for part in parts}
    functions = [recipe.strip().replace("def mapped(", f"def {name}(") for name, recipe in recipes.items()]
    table = "MAPS = {" + ", ".join(f'"{name}": {name}' for name in recipes) + "}"
    return "\n\n\n".join(["import numpy as np", *functions, table, _COORDINATES.strip()]) + "\n"
