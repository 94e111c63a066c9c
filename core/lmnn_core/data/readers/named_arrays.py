"""Finds the features, the labels and the split among a file's named arrays."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.inference.vocabulary import CLASS_NAMES, words_of
from lmnn_core.data.limits import check_cells, check_size
from lmnn_core.data.table import Cells, Table, distinct_names, locate, numbered, reread
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted

Array = NDArray[Any]
Arrays = Mapping[str, Array]
AxisNames = Sequence[Sequence[str] | None]  # for each axis of a matrix

_FEATURE_STEMS = {"x", "fea", "feat", "feats", "features", "data", "meas", "images", "inputs", "samples"}
_LABEL_STEMS = CLASS_NAMES | {"y", "t", "l", "species"}
_NAME_STEMS = {"featurenames", "columns", "varnames", "names"}
TELLING_STEMS = _FEATURE_STEMS | _LABEL_STEMS
_SPLITS = {
    "train": "training|train|trn|tr",
    "validation": "validation|valid|val|va",
    "test": "testing|test|tst|te",
}


def stem_of(key: str) -> str:
    return _parse(key)[0]


def _split_of(key: str) -> str:
    return _parse(key)[1]


def _parse(key: str) -> tuple[str, str]:
    """Splits a name into stem and split: 'xTr', 'train_x' and 'train.X' all give ('x', 'train')."""
    field, whole = (re.sub(r"[\W_]", "", text.lower()) for text in (key.rpartition(".")[2], key))
    for text in (field, whole):
        for split, words in _SPLITS.items():
            if match := re.fullmatch(f"(?:{words})(.*)|(.*?)(?:{words})", text):
                stem = match[1] or match[2] or ""
                if stem in TELLING_STEMS or not stem:
                    return stem, split
    last = "".join(words_of(key)[-1:])  # as in wineInputs and wineTargets
    return last if len(last) > 3 and last in TELLING_STEMS else field, "train"


def plain_arrays(name: str, content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays of numbers or text, also inside structs."""
    for key, value in content.items():
        if key.startswith("__") or key == "_ObjectMetadata":
            continue
        if isinstance(value, Mapping):
            yield from plain_arrays(name, value, f"{prefix}{key}.")
            continue
        if hasattr(value, "toarray"):
            check_cells(name, math.prod(value.shape))
            value = value.toarray()
        if isinstance(value, list) and all(np.size(item) <= 1 for item in value):
            value = np.array([np.ravel(item)[0] if np.size(item) else "" for item in value])
        if not isinstance(value, np.ndarray):
            continue
        if value.dtype.names:
            yield from plain_arrays(name, {field: value[field] for field in value.dtype.names}, prefix)
        elif value.dtype.kind in "biufUS" and value.size > 1:
            yield (
                prefix + key,
                np.char.strip(value.squeeze().astype(str)) if value.dtype.kind in "US" else value.squeeze(),
            )


def table_of_variables(
    name: str, arrays: Arrays, options: ReadOptions, axes: Mapping[str, AxisNames] | None = None
) -> Table:
    parts = [key for key, array in arrays.items() if _could_be_features(key, array)]
    if options.part and options.part in arrays and options.part not in parts:
        return _table_of_vectors(name, {options.part: arrays[options.part]})
    if options.part is not None and options.part not in parts:
        raise InputError(
            f"{name} has no matrix {quoted(options.part)}. It has {listed(parts, 20) or 'none'}."
        )
    is_all_vectors = len(arrays) > 2 and {array.shape[1:] for array in arrays.values()} == {()}
    if not parts or (is_all_vectors and len(set(map(len, arrays.values()))) == 1):
        return _table_of_vectors(name, arrays)

    ranks = {
        key: (bool(_labels_for(key, arrays)), _split_of(key) == "train", stem_of(key) in _FEATURE_STEMS)
        for key in parts
    }
    part = options.part or max(parts, key=lambda key: (ranks[key], arrays[key].size))
    label = _labels_for(part, arrays, options.label)
    pairs, unlabelled = _with_other_splits(part, label, parts, arrays)
    table = _stacked(name, arrays, pairs, options.transpose, (axes or {}).get(part, ()))
    table.parts, table.part = tuple(parts), part
    if label:
        rivals = [key for key in parts if key != part and ranks[key] == ranks[part] and options.part is None]
        _report_choice(table, arrays, part, label, rivals, options)
    elif any(stem_of(key) in _LABEL_STEMS for key in arrays) and not options.labels_source:
        sizes = [f"{key} is {' × '.join(map(str, array.shape))}" for key, array in arrays.items()]
        table.problem = (
            f"In {name}, no vector of labels has one entry for each sample: {', '.join(sizes[:8])}."
        )
    if unlabelled:
        table.findings.add("no_class", f"Left out, for want of labels of its length: {listed(unlabelled)}.")
    return table


