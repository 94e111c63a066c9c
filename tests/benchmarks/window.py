"""Frame rate of the timeline, and the event loop's longest stalls, in the real window.

    python tests/benchmarks/window.py [ROWS ...]

It needs a screen; on a server, put `xvfb-run -a -s "-screen 0 2560x1440x24"` in front. It exits with status 1
if a target is missed. A stall is the time between two ticks of a 5 ms timer. Beside it stands the processor
time that the GUI thread used in it: where that is much less, the thread was waiting for a core or the GIL.
"""

import gc
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmnn_core.data.dataset import Role
from lmnn_core.data.edits.edit import merge
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.utils.monitor import SILENT
from lmnn_gui.dialogs.class_edits import LabelDialog
from lmnn_gui.dialogs.select_by_value import SelectDialog
from lmnn_gui.shell.main_window import MainWindow
from lmnn_gui.state import engine, folders
from lmnn_gui.state.plot_style import Variable, VariableKind

LONGEST_STALL_MS = 100
FEATURES, CLASSES = 50, 10
FIT_SECONDS = 10


def least_frame_rate(rows):
    return 30 if rows <= 2000 else 20


def write_table(path, rows):
    random = np.random.default_rng(0)
    labels = random.integers(0, CLASSES, rows)
    values = random.normal(size=(rows, FEATURES))
    values[:, :12] += 1.5 * random.normal(size=(CLASSES, 12))[labels]
    header = ",".join(["id", "batch", *(f"x{column}" for column in range(FEATURES)), "class"])
    formats = ["s%d", "b%d"] + ["%.4f"] * FEATURES + ["c%d"]
    batches = random.integers(0, 4, rows)
    np.savetxt(
        path,
        np.column_stack([np.arange(rows), batches, values, labels]),
        formats,
        ",",
        header=header,
        comments="",
    )


def longest_stall(steps, is_done):
    """Takes each step once the one before is done. Milliseconds on the clock, and of the processor."""
    loop, timer, steps = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer), list(steps)
    ticks = [(time.perf_counter(), time.thread_time())]

    def tick():
        ticks.append((time.perf_counter(), time.thread_time()))
        if is_done():
            steps.pop(0)() if steps else loop.quit()

    timer.timeout.connect(tick)
    steps += [lambda: None] * 2  # so that the last repaint is counted
    timer.start()
    loop.exec()
    timer.stop()
    gaps = 1000 * np.diff(ticks, axis=0)
    return gaps[gaps[:, 0].argmax()]


class PaintedFrames(QObject):
    def __init__(self, workspace):
        super().__init__()
        self.times, self._workspace = set(), workspace
        workspace.plots.after.viewport().installEventFilter(self)

    def eventFilter(self, _, event):
        if event.type() == QEvent.Type.Paint:
            self.times.add(self._workspace.scene.time)
        return False


def frame_rate(workspace):
    """Distinct frames painted each second, with every impostor view on screen. Play gives 40 at most."""
    longest_stall(
        [lambda: workspace.scene.set_tab("Impostors"), lambda: workspace.scene.selection.select([0])],
        lambda: workspace.is_settled,
    )
    frames, start = PaintedFrames(workspace), time.perf_counter()
    longest_stall([workspace.timeline.toggle_play], lambda: not workspace.timeline.is_playing)
    return len(frames.times) / (time.perf_counter() - start)


def selecting_steps(workspace):
    plot = workspace.plots.after

    def click():
        QTest.mouseClick(
            plot.viewport(), Qt.MouseButton.LeftButton, pos=plot.box.geometry().center().toPoint()
        )

    def lasso():
        centre = plot.box.geometry().center().toPoint()
        corners = [centre + QPoint(x, y) for x, y in ((-90, -70), (90, -70), (90, 70), (0, 0))]
        QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=corners[0])
        for corner in corners:
            QTest.mouseMove(plot.viewport(), corner)
        QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=corners[-1])

    def check():
        assert len(workspace.scene.selection.rows) > 100

    return [
        lambda: workspace.scene.set_tab("Rows"),
        click,
        lasso,
        check,
        workspace.panels["Rows"].table.selectAll,
        click,
    ]


