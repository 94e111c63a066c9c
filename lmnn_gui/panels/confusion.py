"""Shows which class is taken for which, before and after."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout

from lmnn_core.analysis.errors import rule_errors, vote_errors
from lmnn_core.data.target import CLASSIFICATION
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.heat_map import HeatMap, Matrix
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.panel import Panel

_EXPLANATION = "How many rows of each class are taken for each other class. Click a cell to select its rows."


class ConfusionPanel(Panel):
    task = CLASSIFICATION

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Confusion", _EXPLANATION)
        self.maps = [HeatMap(f"Confusion {end}", _EXPLANATION) for end in ("before", "after")]
        self.as_shares = QCheckBox("In percent of each true class")
        self.as_shares.toggled.connect(self._show)
        foot = QHBoxLayout()
        foot.setContentsMargins(PADDING, 0, PADDING, 2)
        foot.addWidget(self.as_shares)
        layout, column = QHBoxLayout(), QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(layout, 1)
        column.addLayout(foot)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for end, heat_map in enumerate(self.maps):
            heat_map.cell_chosen.connect(partial(self._select, end))
            layout.addWidget(heat_map, 1)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.MISTAKES)
        self.follow(self._show_waiting, Part.ASSESSING)

    def _show_waiting(self) -> None:
        if self.scene.mistakes is None:
            self._show()

    def _show(self) -> None:
        result, both = self.scene.result, self.scene.mistakes
        if result is None or both is None or not self.is_offered:
            for heat_map in self.maps:
                heat_map.set_message(self.scene.placeholder(Part.MISTAKES, "which classes are confused"))
            return
        tables = [mistakes.confusion() for mistakes in both]
        shown = [
            _percentages(table) if self.as_shares.isChecked() else table.astype(float) for table in tables
        ]
        limit = max(float((cells - np.diag(cells.diagonal())).max()) for cells in shown) or 1
        names = both[0].lines.names(result.data.dataset.class_names)
        kind = "test row" if len(result.data.test) else "cross-validated row"
        votes = vote_errors(result)
        methods = rule_errors(result) or [votes[0], votes[-1]]
        for heat_map, end, method, table, cells in zip(
            self.maps, ("Before", "After"), methods, tables, shown, strict=True
        ):
            assert method.held_out
            error, wrong, rows = method.held_out
            each = " in the average class" if result.settings.balance else ""
            heat_map.set_heading(
                f"{end}: {wording.percent(error)} wrong{each}",
                f"{wrong:,} of {counted(rows, kind)} · {method.title}",
            )
            heat_map.set_matrix(
                Matrix(
                    cells,
                    names,
                    names,
                    partial(_describe, table, names, kind),
                    limit,
                    theme.colours().danger,
                    row_title="True class",
                    column_title="Taken for",
                    has_plain_diagonal=True,
                )
            )

    def _select(self, end: int, true: int, predicted: int) -> None:
        if self.scene.mistakes is not None:
            self.scene.selection.select(self.scene.mistakes[end].rows_in_cell(true, predicted))


def _percentages(table: Ints) -> Floats:
    """Round each line to whole percentages, but never to 0 for a cell with rows, nor to 100 without all."""
    shares = 100 * table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    whole: Floats = np.where((shares > 0) & (shares < 100), shares.round().clip(1, 99), shares)
    return whole


def _describe(table: Ints, names: list[str], kind: str, true: int, predicted: int) -> str:
    count = int(table[true, predicted])
    share = wording.percent(count / max(table[true].sum(), 1))
    return f"{counted(count, kind)} of {names[true]}\ntaken for {names[predicted]}\n{share} of that class"