def _with_other_splits(
    part: str, label: str | None, parts: Sequence[str], arrays: Arrays
) -> tuple[dict[str, str | None], list[str]]:
    """The labels' name for each split of `part`, and the splits that are left out for having none."""
    pairs = {part: label}
    if _split_of(part) == "train":
        for split in ("validation", "test"):
            pairs |= {key: _labels_for(key, arrays) for key in parts if _parse(key) == (stem_of(part), split)}
    unlabelled = [key for key, labels in pairs.items() if label and not labels]
    return {key: labels for key, labels in pairs.items() if key not in unlabelled}, unlabelled


def has_named_labels(part: str, arrays: Arrays) -> bool:
    return _could_be_features(part, arrays[part]) and stem_of(_labels_for(part, arrays) or "") in _LABEL_STEMS


def _could_be_features(key: str, array: Array) -> bool:
    is_matrix = array.ndim > 1 and stem_of(key) not in _LABEL_STEMS
    return array.dtype.kind != "U" and (is_matrix or stem_of(key) in _FEATURE_STEMS)


def _labels_for(part: str, arrays: Arrays, wanted: str | None = None) -> str | None:
    """The array that has a class for each sample of `part`: a vector, or a 0/1 matrix with a telling name."""

    def fits(key: str, array: Array) -> bool:
        if key == part or stem_of(key) in _NAME_STEMS or _split_of(key) != _split_of(part):
            return False
        is_one_hot = array.ndim == 2 and stem_of(key) in _LABEL_STEMS and np.isin(array, (-1, 0, 1)).all()
        ends = arrays[part].shape[0], arrays[part].shape[-1]
        return bool(array.ndim == 1 or is_one_hot) and max(array.shape) in ends

    fitting = [key for key, array in arrays.items() if fits(key, array)]
    if wanted is not None and (index := locate([wanted], fitting)[0]) is not None:
        return fitting[index]
    named = [key for key in fitting if stem_of(key) in _LABEL_STEMS]
    repeating = [key for key in fitting if 2 * len(np.unique(arrays[key])) <= len(arrays[key])]
    return next(iter(named + repeating), None)


def _stacked(
    name: str, arrays: Arrays, pairs: Mapping[str, str | None], transpose: bool | None, axes: AxisNames
) -> Table:
    """Stacks the splits into one table. `pairs` names each one's features and labels, training first."""
    part, label = next(iter(pairs.items()))
    classes = {key: _classes(arrays[labels]) for key, labels in pairs.items() if labels}
    turned = [key for key in pairs if _is_by_columns(key, arrays[key], classes.get(key), transpose)]
    blocks = [np.moveaxis(arrays[key], -1, 0) if key in turned else arrays[key] for key in pairs]
    if len({block.shape[1:] for block in blocks}) > 1:
        raise InputError(f"In {name}, {listed(pairs)} differ in their number of features.")
    shape, width = blocks[0].shape[1:], math.prod(blocks[0].shape[1:])
    check_size(name, sum(map(len, blocks)), width)
    matrix = np.concatenate(blocks).reshape(-1, width)

    samples, features = (axes[::-1] if turned else axes) if len(axes) == 2 else (None, None)
    features = _stored_names(arrays, width) or features
    table = matrix_table(matrix, features or [f"x{i + 1}" if label else numbered(i) for i in range(width)])
    table.has_names, table.is_transposed = bool(features), bool(turned and transpose)
    if label:
        append_column(table, label, np.concatenate(list(classes.values())), Role.CLASS)
        _append_notes(table, arrays, used=(label, part))
    elif stem_of(part) not in _FEATURE_STEMS - {"data"}:
        table.declared = {}  # it may be a whole table, with its ids and its class
    if samples and len(samples) == len(matrix):
        _prepend_row_names(table, samples)
    is_test = np.repeat([key != part and _split_of(key) == "test" for key in pairs], list(map(len, blocks)))
    table.is_test = is_test if is_test.any() else None
    table.image_layout = np.arange(width).reshape(shape) if len(shape) == 2 else None
    return table


