"""Asks how many shuffles a permutation test makes."""

from collections.abc import Callable

from PySide6.QtWidgets import QInputDialog, QWidget

from lmnn_core.evaluation.permutation import FEWEST_TELLING, MOST_PERMUTATIONS, USUAL_PERMUTATIONS


def ask_for_permutations(parent: QWidget, then: Callable[[int], object]) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Permutation test")
    dialog.setLabelText(
        "Could luck alone do as well? Each shuffle of the labels is cross-validated afresh.\n"
        "Stop keeps those that are finished. With 199, p can be as low as 0.005.\n\nShuffles:"
    )
    dialog.setIntRange(FEWEST_TELLING, MOST_PERMUTATIONS)
    dialog.setIntStep(100)
    dialog.setIntValue(USUAL_PERMUTATIONS)
    dialog.setOkButtonText("Start")
    dialog.intValueSelected.connect(then)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
