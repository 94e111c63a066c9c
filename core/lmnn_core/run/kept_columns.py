"""Notes on a run that its columns are a subset which an earlier run chose on the rows that now judge it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.preprocessing.columns import features_by_column
from lmnn_core.run.result import FitResult
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import error_text

COLUMNS_CHOSEN = "columns_chosen"


def with_choice_noted(run: FitResult, earlier: Sequence[FitResult]) -> FitResult:
    """Adds a notice with the subset's own error, for which each fold chose its columns afresh."""
    notices = (notice for other in reversed(earlier) for notice in _notices_from(other, run))
    found = next(notices, None)
    return replace(run, notices=(*run.notices, found)) if found else run


def _notices_from(other: FitResult, run: FitResult) -> Iterator[Notice]:
    dataset, own = other.data.dataset, run.data.dataset
    inherited = [notice for notice in other.notices if notice.code == COLUMNS_CHOSEN]
    subsets = other.assessment.subsets[:-1] if other.assessment else ()
    if not (inherited or subsets) or dataset.label_name != own.label_name:
        return
    names = {feature.name for feature in own.features}
    if names == {feature.name for feature in dataset.features}:
        yield from inherited
    chosen_on, judged = dataset.row_keys[other.data.train], own.row_keys[run.data.test]
    if len(judged) and not np.isin(judged, chosen_on).any():
        return
    columns = features_by_column(dataset)
    for subset in subsets:
        if names == {dataset.features[place].name for name in subset.columns for place in columns[name]}:
            error = error_text(subset.error, dataset.unit)
            yield Notice(
                COLUMNS_CHOSEN,
                "These columns were chosen on the rows that judge them, which flatters every figure. "
                f"When each fold chose its own, the error was {error}"
                + (" without the threshold." if run.settings.has_threshold else "."),
            )
