"""Asks which file to read, or where one goes."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.readers.formats import SUFFIXES
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES
from lmnn_gui.state.folders import RecentFiles

_FOLDER = "export/folder"
_SPELLINGS = {".tiff": ".tif"}
_FORMATS = {
    ".lmnn": "Saved work",
    ".xlsx": "Excel workbook",
    ".csv": "CSV",
    ".npz": "NumPy",
    ".mat": "MATLAB and Octave",
    ".html": "Web page",
    ".png": "PNG picture",
    ".pdf": "PDF",
    ".tif": "TIFF picture",
    ".svg": "SVG drawing",
    ".gif": "Animated GIF",
}


def usual_folder() -> Path:
    last = QSettings().value(_FOLDER)
    return Path(last) if isinstance(last, str) else RecentFiles().folder()


def choose_input(
    parent: QWidget, title: str, kind: str, suffixes: Sequence[str], then: Callable[[Path], object]
) -> None:
    filters = f"{kind} ({' '.join('*' + suffix for suffix in suffixes)});;All files (*)"
    dialog = QFileDialog(parent, title, str(usual_folder()), filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def choose_new_rows(parent: QWidget, dataset: Dataset, then: Callable[[Path], object]) -> None:
    if dataset.thumbnails:
        choose_input(parent, "New rows", "Tables and pictures", (*SUFFIXES, *PICTURE_SUFFIXES), then)
    else:
        choose_input(parent, "New rows", "Tables and spectra", SUFFIXES, then)


def choose_folder(parent: QWidget, then: Callable[[Path], object]) -> None:
    if path := QFileDialog.getExistingDirectory(parent, "A folder of new rows", str(usual_folder())):
        then(Path(path))


def choose_output(
    parent: QWidget,
    title: str,
    stem: str,
    suffixes: Sequence[str],
    then: Callable[[Path], object],
    folder: Path | None = None,
) -> None:
    """Ask where to save a file.

    `then` gets a path that ends in one of `suffixes`, and that the user has agreed to replace.
    """
    filters = {f"{_FORMATS[suffix]} (*{suffix})": suffix for suffix in suffixes if suffix in _FORMATS}
    dialog = QFileDialog(parent, title, str(folder or usual_folder()))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(suffixes[0])
    dialog.selectFile(re.sub(r'[\\/:*?"<>|\x00-\x1f]+', "-", stem) + suffixes[0])
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))

    def on_chosen() -> None:
        path = Path(dialog.selectedFiles()[0])
        QSettings().setValue(_FOLDER, str(path.parent))
        if _SPELLINGS.get(path.suffix.lower(), path.suffix.lower()) in suffixes:
            then(path)
            return
        # "run 0.5" has a suffix already, in the dialog's eyes.
        suffix = filters.get(dialog.selectedNameFilter(), suffixes[0])
        if (completed := path.with_name(path.name + suffix)).exists():
            choose_output(parent, title, path.name, sorted(suffixes, key=suffix.__ne__), then, path.parent)
        else:
            then(completed)

    dialog.accepted.connect(on_chosen)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
