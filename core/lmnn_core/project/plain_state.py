"""What an estimator's pickle holds: the format's version, and the same plain state as a .lmnn file."""

from collections.abc import Mapping
from typing import Any

from lmnn_core.model.metric import Metric
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.project.file import FORMAT_VERSION, check_version
from lmnn_core.project.legacy.pickles import upgrade_estimator
from lmnn_core.project.serialisation import from_tree, to_tree

_RECORDS = {"_metric": Metric, "_pipeline": Pipeline}  # the attributes that are not plain already
_VERSION = "_lmnn_format"


def to_plain_state(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The arrays stay in place, and pickle stores those that appear twice only once."""
    trees = {name: to_tree(attributes[name], {}) for name in _RECORDS if name in attributes}
    return {**attributes, **trees, _VERSION: FORMAT_VERSION}


def from_plain_state(state: dict[str, Any]) -> dict[str, Any]:
    if _VERSION not in state:
        return upgrade_estimator(state)
    state = dict(state)
    check_version("This pickle", state.pop(_VERSION))
    return state | {
        name: from_tree(state[name], kind, {}, {}) for name, kind in _RECORDS.items() if name in state
    }
