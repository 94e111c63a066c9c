"""Makes docs/pictures/timeline.gif through the window's own export. Run it as you would pictures.py."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pictures import Studio
from PySide6.QtCore import QEventLoop, QSize
from PySide6.QtWidgets import QApplication

from lmnn_core.monitor import SILENT
from lmnn_gui.dialogs.animation import AnimationDialog
from lmnn_gui.state import folders


def record(folder: Path) -> None:
    studio = Studio(folder)
    studio.open("wine")
    studio.fit()
    studio.settle()
    dialog, loop = AnimationDialog(studio.workspace, 1.0, "wine", studio.window), QEventLoop()
    dialog.ready.connect(lambda _, write: write(SILENT))
    dialog.finished.connect(loop.quit)
    dialog.set_size(QSize(900, 380), 100)
    dialog.save(folder / "timeline.gif")
    loop.exec()
    studio.window.close_without_asking()


if __name__ == "__main__":
    application = QApplication([])
    with TemporaryDirectory() as home:
        os.environ[folders.HOME_VARIABLE] = home
        folders.configure()
        record(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "pictures")
