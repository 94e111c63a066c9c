"""Which class is taken for which, before and after."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QHBoxLayout

from lmnn_core.analysis.mistakes import Mistakes
from lmnn_core.arrays import Ints
from lmnn_core.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.heat_map import HeatMap, Matrix
from lmnn_gui.state import descriptions
from lmnn_gui.state.scene import Part, Scene
from lmnn_gui.widgets.panel import Panel

_EXPLANATION = "How many rows of each class are taken for each other class. Click a cell to select its rows."


class ConfusionPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Confusion", _EXPLANATION)
        self.maps = [HeatMap(f"Confusion {end}", _EXPLANATION) for end in ("before", "after")]
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for end, heat_map in enumerate(self.maps):
            heat_map.cell_chosen.connect(partial(self._select, end))
            layout.addWidget(heat_map, 1)
        self.follow(self._show, Part.RESULT | Part.PROGRESS)

    def _show(self) -> None:
        result, both = self.scene.result, self.scene.mistakes
        if result is None or both is None:
            for heat_map in self.maps:
                heat_map.set_message(self.scene.absence(Part.RESULT, "which classes are confused"))
            return
        tables = [mistakes.confusion() for mistakes in both]
        limit = max(int((table - np.diag(table.diagonal())).max()) for table in tables) or 1
        names = both[0].lines.names(result.data.dataset.class_names)
        rule = "" if result.settings.rule == "knn" else f", {descriptions.rule_name(result)}"
        rule += ", balanced" * result.settings.balance
        kind = "test row" if len(result.data.test) else "training row"
        for heat_map, title, mistakes, table in zip(
            self.maps, ("Before", f"After{rule}"), both, tables, strict=True
        ):
            heat_map.set_heading(f"{title}: {_summary(mistakes, kind)}" if table.any() else title)
            heat_map.set_matrix(
                Matrix(
                    table.astype(float),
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
            if not table.any():
                heat_map.set_message("This rule can be judged on test rows only, and there are none.")

    def _select(self, end: int, true: int, predicted: int) -> None:
        if self.scene.mistakes is not None:
            self.scene.selection.select(self.scene.mistakes[end].rows_in_cell(true, predicted))


def _summary(mistakes: Mistakes, kind: str) -> str:
    return f"{mistakes.is_wrong.sum():,} of {counted(int(mistakes.is_judged.sum()), kind)} wrong"


def _describe(table: Ints, names: list[str], kind: str, true: int, predicted: int) -> str:
    return f"{counted(int(table[true, predicted]), kind)} of {names[true]}\ntaken for {names[predicted]}"
