"""A fitted run for scripts: `load_model` opens one, and `fit_file` makes one."""

import html
import io
import os
import warnings
from typing import Any

import numpy as np
import pandas as pd

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.choices import MAPS, RULES
from lmnn_core.data.dataset import Pasted
from lmnn_core.data.loading import load_edited
from lmnn_core.data.new_rows import values_from_rows
from lmnn_core.evaluation.permutation import USUAL_PERMUTATIONS
from lmnn_core.model.pipeline import LEVEL
from lmnn_core.model.plausible import plausible_classes
from lmnn_core.model.training import calibrated, with_probabilities
from lmnn_core.preprocessing.columns import features_by_column
from lmnn_core.project.file import open_project, read_project, save_run, write_project
from lmnn_core.project.project import Project
from lmnn_core.run.options import from_keywords
from lmnn_core.run.predictions import describe_rows
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.run.verdict import verdict_of
from lmnn_core.utils.arrays import Floats, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT
from lmnn_core.utils.safe_writing import Location
from lmnn_core.utils.wording import listed

_MISLEADING = ("leak", "leak_kept", "missing_code")  # notices without which a result would deceive


class Model:
    """Takes rows as they stood in the table: a DataFrame or dicts by column name, an array by position."""

    def __init__(self, run: FitResult) -> None:
        self._run = run
        certificate = run.solution.certificate if run.solution else None
        self.status_, self.gap_ = run.metric.status, run.metric.gap
        self.objective_ = run.objective
        self.lower_bound_ = certificate.lower_bound if certificate else None

    def transform(self, rows: Any) -> Floats:
        """Gives coordinates in which plain distance is the learned one."""
        return self._run.model.transform(self._values(rows))

    def predict(self, rows: Any) -> Texts | Floats:
        """Gives each row's class, as text, or its number."""
        return outcome_view(self._run.data.dataset).cells(self._run.model.predict(self._values(rows)))

    def predict_interval(self, rows: Any, level: float = LEVEL) -> Floats:
        """Gives (rows, 2): the ends of intervals that hold this share of new rows' numbers."""
        model, values = self._run.model, self._values(rows)
        if (ends := model.intervals(values, model.predict(values), level=level)) is None:
            raise InputError("This model predicts classes, which have no interval. Use predict_proba.")
        return ends

    @property
    def classes_(self) -> Texts:
        if self._run.data.dataset.is_numeric:
            raise AttributeError("This model predicts a number, and has no classes.")
        return np.array(self._run.data.dataset.class_names, dtype=object)

    @property
    def verdict_(self) -> str:
        """The held-out error, beside that of plain distance and of guessing, as `lmnn fit` words it."""
        return verdict_of(self._run).text

    @property
    def threshold_(self) -> tuple[str, float] | None:
        """The class that is named from a probability up, and that probability."""
        found = self._run.model.threshold
        return (self._run.data.dataset.class_names[found.label], found.probability) if found else None

    def permutation_test(self, permutations: int = USUAL_PERMUTATIONS) -> float:
        """Gives the p-value, as `lmnn assess --permutations` does. The verdict and `save` keep the test."""
        from lmnn_core.run.assessing import with_permutations

        self._run = with_permutations(self._run, permutations)
        assert self._run.suited_test
        return self._run.suited_test.p_value

    @property
    def notices_(self) -> list[str]:
        """What the reading assumed, and what the fit met."""
        return [notice.text for notice in self._run.notices]

    def predict_proba(self, rows: Any) -> Floats:
        """Gives a column for each of `classes_`."""
        if self._run.data.dataset.is_numeric:
            raise InputError(
                "This model predicts a number, which has no probabilities. Use predict_interval."
            )
        values = self._values(rows)
        return with_probabilities(self._run.model).predict_proba(values)

    def plausible(self, rows: Any) -> list[tuple[str, ...]]:
        """Gives for each row the classes that can't be ruled out at 90%. The predicted one is among them."""
        if self._run.data.dataset.is_numeric:
            raise InputError("This model predicts a number, which has no classes. Use predict_interval.")
        values, model = self._values(rows), calibrated(self._run.model)
        probabilities = model.predict_proba(values)
        sets = plausible_classes(model, probabilities, model.decide(probabilities))
        return [tuple(self.classes_[is_in]) for is_in in sets]

    def explain(self, rows: Any) -> Any:
        """Gives a DataFrame of each row's contributions, by your own columns or a spectrum's bands.

        A row's add up to the probability of its predicted class, or to its number, less the average one.
        """
        import pandas as pd

        from lmnn_core.run.reasons import contributions_by_row

        values, names = self._values(rows), list(features_by_column(self._run.data.dataset))
        found = contributions_by_row(self._run, values, self._run.model.predict(values), SILENT)
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(np.reshape(list(found), (-1, len(names))), index, names)

    def novelty(self, rows: Any) -> Floats:
        """Gives the share of known rows that are nearer to their neighbours. Above 0.99 is unfamiliar."""
        return describe_rows(self._run, self._values(rows)).novelty

    def kneighbors(self, rows: Any, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Gives the learned distances to the nearest training rows, and those rows' numbers in their file."""
        data = self._run.data
        distances, found = self._run.model.kneighbors(self._values(rows), n_neighbors)
        numbers = data.dataset.row_numbers[data.train[found]]
        return (distances, numbers) if return_distance else numbers

    def save(self, path: Location, *, force: bool = False) -> None:
        """Writes a .lmnn file, for the window, `lmnn export`, `lmnn apply` and `load_model`.

        Work that was saved from the window is replaced only with `force`.
        """
        save_run(self._run, path, force=force)

    def __repr__(self) -> str:
        objective = "" if self.objective_ is None else f", objective {self.objective_:.6g}"
        return f"<LMNN model of {self._run.data.dataset.name}: {self.status_}{objective}>"

    def _repr_html_(self) -> str:
        """Gives the summary that a notebook shows."""
        dataset, settings = self._run.data.dataset, self._run.settings
        method = MAPS[settings.feature_map].title, RULES[settings.rule].title
        facts = {
            "Table": f"{dataset.name}: {dataset.summary}",
            "Predicts": dataset.label_name,
            "From": listed(dataset.column_names(range(len(dataset.features))), show=str),
            "Method": f"{settings.learner_title}: {', '.join(method).lower()} ({self.status_})",
            "Verdict": self.verdict_,
        }
        cell = 'style="text-align: left"'
        rows = (f"<tr><th {cell}>{key}</th><td {cell}>{html.escape(facts[key])}</td></tr>" for key in facts)
        # Without these classes, a notebook would set what lies between two $ as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the bytes of the .lmnn file, which every later release opens."""
        stream = io.BytesIO()
        write_project(Project.of_run(self._run), stream)
        return model_from_bytes, (stream.getvalue(),)

    def _values(self, rows: Any) -> Floats:
        dataset = self._run.data.dataset
        values, notices = values_from_rows(rows, dataset.features, dataset, self._run.settings.preparation)
        for notice in notices:
            if notice.code != "by_position":  # which is what an array asks for
                warnings.warn(notice.text, stacklevel=3)
        return values


def model_from_bytes(content: bytes) -> Model:
    return Model(read_project("The pickled model", io.BytesIO(content)).run())


model_from_bytes.__module__ = "lmnn_core"  # for pickles, since only this name is promised to stay


def load_model(path: Location, run: int | None = None) -> Model:
    """Opens a .lmnn file. `run` counts from 1; without it, the run that was on show is taken."""
    return Model(open_project(path).run(run))


def fit_file(source: Location | pd.DataFrame, *, edits: Any = None, **options: Any) -> Model:
    """Fits a file or a DataFrame as `lmnn fit` does. docs/commands.md lists the options."""
    from lmnn_core.run.assessing import fit_and_judge

    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise InputError("The DataFrame has no rows of data.")
        source = Pasted(frame=source.copy())  # the model keeps its cells, which the caller may change later
    elif not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise TypeError(f"fit_file takes a path or a DataFrame, not a {kind}. LMNNClassifierCV takes arrays.")
    reading, chosen = from_keywords(options)
    dataset = load_edited(source, reading, edits)
    for notice in dataset.notices:
        if notice.code in _MISLEADING:
            warnings.warn(notice.text, stacklevel=2)
    return Model(fit_and_judge(FitRequest(dataset, chosen.settings_for(dataset))))
