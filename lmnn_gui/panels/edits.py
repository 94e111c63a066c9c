"""Lists what the edits change, row by row, and restores rows."""

import numpy as np

from lmnn_core.analysis.row_display import name_among
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits import edit
from lmnn_core.data.edits.edited_dataset import EditedDataset
from lmnn_core.data.edits.net_effect import LEFT_OUT
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import counted, listed, quoted
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Panel, footnote, lay_out_page, summary_label, toolbar_row
from lmnn_gui.widgets.row_table import RowTable
from lmnn_gui.widgets.table import Column

_HINT = "To edit rows, select them and use the right button or the Edit menu. Your file is never changed."


class EditsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Edits", "The rows that you have relabelled or left out.")
        self.summary, self.note = summary_label(), footnote()
        tip = "Make the rows chosen here as the file has them."
        self.restore = button("Restore", tip, lambda: self._restore(self._keys[self.table.records.marked]))
        self.restore_all = button(
            "Restore all", "Make every row as the file has it.", lambda: self._restore(self._keys)
        )
        self.table = RowTable("Edited rows")
        self.table.chosen.connect(self._choose)
        self._keys: Ints = np.empty(0, np.int64)
        self._rows = self._keys  # in the dataset; -1 for one that is left out
        lay_out_page(self, toolbar_row(self.summary, self.restore, self.restore_all), self.table, self.note)
        self.follow(self._show, Part.DATA)
        self.follow(self._show_selection, Part.DATA | Part.SELECTION)

    def _show(self) -> None:
        dataset = self.scene.data.dataset if self.scene.data else None
        if isinstance(dataset, EditedDataset):
            self._list(dataset)
        else:
            self._keys = self._rows = self._keys[:0]
            self.table.set_columns([])
            self.summary.setText("No edits")
            self.note.setText(_HINT)
        self.restore_all.setEnabled(len(self._keys) > 0)

    def _list(self, dataset: EditedDataset) -> None:
        effect = dataset.effect
        places, rows = np.flatnonzero(effect.is_edited), np.full(len(effect.keys), -1)
        rows[dataset.places] = np.arange(len(dataset.places))
        self._keys, self._rows = effect.keys[places], rows[places]
        names = [
            *map(str, effect.names),
            "left out",
            f"no {dataset.words.noun}",
        ]  # the last two are indexed from the end
        self.table.set_columns(
            [
                Column("Row", places, lambda index: _name(dataset.original, index)),
                Column("Was", effect.unedited[places], names.__getitem__, is_text=True),
                Column("Now", effect.slots[places], names.__getitem__, is_text=True),
            ]
        )
        left_out = int(np.count_nonzero(effect.slots == LEFT_OUT))
        self.summary.setText(f"{counted(len(places) - left_out, 'row')} labelled, {left_out:,} left out")
        heirs = zip(dataset.original.answers[0], effect.heirs.tolist(), strict=True)
        renamed = [
            f"{quoted(old, 24)} is {quoted(names[slot], 24)}" for old, slot in heirs if old != names[slot]
        ]
        self.note.setText(f"The class {listed(renamed, 3, show=str)}." if renamed else _HINT)

    def _show_selection(self) -> None:
        if not self.table.is_choosing:
            self.table.show_selection(np.flatnonzero(np.isin(self._rows, self.scene.selection.rows)), None)
        self.restore.setEnabled(bool(self.table.records.marked.any()))

    def _choose(self, records: Ints) -> None:
        rows = self._rows[records]
        self.table.mark(records)
        self.scene.selection.select(rows[rows >= 0])
        self._show_selection()

    def _restore(self, keys: Ints) -> None:
        self.scene.edit_wanted.emit(edit.restore(keys))


def _name(original: Dataset, index: int) -> str:
    """Name a row of the unedited data. `index` counts the rows with a class, then those without."""
    count = len(original.labels)
    if index >= count and original.unlabelled:
        return name_among(original, original.unlabelled, index - count)
    return name_among(original, original, index)
