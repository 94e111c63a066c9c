"""Searches in the background for rows like a sentence or a picture."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from lmnn_core.data.dataset import Dataset
from lmnn_core.encoders.fetching import DownloadNeeded
from lmnn_core.run.result import FitResult
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state.worker import Runner

if TYPE_CHECKING:
    from lmnn_core.run.alike import Alike

FIND = "find"
_MOST_ROWS = 30


class RowSearch(QObject):
    changed = Signal()
    found = Signal()

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._runner = runner
        self.query: str | Path | None = None
        self.similar: Alike | None = None
        self.problem, self.needs_download = "", False

    def start(self, dataset: Dataset, run: FitResult | None, query: str | Path, may_download: bool) -> None:
        def work(monitor: Monitor) -> "Alike":
            from lmnn_core.run.alike import rows_like

            return rows_like(dataset, run, query, _MOST_ROWS, monitor, may_download=may_download)

        self._runner.submit(FIND, work, self._take, self._fail)
        self._set(query)

    def clear(self) -> None:
        self._runner.discard(FIND)
        if self.query is not None:
            self._set(None)

    def _set(self, query: str | Path | None) -> None:
        self.query, self.similar, self.problem, self.needs_download = query, None, "", False
        self.changed.emit()

    def _take(self, similar: "Alike") -> None:
        self.similar = similar
        self.found.emit()
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.problem = "Stopped." if isinstance(error, Cancelled) else str(error)
        self.needs_download = isinstance(error, DownloadNeeded)
        self.changed.emit()
