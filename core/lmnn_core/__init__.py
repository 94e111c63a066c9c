"""Large Margin Nearest Neighbour metric learning, with a certificate of optimality."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lmnn_core.project import legacy
from lmnn_core.version import __version__ as __version__

if TYPE_CHECKING:
    from lmnn_core.api.estimators import (
        LMNN,
        LMNNClassifier,
        LMNNClassifierCV,
        LMNNRegressor,
        LMNNRegressorCV,
    )
    from lmnn_core.api.models import fit_file, load_model

__all__ = [
    "LMNN",
    "LMNNClassifier",
    "LMNNClassifierCV",
    "LMNNRegressor",
    "LMNNRegressorCV",
    "fit_file",
    "load_model",
]

# Imported on first use: the window has to appear before scikit-learn and numba load.
_HOMES = {
    "LMNN": "estimators",
    "LMNNClassifier": "estimators",
    "LMNNClassifierCV": "estimators",
    "LMNNRegressor": "estimators",
    "LMNNRegressorCV": "estimators",
    "fit_file": "models",
    "load_model": "models",
    "model_from_bytes": "models",  # for pickles
}
legacy.register_former_modules()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{_HOMES[name]}"), name)
