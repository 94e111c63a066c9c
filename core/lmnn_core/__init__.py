"""Large Margin Nearest Neighbour metric learning, with a certificate of optimality."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lmnn_core import former_names
from lmnn_core.version import __version__ as __version__

if TYPE_CHECKING:
    from lmnn_core.api.estimators import LMNN, LMNNClassifier, LMNNClassifierCV
    from lmnn_core.api.models import fit_file, load_model

__all__ = ["LMNN", "LMNNClassifier", "LMNNClassifierCV", "fit_file", "load_model"]

# Imported on first use: the window has to appear before scikit-learn and numba load.
_HOMES = {
    "LMNN": "estimator",
    "LMNNClassifier": "classifier",
    "LMNNClassifierCV": "classifier_cv",
    "fit_file": "model",
    "load_model": "model",
}
former_names.register()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
