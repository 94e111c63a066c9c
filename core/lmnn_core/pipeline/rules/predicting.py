"""The class of a new row, under each decision rule."""

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.pipeline.rules.energy import least_energy
from lmnn_core.pipeline.rules.vote import vote_nearest, vote_per_class
from lmnn_core.settings import FitSettings

_BLOCK_CELLS = 4_000_000


def predict(
    queries: Floats,
    rows: Floats,
    labels: Ints,
    components: Floats,
    targets: Ints,
    class_components: Floats | None,
    settings: FitSettings,
    monitor: Monitor = SILENT,
) -> Ints:
    """`queries` and the training `rows` are prepared features. Memory does not grow with the queries."""
    solver = settings.solver
    size = _BLOCK_CELLS // (rows.shape[1] + 4 * solver.n_neighbors) + 1
    predictions = np.empty(len(queries), np.int64)
    with Threads(solver.n_jobs, monitor) as threads:
        for start in range(0, len(queries), size):
            monitor.step("Predicting classes", start / len(queries))
            block = queries[start : start + size]
            if settings.rule == "energy":
                # After several passes the training rows' targets are not Euclidean, so neither are a query's.
                is_learned = solver.passes > 1
                found, _ = least_energy(
                    block, rows, labels, components, targets, solver.mu, threads, is_learned
                )
            elif settings.rule == "per-class":
                assert class_components is not None
                found = vote_per_class(block, rows, labels, class_components, settings.voters, threads)
            else:
                points = rows @ components.T
                found = vote_nearest(block @ components.T, points, labels, settings.voters, threads)
            predictions[start : start + size] = found
    return predictions
