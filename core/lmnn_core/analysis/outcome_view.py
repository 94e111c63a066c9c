"""How the window and the report word and colour what is predicted: classes, or a number."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from weakref import WeakKeyDictionary

import numpy as np

from lmnn_core.analysis.errors import Tally
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Classes, Numbers, is_known
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes, Texts

_MOST_STEPS = 12  # of a colour bar


@dataclass(frozen=True, eq=False)
class ClassView:
    """Each class has a colour, and an error is a share of the rows."""

    title: str
    names: tuple[str, ...]  # of the colours
    values: Outcomes  # (n,) each row's own

    task, words = Classes.task, Classes.words
    error_factor = 100.0  # from an error to its place on an axis

    @property
    def error_axis(self) -> str:
        return "Error (%)"

    @cached_property
    def codes(self) -> Ints:
        """Each row's colour, as an index into `names`."""
        return self.codes_of(self.values)

    def codes_of(self, outcomes: Outcomes) -> Ints:
        return outcomes

    def text(self, outcome: float) -> str:
        return self.names[int(outcome)]

    def exact_text(self, outcome: float) -> str:
        """Writes a given outcome in full, where `text` may round."""
        return self.text(outcome)

    def cells(self, outcomes: Outcomes) -> Texts | Floats:
        """Gives outcomes as a program gets them: classes by name, numbers as they are."""
        return np.array(self.names, object)[outcomes]

    def interval_text(self, ends: Floats) -> str:
        return f"{self.text(ends[0])} to {self.text(ends[1])}"

    def of_row(self, row: int) -> str:
        return self.exact_text(self.values[row])

    def prediction_text(self, row: int, prediction: float) -> str:
        return "correct" if prediction == self.values[row] else f"taken for “{self.text(prediction)}”"

    def error_text(self, error: float) -> str:
        return wording.percent(error)

    def error_phrase(self, error: float) -> str:
        return f"{self.error_text(error)} wrong"

    def difference_text(self, difference: float) -> str:
        return f"{100 * difference:+.1f} points"

    def tally_text(self, tally: Tally) -> str:
        return f"{self.error_text(tally.error)} ({tally.wrong:,} of {tally.rows:,})"


@dataclass(frozen=True, eq=False)
class NumberView(ClassView):
    """The colours are the even steps of a colour bar, and an error is in the outcome's unit."""

    unit: str
    ends: Floats  # of the steps, at round numbers; a wild value takes the colour of the outermost
    decimals: int  # to which a prediction is written

    task, words = Numbers.task, Numbers.words
    error_factor = 1.0

    @property
    def error_axis(self) -> str:
        return self.with_unit("Error")

    @property
    def end_texts(self) -> list[str]:
        return [f"{end + 0.0:.12g}" for end in self.ends]

    def with_unit(self, title: str) -> str:
        return f"{title} ({self.unit})" if self.unit else title

    def codes_of(self, outcomes: Outcomes) -> Ints:
        return np.where(is_known(outcomes), np.searchsorted(self.ends[1:-1], outcomes, "right"), -1)

    def text(self, outcome: float) -> str:
        return f"{round(float(outcome), self.decimals) + 0.0:.12g} {self.unit}".strip()

    def exact_text(self, outcome: float) -> str:
        return f"{outcome:.10g} {self.unit}".strip()

    def cells(self, outcomes: Outcomes) -> Texts | Floats:
        return outcomes

    def prediction_text(self, row: int, prediction: float) -> str:
        return f"predicted {self.text(prediction)}"

    def error_text(self, error: float) -> str:
        return wording.error_text(error, self.unit)

    def error_phrase(self, error: float) -> str:
        return f"off by {self.error_text(error)}"

    def difference_text(self, difference: float) -> str:
        return ("+" if difference > 0 else "") + self.error_text(difference)

    def tally_text(self, tally: Tally) -> str:
        return self.error_text(tally.error)


OutcomeView = ClassView | NumberView
NO_OUTCOME = ClassView("", (), np.empty(0, np.int64))  # while no table is open
_views = WeakKeyDictionary[Dataset, OutcomeView]()


def outcome_view(dataset: Dataset) -> OutcomeView:
    if dataset not in _views:
        target = dataset.target
        if isinstance(target, Numbers):
            _views[dataset] = _number_view(dataset.label_name, target, dataset.unit or "")
        else:
            _views[dataset] = ClassView(dataset.label_name, dataset.class_names, dataset.labels)
    return _views[dataset]


def class_sets(dataset: Dataset, is_in: Bools) -> tuple[Ints, list[str]]:
    """Words each row's set of classes, as an index into the sets that occur. The smaller come first."""
    packed = np.ascontiguousarray(np.packbits(~is_in, axis=1))
    _, first, codes = np.unique(
        packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    order = np.argsort(is_in[first].sum(axis=1), kind="stable")
    return order.argsort()[codes], [
        " | ".join(compress(dataset.class_names, is_in[row])) for row in first[order]
    ]


def _number_view(name: str, target: Numbers, unit: str) -> NumberView:
    low, high = float(target.tame.min()), float(target.tame.max())
    least = ((high - low) or 1) / _MOST_STEPS
    exponent = math.floor(math.log10(least))
    step = next(size * 10.0**exponent for size in (1, 2, 5, 10, 20) if size * 10.0**exponent >= least)
    first = math.floor(low / step)
    ends = np.round(step * np.arange(first, max(math.floor(high / step), first + 1) + 2), -exponent)
    inner = [f"{end + 0.0:.12g}" for end in ends[1:-1]]
    names = (f"under {inner[0]}", *(f"{a} to {b}" for a, b in pairwise(inner)), f"{inner[-1]} up")
    decimals = 2 - math.floor(math.log10(target.deviation))
    return NumberView(f"{name} ({unit})" if unit else name, names, target.values, unit, ends, decimals)
