"""Makes the manual's pictures from the real window.

    python scripts/pictures.py [FOLDER]

FOLDER is docs/pictures unless given. On a server, put `xvfb-run -a -s "-screen 0 2560x1440x24"` in front.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from lmnn_core.data.dataset import Pasted
from lmnn_core.utils.monitor import SILENT
from lmnn_gui import theme
from lmnn_gui.shell.main_window import MainWindow
from lmnn_gui.state import engine, folders
from lmnn_gui.state.plot_style import Variable, VariableKind

WINDOW_SIZE = (1280, 760)


class Studio:
    """One window, and the folder that its pictures go to."""

    def __init__(self, folder: Path, appearance: theme.Appearance = "light") -> None:
        self.folder = folder
        self.window = MainWindow()
        self.workspace = self.window.workspace
        theme.apply(appearance)
        self.window.resize(*WINDOW_SIZE)
        self.window.show()

    def settle(self) -> None:
        loop = QEventLoop()
        while True:
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            if self.window.is_settled:
                return

    def open(self, sample: str) -> None:
        self.window.opener.open(f"sample:{sample}")
        self.settle()

    def fit(self) -> None:
        self.window.controller.fit()
        self.settle()

    def assess(self) -> None:
        """Start the assessment, which on a slow computer would wait for a click."""
        if (run := self.workspace.scene.result) and not run.assessment:
            self.workspace.scene.assessing.start()
            self.settle()

    def select_example(self) -> None:
        scene = self.workspace.scene
        assert scene.data is not None
        assert scene.timeline is not None
        scene.selection.select(scene.data.train[[scene.timeline.example_row()]])

    def take(self, name: str, page: str = "", part: QWidget | None = None) -> None:
        self.workspace.scene.set_tab(page)
        self.settle()
        path = self.folder / f"{name}.png"
        (part or self.window).grab().save(str(path))
        with Image.open(path) as picture:
            opaque = picture.convert("RGB")
        opaque.save(path, optimize=True)


@contextmanager
def application() -> Iterator[Path]:
    """Gives the pictures' folder. The user's own settings are neither read nor changed."""
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "pictures"
    folder.mkdir(parents=True, exist_ok=True)
    running = QApplication([])
    engine.import_libraries()
    engine.warm_up(SILENT)  # so that the times in the pictures leave out the compiler's
    with TemporaryDirectory() as home:
        os.environ[folders.HOME_VARIABLE] = home
        folders.configure()
        yield folder
    running.quit()


def picture_overview(folder: Path) -> None:
    """The README's: a metric with its verdict, the columns that matter, and one row."""
    studio = Studio(folder)
    studio.window.resize(1440, 840)
    studio.open("wine")
    studio.fit()
    studio.assess()
    studio.select_example()
    studio.take("window", "Importance")
    studio.window.close_without_asking()


def picture_wine(folder: Path) -> None:
    studio = Studio(folder)
    workspace = studio.workspace
    studio.take("welcome")
    studio.open("wine")
    studio.fit()
    studio.take("fitted")
    studio.assess()
    for page in ("Impostors", "Metric"):
        studio.take(page.lower(), page, workspace.tabs)
    studio.window.compare_methods()
    studio.take("compare", "Methods", workspace.tabs)
    studio.take("importance", "Importance", workspace.tabs)
    workspace.scene.restyle(
        colour=Variable(VariableKind.COLUMN, "alcohol"), shape=Variable(VariableKind.CLASS), has_arrows=True
    )
    studio.take("colours", part=workspace.plots)
    workspace.scene.restyle(colour=Variable(VariableKind.CLASS), shape=None, has_arrows=False)
    controller = studio.window.controller
    controller.edit(scale="none")
    studio.fit()
    for run, name in zip(controller.runs, ("Standardised", "Raw units"), strict=True):
        controller.rename_run(run, name)
    workspace.scene.set_left_run(controller.runs[1])
    controller.show_run(controller.runs[0])
    studio.take("two-runs", "Two runs")
    controller.edit(feature_map="curves")
    studio.fit()
    studio.take("curves", "Metric", workspace.tabs)
    studio.window.close_without_asking()


def picture_new_rows(folder: Path) -> None:
    """Of known wines with some noise added, and one with a slipped decimal point."""
    studio = Studio(folder)
    studio.open("wine")
    studio.fit()
    dataset = studio.window.controller.dataset
    assert dataset is not None
    values = dataset.values[::30] * np.random.default_rng(0).normal(1, 0.04, dataset.values[::30].shape)
    values[3, 2] *= 10
    lines = [[each.name for each in dataset.features], *([f"{cell:.4g}" for cell in row] for row in values)]
    studio.window.editing.add_rows(Pasted("\n".join(map("\t".join, lines))))
    studio.settle()
    studio.workspace.scene.selection.select([], new_rows=[4])
    studio.take("new-rows", "New rows")
    studio.window.close_without_asking()


def picture_threshold(folder: Path) -> None:
    studio = Studio(folder)
    studio.open("breast_cancer")
    studio.fit()
    studio.assess()
    studio.window.controller.set_threshold(None, "malignant=0.98")
    studio.take("classes", "Classes", studio.workspace.tabs)
    studio.window.close_without_asking()


def picture_number_and_spectra(folder: Path) -> None:
    for sample, name, page in (("diabetes", "predictions", "Predictions"), ("spectra", "spectra", "Spectra")):
        studio = Studio(folder)
        studio.workspace.scene.assessing.set_automatic(False)
        studio.open(sample)
        studio.fit()
        studio.take(name, page, studio.workspace.tabs if sample == "diabetes" else None)
        studio.window.close_without_asking()


def picture_digits(folder: Path) -> None:
    studio = Studio(folder, "dark")
    studio.workspace.scene.assessing.set_automatic(False)
    studio.open("digits")
    studio.window.controller.edit(test_share=0.3)
    studio.fit()
    studio.select_example()
    studio.workspace.scene.explain_row()
    studio.workspace.set_time(0.3)
    studio.take("digits", "Confusion")
    studio.window.close_without_asking()


if __name__ == "__main__":
    with application() as folder:
        for picture in (
            picture_overview,
            picture_wine,
            picture_new_rows,
            picture_threshold,
            picture_number_and_spectra,
            picture_digits,
        ):
            picture(folder)
