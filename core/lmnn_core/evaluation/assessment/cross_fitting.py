"""One pass over the folds, which gives every figure of an assessment but the subsets."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.folds import only_rows
from lmnn_core.data.prepare.splits import usable_rows
from lmnn_core.evaluation.assessment.folds import FoldModel, plan_folds
from lmnn_core.evaluation.assessment.importance import importance_of, measure_losses
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.scoring import plain_vote, standardised
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import remoteness
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.settings import FitSettings


def assess(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Assessment:
    """Over all rows, whatever the split. Reports `Step`s, and Stop raises `Cancelled`."""
    rows = usable_rows(dataset, settings.preparation.missing)
    dataset, seed, quiet = only_rows(dataset, rows), settings.split.seed, monitor.quiet()
    folds = plan_folds(dataset, seed)
    chances = np.empty((len(rows), len(dataset.class_names)))
    plain, distances, losses = np.empty(len(rows), np.int64), np.empty(len(rows)), []
    for number, (kept, held) in enumerate(folds):
        text = f"Cross-fitting: fold {number + 1} of {len(folds)}"
        monitor.step(text, number / len(folds))
        model = FoldModel.fit(dataset, kept, settings, quiet)
        model = FoldModel(model.preparation, model.pipeline.calibrated(quiet))
        monitor.step(text, (number + 0.7) / len(folds))
        queries = model.preparation.transform(dataset.values[held])
        chances[held] = model.pipeline.probabilities(queries, quiet)
        with Threads(settings.solver.n_jobs, quiet) as threads:
            known, asked = standardised(dataset, kept, held)
            plain[held] = plain_vote(
                asked, known, dataset.labels[kept], model.pipeline.known.settings, threads
            )
            distances[held] = remoteness(asked, known, threads)
            losses.append(measure_losses(model, dataset, (kept, held), seed + number, threads))
    usual = np.median(distances[distances > 0]) if distances.any() else 1.0
    return Assessment(
        rows, chances, plain, distances / usual, importance_of(dataset, losses, settings.balance)
    )
