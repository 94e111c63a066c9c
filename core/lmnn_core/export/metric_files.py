"""The learned metric as named arrays, and as sheets, each with the words needed to use it."""

import textwrap
from typing import Any

import numpy as np

from lmnn_core.arrays import Floats
from lmnn_core.export.tables.sheet import Sheet
from lmnn_core.run.result import FitResult

_WIDEST_RAW = 5000  # beyond this, after PCA, M_raw would be gigabytes of a matrix that W holds in megabytes
_LONGEST_HEADING = 1000


def coordinate_names(run: FitResult) -> list[str]:
    return [f"z{axis + 1}" for axis in range(len(run.solution.components))]


def folded(run: FitResult) -> tuple[Floats, Floats]:
    """W and b."""
    matrix, offset = run.data.preparation.affine()
    return run.solution.components @ matrix, run.solution.components @ offset


def explanation(run: FitResult) -> list[str]:
    steps = run.data.preparation.steps_before_affine
    sentences = [
        "z = W x + b gives the coordinates of a row x. Their plain distance is the learned one.",
        *(f"Before W, step {number}: {step}" for number, step in enumerate(steps, 1)),
        f"M and L act on the features {_prepared(run)}. M = L'L.",
        "M_raw = W'W is the same metric for x." + " It is left out, for its size." * (not _has_raw(run)),
    ]
    if run.class_components is not None:
        sentences.append(
            "M, L and W are the global metric. Predictions use M_per_class: the distance to a training row "
            "is measured with the matrix of that row's class."
        )
    return sentences


def metric_arrays(run: FitResult) -> dict[str, Any]:
    preparation, (W, b) = run.data.preparation, folded(run)
    arrays = {
        "M": run.solution.matrix,
        "L": run.solution.components,
        "feature_names": np.array(preparation.feature_names, str),
        "W": W,
        "b": b,
        "input_names": np.array(preparation.input_names, str),
        "first_steps": np.array(preparation.steps_before_affine, str),
        "about": np.array(explanation(run), str),
    }
    if _has_raw(run):
        arrays["M_raw"] = W.T @ W
    if (factors := run.class_components) is not None:
        arrays["M_per_class"] = factors.transpose(0, 2, 1) @ factors
        arrays["class_names"] = np.array(run.data.dataset.class_names[: len(factors)], str)
    return arrays


def matrix_sheet(run: FitResult, name: str) -> Sheet:
    """M, L, or W with b. A CSV file has no room for remarks but its first cell, so they stand there."""
    preparation = run.data.preparation
    if name == "W":
        (W, b), steps = folded(run), preparation.steps_before_affine
        heading = " ".join(["z = W x + b" + ". First:" * bool(steps), *steps])
        inputs = list(zip(preparation.input_names, W.T, strict=True))
        return Sheet.around(name, {_heading(run, heading): coordinate_names(run)}, inputs, {"b": b})
    names = preparation.feature_names
    is_plain = not preparation.steps_before_affine and not _linear_steps(run)
    heading = _heading(run, name if is_plain else f"{name} of the features {_prepared(run)}")
    rows, matrix = (
        (names, run.solution.matrix) if name == "M" else (coordinate_names(run), run.solution.components)
    )
    return Sheet.of(name, [heading, *names], [list(rows), *matrix.T])


def metric_sheets(run: FitResult) -> list[Sheet]:
    sheets = [matrix_sheet(run, name) for name in "MLW"]
    arrays, preparation = metric_arrays(run), run.data.preparation
    if "M_per_class" in arrays:
        names, matrices = preparation.feature_names, arrays["M_per_class"]
        rows = [np.repeat(arrays["class_names"], len(names)), list(names) * len(matrices)]
        sheets.append(
            Sheet.of(
                "M_per_class", ["class", "feature", *names], [*rows, *matrices.reshape(-1, len(names)).T]
            )
        )
    about = [sentence for sentence in explanation(run) if not sentence.startswith("M_raw")]
    lines = [line for sentence in about for line in textwrap.wrap(sentence, 150, break_on_hyphens=False)]
    return [*sheets, Sheet.of("About", ["How to use this metric"], [lines])]


def _heading(run: FitResult, text: str) -> str:
    text = textwrap.shorten(text, _LONGEST_HEADING, placeholder=" ... (the .npz export has every step)")
    return text + " (global metric)" * (run.class_components is not None)


def _has_raw(run: FitResult) -> bool:
    return len(run.data.preparation.input_columns) <= max(_WIDEST_RAW, run.data.features.shape[1])


def _linear_steps(run: FitResult) -> list[str]:
    is_standard, has_axes = (
        run.settings.preparation.scale == "standard",
        run.data.preparation.axes is not None,
    )
    return ["standardising"] * is_standard + ["PCA"] * has_axes


def _prepared(run: FitResult) -> str:
    preparation = run.data.preparation
    steps = [
        *["filling in missing cells"] * preparation.had_missing,
        *["coding categories as 0/1"] * bool((preparation.input_categories >= 0).any()),
        *["scaling rows to length 1"] * preparation.unit_length,
        *_linear_steps(run),
    ]
    return "after " + " and ".join(steps) if steps else "as they stand"
