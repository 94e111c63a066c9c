"""A fitted run for scripts: `load_model` opens one, and `fit_file` makes one."""

import io
import os
import warnings
from typing import Any

import numpy as np

from lmnn_core.data.loading import load_edited
from lmnn_core.data.new_rows import values_from_rows
from lmnn_core.project.file import Project, open_project, read_project, save_project, write_project
from lmnn_core.run.options import from_keywords
from lmnn_core.run.predictions import (
    calibrated,
    classify,
    coordinates,
    describe_rows,
    pipeline_of,
    probabilities,
)
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.run.verdict import verdict_of
from lmnn_core.utils.arrays import Floats, Texts
from lmnn_core.utils.safe_writing import Location

_MISLEADING = ("leak", "hidden_groups", "missing_code")  # notices without which a result would deceive


class Model:
    """Takes rows as they stood in the table: a DataFrame or dicts by column name, an array by position."""

    def __init__(self, run: FitResult) -> None:
        self._run = run
        certificate = run.solution.certificate if run.solution else None
        self.status_, self.gap_ = run.metric.status, run.metric.gap
        self.objective_ = run.objective
        self.lower_bound_ = certificate.lower_bound if certificate else None

    def transform(self, rows: Any) -> Floats:
        """Coordinates in which plain distance is the learned one."""
        return coordinates(self._run, self._values(rows))

    def predict(self, rows: Any) -> Texts:
        """Each row's class, as text."""
        return self.classes_[classify(self._run, self._values(rows))]

    @property
    def classes_(self) -> Texts:
        return np.array(self._run.data.dataset.class_names, dtype=object)

    @property
    def verdict_(self) -> str:
        """The test error, beside that of a plain vote and of guessing, as `lmnn fit` words it."""
        return verdict_of(self._run).text

    @property
    def notices_(self) -> list[str]:
        """What the reading assumed, and what the fit met."""
        return [notice.text for notice in self._run.notices]

    def predict_proba(self, rows: Any) -> Floats:
        """A column for each of `classes_`. The first call may take a few fits' time, to calibrate."""
        values, self._run = self._values(rows), calibrated(self._run)
        return probabilities(self._run, values)

    def novelty(self, rows: Any) -> Floats:
        """The share of known rows that are nearer to their neighbours. Above 0.99, a row is unfamiliar."""
        values, self._run = self._values(rows), calibrated(self._run)
        return describe_rows(self._run, values).novelty

    def kneighbors(self, rows: Any, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The learned distances to the nearest training rows, and those rows' numbers in their file."""
        data = self._run.data
        queries = data.preparation.transform(self._values(rows))
        distances, found = pipeline_of(self._run).neighbours(queries, n_neighbors)
        numbers = data.dataset.row_numbers[data.train[found]]
        return (distances, numbers) if return_distance else numbers

    def save(self, path: Location) -> None:
        """As a .lmnn file, for the window, `lmnn export`, `lmnn apply` and `load_model`."""
        save_project(Project.of_run(self._run), path)

    def __repr__(self) -> str:
        objective = "" if self.objective_ is None else f", objective {self.objective_:.6g}"
        return f"<LMNN model of {self._run.data.dataset.name}: {self.status_}{objective}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """As the bytes of its .lmnn file, which every later release opens."""
        stream = io.BytesIO()
        write_project(Project.of_run(self._run), stream)
        return _unpickled, (stream.getvalue(),)

    def _values(self, rows: Any) -> Floats:
        dataset = self._run.data.dataset
        values, notices = values_from_rows(rows, dataset.features, dataset)
        for notice in notices:
            if notice.code != "by_position":  # which is what an array asks for
                warnings.warn(notice.text, stacklevel=3)
        return values


def _unpickled(content: bytes) -> Model:
    return Model(read_project("The pickled model", io.BytesIO(content)).run())


def load_model(path: Location, run: int | None = None) -> Model:
    """Opens a .lmnn file. `run` counts from 1; without it, the run that was on show is taken."""
    return Model(open_project(path).run(run))


def fit_file(source: Location, *, edits: Any = None, **options: Any) -> Model:
    """Reads, splits, prepares and fits as `lmnn fit` does. docs/commands.md lists the options."""
    from lmnn_core.run.experiment import run_fit

    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise TypeError(f"fit_file takes a path, not a {kind}. For rows in memory, use LMNNClassifierCV.")
    reading, settings = from_keywords(options)
    dataset = load_edited(source, reading, edits)
    for notice in dataset.notices:
        if notice.code in _MISLEADING:
            warnings.warn(notice.text, stacklevel=2)
    return Model(run_fit(FitRequest(dataset, settings)))
