"""Locates the application's settings, log and unsaved work, and remembers the recent files."""

import json
import os
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QObject, QSettings, QStandardPaths, Signal

PRODUCT = "LMNN Explorer"
HOME_VARIABLE = "LMNN_EXPLORER_HOME"  # names one folder to use in place of the system's
_MOST_RECENT = 8


def configure() -> None:
    """Make a plain `QSettings()` the application's own."""
    QCoreApplication.setOrganizationName("lmnn-explorer")
    QCoreApplication.setApplicationName(PRODUCT)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    if home := os.environ.get(HOME_VARIABLE):
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)


def data_folder() -> Path:
    system = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    return Path(os.environ.get(HOME_VARIABLE) or system)


class RecentFiles(QObject):
    changed = Signal()

    def paths(self) -> list[Path]:
        return [Path(text) for text in json.loads(str(QSettings().value("recent", "[]")))]

    def folder(self) -> Path:
        """Return the folder in which a file dialog starts."""
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        return next((path.parent for path in self.paths()), Path(documents))

    def add(self, path: Path) -> None:
        path = path.absolute()
        self._store([path, *(other for other in self.paths() if other != path)][:_MOST_RECENT])

    def clear(self) -> None:
        self._store([])

    def _store(self, paths: list[Path]) -> None:
        QSettings().setValue("recent", json.dumps([str(path) for path in paths]))
        self.changed.emit()
