"""Offers the File menu's ways to take a result away: Export, and Copy as code."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.export import formats
from lmnn_core.export.as_code import reproduce
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.errors import Cancelled, HoldsRows, InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import check_not_input
from lmnn_gui import theme
from lmnn_gui.dialogs.code import CodeDialog
from lmnn_gui.dialogs.disclosure import ask_about_names, ask_about_rows
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.dialogs.picture_export import AnimationDialog, FigureDialog
from lmnn_gui.plots.figure_files import FigureSource, Recording
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.buttons import add_action

_MATRICES = {
    "M": (
        "&M",
        "The matrix of the learned distance, with the names of the features or of the map's columns.",
    ),
    "L": ("&L", "From the prepared features, or the map's columns, to the learned space."),
    "W": ("&W and b", "The map from raw rows, with scaling and PCA folded in: z = W x + b."),
}
_ROW_TABLES = {
    "rows": ("&Transformed rows…", "Every row's coordinates in the learned space."),
    "losses": ("&Losses and impostors…", "Each training row's loss and impostors, the worst first."),
}


class ExportActions(QObject):
    """Exports what was on show when the action was chosen."""

    message = Signal(str)
    problem = Signal(str)
    written = Signal(Path)  # just after its message

    def __init__(
        self, window: QWidget, runner: Runner, controller: Controller, scene: Scene, source: FigureSource
    ) -> None:
        super().__init__(window)
        self._window, self._runner, self._controller = window, runner, controller
        self._scene, self._source = scene, source
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._matrices: dict[str, QAction] = {}
        for signal in (controller.changed, controller.comparing.changed, scene.selection.changed):
            signal.connect(self._refresh)

    def populate(self, menu: QMenu) -> None:
        selection, export = self._scene.selection, menu.addMenu("&Export")
        tip = "All that gives a row its coordinates, in one file for Excel, Python or MATLAB."
        self._add(export, "&Metric…", tip, self._export_metric).setShortcut(QKeySequence("Ctrl+E"))
        matrices = export.addMenu("&One matrix, as CSV")
        self._conditions[matrices.menuAction()] = lambda: self._result
        for table, (text, tip) in _MATRICES.items():
            self._matrices[table] = self._add(matrices, f"{text}…", tip, partial(self._export_table, table))
        export.addSeparator()
        for table, (text, tip) in _ROW_TABLES.items():
            self._add(export, text, tip, partial(self._export_table, table))
        tip = "The rows selected in the plots, with their features and coordinates."
        self._add(export, "&Selected rows…", tip, self._export_selected, lambda: len(selection.rows))
        tip = "Each row's cross-validated prediction. A workbook adds the other scores."
        self._add(
            export, "Sc&ores…", tip, self._export_scores, lambda: self._result and self._result.assessment
        )
        tip = "Your table with all its columns, and your edits marked."
        self._add(export, "Correcte&d table…", tip, partial(self._export_data, "corrected"), lambda: True)
        tip = "What your edits change, as a table that --edits replays."
        self._add(
            export, "&Edits…", tip, partial(self._export_data, "edits"), lambda: edits_of(self._data.dataset)
        )
        tip = "The table of the Compare tab."
        self._add(export, "&Comparison…", tip, self._export_comparison, lambda: self._comparison)
        export.addSeparator()
        tip = "Any plot as PDF, SVG, PNG or TIFF, at a size in millimetres and with your own titles."
        self._add(export, "&Figure…", tip, self._export_figure, lambda: True)
        tip = "The way from the Euclidean metric to the learned one, as a GIF."
        self._add(export, "&Animation…", tip, self._export_animation)
        self._add(
            export,
            "&Report…",
            "A web page or PDF with the verdict, the figures and a methods paragraph.",
            self._export_report,
        )
        self._add(menu, "Copy as co&de…", "A script and a command that repeat this run.", self._show_code)
        menu.aboutToShow.connect(self._refresh)
        self._refresh()

    def export_new_rows(self, with_coordinates: bool, with_reasons: bool) -> None:
        if (data := self._scene.data) and (predicted := self._scene.new_predictions):
            work = partial(
                formats.export_new_rows,
                data.dataset,
                predicted,
                with_coordinates=with_coordinates,
                with_reasons=with_reasons,
            )
            self._ask("new-rows", formats.TABLE_SUFFIXES, work)

    def _add(
        self,
        menu: QMenu,
        text: str,
        tip: str,
        act: Callable[[], object],
        condition: Callable[[], object] | None = None,
    ) -> QAction:
        """Add an action that is enabled while `condition` holds, or else while there is a result."""
        action = add_action(menu, text, act, tip)
        self._conditions[action] = condition or (lambda: self._result)
        return action

    def _refresh(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(self._scene.data is not None and bool(condition()))
        for table, action in self._matrices.items():
            is_absent = self._result is not None and table not in formats.tables_of(self._result)
            reason = formats.why_absent(self._run, table) if is_absent else ""
            action.setEnabled(action.isEnabled() and not reason)
            action.setToolTip(theme.tooltip(reason or _MATRICES[table][1]))

    @property
    def _result(self) -> FitResult | None:
        return self._controller.result

    @property
    def _comparison(self) -> Comparison | None:
        return self._controller.comparing.comparison

    @property
    def _run(self) -> FitResult:
        assert self._result is not None
        return self._result

    @property
    def _data(self) -> PreparedData:
        data = self._result.data if self._result else self._scene.data
        assert data is not None
        return data

    @property
    def _stem(self) -> str:
        return Path(self._data.dataset.name).stem

    def _export_metric(self) -> None:
        work = partial(formats.export_metric, self._run)
        self._ask("metric", formats.METRIC_SUFFIXES, work, self._steps_before_w("its 'about' text"))

    def _export_table(self, table: str) -> None:
        remark = self._steps_before_w("its first cell") if table == "W" else ""
        self._ask(table, formats.TABLE_SUFFIXES, partial(formats.export_table, self._run, table), remark)

    def _export_selected(self) -> None:
        work = partial(formats.export_selected, self._data, self._scene.selection.rows, self._result)
        self._ask("selection", formats.TABLE_SUFFIXES, work)

    def _export_scores(self) -> None:
        work = partial(formats.export_scores, self._run)
        self._ask("scores", sorted(formats.TABLE_SUFFIXES, reverse=True), work)

    def _export_data(self, table: str) -> None:
        self._ask(table, formats.TABLE_SUFFIXES, partial(formats.export_data, self._data.dataset, table))

    def _export_comparison(self) -> None:
        assert self._comparison is not None
        work = partial(formats.export_comparison, self._data.dataset, self._comparison)
        self._ask("comparison", formats.TABLE_SUFFIXES, work)

    def _export_report(self) -> None:
        work = partial(formats.export_report, self._run, self._comparison)
        ask_about_names(
            self._window,
            self._data.dataset,
            lambda names: self._ask("report", formats.REPORT_SUFFIXES, partial(work, with_names=names)),
        )

    def _export_figure(self) -> None:
        if self._can_draw(self._source.figures()):
            dialog = FigureDialog(self._source, self._scene, self._stem, self._window)
            dialog.ready.connect(self._write)
            dialog.copy_wanted.connect(self._copy)
            dialog.open()

    def _copy(self, figure: Recording) -> None:
        def on_painted(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self.message.emit("The figure is on the clipboard.")

        self._runner.submit("copy", lambda _: figure.image(), on_painted)

    def _export_animation(self) -> None:
        if self._can_draw(self._source.timeline_figures() if self._scene.result else None):
            dialog = AnimationDialog(self._source, self._scene.time, self._stem, self._window)
            dialog.ready.connect(self._write)
            dialog.open()

    def _show_code(self) -> None:
        CodeDialog(reproduce(self._run), self._window).open()

    def _can_draw(self, figures: object) -> bool:
        if not figures:
            self.message.emit("The plots are still being computed. Try again once they are drawn.")
        return bool(figures)

    def _steps_before_w(self, where: str) -> str:
        if self._run.metric.components is None:
            return f". This metric has no W: {where} says how to get coordinates."
        has_steps = bool(self._data.preparation.instructions or self._data.dataset.encoders)
        return f". Rows need preparing before W applies: see {where}." if has_steps else ""

    def _ask(
        self, what: str, suffixes: Sequence[str], work: Callable[[Path, Monitor], None], remark: str = ""
    ) -> None:
        def write(path: Path) -> None:
            self._write(path, partial(work, path), remark)

        choose_output(self._window, f"Export: {what}", f"{self._stem}-{what}", suffixes, write)

    def _write(self, path: Path, work: Callable[..., None], remark: str = "") -> None:
        def on_written(_: object) -> None:
            self.message.emit(f"Saved {path}{remark}")
            self.written.emit(path)

        def on_error(error: Exception) -> None:
            if isinstance(error, Cancelled):
                self.message.emit(f"Stopped. {path.name} was not written.")
            elif isinstance(error, HoldsRows):
                ask_about_rows(
                    self._window, error, lambda: self._write(path, partial(work, force=True), remark)
                )
            elif isinstance(error, InputError):
                self.problem.emit(str(error))

        inputs = self._controller.project().input_files()

        def write(monitor: Monitor) -> None:
            check_not_input(path, inputs)
            work(monitor)

        # A channel for each file, so that one export never cancels another.
        self._runner.submit(f"export:{path}", write, on_written, on_error)
