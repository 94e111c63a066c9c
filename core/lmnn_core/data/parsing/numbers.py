"""Numbers as people write them: decimal commas, thousands separators, per cent, units and gaps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.parsing.categories import NO_CATEGORY
from lmnn_core.data.table import Cells
from lmnn_core.utils.arrays import Bools, Floats, Ints, Texts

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
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GAP}]\d{{3}})+(?:[{mark}]\d*)?"
    return rf"(?:(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|{grouped})"


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_WRITTEN = (
    rf"^(?P<before>[$€£¥]?) ?(?P<sign>[-+−–]?)(?P<after>[$€£¥]?)"
    rf"(?P<digits>{_DIGITS['.']}|{_DIGITS[',']})"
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
    unstated: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # those of them such as <LOD
    units: Texts | None = None  # each cell's, until one is the column's; None where no cell has any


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


def unit_key(unit: str) -> str:
    """Is equal for two spellings of a unit. Case tells milli from mega, and pico from peta."""
    return "".join(each if each in "MP" else each.lower() for each in unicodedata.normalize("NFKC", unit))


def read_numbers(cells: Cells, decimal: str, is_certain: bool) -> Numbers:
    return in_usual_unit(read_as_written(cells, decimal, is_certain, "missing"))


def in_usual_unit(written: Numbers) -> Numbers:
    """Takes the commonest unit as the column's. Any other makes a stray, since 5 g is not 5 kg."""
    if written.units is None:
        return written
    counts = Counter(written.units[np.abs(written.values) > 0])
    unit = max(counts, key=counts.__getitem__, default="")
    others = [each for each in counts if unit_key(each) != unit_key(unit) and (each or unit == "%")]
    is_other = np.isin(written.units, others) & (np.abs(written.values) > 0)
    values = np.where(is_other, np.nan, written.values / (100 if unit == "%" else 1))
    strays = np.union1d(written.strays, np.flatnonzero(is_other))
    return replace(written, values=values, strays=strays, unit=unit, units=None)


def read_as_written(cells: Cells, decimal: str, is_certain: bool, below_limit: str) -> Numbers:
    """Parses each cell's number and unit. The `decimal` mark matters only where a cell reads both ways.

    Unless it `is_certain`, it yields to the mark that the column's other cells show.
    """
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


def _checked(values: Floats, decimal: str, is_word: Bools | bool = False) -> Numbers:
    strays = np.flatnonzero((np.abs(values) > _LARGEST) | is_word)
    if len(strays):
        values = values.copy()
        values[strays] = np.nan
    return Numbers(values, strays, decimal)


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
    before, sign, after, digits, units = (part.fill_null("") for part in parts.flatten())
    fits = {
        mark: pc.match_substring_regex(digits, f"^{pattern}$").to_numpy(zero_copy_only=False)
        for mark, pattern in _DIGITS.items()
    }
    other = "," if decimal == "." else "."
    if not is_certain and counts[fits[other]].sum() > counts[fits[decimal]].sum():
        decimal, other = other, decimal
    bare = {
        mark: pc.replace_substring_regex(digits, f"[{thousands}{_GAP}]", "")
        for mark, thousands in (".,", ",.")
    }
    plain = pc.if_else(fits[decimal], bare[decimal], pc.if_else(fits[other], bare[other], None))
    values = pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.where(pc.is_in(sign, pa.array(["", "+"])), values, -values)

    # A lower limit counts as its half, and one that is not stated as 0.
    is_stated = np.asarray(pc.match_substring_regex(texts, _BEYOND)) & ~np.isnan(values)
    values[is_stated & np.asarray(pc.match_substring_regex(texts, "^[<≤]")) & (values > 0)] /= 2
    is_unstated = np.asarray(pc.match_substring_regex(texts, BELOW_LIMIT)) & has_limits
    values[is_unstated] = 0
    is_word = np.isnan(values) & ~_is_missing(texts).to_numpy(zero_copy_only=False)
    units = pc.binary_join_element_wise(before, after, units, "").to_numpy(zero_copy_only=False)
    return replace(
        _checked(values[codes], decimal, is_word[codes]),
        beyond=np.flatnonzero((is_stated | is_unstated)[codes]),
        unstated=np.flatnonzero(is_unstated[codes]),
        units=units[codes] if (units != "").any() else None,
    )
