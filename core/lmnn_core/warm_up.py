"""Compiles ahead of the user's first fit. `python -m lmnn_core.warm_up` does so once for each installation.

The engine is imported late, so that a launch with nothing to compile costs next to no time.
"""

import hashlib
import os
import platform
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from lmnn_core.utils.monitor import SILENT, Monitor

_PACKAGE = Path(__file__).parent


def warm_up(monitor: Monitor = SILENT) -> None:
    """Loads the kernels of a first fit, its verdict and its timeline, compiling those not on disk."""
    from lmnn_core.analysis.timeline_scan import compute_timeline
    from lmnn_core.data.loading import load_dataset
    from lmnn_core.run.assessing import fit_and_judge
    from lmnn_core.run.presets import PAPER, recommended
    from lmnn_core.run.result import FitRequest

    quiet, iris = monitor.quiet(), load_dataset("sample:iris")
    for settings in (PAPER, recommended(iris)):
        compute_timeline(fit_and_judge(FitRequest(iris, settings), quiet), quiet)


def warm_up_the_rest(monitor: Monitor = SILENT) -> None:
    """Does the same for cross-fitting, which follows a fit unasked, and for the searches of a large table."""
    import numpy as np

    from lmnn_core.data.loading import load_dataset
    from lmnn_core.evaluation.assessment.cross_fitting import assess
    from lmnn_core.geometry.compute.threads import Threads
    from lmnn_core.geometry.kd_tree import FEWEST_ROWS
    from lmnn_core.model.rules.knn import vote_by_k
    from lmnn_core.run.presets import recommended

    quiet, iris = monitor.quiet(), load_dataset("sample:iris")
    assess(iris, recommended(iris), quiet)
    line = np.arange(2 * FEWEST_ROWS)  # evenly spaced, so that every vote has a tie to count
    with Threads(1, quiet) as threads:
        vote_by_k(None, line[:, None].astype(float), line % 2, 1, threads)


def compile_once() -> None:
    # The record lies where the kernels do, so that it goes when they are deleted.
    record = Path(os.environ.get("NUMBA_CACHE_DIR") or _PACKAGE / "__pycache__", "warmed-up.txt")
    installation = _describe_installation()
    with suppress(OSError):
        if record.read_bytes() == installation:
            return
    print("Compiling the solver for this computer. This takes up to a minute, once.", file=sys.stderr)
    warm_up()
    warm_up_the_rest()
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(installation)


def _describe_installation() -> bytes:
    """A digest of whatever makes numba compile again."""
    sources = sorted((str(path), path.stat().st_mtime_ns) for path in _PACKAGE.rglob("*.py"))
    facts = sources, sys.version, version("numba"), platform.machine()
    return hashlib.sha256(repr(facts).encode()).hexdigest().encode()


if __name__ == "__main__":
    try:
        compile_once()
    except KeyboardInterrupt:
        sys.exit(130)
