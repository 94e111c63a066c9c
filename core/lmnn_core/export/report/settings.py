"""The report's section on the data, how it was read, and the settings."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

import numpy as np

from lmnn_core.export.report.document import Block, Heading, Items, Text, figure, table
from lmnn_core.export.report.evidence import MOST_CLASSES
from lmnn_core.export.report.names import Names
from lmnn_core.run.options import to_keywords
from lmnn_core.run.result import FitResult
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.utils.wording import counted, listed

_MOST_FEATURES = 100


def data_and_settings(run: FitResult, names: Names) -> Iterator[Block]:
    dataset, count = run.data.dataset, len(run.data.dataset.class_names)
    sizes = [np.bincount(dataset.labels[rows], minlength=count) for rows in (run.data.train, run.data.test)]
    titles = [
        name if dataset.is_numeric else names.outcome(label)
        for label, name in enumerate(dataset.class_names[:MOST_CLASSES])
    ]
    rows = [[title, *(figure(f"{side[label]:,}") for side in sizes)] for label, title in enumerate(titles)]
    rows.append(["All rows", *(figure(f"{side.sum():,}") for side in sizes)])
    yield Heading("Data and settings")
    yield table([dataset.label_name, "Training rows", "Test rows"], rows)
    yield table(
        [],
        [
            [title, str(value)]
            for title, value in (_reading(run) | _settings(run)).items()
            if value is not None
        ],
    )
    points = set(dataset.spectrum.columns.tolist()) if dataset.spectrum else set()
    if features := dataset.column_names(
        place for place in range(len(dataset.features)) if place not in points
    ):
        yield Heading("Features beside the spectrum" if points else "Features", 3)
        yield Text(listed(features, _MOST_FEATURES, str))
    if run.notices:
        yield Heading("Notices", 3)
        yield Items([names.notice(each) for each in run.notices])


def _reading(run: FitResult) -> dict[str, object]:
    """Lists the user's corrections to the reading, without folders, since a report is passed around."""
    chosen = to_keywords(run.data.dataset.options, FitSettings())
    for keyword in chosen.keys() & {"test", "labels"}:
        chosen[keyword] = PureWindowsPath(chosen[keyword]).name  # which splits at either slash
    chosen.pop("encoder", None)  # the methods name it
    if "roles" in chosen:
        chosen["roles"] = ", ".join(f"{column}: {role}" for column, role in chosen["roles"].items())
    if "files" in chosen:  # whose names are the rows' ids
        chosen["files"] = f"{len(chosen['files']):,} chosen from the folder"
    for keyword in chosen.keys() & {"missing_code", "long"}:
        chosen[keyword] = ", ".join(chosen[keyword])
    if "separator" in chosen:
        chosen["separator"] = repr(chosen["separator"])
    return {f"Read with {keyword}": value for keyword, value in chosen.items()}


def _settings(run: FitResult) -> dict[str, object]:
    """Lists the settings by their titles. None stands for one that has no meaning here."""
    settings, solver, preparation, dataset = (
        run.settings,
        run.settings.solver,
        run.settings.preparation,
        run.data.dataset,
    )
    share = "automatic" if settings.split.test_share is None else settings.split.test_share
    if settings.classroom:
        share = "the classroom experiment's"
    elif len(run.data.test) and dataset.is_test is not None:
        share = "as given with the data"
    rank = f"rank at most {solver.n_components}" if solver.n_components else "full"
    ridge = run.solution.ridge if run.solution else solver.ridge
    return {
        "Test share": share,
        "Rows kept together by": dataset.group_name,
        "Seed": settings.split.seed,
        "Pretreatment": preparation.pretreatment_title if dataset.spectrum else None,
        "Range": preparation.range,
        "Best columns": preparation.best_columns,
        "Scaling": "none" if preparation.scale == "none" else _chosen("scale", settings),
        "Missing cells": _chosen("missing", settings),
        "Principal components": None if run.data.preparation.axes is None else len(run.data.preparation.axes),
        "Map": _chosen("feature_map", settings),
        "Learner": settings.learner_title,
        "Target neighbours, k": solver.n_neighbors,
        "Weight of the push, μ": solver.mu,
        "Ridge": f"{ridge:g}{', equal in all directions' if solver.equal_ridge else ''}",
        "Passes": solver.passes,
        "Form of M": "diagonal" if solver.diagonal else rank,
        "Rule": _chosen("rule", settings) + (", with the classes balanced" if settings.balance else ""),
        "Threshold": settings.threshold,
        "Sensitivity asked for": settings.sensitivity,
        "Solver": f"{solver.solver}, to a tolerance of {solver.tol:g}",
        "Time limit": solver.max_time and f"{solver.max_time:g} s",
        "Chosen by": f"Auto, of {counted(len(run.trials), 'trial')}" if run.trials else None,
    }


def _chosen(name: str, settings: FitSettings) -> str:
    """Words a choice as the window does."""
    choices = SETTINGS[name][1].allowed.choices
    assert choices
    return choices[settings.value(name)].title
