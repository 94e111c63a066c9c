"""Shows what Auto tried, and what it chose."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt

from lmnn_core.run.result import FitResult
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.utils import wording
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.bars import ShareStrip
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.presets import describe_setting, short_title
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.panel import Panel, footnote, show_parts
from lmnn_gui.widgets.table import Column, TableView

_ALWAYS_SHOWN = ("n_neighbors",)
_WEIGHED = "For numbers and spectra, Auto weighs its parts by their errors on held-out training rows."
_NOTE = (
    "These scores only guide the choice, and the lowest is partly luck. Auto goes by the Brier score "
    "where there is one, and a near tie goes to the simpler setting."
)


class AutoPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Auto", "The settings that Auto tried, and the ones that it chose.")
        self.no_trials = theme.plain_label(_WEIGHED, muted=True, wrap=True)
        self.no_trials.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.choice = theme.plain_label(wrap=True)
        self.choice.setFont(theme.font(bold=True))
        self.choice.setContentsMargins(PADDING, 6, PADDING, 2)
        self.parts = ShareStrip(
            "Parts of a prediction", "Each part's weight in the average, and its certificate."
        )
        self.table = TableView("Settings that Auto tried")
        self.note = footnote()
        self.setLayout(column_of(self.no_trials, self.choice, self.parts, self.table, self.note, spacing=0))
        self.follow(self._show, Part.RESULT)

    @property
    def is_offered(self) -> bool:
        return self.scene.result is not None and self.scene.result.is_by_auto

    def _show(self) -> None:
        result = self.scene.result
        has_trials = bool(result and result.trials)
        self.no_trials.setVisible(not has_trials)
        for part in (self.choice, self.table, self.note):
            part.setVisible(has_trials)
        is_ensemble = result is not None and result.settings.rule == "ensemble"
        self.parts.setVisible(is_ensemble)
        self.parts.set_message("" if is_ensemble else "This run is no ensemble.")
        if result and is_ensemble:
            show_parts(self.parts, result.named_parts, [part.weight for part in result.parts])
        if result and has_trials:
            self._show_trials(result)
        else:
            self.choice.clear()
            self.note.clear()
            self.table.set_columns([])

    def _show_trials(self, result: FitResult) -> None:
        chosen, tried = result.settings, [trial.settings for trial in result.trials]
        names = _searched(tried)
        choice = ", ".join(describe_setting(name, chosen) for name in names)
        self.choice.setText(f"After {counted(len(tried), 'trial')}, Auto chose: {choice}.")
        unfinished = [notice.text for notice in result.notices if notice.code == "auto_unfinished"]
        self.note.setText(" ".join([*unfinished, _NOTE]))
        errors = np.array([trial.error for trial in result.trials])
        is_chosen = np.array(
            [all(each.value(name) == chosen.value(name) for name in names) for each in tried]
        )
        remarks = np.where(
            is_chosen, "chosen", np.where(np.isclose(errors, errors.min()), "lowest error", "")
        )
        self.table.set_columns(
            [
                Column("Trial", np.arange(1, len(tried) + 1), tooltip="The order in which they were tried."),
                Column("Trial's error", errors, self.scene.outcome.error_text, _NOTE),
                *_other_scores(result),
                *(_column(name, tried) for name in names),
                Column("Remark", remarks.astype(object)),
            ]
        )
        self.table.mark(np.flatnonzero(is_chosen))
        self.table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
        self.table.scrollTo(self.table.records.index(int(is_chosen[self.table.records.rows].argmax()), 0))


def _other_scores(result: FitResult) -> list[Column]:
    """Return a column for each score that Auto went by, besides the error."""
    balanced, brier = np.array([(trial.balanced_error, trial.brier) for trial in result.trials], float).T
    columns = []
    if result.settings.balance:
        tip = "The error with every class counting alike."
        columns.append(Column("Balanced", balanced, wording.percent, tip))
    if not (np.isnan(brier).all() or result.data.dataset.is_numeric):
        tip = "The mean squared error of the probabilities: lower is better."
        columns.append(Column("Brier", brier, "{:.4f}".format, tip))
    return columns


def _searched(tried: Sequence[FitSettings]) -> list[str]:
    """Name k, and whatever else differs between the trials."""
    others = (
        name for name, (_, declared) in SETTINGS.items() if declared.title and name not in _ALWAYS_SHOWN
    )
    return [*_ALWAYS_SHOWN, *(name for name in others if len({each.value(name) for each in tried}) > 1)]


def _column(name: str, tried: Sequence[FitSettings]) -> Column:
    declared, values = SETTINGS[name][1], [each.value(name) for each in tried]
    title = short_title(name)
    if choices := declared.allowed.choices:
        return Column(title, np.array([choices[each].title for each in values], object), str, declared.help)
    if declared.allowed.type is bool:
        return Column(
            title, np.array(["yes" if each else "no" for each in values], object), str, declared.help
        )
    text = "{:.2%}".format if declared.dial and declared.dial.percent else "{:g}".format
    return Column(title, np.array(values, float), text, declared.help)
