"""Who learns a linear metric: the functions of `choices.LEARNERS`."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError, TooSlow
from lmnn_core.utils.monitor import Monitor

_NCA_ROWS, _NCA_FEATURES = 5000, 2000  # at most; about 1 GB each


@dataclass(frozen=True, eq=False)
class WarmStart:
    """What is known beforehand, which a learner may pass over."""

    targets: Ints | None = None  # in place of the Euclidean choice
    solution: Solution | None = None  # an earlier fit of the same columns


COLD = WarmStart()


@dataclass(frozen=True, eq=False)
class Factor:
    components: Floats  # L: (r, columns)
    passes: tuple[Solution, ...] = ()  # with the certificates, from a learner that has any
    euclidean_scale: float | None = None  # the best multiple of the identity, if it was found on the way


class Learner(Protocol):
    def __call__(
        self, rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: WarmStart
    ) -> Factor: ...


def lmnn(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: WarmStart) -> Factor:
    fitted = fit_metric(rows, labels, settings, monitor, start.targets, start.solution)
    return Factor(fitted.solution.components, fitted.passes, fitted.euclidean_scale)


def nca(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: WarmStart) -> Factor:
    from sklearn.neighbors import NeighborhoodComponentsAnalysis

    limits = zip(rows.shape, (_NCA_ROWS, _NCA_FEATURES), ("training rows", "features"), strict=True)
    for count, most, what in limits:
        if count > most:
            raise TooSlow(f"Too slow: NCA is run on at most {most:,} {what}, and there are {count:,}.")
    if not np.ptp(rows, axis=0).any():
        raise InputError("NCA needs a feature that varies.")
    analysis = NeighborhoodComponentsAnalysis(
        settings.n_components, random_state=0, callback=lambda *_: monitor.step("Fitting NCA")
    )
    return Factor(analysis.fit(rows, labels).components_)


def lda(rows: Floats, labels: Ints, settings: SolverSettings, monitor: Monitor, start: WarmStart) -> Factor:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    classes = np.unique(labels)
    if not any(np.ptp(rows[labels == label], axis=0).any() for label in classes):
        raise InputError("LDA needs rows that vary within a class.")
    with np.errstate(divide="ignore", invalid="ignore"):  # where the classes' means coincide
        axes = LinearDiscriminantAnalysis().fit(rows, labels).scalings_.T[: len(classes) - 1]
    return Factor(axes[: settings.n_components] if len(axes) else np.zeros((1, rows.shape[1])))
