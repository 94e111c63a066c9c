"""The threshold between two classes: the one that is asked for, and what it makes of held-out rows."""

import math
from typing import NamedTuple, Self

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target
from lmnn_core.model.pipeline import Threshold
from lmnn_core.settings import FitSettings, class_and_share
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, percent, quoted
from lmnn_core.validation.splits import FOLDS, k_fold

RATES = ("sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value")


class Counts(NamedTuple):
    """What became of the held-out rows of the class that is sought, and of the other."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def of(cls, truth: Target, predictions: Ints, label: int) -> Self:
        cells = 2 * (truth.values != label) + (predictions != label)
        return cls(*np.bincount(cells, minlength=4).tolist())

    @property
    def sensitivity(self) -> float | None:
        return _share(self.true_positives, self.false_negatives)

    @property
    def specificity(self) -> float | None:
        return _share(self.true_negatives, self.false_positives)

    @property
    def positive_predictive_value(self) -> float | None:
        return _share(self.true_positives, self.false_positives)

    @property
    def negative_predictive_value(self) -> float | None:
        return _share(self.true_negatives, self.false_negatives)

    def sentence(self, name: str) -> str:
        found, missed, alarms, cleared = self
        values = (self.positive_predictive_value, self.negative_predictive_value)
        positive, negative = ("unknown" if value is None else percent(value) for value in values)
        return (
            f"Of {counted(found + missed, 'row')} of {quoted(name)}, {found:,} found and {missed:,} missed; "
            f"of {counted(alarms + cleared, 'other')}, {counted(alarms, 'false alarm')}. "
            f"Predictive values: {positive} positive, {negative} negative."
        )


def _share(right: int, wrong: int) -> float | None:
    return right / (right + wrong) if right + wrong else None


def has_two_classes(dataset: Dataset) -> bool:
    return dataset.target.count == 2


def why_no_threshold(dataset: Dataset, settings: FitSettings) -> str:
    """Says why the table can't have the threshold that the settings ask for, if it can't."""
    if not (asked := settings.threshold or settings.sensitivity):
        return ""
    if not has_two_classes(dataset):
        found = "is a number" if dataset.is_numeric else f"has {len(dataset.class_names):,}"
        return f"A threshold needs two classes, and {quoted(dataset.label_name)} {found}."
    if (name := class_and_share(asked)[0]) not in dataset.class_names:
        return f"There is no class {quoted(name)}. The classes are {listed(dataset.class_names)}."
    return ""


def sought_class(dataset: Dataset, settings: FitSettings) -> int | None:
    """Gives the class of the threshold that the settings ask for, or refuses one that has no meaning."""
    if problem := why_no_threshold(dataset, settings):
        raise InputError(problem)
    asked = settings.threshold or settings.sensitivity
    return dataset.class_names.index(class_and_share(asked)[0]) if asked else None


def likely_sought(dataset: Dataset, settings: FitSettings, name: str = "") -> int:
    """Gives the threshold's class, or else the one with this name, or else the rarer of the two."""
    if (label := sought_class(dataset, settings)) is not None:
        return label
    if name in dataset.class_names:
        return dataset.class_names.index(name)
    return 1 - int(np.bincount(dataset.labels, minlength=2).argmax())


def given_threshold(dataset: Dataset, settings: FitSettings) -> Threshold | None:
    label = sought_class(dataset, settings)
    if label is None or settings.threshold is None:
        return None
    return Threshold(label, class_and_share(settings.threshold)[1])


def decide_held_out(
    dataset: Dataset, settings: FitSettings, rows: Ints, probabilities: Floats
) -> tuple[Threshold, Ints]:
    """Gives the threshold for new rows, and the classes of these held-out ones.

    A threshold that is found for a sensitivity is cross-fitted: no row has a part in its own.
    """
    if given := given_threshold(dataset, settings):
        return given, given.decide(probabilities)
    label, truth = sought_class(dataset, settings), dataset.target.only(rows)
    assert label is not None
    assert settings.sensitivity
    name, sensitivity = class_and_share(settings.sensitivity)

    def found_on(others: Ints) -> Threshold:
        own = probabilities[others[truth.values[others] == label], label]
        if not len(own):
            raise InputError(
                f"Too few {truth.unit_name} of {quoted(name)} are held out to find a threshold on some "
                "and judge it on others. Give the threshold itself."
            )
        return Threshold(label, least_for(sensitivity, own))

    predictions, parts = np.empty(len(rows), np.int64), _parts(truth, settings.split.seed)
    for part in np.unique(parts):
        predictions[parts == part] = found_on(np.flatnonzero(parts != part)).decide(
            probabilities[parts == part]
        )
    return found_on(np.arange(len(rows))), predictions


def least_for(sensitivity: float, own: Floats) -> float:
    """Gives the highest of a class's probabilities that is expected to find this share of its new rows.

    A new row falls below the k-th lowest of n with the chance k / (n + 1).
    """
    place = math.floor((1 - sensitivity) * (len(own) + 1) + 1e-9)
    return float(np.sort(own)[np.clip(place, 1, len(own)) - 1])


def as_many(predictions: Ints, plain: Floats) -> Ints:
    """Lets the rival name each class as often as we do, by its probabilities `plain` of the second.

    Then neither gains from where the threshold lies, or from how bold its probabilities are, and the one
    that finds more also has fewer false alarms. Ties go by lot, since tables are often sorted by class.
    """
    order = np.lexsort((np.random.default_rng(0).random(len(plain)), plain))
    decided = np.empty(len(plain), np.int64)
    decided[order] = np.sort(predictions)
    return decided


def _parts(truth: Target, seed: int) -> Ints:
    """Numbers each row's part. Groups stay whole, and rows that no fold can take form a part of their own."""
    parts = np.full(len(truth), -1)
    for number, fold in enumerate(k_fold(truth, FOLDS, np.random.default_rng(seed))):
        parts[fold.validation] = number
    return parts
