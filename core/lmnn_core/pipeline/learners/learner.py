"""What every entry of `choices.LEARNERS` takes and gives."""

from dataclasses import dataclass
from typing import Protocol

from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor


@dataclass(frozen=True, eq=False)
class Start:
    """What is known beforehand. A learner may pass it over."""

    targets: Ints | None = None  # in place of the Euclidean choice
    solution: Solution | None = None  # an earlier fit of the same columns


COLD = Start()


@dataclass(frozen=True, eq=False)
class Factor:
    components: Floats  # L: (r, columns)
    passes: tuple[Solution, ...] = ()  # with the certificates, from a learner that has any
    euclidean_scale: float | None = None  # the best multiple of the identity, if it was found on the way


class Learner(Protocol):
    def __call__(
        self, rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: Start
    ) -> Factor: ...
