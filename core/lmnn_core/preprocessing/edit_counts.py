"""How many rows on each side of a split were edited. Editing the rows that are judged flatters an error."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import EditedDataset
from lmnn_core.data.edits.net_effect import LEFT_OUT
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed
from lmnn_core.validation.splits import split_as_read


@dataclass(frozen=True)
class SideCounts:
    relabelled: int = 0
    labelled: int = 0  # had no class
    left_out: int = 0

    @property
    def total(self) -> int:
        return self.relabelled + self.labelled + self.left_out


@dataclass(frozen=True)
class EditCounts:
    """Counts the net effect. Renaming or merging classes edits no row."""

    test: SideCounts = SideCounts()
    training: SideCounts = SideCounts()
    merged_classes: int = 0
    new_classes: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        """The counts in words, or nothing if there is nothing to tell."""
        parts = []
        for side, noun in ((self.test, "test row"), (self.training, "training row")):
            kinds = {"relabelled": side.relabelled, "given a class": side.labelled, "left out": side.left_out}
            done = {verb: count for verb, count in kinds.items() if count}
            if len(done) == 1:
                parts.append(f"{counted(side.total, noun)} {next(iter(done))}")
            elif done:
                details = ", ".join(f"{count:,} {verb}" for verb, count in done.items())
                parts.append(f"{counted(side.total, noun)} ({details})")
        if self.merged_classes:
            parts.append(f"{self.merged_classes:,} classes merged")
        if self.new_classes:
            noun = "classes" if len(self.new_classes) > 1 else "class"
            parts.append(f"the new {noun} {listed(self.new_classes)}")
        warning = " Editing test rows can flatter the test error." if self.test.total else ""
        return f"Edited: {'; '.join(parts)}.{warning}" if parts else ""

    def cautions(self, *, is_cross_fitted: bool) -> tuple[Notice, ...]:
        """Gives the notice of the edits. Cross-fitting judges the training rows too."""
        text = self.sentence
        if is_cross_fitted and self.training.total:
            text += " Editing the rows that are judged can flatter the error."
        return (Notice("edited", text),) if text else ()


def count_edits(dataset: Dataset, settings: FitSettings, train: Ints, test: Ints) -> EditCounts:
    """`train` and `test` are the split of `settings`. Rows left out count on the side that they had."""
    if not isinstance(dataset, EditedDataset):
        return EditCounts()
    effect, sides = dataset.effect, []
    is_edited, had_class = effect.is_edited, effect.unedited >= 0
    earlier = split_as_read(dataset, settings.split, settings.preparation)
    for rows, as_read in zip((train, test), earlier, strict=True):
        places = dataset.places[rows]
        places = places[is_edited[places]]
        relabelled, left_out = int(had_class[places].sum()), int((effect.slots[as_read] == LEFT_OUT).sum())
        sides.append(SideCounts(relabelled, len(places) - relabelled, left_out))
    sizes, heirs = np.bincount(effect.heirs), {effect.names[slot] for slot in effect.heirs}
    new = () if dataset.is_numeric else tuple(name for name in dataset.class_names if name not in heirs)
    return EditCounts(sides[1], sides[0], int(sizes[sizes > 1].sum()), new)
