"""A column read both as numbers and as text, each on demand, and the notices about its numbers."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Codes, Feature, Role
from lmnn_core.data.parsing.categories import NO_CATEGORY, respelt
from lmnn_core.data.parsing.lists import as_texts, list_lengths
from lmnn_core.data.parsing.numbers import (
    MARK_WORDS,
    NOT_DETECTED,
    Numbers,
    decimal_evidence,
    in_usual_unit,
    is_limit,
    is_number,
    read_as_written,
)
from lmnn_core.data.table import Cells, Findings, Table, reread
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted, listed, numbered_rows, quoted

_SAMPLED_CELLS = 3000
_FEW_VALUES = 12
_HUGE = r"^[-+]?\d([.,]\d*)?[eE]\+?\d{3}$"


@dataclass(eq=False)
class Column:
    name: str
    cells: Cells
    decimal: str = "."
    is_decimal_certain: bool = False
    declared: Role | None = None
    below_limit: str = "low"
    codes: Codes = ()
    is_point: bool = False  # of a spectrum, and so never the class
    towards: "tuple[Column, float] | None" = None  # to interpolate: the next column, and the share of the way
    _written: Numbers | None = None
    _numbers: Numbers | None = None

    @property
    def written(self) -> Numbers:
        # Not a cached_property: before Python 3.12, all threads would wait on one lock.
        if self._written is None:
            self._written = read_as_written(
                self.cells, self.decimal, self.is_decimal_certain, self.below_limit
            )
        return self._written

    @property
    def numbers(self) -> Numbers:
        if self._numbers is None:
            self._numbers = in_usual_unit(self.written)
        return self._numbers

    @numbers.setter
    def numbers(self, corrected: Numbers) -> None:
        self._numbers = corrected

    def keep_in(self, values: Floats) -> None:
        """Frees the parsed numbers once they are copied, so that a large table is not held twice."""
        self._written, self._numbers = None, replace(self.numbers, values=values)

    def read_as(self, feature: Feature) -> None:
        """Has the numbers parsed with a feature's limits, and labels as their codes."""
        if feature.limits not in (self.below_limit, "stated"):
            self.below_limit, self._written = feature.limits, None
        codes = _codes_by_label(self.codes or feature.codes)
        if codes and pa.types.is_string(self.cells.type):
            words = {label: code for label, code in codes.items() if not is_number(label)}
            self.cells, self._written = respelt(self.cells, words), None

    def spelt_as(self, feature: Feature) -> Cells:
        """Gives the texts as codes or as labels, as the categories are. The file's own labels come first."""
        known, labels = set(feature.categories or ()), dict(feature.codes) | dict(self.codes)
        is_text = pa.types.is_string(self.cells.type)
        if known.intersection(labels).difference(labels.values()):  # the categories are codes
            return respelt(self.texts, _codes_by_label(self.codes or feature.codes) if is_text else {})
        names = {label for _, label in self.codes} or known  # which may look like codes
        return respelt(self.texts, {code: labels[code] for code in labels if not (is_text and code in names)})

    @cached_property
    def texts(self) -> Cells:
        return as_texts(self.cells)

    @cached_property
    def list_lengths(self) -> Counter[int]:
        """How often each length of list occurs; empty unless the cells are lists of numbers."""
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

    @property
    def is_too_large(self) -> bool:
        """Whether all cells are numbers such as 1e300, which no fit can square."""
        if not len(strays := self.written.strays) or not np.isnan(self.written.values).all():
            return False
        return bool(pc.all(pc.match_substring_regex(self.texts.take(strays), _HUGE)).as_py())

    def _is_measured_to_a_limit(self) -> bool:
        """Whether cells such as <0.5 are detection limits, and not ranges as in <20, 20-40, >40."""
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
        is_gap = np.isnan(values := self.numbers.values)
        return values[~is_gap] if is_gap.any() else values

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


def _codes_by_label(codes: Codes) -> dict[str, str]:
    counts = Counter(label for _, label in codes)
    return {label: code for code, label in codes if counts[label] == 1}


def columns_of(
    table: Table, decimal: str | None, usual_decimal: str | None = None, below_limit: str = "low"
) -> list[Column]:
    """Wraps a table's columns. `decimal` is the user's mark; `usual_decimal` serves if none shows."""
    mark = decimal or _decimal_mark(table, usual_decimal)
    return [
        Column(
            name,
            cells,
            mark,
            decimal is not None,
            table.declared.get(index),
            below_limit,
            table.codes.get(name, ()),
        )
        for index, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
    ]


def parse_numbers(columns: Sequence[Column], monitor: Monitor) -> None:
    """Parses the columns ahead of their use, on every core, so that it can be watched and stopped."""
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


def report_numbers(columns: Sequence[Column], row_numbers: Ints, findings: Findings, where: str = "") -> None:
    """Tells of the stray words and the units in columns that are used as numbers."""
    with_strays = [column for column in columns if len(column.numbers.strays)]
    if (
        len(with_strays) > 5
        and len(rows := np.unique(np.concatenate([c.numbers.strays for c in with_strays]))) == 1
    ):
        text = f"Row {row_numbers[rows[0]]}{where} has words where {len(with_strays):,} columns have numbers."
        findings.add("stray_word", f"{text} They are taken as missing.", doubt=True)
        with_strays = []
    for column in with_strays[:5]:
        first, *others = column.numbers.strays.tolist()
        findings.add(
            "stray_word",
            f"In row {row_numbers[first]}{where}, column {quoted(column.name)}, "
            f"{quoted(column.texts[first].as_py())} is not a usable number, so it is taken as missing."
            + (f" The same goes for {numbered_rows(row_numbers[others])}." if others else ""),
            doubt=True,
        )
    if with_strays[5:]:
        text = (
            f"Words among the numbers are also taken as missing in {listed(c.name for c in with_strays[5:])}."
        )
        findings.add("stray_word", text, doubt=True)
    if shares := [column.name for column in columns if column.numbers.unit == "%"]:
        findings.add("percentages", f"In {listed(shares)}, percentages are read as fractions: 50% is 0.5.")
    _report_limits(columns, findings, where)


def _report_limits(columns: Sequence[Column], findings: Findings, where: str) -> None:
    if limited := [column for column in columns if len(column.numbers.beyond)]:
        count = sum(len(column.numbers.beyond) for column in limited)
        firsts = ((column, column.numbers.beyond[0]) for column in limited[:50])
        values = {column.texts[row].as_py(): column.numbers.values[row] for column, row in firsts}
        examples = listed([f"{quoted(text)} as {value:g}" for text, value in values.items()][:3], show=str)
        findings.add(
            "below_limit",
            f"In {listed(column.name for column in limited)}{where}, "
            f"{counted(count, 'cell is', 'cells are')} beyond a detection limit, "
            f"and read by that limit: {examples}.",
            reread("Take them as missing", below_limit="missing"),
        )
    if unclear := [column.name for column in columns if _has_nd(column)]:
        text = f"ND is taken as missing in {listed(unclear)}{where}. If it means 'not detected', it is low."
        findings.add("not_detected", text, reread("Take ND as 0", below_limit="nd"), doubt=True)


def _has_nd(column: Column) -> bool:
    if column.below_limit != "low" or not pa.types.is_string(column.cells.type):
        return False
    is_gap = np.isnan(column.numbers.values)
    return bool(
        is_gap.any()
        and pc.any(pc.is_in(pc.ascii_lower(column.cells.filter(is_gap)), pa.array(NOT_DETECTED))).as_py()
    )
