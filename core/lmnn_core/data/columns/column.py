"""A column read both ways, as numbers and as names, each only when it is asked for."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.columns.lists import as_texts, list_lengths
from lmnn_core.data.columns.names import NO_CATEGORY
from lmnn_core.data.columns.numbers import MARK_WORDS, Numbers, decimal_evidence, is_limit, read_numbers
from lmnn_core.data.dataset import Role
from lmnn_core.data.table import Cells, Table, reread
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

_SAMPLED_CELLS = 3000
_FEW_VALUES = 12


@dataclass(eq=False)
class Column:
    name: str
    cells: Cells
    decimal: str = "."
    is_decimal_certain: bool = False
    declared: Role | None = None
    below_limit: str = "low"
    _numbers: Numbers | None = None

    @property
    def numbers(self) -> Numbers:
        # Not a cached_property: before Python 3.12, all threads would wait on one lock.
        if self._numbers is None:
            self._numbers = read_numbers(self.cells, self.decimal, self.is_decimal_certain, self.below_limit)
        return self._numbers

    @numbers.setter
    def numbers(self, corrected: Numbers) -> None:
        self._numbers = corrected

    def forget_numbers(self) -> None:
        """Frees them once they are copied, so that a large table is not held twice."""
        self._numbers = None

    @cached_property
    def texts(self) -> Cells:
        return as_texts(self.cells)

    @cached_property
    def list_lengths(self) -> Counter[int]:
        """Empty unless the cells are lists of numbers."""
        return list_lengths(self.cells)

    @cached_property
    def is_numeric(self) -> bool:
        if self.declared in (Role.NUMERIC, Role.CATEGORY):
            return self.declared == Role.NUMERIC
        if self.list_lengths and min(self.list_lengths) > 1:
            return False
        words = len(self.numbers.strays) + len(self.numbers.beyond)
        if not words or self._is_measured_to_a_limit():
            return True
        numbers = len(self.present) - len(self.numbers.beyond)
        if words > numbers:
            return False
        if words <= max(2, numbers // 20):
            return True
        # 2, 3, 4 and "5 or more" are categories, and ticket numbers mixed with "A/5 21171" are text.
        has_many_words = len(pc.unique(self.texts.take(self.numbers.strays))) > _FEW_VALUES
        is_code = has_many_words and not (self.present % 1).any()
        return len(pc.unique(self.texts)) > _FEW_VALUES and not is_code

    def _is_measured_to_a_limit(self) -> bool:
        """As against ranges, such as <20, 20-40 and >40, or 1, 2 and >2."""
        beyond, strays = self.numbers.beyond, self.numbers.strays
        if not len(beyond):
            return False
        measured = np.delete(self.numbers.values, beyond)
        measured = measured[~np.isnan(measured)]
        if len(strays) > min(len(measured) / 4, max(2, len(self.cells) // 20)):
            return False
        limits = pc.unique(self.texts.take(beyond)).to_pylist()
        return (
            all(map(is_limit, limits)) or bool((measured % 1).any()) or len(np.unique(measured)) > _FEW_VALUES
        )

    @property
    def present(self) -> Floats:
        values = self.numbers.values
        return values[~np.isnan(values)]

    @cached_property
    def is_whole(self) -> bool:
        if not self.is_numeric or (self.numbers.values[:20] % 1 > 0).any():
            return False
        return bool((self.present == self.present.round()).all())

    @cached_property
    def counts(self) -> Ints:
        """How often each distinct value occurs, missing cells aside."""
        if self.is_numeric:
            return np.unique_counts(self.present).counts
        values, counts = pc.value_counts(self.texts).flatten()
        is_missing = pc.is_in(pc.ascii_lower(values), pa.array(NO_CATEGORY - {"na"}))
        return np.asarray(counts.filter(pc.invert(is_missing)))


def columns_of(
    table: Table, decimal: str | None, usual_decimal: str | None = None, below_limit: str = "low"
) -> list[Column]:
    """`decimal` is the user's choice; `usual_decimal` serves where the file itself gives no sign."""
    mark = decimal or _decimal_mark(table, usual_decimal)
    return [
        Column(name, cells, mark, decimal is not None, table.declared.get(index), below_limit)
        for index, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
    ]


def parse_numbers(columns: Sequence[Column], monitor: Monitor) -> None:
    """Ahead of their use, on every core, and so that it can be watched and stopped."""
    columns = [column for column in columns if not _starts_as_a_list(column.cells)]
    batch = max(8, len(columns) // 50)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for start in range(0, len(columns), batch):
            monitor.step("Reading the numbers", start / len(columns))
            list(pool.map(attrgetter("numbers"), columns[start : start + batch]))


def _starts_as_a_list(cells: Cells) -> bool:
    return not pa.types.is_floating(cells.type) and str(cells[0].as_py()).startswith("[")


def _decimal_mark(table: Table, usual: str | None) -> str:
    if table.separator in (None, ","):
        return "."
    rows = max(1, _SAMPLED_CELLS // len(table.columns))
    mark, unclear = decimal_evidence(cell for cells in table.columns for cell in cells[:rows].to_pylist())
    if mark is None:
        marked = (cells.filter(pc.match_substring_regex(cells, r"\d[.,]\d")) for cells in table.columns)
        mark, unclear = decimal_evidence(cell for cells in marked for cell in cells[:rows].to_pylist())
    table.shows_decimal = mark is not None
    if mark or usual or not unclear:
        return mark or usual or "."
    if "," not in unclear and table.separator != ";":
        return "."
    mark, other = (",", ".") if "," in unclear and table.separator == ";" else (".", ",")
    table.findings.add(
        "decimal_mark",
        f"Numbers such as {quoted(unclear)} can be read in two ways. A {MARK_WORDS[mark]} is taken as the "
        f"decimal mark, and a {MARK_WORDS[other]} as the thousands separator.",
        reread(f"Use a decimal {MARK_WORDS[other]}", decimal=other),
        doubt=True,
    )
    return mark
