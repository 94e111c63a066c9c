"""How a report names rows and outcomes. It is passed around, so rows go by their numbers unless asked."""

import re
from functools import cached_property

import numpy as np

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_display import row_content
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import row_name
from lmnn_core.export.report.charts import outcome_markers
from lmnn_core.export.report.document import Cell
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import quoted

_MOST_NOTES, _LONGEST = 2, 200
_QUOTATION = re.compile(r"(?<!\w)'(?:(?!\s').)*'(?!\w)", re.DOTALL)  # to the last mark before the next one


class Names:
    def __init__(self, dataset: Dataset, with_names: bool) -> None:
        self._dataset, self._with_names = dataset, with_names
        self._view, self._markers = outcome_view(dataset), outcome_markers(dataset)
        notes = [name for name in dataset.notes if name not in (dataset.encoders or ())]
        self.note_titles = notes[:_MOST_NOTES] if with_names else []

    def row(self, row: int) -> Cell:
        """Gives a row's number, and if asked its sentence and picture."""
        name = row_name(int(self._dataset.row_keys[row]))
        if not (self._with_names and (content := row_content(self._dataset, row))):
            return Cell(name, is_number=True)
        return Cell(name, shortened(content.sentence), picture=content.thumbnail)

    def notes(self, row: int) -> list[str]:
        return [shortened(self._dataset.notes[title][row]) for title in self.note_titles]

    def outcome(self, value: float, *, is_given: bool = True) -> Cell:
        text = self._view.exact_text(value) if is_given else self._view.text(value)
        return Cell(text, marker=self._markers[int(self._view.codes_of(np.array(value)))])

    def notice(self, notice: Notice) -> str:
        """Blanks all that a notice quotes, such as ids and stray cells, but names of columns and classes."""
        if self._with_names:
            return notice.text
        return _QUOTATION.sub(
            lambda quote: quote[0] if quote[0].startswith(self._public) else "'…'", notice.text
        )

    @cached_property
    def _public(self) -> tuple[str, ...]:
        dataset = self._dataset
        columns = [name for feature in dataset.features for name in (feature.name, feature.column)]
        columns += [dataset.label_name, dataset.group_name or "", *dataset.notes, *(dataset.asides or ())]
        return tuple(quoted(name) for name in (*columns, *dataset.class_names))


def shortened(text: str) -> str:
    return quoted(text, _LONGEST)[1:-1]
