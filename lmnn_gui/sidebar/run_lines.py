"""A run in the few words of its entry in the list."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.run.result import FitResult
from lmnn_core.utils.wording import counted, listed, percent, quoted
from lmnn_gui.state.presets import describe_settings


def _outcome(run: FitResult) -> str:
    error = run.score.test_error
    is_cross_fitted = error is None
    if is_cross_fitted and run.assessment:
        error = float(np.mean(run.assessment.predictions != run.data.dataset.labels[run.assessment.rows]))
    parts = (
        "No test rows"
        if error is None
        else f"{percent(error)} {'cross-fitted' if is_cross_fitted else 'wrong'}",
        run.metric.status.label.lower() if run.metric.status.is_unfinished else None,
        "Auto" if run.trials else None,
    )
    return " · ".join(filter(None, parts))


def describe_run(run: FitResult, title: str, dataset: Dataset | None) -> str:
    """Three lines: the title, the outcome, and what sets the run apart."""
    # In the classroom, the point is that two solvers reach one loss.
    loss = (
        f"loss {run.solution.certificate.objective:,.2f}" if run.settings.classroom and run.solution else ""
    )
    apart = (
        loss,
        _other_data(run.data.dataset, dataset),
        describe_settings(run.data.dataset, run.settings),
    )
    return f"{title}\n{_outcome(run)}\n{' '.join(', '.join(filter(None, apart)).splitlines())}"


def _other_data(own: Dataset, present: Dataset | None) -> str:
    """How a run's reading of the table differs from the one in use."""
    if present is None or own is present:
        return ""
    if own.label_name != present.label_name:
        return f"classes of {quoted(own.label_name)}"
    had, has = ({feature.name for feature in each.features} for each in (own, present))
    words = [
        f"{word} {listed(sorted(names), 2)}"
        for word, names in (("with", had - has), ("without", has - had))
        if names
    ]
    if edits_of(own) != edits_of(present):
        words.append(counted(len(edits_of(own)), "edit") if edits_of(own) else "unedited")
    return ", ".join(words) or "another reading"
