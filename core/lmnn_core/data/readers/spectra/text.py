"""A spectrum as text: the axis in the first column, and intensities in the others, under any heading.

The reader of tables is not used: instruments write long headings and footers, and a folder has thousands.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.parsing.axis import intensity_in, is_another_axis, unit_in
from lmnn_core.data.parsing.numbers import decimal_evidence, read_as_written
from lmnn_core.data.readers.spectra.scan import FEWEST_POINTS, Scan, checked_scan
from lmnn_core.data.table import Cells, numbered
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError

_STARTS_WITH_NUMBER = r"""^[\s"',;|]*[-+−]?[.,]?\d[-+\d.,eE'’]*[%"\s,;|]"""
_SEPARATORS = "\t;|, "
_SAMPLED_LINES = 30
_LABELLED = re.compile(
    r"(?i)[\W_]*([xy])[\W_]*(?:units?|label|axis(?:[\W_]*(?:units?|label|title))?)\b(.*)"
).match


def scans_in_text(name: str, text: str, decimal: str | None) -> list[Scan]:
    lines = pa.array(unicodedata.normalize("NFKC", text).splitlines(), pa.string())
    lines = lines.filter(pc.match_substring_regex(lines, r'[^\s,;|"]'))
    places = np.flatnonzero(np.asarray(pc.match_substring_regex(lines, _STARTS_WITH_NUMBER)))
    separator, numbers = _numbers(lines.take(places), decimal) if len(places) >= FEWEST_POINTS else ("", {})
    if len(numbers) < 2:
        raise InputError(f"{name} is no spectrum: it lacks two columns of numbers.")
    first, *others = numbers
    if len(others) == 1 and _is_ordered(numbers[others[0]]) and not _is_ordered(numbers[first]):
        first, others = others[0], [first]
    kept = _data_lines(numbers[first], numbers[others[0]])
    axis, above = numbers[first][kept], lines[: places[kept][0]].to_pylist()
    unit, intensity = _labelled_units(above)
    titles = _titles(above, separator, max(numbers) + 1)
    unit = unit or next(filter(None, map(_unit_of_title, titles[first])), "")
    scans = list[Scan]()
    for index in others:
        values = numbers[index][kept]
        if others[1:] and is_another_axis(values, axis):
            # Before any spectrum it is the same axis in another unit, and after one the next spectrum's own.
            axis = values if scans else axis
        elif not np.array_equal(values, axis):
            kind = intensity or _intensity_of_titles(titles[first], titles[index])
            title = next(iter(titles[index]), "") or numbered(index)
            points = ~np.isnan(axis) if scans else slice(None)  # a later spectrum may end sooner
            scans.append(checked_scan(name, axis[points], values[points], unit, kind, title))
    if not scans:
        raise InputError(f"{name} is no spectrum: its columns only repeat the axis.")
    return scans


def _numbers(lines: Cells, decimal: str | None) -> tuple[str, dict[int, Floats]]:
    """Gives the separator, and by their places the columns that mostly hold numbers."""
    sampled = lines[:: 1 + len(lines) // _SAMPLED_LINES].to_pylist()
    separator = _separator(sampled)
    cells = (cell for line in sampled for cell in _cells(line, separator)[:4])
    mark = decimal or decimal_evidence(cells)[0] or _unmarked_decimal(sampled, separator)
    if pc.any(pc.match_substring(lines, '"')).as_py():
        rows = pa.array([_cells(line, separator) for line in lines.to_pylist()])
    elif separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    flat, ends, numbers = pc.ascii_trim_whitespace(rows.values), np.asarray(rows.offsets), {}
    for index in range(int(np.median(np.diff(ends)))):
        column = flat.take(pa.array(ends[:-1] + index, mask=index >= np.diff(ends))).fill_null("")
        values = read_as_written(pa.chunked_array([column]), mark, True, "missing").values
        if 2 * np.isnan(values).sum() < len(values):
            numbers[index] = values
    if len(numbers) > 2 and _counts(numbers[min(numbers)]):  # the row numbers that R and pandas write
        del numbers[min(numbers)]
    return separator, numbers


def _titles(heading: Sequence[str], separator: str, width: int) -> list[list[str]]:
    """Gives each column its cells in the last two lines above the numbers, the nearer first."""
    rows = [_cells(line, separator) for line in heading[:-3:-1]]
    if separator == " ":  # which stands within titles too, so that a line may be one title for all
        rows = [row if len(row) == width else [" ".join(row)] * width for row in rows]
    return [[row[index] for row in rows if len(row) >= width] for index in range(width)]


def _intensity_of_titles(of_axis: Sequence[str], own: Sequence[str]) -> str:
    """One letter counts only beside the axis's unit: 'nm,A' is absorbance, and 'Sample,A' a name."""
    telling = (y for x, y in zip(of_axis, own, strict=True) if len(y.strip()) > 1 or _unit_of_title(x))
    return next(filter(None, map(intensity_in, telling)), "")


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


def _is_ordered(values: Floats) -> bool:
    return bool(abs(np.nansum(np.sign(np.diff(values)))) > 0.9 * (len(values) - 1))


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
