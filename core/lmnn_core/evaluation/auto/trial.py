"""What a run remembers of Auto's search."""

from dataclasses import dataclass

from lmnn_core.settings import FitSettings


@dataclass(frozen=True)
class Trial:
    """Settings that Auto tried, and how they did in cross-validation inside the training rows."""

    settings: FitSettings
    error: float
    balanced_error: float | None = None  # the mean of the errors within the classes
    brier: float | None = None  # the mean squared error of the probabilities, where those were compared
