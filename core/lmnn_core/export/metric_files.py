"""The learned metric as named arrays and as sheets, with the words and the numpy code needed to use it."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from lmnn_core.encoders.encoder import NOUNS, short_name
from lmnn_core.export.spreadsheet import Sheet
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats

_WIDEST_RAW = 5000  # beyond this, after PCA, M_raw would be gigabytes of a matrix that W holds in megabytes
_LEAST_RAW_SCALE = 1e-140  # M_raw goes with the inverse square of a deviation, and would overflow
_LONGEST_HEADING = 1000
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


def coordinate_names(run: FitResult) -> list[str]:
    return [f"z{axis + 1}" for axis in range(run.metric.dimensions)]


def column_names(run: FitResult) -> tuple[str, ...]:
    """Names what M is over: the prepared features or a map's columns. A blend has its coordinates."""
    part = run.metric.only_part
    return (
        part.feature_map.column_names(run.data.preparation.feature_names)
        if part
        else tuple(coordinate_names(run))
    )


def folded(run: FitResult, components: Floats) -> tuple[Floats, Floats]:
    """Gives W and b."""
    matrix, offset = run.data.preparation.affine()
    return components @ matrix, components @ offset


def steps_before(run: FitResult) -> list[str]:
    """Says what has to be done to a row of the table before W, or the map, applies."""
    encoding = [
        f"Replace the {NOUNS[encoder.kind]} in {column} by its vector {column}[1], {column}[2], ... from the "
        f"encoder {short_name(encoder.name)}, revision {encoder.revision} ({encoder.call})."
        for column, encoder in (run.data.dataset.encoders or {}).items()
    ]
    return [*encoding, *run.data.preparation.instructions]


def explanation(run: FitResult) -> list[str]:
    steps, is_linear = steps_before(run), run.metric.components is not None
    numbered = [
        f"{'Before W' if is_linear else 'First'}, step {number}: {step}"
        for number, step in enumerate(steps, 1)
    ]
    if is_linear:
        sentences = [
            "z = W x + b gives the coordinates of a row x. Their plain distance is the learned one.",
            *numbered,
            f"M and L act on {_acted_on(run)}. M = L'L.",
            "M_raw = W'W is the same metric for x."
            + ("" if _has_raw(run) else " It is left out, for its size."),
        ]
    else:
        sentences = [
            "This metric is not linear, so there is no W. The function in numpy_code, of the .npz or .mat "
            "export, gives the coordinates of rows. Their plain distance is the learned one.",
            *numbered,
        ]
        if not run.metric.is_blend:
            sentences.append(f"M and L act on {_acted_on(run)}, not on the features. M = L'L.")
    if run.model.class_components is not None:
        sentences.append(
            "M, L and W are the global metric. Predictions use M_per_class: the distance to a training row "
            "is measured with the matrix of that row's class."
        )
    if run.own_share is not None:
        sentences.append(
            f"This is one part of an ensemble, with {run.own_share:.0%} of the weight in a prediction. "
            "Only the saved model holds the other parts."
        )
    return sentences


def metric_arrays(run: FitResult) -> dict[str, Any]:
    preparation, metric = run.data.preparation, run.metric
    arrays: dict[str, Any] = {}
    if part := metric.only_part:
        arrays |= {"M": part.matrix, "L": part.components, "feature_names": np.array(column_names(run), str)}
    if metric.components is None:
        arrays |= _map_arrays(run)
    else:
        arrays["W"], arrays["b"] = folded(run, metric.components)
        if _has_raw(run):
            arrays["M_raw"] = arrays["W"].T @ arrays["W"]
    if recipes := [f"    {step.numpy_recipe}" for step in preparation.steps if step.numpy_recipe]:
        arrays["first_steps_code"] = np.array(["def first_steps(x, a):", *recipes, "    return x"], str)
    arrays |= _step_arrays(preparation) | {
        "steps": np.array([step.kind for step in preparation.steps], str),
        "input_names": np.array(preparation.input_names, str),
        "first_steps": np.array(steps_before(run), str),
        "about": np.array(explanation(run), str),
    }
    if encoders := run.data.dataset.encoders:
        arrays["encoded_columns"] = np.array(list(encoders), str)
        arrays["encoders"] = np.array([short_name(each.name) for each in encoders.values()], str)
        arrays["encoder_revisions"] = np.array([each.revision for each in encoders.values()], str)
    if (factors := run.model.class_components) is not None:
        arrays["M_per_class"] = factors.transpose(0, 2, 1) @ factors
        arrays["class_names"] = np.array(run.data.dataset.class_names[: len(factors)], str)
    return arrays


