"""The import dialog's choice of a model for sentences and for pictures."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QGridLayout, QLabel, QPushButton, QWidget

from lmnn_core.data.reading import Reading
from lmnn_core.encoders.encoder import DEFAULTS, NOUNS, Kind, split_choice
from lmnn_gui import theme

_OTHERS: dict[Kind, tuple[str, ...]] = {
    "text": (
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "image": ("facebook/dinov2-base",),
}
_TIP = "Choose one, or type a model's name on Hugging Face and press Enter. You are asked before a download."


class _Name(QComboBox):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter confirms the name, and does not also press Open."""
        super().keyPressEvent(event)
        event.setAccepted(event.isAccepted() or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))


class EncoderChoices(QWidget):
    changed = Signal(object)  # fields of ReadOptions

    def __init__(self) -> None:
        super().__init__()
        self.names = {kind: _Name(editable=True) for kind in DEFAULTS}
        self._chosen, self._wishes = dict(DEFAULTS), dict[str, str]()
        self._lines: dict[Kind, list[QWidget]] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for line, (kind, name) in enumerate(self.names.items()):
            title, folder = (
                QLabel(f"Encoder for {NOUNS[kind]}s"),
                QPushButton("From a folder…", autoDefault=False),
            )
            title.setBuddy(name)
            name.addItems([DEFAULTS[kind], *_OTHERS[kind]])
            name.setCompleter(None)  # type: ignore[arg-type]
            name.setAccessibleName(title.text())
            name.setToolTip(theme.tooltip(_TIP))
            folder.setToolTip(theme.tooltip("Use a model that is on this machine. That needs no network."))
            name.textActivated.connect(lambda text, kind=kind: self._choose(kind, text.strip()))
            folder.clicked.connect(lambda _=False, kind=kind: self._choose_folder(kind))
            self._lines[kind] = [title, name, folder]
            for column, widget in enumerate(self._lines[kind]):
                grid.addWidget(widget, line, column)

    def show_reading(self, reading: Reading) -> None:
        wishes, roles = (
            dict(map(split_choice, reading.options.encoders)),
            set(map(str, reading.preview.roles)),
        )
        self._wishes = {kind: wishes.get(kind) or wishes.get("", "") for kind in DEFAULTS if kind in roles}
        for kind, name in self.names.items():
            self._chosen[kind] = self._wishes.get(kind) or DEFAULTS[kind]
            name.setEditText(self._chosen[kind])
            for widget in self._lines[kind]:
                widget.setVisible(kind in roles)
        self.setVisible(bool(self._wishes))

    def _choose(self, kind: Kind, name: str) -> None:
        if name != self._chosen[kind]:
            self._chosen[kind], self._wishes[kind] = name, name
            self.changed.emit({"encoders": tuple(f"{k}={n}" for k, n in self._wishes.items() if n)})

    def _choose_folder(self, kind: Kind) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Choose the model's folder"):
            self._choose(kind, path)