def colouring_steps(window):
    scene, legends = window.scene, window.workspace.plots.legends
    columns = [Variable(VariableKind.COLUMN, name) for name in ("id", "x0", "batch")]

    def choose(box, by):
        return lambda: box.setCurrentIndex(box.index_of(by))

    def dialog():
        return window.findChild(SelectDialog)

    def check():
        assert len(scene.selection.rows) == np.count_nonzero(scene.groupings.colour.codes == 0) > 100

    return [
        scene.selection.clear,
        lambda: scene.set_tab(""),
        *(
            choose(legends.colour_by, by)
            for by in (*map(Variable, VariableKind), *columns)
            if by not in (Variable(), Variable(VariableKind.COLUMN))
        ),
        *(choose(legends.shape_by, by) for by in (*columns, Variable())),
        *(action.trigger for action in 2 * list(window.workspace.timeline.overlays.values())),
        window.menus.select.trigger,
        lambda: dialog().select.click(),
        check,
        lambda: scene.set_own_colour("batch", "b0", "#000000"),
        lambda: scene.restyle(colour=Variable(), shape=None),
    ]


def two_run_steps(window):
    controller, scene = window.controller, window.scene
    return [
        lambda: scene.set_left_run(controller.runs[0]),
        lambda: scene.set_tab("Two runs"),
        window.workspace.panels["Two runs"].select.click,
        lambda: controller.show_run(controller.runs[0]),
        lambda: scene.set_left_run(None),
    ]


def editing_steps(window):
    scene, edits, controller = window.scene, window.edits, window.controller

    def label():
        edits.label.trigger()
        dialog = window.findChild(LabelDialog)
        dialog.name.setEditText("another")
        dialog.accept()

    def every(step):
        return lambda: scene.selection.select(np.arange(0, len(controller.dataset.labels), step))

    def check():
        assert len(edits_of(controller.dataset)) == 3

    return [
        lambda: scene.set_tab("Rows"),
        every(3),
        label,
        every(10),
        edits.leave_out.trigger,
        lambda: window.editing.apply(merge(["c0", "c1"], "c0")),
        lambda: scene.set_tab("Edits"),
        edits.undo.trigger,
        edits.redo.trigger,
        check,
        *3 * [edits.undo.trigger],
    ]


def new_row_steps(window, path):
    """As many new rows as there are known ones."""
    page = window.workspace.panels["New rows"]

    def check():
        assert len(window.scene.new_predictions.classes) == len(window.controller.dataset.labels)

    return [lambda: window.editing.add_rows(str(path)), check, page.table.selectAll, page.remove.click]


def measure(window, path, rows):
    workspace, is_met = window.workspace, True
    tabs = workspace.panels
    phases = {
        "loading": [lambda: window.opener.open(str(path))],
        "fitting": [
            lambda: workspace.scene.set_tab("Convergence"),
            lambda: window.controller.edit(max_time=FIT_SECONDS),
            window.controller.fit,
        ],
        "each tab": [lambda name=name: workspace.scene.set_tab(name) for name in tabs],
        "selecting": selecting_steps(workspace),
        "colouring": colouring_steps(window),
        "refitting": [
            lambda: window.opener.read_again({"roles": {"x1": Role.IGNORED}}),
            lambda: window.controller.edit(max_time=FIT_SECONDS / 3),
            window.controller.fit,
        ],
        "two runs": two_run_steps(window),
        "new rows": new_row_steps(window, path),
        "editing": editing_steps(window),
        "t-SNE": [list(workspace.timeline.kinds.values())[index].trigger for index in (3, 0)],
    }
    for phase, steps in phases.items():
        start = time.perf_counter()
        stall, busy = longest_stall(steps, lambda: window.is_settled)
        seconds = time.perf_counter() - start
        print(
            f"{rows:>7,} rows  {phase:<10} longest stall {stall:4.0f} ms ({busy:3.0f} busy) in "
            f"{seconds:.1f} s"
        )
        is_met &= stall <= LONGEST_STALL_MS
    assert len(workspace.plots.after.points) == rows
    rate = frame_rate(workspace)
    print(f"{rows:>7,} rows  timeline   {rate:.0f} frames a second (target {least_frame_rate(rows)})")
    return is_met and rate >= least_frame_rate(rows)


def main(sizes):
    application = QApplication([])
    collector = GarbageCollector()
    engine.import_libraries()
    engine.warm_up(SILENT)
    gc.freeze()  # as at launch
    outcomes = []

    def fail(*error):  # Qt would carry on after it
        sys.__excepthook__(*error)
        outcomes.append(False)

    sys.excepthook = fail
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ[folders.HOME_VARIABLE] = folder
            folders.configure()
            write_table(Path(folder) / "table.csv", rows)
            window = MainWindow()
            window.resize(1280, 720)
            window.show()
            application.processEvents()
            outcomes.append(measure(window, Path(folder) / "table.csv", rows))
            window.close_without_asking()
    collector.timer.stop()
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main([int(rows) for rows in sys.argv[1:]] or [2000, 60_000]))
