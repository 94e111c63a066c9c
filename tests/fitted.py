"""Small fits, and the impostors of a metric counted by plain loops."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.edits.edit import relabel
from lmnn_core.data.edits.edited_dataset import edited, with_new_rows
from lmnn_core.data.loading import load_dataset
from lmnn_core.pipeline.calibration import Calibration
from lmnn_core.run.assessing import assessed
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings


def blobs(classes, features, rows_each=12, apart=1.0, class_names=None, feature_names=None):
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), rows_each)
    values = apart * random.normal(size=(classes, features))[labels]
    values += random.normal(size=values.shape)
    named = labels if class_names is None else np.array(class_names)[labels]
    return dataset_from_arrays(values, named, feature_names=feature_names)


def fit(dataset, **settings):
    return run_fit(FitRequest(dataset, FitSettings(**settings)))


@cache
def sample(name):
    return load_dataset(f"sample:{name}")


@cache
def fitted(name, **solver):
    return fit(sample(name), solver=SolverSettings(**solver))


@cache
def fitted_on(feature_map, **changes):
    """Iris, roughly."""
    settings = FitSettings().changed(feature_map=feature_map, scale="standard", ridge=1.0, tol=0.05)
    return run_fit(FitRequest(sample("iris"), settings.changed(**changes)))


@cache
def busy_run(feature_map):
    """Iris with an edit, new rows and an assessment, so that every panel has something to show."""
    iris = sample("iris")
    dataset = edited(with_new_rows(iris, iris.values[:2] * [[1], [9]]), relabel([5], "virginica"))
    settings = fitted_on("linear").settings
    rough = assessed(run_fit(FitRequest(dataset, settings)), with_subsets=True)
    if feature_map == "linear":
        return rough
    run = run_fit(FitRequest(dataset, settings.changed(feature_map=feature_map)))
    return replace(run, assessment=rough.assessment, calibration=run.calibration or Calibration())


def matrix_at(result, t):
    matrix = result.solution.matrix
    return (1 - t) * result.euclidean_scale * np.eye(len(matrix)) + t * matrix


def count_by_loops(points, labels, targets, matrix, mu):
    found = SimpleNamespace(pairs=set(), inside=set(), violation=0.0, loss=[], radius=[], nearest=[])
    for i, point in enumerate(points):
        distances = np.einsum("nd,de,ne->n", points - point, matrix, points - point)
        own = [distances[j] for j in targets[i] if j >= 0]
        strangers = np.flatnonzero(labels != labels[i])
        push = sum(np.maximum(1 + target - distances[strangers], 0).sum() for target in own)
        found.violation += push
        found.loss.append((1 - mu) * sum(own) + mu * push)
        found.radius.append(np.sqrt(max(own) + 1) if own else np.nan)
        found.nearest.append(np.sqrt(abs(distances[strangers].min())))
        for other in strangers if own else ():
            if distances[other] < max(own) + 1 - 1e-6:
                found.pairs.add((i, other))
            if distances[other] < max(own) - 1e-6:
                found.inside.add((i, other))
    return found


def count_result_by_loops(result, t):
    data = result.data
    rows = data.features[data.train], data.dataset.labels[data.train], result.solution.targets
    return count_by_loops(*rows, matrix_at(result, t), result.settings.solver.mu)