def _is_by_columns(key: str, block: Array, classes: Array | None, transpose: bool | None) -> bool:
    """Whether the samples lie along the last axis: by the labels, else the user, else the toolbox's habit."""
    if classes is not None and block.shape[0] != block.shape[-1]:
        return len(block) != len(classes)
    return key in ("xTr", "xVa", "xTe") if transpose is None else transpose


def _stored_names(arrays: Arrays, width: int) -> list[str]:
    found = (
        array for key, array in arrays.items() if stem_of(key) in _NAME_STEMS and array.shape == (width,)
    )
    return list(next(found, np.empty(0)).astype(str).tolist())


def _append_notes(table: Table, arrays: Arrays, used: Sequence[str]) -> None:
    for key, array in arrays.items():
        if array.shape == table.row_numbers.shape and key not in used and stem_of(key) not in _NAME_STEMS:
            append_column(table, key, array, Role.NOTE)


def _prepend_row_names(table: Table, names: Sequence[str]) -> None:
    """Puts them in the first column, where a transposed table has its features' names."""
    table.declared = {0: Role.NOTE} | {index + 1: role for index, role in table.declared.items()}
    table.names = distinct_names(["row name", *table.names])
    table.columns = [_cells(names), *table.columns]


def _classes(labels: Array) -> Array:
    if labels.ndim == 1:
        return labels
    is_member = (labels if labels.shape[0] >= labels.shape[1] else labels.T) > 0
    return np.where(is_member.sum(axis=1) == 1, is_member.argmax(axis=1) + 1, np.nan)


def _report_choice(
    table: Table, arrays: Arrays, part: str, label: str, rivals: list[str], options: ReadOptions
) -> None:
    text = f"The features are read from {quoted(part)}, and the classes from {quoted(label)}."
    shape = arrays[part].shape
    if is_square := len(shape) == 2 and shape[0] == shape[1] and part != "xTr" and options.transpose is None:
        text += " The matrix is square, and its rows are taken as the samples."
    if rivals:
        text += f" The features could also be {listed(rivals)}."
    is_label_sure = (
        options.label is not None
        or stem_of(label) in _LABEL_STEMS
        or Role.NOTE not in table.declared.values()
    )
    remedy = reread(f"Read {quoted(rivals[0], 30)}", part=rivals[0]) if rivals else None
    table.findings.add("part_guessed", text, remedy, doubt=bool(rivals) or is_square or not is_label_sure)


def _table_of_vectors(name: str, arrays: Arrays) -> Table:
    length = max(map(len, arrays.values()), default=0)
    vectors = {key: array for key, array in arrays.items() if array.shape == (length,)}
    if not vectors:
        raise InputError(
            f"{name} holds no table or matrix of features. Save a numeric matrix X and a vector of labels Y."
        )
    check_size(name, length, len(vectors))
    return Table(
        distinct_names(vectors), [_cells(array) for array in vectors.values()], np.arange(1, length + 1)
    )


def _cells(values: Array | Sequence[str]) -> Cells:
    array = np.asarray(values)
    native = np.float32 if array.dtype in (np.bool_, np.float16) else array.dtype.newbyteorder("=")
    return pa.chunked_array([array.astype(native, copy=False)])


def matrix_table(matrix: Array, names: Sequence[str]) -> Table:
    """Makes a table in which every column is a numeric feature."""
    return Table(
        distinct_names(names),
        [_cells(column) for column in matrix.T],
        np.arange(1, len(matrix) + 1),
        declared=dict.fromkeys(range(matrix.shape[1]), Role.NUMERIC),
    )


def append_column(table: Table, name: str, values: Array | Sequence[str], role: Role) -> None:
    table.append(name, _cells(values), role)
    table.names = distinct_names(table.names)
