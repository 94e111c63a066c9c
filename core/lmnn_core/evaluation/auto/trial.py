"""What a run remembers of Auto's search."""

from dataclasses import dataclass

from lmnn_core.settings import FitSettings


@dataclass(frozen=True)
class Trial:
    """Settings that Auto tried, and their error in cross-validation inside the training rows."""

    settings: FitSettings
    error: float
