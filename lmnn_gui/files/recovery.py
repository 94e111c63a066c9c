"""Keeps a copy of unsaved work, and offers back what a crashed window left."""

import shutil
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from lmnn_core.project.file import SUFFIX, save_project
from lmnn_core.utils.errors import InputError
from lmnn_gui.files.document import Document
from lmnn_gui.state import folders
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import Banner

CHANNEL = "recovery"
_DELAY_MS = 2000
_WORK = "work" + SUFFIX


class _Slot:
    """A slot is one window's folder. Its lock tells a window that is open from one that has died."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.work = folder, folder / _WORK
        self._lock = QLockFile(str(folder.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()


class Recovery(QObject):
    failed = Signal(str)

    def __init__(self, runner: Runner, document: Document, banner: Banner) -> None:
        super().__init__(document)
        self._runner, self._document, self._banner = runner, document, banner
        self._root = folders.data_folder() / "recovery"
        self._own = _Slot(self._root / uuid4().hex)
        self._lost: list[_Slot] = []
        self._soon = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._soon.timeout.connect(self._save_in_turn)
        document.changed.connect(self._follow)

    def save_now(self) -> None:
        self._soon.stop()
        if not self._document.is_unsaved:
            return
        project, slot = self._document.project(), self._own
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            slot.claim()
            slot.folder.mkdir(exist_ok=True)
        except OSError as error:
            self._report(error)
            return
        self._runner.submit(
            CHANNEL, lambda monitor: save_project(project, slot.work, monitor), self._on_saved, self._report
        )

    def offer_lost_work(self) -> None:
        slots = [_Slot(folder) for folder in self._root.glob("*/") if folder != self._own.folder]
        for slot in filter(_Slot.claim, slots):
            if slot.work.is_file():
                self._lost.append(slot)
            else:
                slot.remove()
        self._lost.sort(key=lambda slot: slot.work.stat().st_mtime)
        self._offer_next()

    def close(self) -> None:
        """Remove this window's copy, once nothing is being written.

        Unanswered lost work is offered next time.
        """
        self._soon.stop()
        self._own.remove()
        for slot in self._lost:
            slot.release()

    def _follow(self) -> None:
        if not self._document.is_unsaved:
            self._soon.stop()
            self._runner.stop(CHANNEL)
            self._on_saved()
        elif not self._soon.isActive():  # a restart would put the copy off for as long as changes go on
            self._soon.start()

    def _save_in_turn(self) -> None:
        if self._runner.is_busy(CHANNEL):
            self._soon.start()
        else:
            self.save_now()

    def _on_saved(self, _: object = None) -> None:
        if not self._document.is_unsaved and self._own.work.exists():
            self._own.work.unlink()

    def _report(self, error: Exception) -> None:
        if isinstance(error, InputError | OSError):
            self.failed.emit(f"No recovery copy could be kept, so save your work. {error}")

    def _offer_next(self) -> None:
        if not self._lost:
            self._banner.hide()
            return
        slot = self._lost[-1]
        when = datetime.fromtimestamp(slot.work.stat().st_mtime)
        self._banner.display(
            f"{folders.PRODUCT} did not close properly. Unsaved work from {when:%Y-%m-%d at %H:%M} was kept.",
            {"Restore": lambda: self._restore(slot), "Discard": lambda: self._discard(slot)},
        )

    def _restore(self, slot: _Slot) -> None:
        def take_over() -> None:
            if slot not in self._lost:  # discarded while it was being read
                return
            # Its file stays until this window has written or saved the work, so a second crash loses nothing.
            self._own.remove()
            self._own = slot
            self._lost.remove(slot)
            self._offer_next()

        self._banner.show()  # until the work is back: the user may cancel, or the file be damaged
        self._document.restore(slot.work, take_over)

    def _discard(self, slot: _Slot) -> None:
        slot.remove()
        self._lost.remove(slot)
        self._offer_next()
