"""Makes a control for each declared setting that has a title.

All but the preset, and those of spectra, are folded away.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QWidget

from lmnn_core.choices import CLASS_RULES
from lmnn_core.data.dataset import Dataset
from lmnn_core.run.presets import PRESETS
from lmnn_core.settings import SETTINGS, FitSettings
from lmnn_core.utils import declarations
from lmnn_core.utils.declarations import Dial
from lmnn_core.utils.errors import InputError
from lmnn_gui import theme
from lmnn_gui.sidebar.controls import Choice, Control, FileChoice, Number, Switch, control_for
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.presets import changed_settings, nearest_preset
from lmnn_gui.widgets.basic import column_of, heading
from lmnn_gui.widgets.buttons import Fold

# The folded settings stand in this order, by the part of `FitSettings` that holds them.
_GROUPS = {"solver": "Learning the metric", "": "Model", "preparation": "Features", "split": "Rows"}
_EXPLAINED = ("n_neighbors", "mu", "ridge", "equal_ridge", "passes", "feature_map")  # the paper's words
_AUTO_SCOPES = {
    "auto": declarations.Choice(
        "Every map", "Auto averages the linear metric with others on maps, as far as that pays."
    ),
    "linear": declarations.Choice(
        "Linear only", "The metric stays a matrix over your columns, and the rule stays."
    ),
}


class Form(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._usual, self._rare = self._lay_out()
        self.controls: dict[str, Control] = {}
        self.preset = Choice(PRESETS, other="Custom")
        self._add(self._usual, "Preset", self.preset, "Settings to start from.", controller.choose_preset)
        self.given_rows = Switch("As given")
        self.matrix = FileChoice()
        for part, title in _GROUPS.items():
            self._add_group(title)
            self._add_settings(part)
        self._add_group("Auto")
        self.auto_map, self.auto_seconds = Choice(_AUTO_SCOPES), Number(Dial(1, 86_400, step=10, suffix=" s"))
        self._add(self._rare, "Auto tries", self.auto_map, "What Auto may choose.", controller.set_auto_map)
        tip = "How long Auto may take."
        self._add(self._rare, "Auto's time", self.auto_seconds, tip, controller.set_auto_seconds)

    def display(self, dataset: Dataset) -> None:
        controller, settings = self._controller, self._controller.settings
        for name, control in self.controls.items():
            control.display(settings.value(name))
            control.rule_out(partial(_refusal, dataset, settings, name))
        preset, changes = nearest_preset(dataset, settings)
        self.preset.display(None if changes else preset)
        hidden = sum(SETTINGS[name][1].is_rare for name in changed_settings(dataset, settings))
        hidden += settings.metric is not None
        self.matrix.display(settings.metric)
        self.more.setText(f"More ({hidden} set)" if hidden else "More")
        self.auto_map.display(controller.auto_map)
        self.auto_seconds.display(controller.auto_seconds)
        rows = self._rare if SETTINGS["balance"][1].is_rare else self._usual
        rows.setRowVisible(self.controls["balance"], settings.balance or not dataset.is_numeric)
        for name in ("pretreat", "range"):
            self._usual.setRowVisible(self.controls[name], dataset.spectrum is not None)
        self._rare.setRowVisible(
            self.controls["auto_ridge"], settings.auto_ridge or dataset.spectrum is not None
        )
        # Of the two ways to choose test rows, only the one that has an effect on this data.
        is_free, is_given = settings.split.train_rows is None, dataset.is_test is not None
        self.given_rows.display(settings.split.test_share != 0)
        self._rare.setRowVisible(self.controls["test_share"], is_free and not is_given)
        self._rare.setRowVisible(self.given_rows, is_free and is_given)

    def _lay_out(self) -> tuple[QFormLayout, QFormLayout]:
        groups = QWidget(), QWidget()
        self.more = Fold("More", "Show or hide the settings that are seldom needed.", groups[1])
        self.more.setAccessibleName("More settings")
        header = QHBoxLayout()
        header.addWidget(heading("Fit"), 1)
        header.addWidget(self.more)
        column = column_of(*groups, spacing=4)
        column.insertLayout(0, header)
        self.setLayout(column)
        usual, rare = (QFormLayout(group, verticalSpacing=4, horizontalSpacing=6) for group in groups)
        for rows in (usual, rare):
            rows.setContentsMargins(0, 0, 0, 0)
            rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        return usual, rare

    def _add_group(self, title: str) -> None:
        label = theme.plain_label(title, muted=True)
        label.setFont(theme.font(0.92, bold=True))
        label.setContentsMargins(0, 4, 0, 0)
        self._rare.addRow(label)

    def _add_settings(self, part: str) -> None:
        if part == "split":
            tip = "This data brings its own test rows; untick to fit on every row."
            self._add(self._rare, "Test rows", self.given_rows, tip, self._use_given_rows)
        for name, (holder, declared) in SETTINGS.items():
            if holder == part and declared.title:
                self.controls[name] = control_for(declared)
                rows = self._rare if declared.is_rare else self._usual
                self._add(rows, declared.title, self.controls[name], declared.help, partial(self._edit, name))
                if name in _EXPLAINED:
                    sentence = theme.plain_label(declared.help, muted=True, wrap=True)
                    sentence.setFont(theme.font(0.88))
                    rows.addRow(sentence)
            elif holder == part and name == "metric":
                self._add(self._rare, "Matrix", self.matrix, declared.help, partial(self._edit, name))
                self.matrix.clear.setAccessibleName("Learn the metric again")
                self.matrix.clear.setToolTip("Go back to learning the metric.")

    def _add(
        self, rows: QFormLayout, title: str, control: Control, tip: str, act: Callable[[Any], None]
    ) -> None:
        label = theme.plain_label(title)
        label.setMinimumWidth(self.fontMetrics().horizontalAdvance("Neighbours k "))
        for widget in (label, *control.parts):
            widget.setToolTip(theme.tooltip(tip))
            widget.setAccessibleName(title)
        control.edited.connect(act)
        rows.addRow(label, control)

    def _edit(self, name: str, value: object) -> None:
        self._controller.edit(**{name: value})

    def _use_given_rows(self, is_on: bool) -> None:
        self._controller.edit(test_share=None if is_on else 0.0)


def _refusal(dataset: Dataset, settings: FitSettings, name: str, value: object) -> str:
    """Say why the other settings or the data forbid this value, if they do."""
    if dataset.is_numeric and name == "rule" and value in CLASS_RULES:
        return "This rule chooses among classes, and the outcome is a number."
    try:
        settings.changed(**{name: value})
    except InputError as error:
        return str(error)
    return ""
