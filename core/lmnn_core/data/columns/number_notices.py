"""What a user should know of columns that are read as numbers: stray words, units and detection limits."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.columns.column import Column
from lmnn_core.data.columns.numbers import NOT_DETECTED
from lmnn_core.data.table import Findings, reread
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, numbered_rows, quoted


def require_numbers(name: str, column: Column) -> None:
    if len(strays := column.numbers.strays) and not len(column.present):
        example = quoted(column.texts[strays[0]].as_py())
        raise InputError(
            f"{name} has no numbers in the column {quoted(column.name)}, but text such as {example}."
        )


def report_numbers(columns: Sequence[Column], row_numbers: Ints, findings: Findings, where: str = "") -> None:
    """Tells of the stray words and the units in columns that are used as numbers."""
    spoilt = [column for column in columns if len(column.numbers.strays)]
    if len(spoilt) > 5 and len(rows := np.unique(np.concatenate([c.numbers.strays for c in spoilt]))) == 1:
        text = f"Row {row_numbers[rows[0]]}{where} has words where {len(spoilt):,} columns have numbers."
        findings.add("stray_word", f"{text} They are taken as missing.", doubt=True)
        spoilt = []
    for column in spoilt[:5]:
        first, *others = column.numbers.strays.tolist()
        findings.add(
            "stray_word",
            f"In row {row_numbers[first]}{where}, column {quoted(column.name)}, "
            f"{quoted(column.texts[first].as_py())} is not a usable number, so it is taken as missing."
            + (f" The same goes for {numbered_rows(row_numbers[others])}." if others else ""),
            doubt=True,
        )
    if spoilt[5:]:
        text = f"Words among the numbers are also taken as missing in {listed(c.name for c in spoilt[5:])}."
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
