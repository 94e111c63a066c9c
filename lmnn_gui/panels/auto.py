"""What Auto tried, and what it chose."""

import numpy as np
from PySide6.QtCore import Qt

from lmnn_core import wording
from lmnn_core.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.scene import Part, Scene
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.panel import Panel, footnote
from lmnn_gui.widgets.table import Column, TableView

_SCALINGS = {"none": "none", "standard": "standardised", "l2": "unit length"}
_INVITATION = (
    "Press Auto in the side bar to have scaling, k, ridge and passes chosen. Its trials appear here."
)
_NOTE = (
    "Errors come from cross-validation inside the training rows; the test rows played no part. The lowest of "
    "many errors is partly luck, so a near tie goes to the simpler setting."
)


class AutoPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Auto", "The settings that Auto tried, and the ones that it chose.")
        self.invitation = theme.plain_label(_INVITATION, muted=True, wrap=True)
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.choice = theme.plain_label(wrap=True)
        self.choice.setFont(theme.font(bold=True))
        self.choice.setContentsMargins(PADDING, 6, PADDING, 2)
        self.table = TableView("Settings that Auto tried")
        self.note = footnote()
        self.setLayout(column_of(self.invitation, self.choice, self.table, self.note, spacing=0))
        self.follow(self._show, Part.RESULT)

    def _show(self) -> None:
        result = self.scene.result
        has_trials = bool(result and result.trials)
        self.invitation.setVisible(not has_trials)
        for part in (self.choice, self.table, self.note):
            part.setVisible(has_trials)
        if not (result and has_trials):
            self.choice.clear()
            self.note.clear()
            self.table.set_columns([])
            return
        chosen, tried = result.settings, [trial.settings for trial in result.trials]
        scaling = _SCALINGS[chosen.preparation.scale]
        self.choice.setText(
            f"Of {counted(len(tried), 'setting')}, Auto chose scaling: {scaling}, "
            f"k = {chosen.solver.n_neighbors}, ridge {chosen.solver.ridge:g} and "
            f"{counted(chosen.solver.passes, 'pass', 'passes')}."
        )
        unfinished = [notice.text for notice in result.notices if notice.code == "auto_unfinished"]
        self.note.setText(" ".join([*unfinished, _NOTE]))
        errors = np.array([trial.error for trial in result.trials])
        is_chosen = np.array([settings == chosen for settings in tried])
        remarks = np.where(
            is_chosen, "chosen", np.where(np.isclose(errors, errors.min()), "lowest error", "")
        )
        self.table.set_columns(
            [
                Column("Trial", np.arange(1, len(tried) + 1), tooltip="The order in which they were tried."),
                Column("Scaling", np.array([_SCALINGS[each.preparation.scale] for each in tried], object)),
                Column("k", np.array([each.solver.n_neighbors for each in tried])),
                Column("Ridge", np.array([each.solver.ridge for each in tried], float), "{:g}".format),
                Column("Passes", np.array([each.solver.passes for each in tried])),
                Column("Cross-validated error", errors, wording.percent, _NOTE),
                Column("Remark", remarks.astype(object)),
            ]
        )
        self.table.mark(np.flatnonzero(is_chosen))
        self.table.sortByColumn(5, Qt.SortOrder.AscendingOrder)
