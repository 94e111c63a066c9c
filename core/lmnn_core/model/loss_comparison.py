"""Measures a metric that LMNN did not learn by LMNN's loss, beside the least that any metric can have."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lmnn_core.model.metric import Metric
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.solution import Certificate, Status
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor

# A run holds a `LossComparison`, and the window loads that record before it loads the solver.
if TYPE_CHECKING:
    from lmnn_core.geometry.compute.threads import Threads


@dataclass(frozen=True)
class LossComparison:
    loss: float  # at the metric's best multiple
    ridge: float  # in both losses: above the one asked for only where the problem is singular
    optimum: Certificate | None = None  # None if its fit was stopped before it began, or is beyond the limits
    status: Status | None = None  # of that fit

    @property
    def sentence(self) -> str:
        text = f"{self.loss:,.6g} at its best multiple"
        if (best := self.optimum) is None:
            return f"{text}; LMNN's optimum was not found"
        reached = "LMNN's optimum is" if self.status == Status.OPTIMAL else "LMNN, cut short, reached"
        return f"{text}; {reached} {best.objective:,.6g} (lower bound {best.lower_bound:,.6g})"


def at_best_multiple(
    rows: Floats,
    labels: Ints,
    targets: Ints,
    components: Floats,
    settings: SolverSettings,
    threads: "Threads",
) -> tuple[float, LossComparison]:
    """Gives the multiple of LᵀL that has the least loss, and that loss."""
    from lmnn_core.geometry.distances import padded
    from lmnn_core.geometry.scale import best_scale
    from lmnn_core.geometry.triplets import Triplets
    from lmnn_core.solvers.problem import ridge_term

    ridge, penalty = ridge_term(rows, labels, targets, components, _unrestricted(settings))
    triplets, mu = Triplets.of(labels, targets), settings.mu
    points = padded((rows[triplets.order] - rows[0]) @ components.T)
    pull = (1 - mu) * float(triplets.target_distances(points).clip(min=0).sum()) + penalty
    best = best_scale(points, triplets, pull / mu, threads)
    return best.scale, LossComparison(float(best.scale * pull + mu * best.violation), ridge)


def beside_optimum(
    comparison: LossComparison, training: Training, metric: Metric, settings: SolverSettings, monitor: Monitor
) -> LossComparison:
    """Solves the programme on the metric's own columns and targets."""
    from lmnn_core.solvers.fitting import fit_metric

    rows = metric.parts[0].feature_map.transform(training.features)
    try:
        monitor.step("Finding the least possible loss, to compare with")
        fitted = fit_metric(
            rows, training.target.labels, _unrestricted(settings), monitor.quiet(), metric.targets
        )
    except (Cancelled, InputError):  # the metric itself is done, and must not be lost
        return comparison
    return replace(comparison, optimum=fitted.solution.certificate, status=fitted.solution.status)


def _unrestricted(settings: SolverSettings) -> SolverSettings:
    return replace(settings, solver="native", passes=1, diagonal=False, n_components=None)
