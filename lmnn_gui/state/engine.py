"""Calls the engine for the window. These calls run on worker threads, and import it on first use."""

from dataclasses import replace
from importlib import import_module
from math import log
from threading import Lock

from threadpoolctl import threadpool_limits

from lmnn_core import warm_up as kernels
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.solution import SolverProgress
from lmnn_core.utils import wording
from lmnn_core.utils.monitor import Monitor, Step

_GETTING_READY = "Getting the solver ready, which takes longest on the first launch"
_warming_up = Lock()


def import_libraries() -> None:
    for module in (
        "run.experiment",
        "run.assessing",
        "run.reasons",
        "analysis.timeline_scan",
        "data.reading_steps",
    ):
        import_module(f"lmnn_core.{module}")
    import_module("pandas")  # which pyarrow would import on whichever thread comes first
    # For good: threadpoolctl heeds only the first Qt thread that asks, and BLAS's pool fights the fit's.
    threadpool_limits(1, "blas")


def warm_up(monitor: Monitor) -> None:
    with _warming_up:
        monitor.step(_GETTING_READY)
        kernels.warm_up(monitor)
    kernels.warm_up_the_rest(monitor)  # which a fit need not wait for


def fit(request: FitRequest, monitor: Monitor, warm: FitResult | None = None) -> FitResult:
    """Call `run_fit`, with a `Step` for each round of the solver."""
    monitor.step("Fitting" if request.settings.auto_budget is None else "Auto is trying settings")
    from lmnn_core.run import experiment

    def report(event: object) -> None:
        monitor.report(event)
        if isinstance(event, SolverProgress):
            monitor.report(_describe(event, request.settings.solver))

    # Waiting here keeps Stop answering, and the compiler's time out of the run's.
    while not _warming_up.acquire(timeout=0.05):
        monitor.step(_GETTING_READY)
    _warming_up.release()
    return experiment.run_fit(request, replace(monitor, report=report), warm)


def compare(request: CompareRequest, monitor: Monitor) -> Comparison:
    from lmnn_core.evaluation.compare.comparison import run_comparison

    return run_comparison(request, monitor)


def _describe(progress: SolverProgress, solver: SolverSettings) -> Step:
    certificate = progress.history[-1].certificate
    passes = max(solver.passes, progress.pass_number)  # Auto may choose more than were set
    name = f"Fitting, pass {progress.pass_number}" if passes > 1 else "Fitting"
    if solver.n_components is not None:
        return Step(f"{name}: loss {certificate.objective:,.1f}")
    # The gap shrinks by about the same factor in each round.
    closed = log(max(certificate.gap, solver.tol)) / log(solver.tol) if solver.tol < 1 else 1
    gap = wording.percent_at_most(certificate.gap)
    return Step(
        f"{name}: within {gap} of optimal, aiming for {100 * solver.tol:g}%",
        (progress.pass_number - 1 + closed) / passes,
    )
