"""Numbers as people write them: decimal commas, thousands separators, per cent, units and gaps."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.parsing.categories import NO_CATEGORY
from lmnn_core.data.table import Cells
from lmnn_core.utils.arrays import Bools, Floats, Ints

# In lower case, as the others are.
NO_NUMBER = NO_CATEGORY | {"none", "missing", "n.a.", "n.d.", "nd", ".", "..", "-", "--", "–", "—"}

NOT_DETECTED = frozenset({"nd", "n.d."})  # or "no data", so they are low only if the user says so
BELOW_LIMIT = (
    r"(?i:^(?:(?:<|≤|below|under) ?(?:the )?(?:[lm]?lo[dq]|[mi]?dl|ql|[m]?rl|ld|lq|detection|limit)\b.*"
    r"|l?lo[dq]|bdl|bl?loq|blq|bql|blod|not detected|undetect(?:ed|able)|non-?detect(?:ed)?)$)"
)
_BEYOND = r"^[<>≤≥]=? *([-+−]?[.,]?\d.*)$"
_FULL_WIDTH = "[\uff10-\uff19\uff1c]"  # digits and <, as East Asian keyboards type them
MARK_WORDS = {".": "point", ",": "comma"}
_LARGEST = 1e100  # above this, sums of squares overflow
_TRIED_CELLS = 200
_GAP = " '’\u00a0\u202f\u2009"


def _digits(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_GAP}]\d{{3}})+)"
    return rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_WRITTEN = (
    rf"^[$€£¥]? ?(?P<sign>[-+−–]?)[$€£¥]?(?P<digits>{_DIGITS['.']}|{_DIGITS[',']})"
    rf"[{_GAP}]?(?P<unit>[%$€£¥]?|[°µμa-zA-Z][a-zA-Z/²³]{{0,7}})$"
)
_written = re.compile(_WRITTEN, re.ASCII).match
_is_limit = re.compile(rf"{BELOW_LIMIT}|< ?\d*[.,]\d+$").match
_fits = {mark: re.compile(digits, re.ASCII).fullmatch for mark, digits in _DIGITS.items()}


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats  # NaN where a cell is missing or is no number
    strays: Ints  # the rows whose cell is neither missing nor a number
    decimal: str = "."
    unit: str = ""
    beyond: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # rows such as <0.5, >90 or <LOD


def is_number(cell: str) -> bool:
    return _written(cell.strip("()").removesuffix("-")) is not None


def is_limit(cell: str) -> bool:
    """Whether a cell is surely a detection limit. <5 is not, since it could name a range of ages."""
    return _is_limit(cell) is not None


def is_bare_number(cell: str) -> bool:
    return any(fits(cell.strip("+-−()")) for fits in _fits.values())


def decimal_evidence(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The mark that most telling cells use, and a cell such as 1,234 that reads both ways."""
    votes, unclear = {".": 0, ",": 0}, None
    for cell in cells:
        if ("." in cell or "," in cell) and (match := _written(cell)):
            marks = [mark for mark, fits in _fits.items() if fits(match["digits"])]
            if len(marks) == 1:
                votes[marks[0]] += 1
            else:
                unclear = unclear or cell
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None, unclear


def read_numbers(cells: Cells, decimal: str, is_certain: bool, below_limit: str = "missing") -> Numbers:
    """Parses cells as numbers. Unless it `is_certain`, the `decimal` mark yields to the column's own."""
    if pa.types.is_list(cells.type):
        return Numbers(np.full(len(cells), np.nan), np.flatnonzero(cells.is_valid()))
    if not pa.types.is_string(cells.type):
        return _checked(cells.cast(pa.float64(), safe=False).to_numpy(), decimal)
    if below_limit == "nd":
        cells = pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(NOT_DETECTED)), "<LOD", cells)
    if decimal == "." or not pc.any(pc.match_substring(cells, ".")).as_py():
        plain = cells if decimal == "." else pc.replace_substring(cells, ",", ".")
        # A cast that fails is slow, so each is first tried on a few cells.
        with suppress(pa.ArrowInvalid):
            plain[:_TRIED_CELLS].cast(pa.float64())
            return _checked(plain.cast(pa.float64()).to_numpy(), decimal)
        with suppress(pa.ArrowInvalid):
            _without_missing(plain[:_TRIED_CELLS]).cast(pa.float64())
            return _checked(_without_missing(plain).cast(pa.float64()).to_numpy(), decimal)
    return _read_written(cells, decimal, is_certain, has_limits=below_limit != "missing")


