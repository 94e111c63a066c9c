"""One pass over the folds, which gives every figure of an assessment but the subsets."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.limits import check_memory
from lmnn_core.data.prepare.folds import only_rows
from lmnn_core.data.prepare.splits import usable_rows
from lmnn_core.evaluation.assessment.folds import FoldModel, plan_folds
from lmnn_core.evaluation.assessment.importance import importance_of, measure_losses
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.assessment.second_vote import FoldVote, vote_again
from lmnn_core.evaluation.scoring import plain_vote, standardised
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import remoteness
from lmnn_core.settings import FitSettings
from lmnn_core.utils.monitor import SILENT, Monitor

_SHARE_OF_FOLDS = 0.9  # of the time; the second vote takes the rest
_TABLES_OF_CHANCES = 3  # that the second vote holds at once


def assess(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Assessment:
    """Over all rows, whatever the split. Reports `Step`s, and Stop raises `Cancelled`."""
    rows = usable_rows(dataset, settings.preparation.missing)
    dataset, seed, quiet = only_rows(dataset, rows), settings.split.seed, monitor.quiet()
    folds, monitor = plan_folds(dataset, seed), monitor.timed()
    work = f"Cross-fitting {len(rows):,} rows of {len(dataset.class_names):,} classes"
    check_memory(
        work, _TABLES_OF_CHANCES * len(rows) * len(dataset.class_names), "Keep fewer rows or classes."
    )
    chances = np.empty((len(rows), len(dataset.class_names)))
    plain, distances, losses, votes = np.empty(len(rows), np.int64), np.empty(len(rows)), [], []
    with Threads(settings.solver.n_jobs, quiet) as threads:
        for number, (kept, held) in enumerate(folds):
            text = f"Cross-fitting: fold {number + 1} of {len(folds)}"
            monitor.step(text, _SHARE_OF_FOLDS * number / len(folds))
            model = FoldModel.fit(dataset, kept, settings, quiet)
            model = FoldModel(model.preparation, pipeline := model.pipeline.calibrated(quiet))
            monitor.step(text, _SHARE_OF_FOLDS * (number + 0.5) / len(folds))
            known, queries = pipeline.known, model.preparation.transform(dataset.values[held])
            chances[held] = pipeline.probabilities(queries, quiet)
            points = known.points, known.metric.transform(queries)
            votes.append(FoldVote((kept, held), *points, known.width, pipeline.class_weights))
            losses.append(measure_losses(model, dataset, (kept, held), seed + number, threads))

            standard, asked = standardised(dataset, kept, held)
            plain[held] = plain_vote(asked, standard, dataset.labels[kept], known.settings, threads)
            distances[held] = remoteness(asked, standard, threads)
        monitor.step("Cross-fitting: checking the labels", _SHARE_OF_FOLDS)
        doubts, suggested = vote_again(votes, dataset.labels, chances, threads)
    distances /= np.median(distances[distances > 0]) if distances.any() else 1.0
    importance = importance_of(dataset, losses, settings.balance)
    return Assessment(rows, chances, plain, doubts, suggested, distances, importance)
