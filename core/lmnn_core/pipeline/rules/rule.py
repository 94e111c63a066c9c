"""What every entry of `choices.RULES` offers, and what it decides by."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

from lmnn_core.pipeline.calibration import Calibration
from lmnn_core.pipeline.metric import Metric
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice

if TYPE_CHECKING:
    from lmnn_core.geometry.compute.threads import Threads


@dataclass(frozen=True, eq=False)
class KnownRows:
    """The training rows under a metric."""

    training: Training
    metric: Metric
    settings: FitSettings
    calibration: Calibration | None = None

    @cached_property
    def points(self) -> Floats:
        return self.metric.transform(self.training.rows)

    @property
    def width(self) -> float:
        """Of the soft vote."""
        assert self.calibration, "The pipeline is not calibrated."
        return self.calibration.width

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "points"}


class Rule(Protocol):
    """A frozen dataclass of what it has learned, which is stored by its fields' names."""

    @classmethod
    def fit(cls, known: KnownRows, monitor: Monitor) -> tuple[Self, tuple[Notice, ...]]:
        """After Stop, this gives what it has reached."""

    def predict(self, known: KnownRows, queries: Floats, threads: "Threads") -> Ints:
        """`queries` are prepared features."""


def class_components(rule: Rule) -> Floats | None:
    """(classes, r, mapped columns): each class's L, from a rule that learns one."""
    return getattr(rule, "class_components", None)