def _is_missing(cells: Cells) -> Cells:
    return pc.is_in(pc.ascii_lower(cells), pa.array(NO_NUMBER))


def _without_missing(cells: Cells) -> Cells:
    return pc.if_else(_is_missing(cells), None, cells)


def _checked(values: Floats, decimal: str, unit: str = "", is_word: Bools | bool = False) -> Numbers:
    strays = np.flatnonzero((np.abs(values) > _LARGEST) | is_word)
    if len(strays):
        values = values.copy()
        values[strays] = np.nan
    return Numbers(values, strays, decimal, unit)


def _read_written(cells: Cells, decimal: str, is_certain: bool, has_limits: bool) -> Numbers:
    coded = cells.combine_chunks().dictionary_encode()
    texts, codes = coded.dictionary, coded.indices.to_numpy()
    counts = np.bincount(codes, minlength=len(texts))
    if pc.any(is_wide := pc.match_substring_regex(texts, _FULL_WIDTH)).as_py():
        texts = pc.if_else(is_wide, pc.utf8_normalize(texts, "NFKC"), texts)
    # Accountants write a negative number as (5) or 5-.
    signed = pc.replace_substring_regex(texts, r"^\((.*\d.*)\)$|^(.*\d)-$", r"-\1\2")
    parts = pc.extract_regex(
        pc.replace_substring_regex(signed, _BEYOND, r"\1") if has_limits else signed, _WRITTEN
    )
    sign, digits, units = (part.fill_null("") for part in parts.flatten())
    fits = {
        mark: pc.match_substring_regex(digits, f"^{pattern}$").to_numpy(zero_copy_only=False)
        for mark, pattern in _DIGITS.items()
    }
    other = "," if decimal == "." else "."
    if not is_certain and counts[fits[other]].sum() > counts[fits[decimal]].sum():
        decimal, other = other, decimal
    plain = pc.replace_substring(pc.replace_substring_regex(digits, f"[{other}{_GAP}]", ""), ",", ".")
    values = pc.if_else(fits[decimal], plain, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.where(pc.is_in(sign, pa.array(["", "+"])), values, -values)

    # The commonest unit is the column's. Any other makes a stray, since 5 g is not 5 kg.
    units = units.dictionary_encode()
    unit_codes = units.indices.to_numpy()
    commonest = np.bincount(unit_codes, counts * fits[decimal], minlength=1).argmax()
    unit = units.dictionary[commonest].as_py() if fits[decimal].any() else ""
    is_bare = pc.equal(units.dictionary, "").to_numpy(zero_copy_only=False)[unit_codes]
    values[(unit_codes != commonest) & ~(is_bare & ((unit != "%") | (values == 0)))] = np.nan
    is_beyond = _place_limits(texts, values, counts) if has_limits else np.zeros(len(texts), bool)
    is_word = np.isnan(values) & ~_is_missing(texts).to_numpy(zero_copy_only=False)
    numbers = _checked(values[codes] / (100 if unit == "%" else 1), decimal, unit, is_word[codes])
    return replace(numbers, beyond=np.flatnonzero(is_beyond[codes]))


def _place_limits(texts: Cells, values: Floats, counts: Ints) -> Bools:
    """Sets a lower limit to its half and an unstated one to 0, in place, and marks all such cells."""
    is_stated = np.asarray(pc.match_substring_regex(texts, _BEYOND)) & ~np.isnan(values)
    values[is_stated & np.asarray(pc.match_substring_regex(texts, "^[<≤]")) & (values > 0)] /= 2
    is_unstated = np.asarray(pc.match_substring_regex(texts, BELOW_LIMIT))
    if counts[values < 0].sum() > counts[values > 0].sum() / 4:  # among logarithms, 0 is not low
        is_unstated = np.zeros_like(is_unstated)
    values[is_unstated] = 0
    return np.asarray(is_stated | is_unstated)
