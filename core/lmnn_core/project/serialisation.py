"""Records to JSON and back, by their fields' names. A field with a default may be absent from a file.

So a new field of a stored record needs only a default, and a line in docs/file-format.md.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args, get_origin

import numpy as np
from cattrs import BaseValidationError, Converter, transform_error
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from cattrs.v import format_exception

from lmnn_core.choices import MAPS, NUMBER_RULES, RULES, name_of
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.model.maps.feature_map import FeatureMap
from lmnn_core.model.pipeline import Calibration, Rule
from lmnn_core.preprocessing.steps import STEPS, Step
from lmnn_core.project.archive import Damaged
from lmnn_core.project.legacy.files import FORMER_RULES
from lmnn_core.run.result import FitResult
from lmnn_core.utils.declarations import Choice
from lmnn_core.utils.errors import InputError

_Record = TypeVar("_Record")
_StandIns = Mapping[Any, Callable[[Any], Any]]  # for records that several others share: to an index, or back
_TABLES: dict[Any, Mapping[str, Choice]] = {FeatureMap: MAPS, Rule: RULES | NUMBER_RULES | FORMER_RULES}
_KINDS = (*_TABLES, Step)  # their records state a "kind"
# The fields whose keys in the file have another name.
KEYS: dict[type, dict[str, str]] = {
    Assessment: {"probabilities": "chances"},
    Calibration: {"temperature": "width", "rows": "held"},
    FitResult: {"loss_comparison": "yardstick"},
}
_SHARED_BYTES = 2**16  # from which equal arrays are stored once
_PLAIN = {str: "text", int: "a whole number", bool: "true or false"}


def to_tree(record: object, stand_ins: _StandIns) -> dict[str, Any]:
    """Gives dicts, lists and plain values, with the arrays still in place."""
    converter = Converter()
    for shared, index_of in stand_ins.items():
        converter.register_unstructure_hook(shared, index_of)
    for kind in (str, int, bool):
        converter.register_unstructure_hook(kind, kind)  # a setting may be one of numpy's scalars
    converter.register_unstructure_hook(float, lambda x: float(x) if math.isfinite(x) else str(x))
    converter.register_unstructure_hook_factory(
        _is_array, lambda kind: lambda array: np.asarray(array, _dtype(kind))
    )
    converter.register_unstructure_hook_factory(
        _KINDS.__contains__,
        lambda kind: lambda each: {"kind": _kind_of(each, kind), **converter.unstructure(each)},
    )
    converter.register_unstructure_hook_factory(
        KEYS.__contains__, lambda kind: make_dict_unstructure_fn(kind, converter, **_renamed(kind))
    )
    tree: dict[str, Any] = converter.unstructure(record)
    return tree


def set_arrays_aside(tree: Any, place: str, members: dict[str, Any]) -> Any:
    """Each array goes to `members`, named after its place, and leaves that name in the tree."""
    if isinstance(tree, np.ndarray):
        if tree.nbytes >= _SHARED_BYTES and (twin := _twin(tree, members)):
            return twin
        # Texts are JSON, since an array of text is as wide as its longest cell in every row.
        name = f"{place}.json" if tree.dtype.hasobject else f"{place}.npy"
        members[name] = (
            list(map(str, tree))
            if tree.dtype.hasobject
            else tree.astype(tree.dtype.newbyteorder("<"), copy=False)
        )
        return name
    if isinstance(tree, list | tuple):
        return [set_arrays_aside(each, f"{place}/{index}", members) for index, each in enumerate(tree)]
    if isinstance(tree, dict):
        # Their names may be any text, so can't name a member.
        is_users = place.endswith(("/notes", "/asides", "/thumbnails"))
        return {
            key: set_arrays_aside(each, f"{place}/{index if is_users else key}".lstrip("/"), members)
            for index, (key, each) in enumerate(tree.items())
        }
    return tree


def _twin(array: Any, members: Mapping[str, Any]) -> str | None:
    """Finds a member with the same numbers, as when two runs have the same axes."""
    for name, other in members.items():
        is_alike = isinstance(other, np.ndarray) and (other.shape, other.dtype) == (array.shape, array.dtype)
        if is_alike and np.array_equal(other, array, equal_nan=True):
            return name
    return None


def from_tree(tree: Any, record: type[_Record], members: Mapping[str, Any], stand_ins: _StandIns) -> _Record:
    """Keys that a later release has added are passed over."""
    converter = Converter()
    converter.register_structure_hook_func(stand_ins.__contains__, lambda index, kind: stand_ins[kind](index))
    for kind in _PLAIN:
        converter.register_structure_hook(kind, _plain)
    converter.register_structure_hook_func(_is_array, lambda name, kind: _array(members, name, _dtype(kind)))
    converter.register_structure_hook_func(
        _KINDS.__contains__, lambda each, kind: converter.structure(each, _class_of(each["kind"], kind))
    )
    converter.register_structure_hook_factory(
        KEYS.__contains__, lambda kind: make_dict_structure_fn(kind, converter, **_renamed(kind))
    )
    try:
        return converter.structure(tree, record)
    except BaseValidationError as error:
        cause, _, place = transform_error(error, "", _cause)[0].rpartition(" @ ")
        raise Damaged(f"at {place.lstrip('.')}, {cause}") from error


def _is_array(kind: Any) -> bool:
    return get_origin(getattr(kind, "__value__", kind)) is np.ndarray


def _dtype(kind: Any) -> Any:
    last = get_args(kind)[-1]  # dtype[scalar], or the scalar itself where numpy keeps NDArray as an alias
    scalar = (get_args(last) or (last,))[0]
    return None if scalar is Any else scalar  # `Outcomes` keep their own


def _plain(value: object, kind: type) -> object:
    if kind in _PLAIN and type(value) is not kind:  # the others are enums of text, which check themselves
        raise Damaged(f"{value!r:.40} is not {_PLAIN[kind]}")
    return kind(value)


def _array(members: Mapping[str, Any], name: Any, dtype: Any) -> Any:
    if isinstance(name, np.ndarray):  # left in place, in a pickle
        return name
    if (member := members.get(name)) is None:
        raise Damaged(f"{name} is missing")
    if dtype is np.object_:
        if not (isinstance(member, list) and set(map(type, member)) <= {str}):
            raise Damaged(f"{name} is not a list of texts")
        return np.asarray(member, dtype)
    allowed = (dtype,) if dtype else (np.int64, np.float64)
    if not (isinstance(member, np.ndarray) and member.dtype.type in allowed):
        raise Damaged(f"{name} is not an array of {' or '.join(np.dtype(each).name for each in allowed)}")
    dtype = member.dtype.type
    return np.asarray(member, dtype)


def _renamed(kind: type) -> dict[str, Any]:
    return {field: override(rename=key) for field, key in KEYS[kind].items()}


def _kind_of(record: Any, base: Any) -> str:
    return str(record.kind) if base is Step else name_of(record, _TABLES[base])


def _class_of(name: str, base: Any) -> Any:
    if name not in (names := STEPS if base is Step else _TABLES[base]):
        raise Damaged(f"{name!r:.40} is not one of {', '.join(names)}")
    return STEPS[name] if base is Step else _TABLES[base][name].load()


def _cause(error: BaseException, kind: type | None) -> str:
    return (
        str(error).rstrip(".") if isinstance(error, Damaged | InputError) else format_exception(error, kind)
    )
