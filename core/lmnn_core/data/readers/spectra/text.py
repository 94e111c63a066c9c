"""A spectrum as text: the axis in the first column, and intensities in the others, under any heading.

The reader of tables is not used: it takes fifty times as long over a file, and a folder has thousands.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from lmnn_core.data.parsing.axis import intensity_in, unit_in
from lmnn_core.data.parsing.numbers import decimal_evidence, read_numbers
from lmnn_core.data.readers.spectra.scan import FEWEST_POINTS, Scan, checked_scan
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError

_STARTS_WITH_NUMBER = re.compile(r"""[\s"',;|]*[-+−]?[.,]?\d[-+\d.,eE'’\xa0\u202f]*(["\s;|]|(?<=,))""").match
_SEPARATORS = "\t;|, "
_SAMPLED_LINES = 30
_LABELLED = re.compile(
    r"(?i)[\W_]*([xy])[\W_]*(?:units?|label|axis(?:[\W_]*(?:units?|label|title))?)\b(.*)"
).match


def scans_in_text(name: str, text: str, decimal: str | None) -> list[Scan]:
    lines = [line for line in text.splitlines() if line.strip(' \t,;|"')]
    is_numeric = np.array([_STARTS_WITH_NUMBER(line) is not None for line in lines], bool)
    if is_numeric.sum() < FEWEST_POINTS:
        raise InputError(f"{name} is no spectrum: it lacks two columns of numbers.")
    places = np.flatnonzero(is_numeric)
    sampled = [lines[place] for place in places[:: max(1, len(places) // _SAMPLED_LINES)]]
    separator = _separator(sampled)
    rows = [_cells(line, separator) for line in lines]
    columns = list(zip_longest(*(rows[place] for place in places), fillvalue=""))
    middle = len(places) // 2
    filled = [index for index, cells in enumerate(columns) if any(cells[middle - 5 : middle + 5])]
    cells = (cell for line in sampled for cell in _cells(line, separator)[:4])
    mark = decimal or decimal_evidence(cells)[0] or _unmarked_decimal(sampled, separator)
    numbers = {index: read_numbers(pa.chunked_array([columns[index]]), mark, True).values for index in filled}
    numbers = {index: values for index, values in numbers.items() if 2 * np.isnan(values).sum() < len(values)}
    if len(numbers) > 2 and _counts(numbers[min(numbers)]):  # the row numbers that R and pandas write
        del numbers[min(numbers)]
    if len(numbers) < 2:
        raise InputError(f"{name} is no spectrum: it lacks two columns of numbers.")
    first, *others = numbers
    kept = _data_lines(numbers[first], numbers[others[0]])
    axis, above = numbers[first][kept], places[kept][0]
    unit, intensity = _labelled_units(lines[:above])
    heading = [row for row in rows[max(0, above - 2) : above] if len(row) > others[0]][::-1]
    if separator == " ":  # which stands within titles too, so that a line is one title for every column
        heading = [row if len(row) == len(columns) else [" ".join(row)] * len(columns) for row in heading]
    unit = unit or next(filter(None, (_unit_of_title(row[first]) for row in heading)), "")
    scans = []
    for index in others:
        titles = [row[index] for row in heading if index < len(row)]
        if not np.array_equal(values := numbers[index][kept], axis):  # some repeat it for each spectrum
            kind = intensity or next(filter(None, map(intensity_in, titles)), "")
            scans.append(checked_scan(name, axis, values, unit, kind, titles[0] if titles else ""))
    if not scans:
        raise InputError(f"{name} is no spectrum: its columns are the same.")
    return scans


def _separator(lines: Sequence[str]) -> str:
    """Takes the first that most lines have. Beside a space, a comma separates only if it is the only one."""
    bare = [re.sub(r'"[^"]*"', "0", line).strip() for line in lines]

    def is_usual(pattern: str) -> bool:
        return 2 * sum(re.search(pattern, line) is not None for line in bare) > len(bare)

    found = next((each for each in _SEPARATORS if is_usual(re.escape(each))), " ")
    return " " if found == "," and is_usual(r"^[^\s,]+(,\d\S*)? +[^\s,]+(,\d\S*)?( |$)") else found


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        parts = re.split(rf'{re.escape(separator)}(?=(?:[^"]*"[^"]*")*[^"]*$)', line[:100_000])
        return [part.strip().strip('"').strip() for part in parts if part or separator != " "]
    return line.split() if separator == " " else list(map(str.strip, line.split(separator)))


def _unmarked_decimal(lines: Sequence[str], separator: str) -> str:
    """Where every number reads both ways, as 1,234 does, its mark is the decimal one."""
    return "," if separator != "," and any("," in line for line in lines) else "."


def _counts(values: Floats) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _data_lines(x: Floats, y: Floats) -> slice:
    """Leaves out the few lines at either end that only begin with a number, as a date or a count does."""

    def is_astray(x: Floats, y: Floats) -> bool:
        step, usual = x[1] - x[0], float(np.median(np.diff(x[1:FEWEST_POINTS])))
        is_next = bool(usual != 0 and 0 < step / usual < 3)
        return not is_next and bool(np.isnan(x[:2]).any() or np.isnan(y[0]) or step * usual <= 0)

    def stray_count(x: Floats, y: Floats) -> int:
        reach = min(_SAMPLED_LINES, (len(x) - FEWEST_POINTS) // 2)
        return next((start for start in range(reach) if not is_astray(x[start:], y[start:])), 0)

    return slice(stray_count(x, y), len(x) - stray_count(x[::-1], y[::-1]))


def _labelled_units(lines: Sequence[str]) -> tuple[str, str]:
    """Reads lines such as 'XUNITS,1/CM' and 'Y axis: Absorbance'."""
    said = {match[1].lower(): match[2] for line in lines if (match := _LABELLED(line))}
    return unit_in(said.get("x", "")), intensity_in(said.get("y", ""))


def _unit_of_title(title: str) -> str:
    """Finds the unit in 'Wavelength (nm)', but not in a remark such as 'Laser 785 nm'."""
    return "" if re.search(r"\d\d", title) else unit_in(title)