def matrix_sheet(run: FitResult, name: str) -> Sheet:
    """Gives M, L, or W with b. A CSV file has room for remarks only in its first cell."""
    preparation, (part,) = run.data.preparation, run.metric.parts
    if name == "W":
        (W, b), steps = folded(run, part.components), steps_before(run)
        heading = " ".join(["z = W x + b. First:", *steps]) if steps else "z = W x + b"
        inputs = list(zip(preparation.input_names, W.T, strict=True))
        return Sheet.around(name, {_heading(run, heading): coordinate_names(run)}, inputs, {"b": b})
    names = column_names(run)
    is_plain = run.metric.components is not None and not preparation.titles
    heading = _heading(run, name if is_plain else f"{name} of {_acted_on(run)}")
    rows, matrix = (names, part.matrix) if name == "M" else (coordinate_names(run), part.components)
    return Sheet.of(name, [heading, *names], [list(rows), *matrix.T])


def metric_sheets(run: FitResult, matrices: Iterable[str]) -> list[Sheet]:
    sheets, arrays = [matrix_sheet(run, name) for name in matrices], metric_arrays(run)
    if run.metric.is_blend:
        parts = [(part.map_name, part.weight, str(part.status)) for part in run.metric.parts]
        sheets.append(
            Sheet.of("parts", ["map", "weight", "status"], list(map(list, zip(*parts, strict=True))))
        )
    if "M_per_class" in arrays:
        names, per_class = column_names(run), arrays["M_per_class"]
        rows = [np.repeat(arrays["class_names"], len(names)), list(names) * len(per_class)]
        sheets.append(
            Sheet.of(
                "M_per_class", ["class", "feature", *names], [*rows, *per_class.reshape(-1, len(names)).T]
            )
        )
    inputs = {"input": list(run.data.preparation.input_names)}
    for name in _step_arrays(run.data.preparation):
        columns = {str(place): column for place, column in enumerate(np.atleast_2d(arrays[name].T))}
        sheets.append(Sheet.of(name, [*inputs, *columns], [*inputs.values(), *columns.values()]))
    about = [sentence for sentence in explanation(run) if not sentence.startswith("M_raw")]
    lines = [line for sentence in about for line in textwrap.wrap(sentence, 150, break_on_hyphens=False)]
    return [*sheets, Sheet.of("About", ["How to use this metric"], [lines])]


def _heading(run: FitResult, text: str) -> str:
    text = textwrap.shorten(text, _LONGEST_HEADING, placeholder=" ... (the .npz export has every step)")
    if run.own_share is not None:
        return f"{text} (one part of an ensemble)"
    return text if run.model.class_components is None else f"{text} (global metric)"


def _acted_on(run: FitResult) -> str:
    if run.metric.components is None:
        return f"the columns of the {run.settings.feature_map} map"
    titles = run.data.preparation.titles
    return f"the features after {' and '.join(titles)}" if titles else "the features as they stand"


def _has_raw(run: FitResult) -> bool:
    preparation = run.data.preparation
    is_narrow = len(preparation.input_columns) <= max(_WIDEST_RAW, run.data.features.shape[1])
    return is_narrow and bool(preparation.scale.min() > _LEAST_RAW_SCALE)


def _step_arrays(preparation: Preparation) -> dict[str, Any]:
    """Gives the arrays that the steps' instructions and recipes refer to."""
    fields = (each for step in preparation.steps if step.numpy_recipe for each in vars(step).items())
    return {key: value.astype(float) for key, value in fields if isinstance(value, np.ndarray)}


def _map_arrays(run: FitResult) -> dict[str, Any]:
    """Each part's arrays bear its map's name in front. Its L includes its weight."""
    preparation, parts = run.data.preparation, run.metric.parts
    arrays: dict[str, Any] = {"centre": preparation.centre, "scale": preparation.scale}
    if preparation.axes is not None:
        arrays["axes"] = preparation.axes
    for part in parts:
        own = vars(part.feature_map) | {"L": part.components * np.sqrt(part.weight)}
        arrays |= {f"{part.map_name}_{key}": np.asarray(value) for key, value in own.items()}
    recipes = {part.map_name: part.feature_map.numpy_recipe for part in parts}
    functions = [recipe.strip().replace("def mapped(", f"def {name}(") for name, recipe in recipes.items()]
    table = "MAPS = {" + ", ".join(f'"{name}": {name}' for name in recipes) + "}"
    code = "\n\n\n".join(["import numpy as np", *functions, table, _COORDINATES.strip()])
    return arrays | {"maps": np.array(list(recipes), str), "numpy_code": np.array(code.splitlines(), str)}
