"""Makes docs/pictures/timeline.gif through the window's own export. Run it as you would pictures.py."""

from pathlib import Path

from pictures import Studio, application
from PySide6.QtCore import QEventLoop, QSize

from lmnn_core.utils.monitor import SILENT
from lmnn_gui.dialogs.picture_export import AnimationDialog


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
    with application() as folder:
        record(folder)
