"""The files opened or saved last, newest first."""

import json
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QStandardPaths, Signal

_KEPT = 8


class RecentFiles(QObject):
    changed = Signal()

    def paths(self) -> list[Path]:
        return [Path(text) for text in json.loads(str(QSettings().value("recent", "[]")))]

    def folder(self) -> Path:
        """Where a file dialog starts."""
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        return next((path.parent for path in self.paths()), Path(documents))

    def add(self, path: Path) -> None:
        path = path.absolute()
        self._store([path, *(other for other in self.paths() if other != path)][:_KEPT])

    def clear(self) -> None:
        self._store([])

    def _store(self, paths: list[Path]) -> None:
        QSettings().setValue("recent", json.dumps([str(path) for path in paths]))
        self.changed.emit()
