"""Compiles ahead of the user's first fit."""

from lmnn_core.analysis.tracing import trace_result
from lmnn_core.data.loading import load_dataset
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings


def warm_up(monitor: Monitor = SILENT) -> None:
    """Loads the kernels of a plain fit and its timeline, which the first launch also compiles."""
    quiet = monitor.quiet()
    trace_result(run_fit(FitRequest(load_dataset("sample:iris"), FitSettings()), quiet), quiet)
