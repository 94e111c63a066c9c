"""The edits that the selected rows allow."""

import numpy as np

from lmnn_core.data.edits import edit
from lmnn_core.data.edits.edited_dataset import EditedDataset
from lmnn_core.utils.arrays import Ints
from lmnn_gui.state.scene import Scene


def selected_keys(scene: Scene) -> Ints:
    """Of the rows with a class, and of those without."""
    if scene.data is None:
        return np.empty(0, np.int64)
    dataset, selection = scene.data.dataset, scene.selection
    keys: Ints = dataset.row_keys[selection.rows]
    return np.append(keys, dataset.unlabelled.row_keys[selection.new_rows]) if dataset.unlabelled else keys


def edited_keys(scene: Scene) -> Ints:
    """Those of the selected rows that are not as the file has them."""
    if scene.data is None or not isinstance(dataset := scene.data.dataset, EditedDataset):
        return np.empty(0, np.int64)
    rows = scene.selection.rows
    keys: Ints = dataset.row_keys[rows[dataset.effect.is_edited[dataset.places[rows]]]]
    return keys


def suggestions(scene: Scene) -> tuple[Ints, Ints]:
    """The keys of the selected rows for which another class is suggested, and those classes."""
    keys = classes = np.empty(0, np.int64)
    if scene.data is None:
        return keys, classes
    dataset, selection = scene.data.dataset, scene.selection
    if doubts := scene.doubts:
        suggested = np.full(len(dataset.labels), -1)
        suggested[doubts.rows] = doubts.suggested
        rows = selection.rows[suggested[selection.rows] != dataset.labels[selection.rows]]
        keys, classes = dataset.row_keys[rows], suggested[rows]
    if scene.newcomers and dataset.unlabelled:
        keys = np.append(keys, dataset.unlabelled.row_keys[selection.new_rows])
        classes = np.append(classes, scene.newcomers.classes[selection.new_rows])
    return keys[classes >= 0], classes[classes >= 0]


def accept_suggestions(scene: Scene) -> None:
    keys, classes = suggestions(scene)
    if scene.data and len(keys):
        names = np.array(scene.data.dataset.class_names, object)[classes].tolist()
        scene.edit_wanted.emit(edit.relabel(keys, names[0] if len(set(names)) == 1 else names))


def leave_out_selected(scene: Scene) -> None:
    if len(keys := selected_keys(scene)):
        scene.edit_wanted.emit(edit.leave_out(keys))


def restore_selected(scene: Scene) -> None:
    if len(keys := edited_keys(scene)):
        scene.edit_wanted.emit(edit.restore(keys))
