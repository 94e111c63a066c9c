"""The names of classes and categories: which spellings are one name, and which stand for none."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lmnn_core.data.table import Cells
from lmnn_core.utils.arrays import Ints

# In lower case. A class may be called "NA" and a category "none", so each kind of column has its own list.
NO_CLASS = frozenset({"", "?", "nan", "#n/a", "<na>", "<undefined>", "(excluded)"})
NO_CATEGORY = NO_CLASS | {"na", "n/a", "null", "\\n"}
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]0*)?|[-+]?\d*\.\d+|[-+]?\d\.\d+e[-+]\d\d", re.ASCII)


def tidy(text: str) -> str:
    """Normalises a name, and drops Weka's quotes and the apostrophe that guards a formula."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > 2 and text[0] == text[-1] == "'":
        return text[1:-1]
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def spelling_key(name: str) -> tuple[float, str]:
    """A sorting key that is equal for two spellings of one name."""
    if _PLAIN_NUMBER.fullmatch(name):
        return float(name.replace(",", ".")), ""
    return np.inf, unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


@dataclass(frozen=True, eq=False)
class Coded:
    names: tuple[str, ...]
    codes: Ints  # -1 for a missing cell
    variants: list[list[str]]  # sets of spellings that differ only by case or form
    merged: list[list[str]]  # those sets, or the parts of them, that are taken as one


def code_names(texts: Cells, missing: Collection[str], merge: bool = True, rows: int | None = None) -> Coded:
    """Codes the cells by their names, in sorted order. The first `rows` show which spellings are slips."""
    coded = texts.combine_chunks().dictionary_encode()
    codes = coded.indices.to_numpy()
    spellings = [tidy(text) for text in coded.dictionary.to_pylist()]
    families = defaultdict[tuple[float, str], Counter[str]](Counter)
    for spelling, count in zip(
        spellings, np.bincount(codes[:rows], minlength=len(spellings)).tolist(), strict=True
    ):
        if spelling.lower() not in missing:
            families[spelling_key(spelling)][spelling] += count
    sets = []
    for (number, _), family in sorted(families.items()):
        usual, *others = [name for name, _ in family.most_common()]
        # Where two spellings are common, as AA and Aa may be, a rare third is no slip either.
        is_one = merge and (number.is_integer() or all(_is_slip(name, usual, family) for name in others))
        sets += [[usual, *others]] if is_one else [[name] for name in sorted(family)]
    index = {name: place for place, members in enumerate(sets) for name in members}
    recode = np.array([index.get(spelling, -1) for spelling in spellings], dtype=np.int64)
    variants = [list(family) for family in families.values() if len(family) > 1]
    return Coded(
        tuple(each[0] for each in sets), recode[codes], variants, [each for each in sets if each[1:]]
    )


def _is_slip(name: str, usual: str, counts: Counter[str]) -> bool:
    share = 0.02 if is_short_code(name) else 0.1
    return counts[name] <= max(share * counts[usual], min(2, counts[usual] / 2))


def is_short_code(name: str) -> bool:
    """Whether case may be the whole point of a name, as in the genotypes AA and Aa."""
    return len(name) <= 2 and name.isalpha()


def is_na_a_code(names: Collection[str]) -> bool:
    """Whether NA stands among other initials, as it does beside EU and AS, but not among genotypes."""
    others = {name for name in names if name.lower() not in NO_CATEGORY}
    are_initials = all(re.fullmatch(r"([A-Z])(?!\1)[A-Z]", name) for name in others)
    return "NA" in names and len(others) > 1 and are_initials


def respelt(texts: Cells, names: Mapping[str, str]) -> Cells:
    """Replaces the cells that are keys of `names`. A whole number may be written as 1 or as 1.0."""
    if not names:
        return texts
    coded = texts.combine_chunks().dictionary_encode()
    given = coded.dictionary.to_pylist()
    distinct = [
        names.get(text) or names.get(re.sub(r"(?<=\d)[.,]0+$", "", text or ""), text) for text in given
    ]
    return pa.chunked_array([pa.array(distinct, pa.string()).take(coded.indices)])


def code_among(texts: Cells, known: Sequence[str]) -> tuple[Coded, Ints]:
    """Codes the cells, and finds each among the `known`, also in a spelling that fits only one, or -1."""
    coded = code_names(texts, NO_CATEGORY - {name.lower() for name in known}, merge=False)
    exact = {name: place for place, name in enumerate(known)}
    loose: dict[tuple[float, str], int] = {}
    for place, key in enumerate(map(spelling_key, known)):
        loose[key] = -1 if key in loose else place
    if {text for _, text in loose} == {"true", "false"}:  # which databases and MATLAB write as 1 and 0
        loose |= {
            spelling_key(digit): loose[spelling_key(word)] for digit, word in (("1", "true"), ("0", "false"))
        }
    places = [exact.get(name, loose.get(spelling_key(name), -1)) for name in coded.names]
    return coded, np.array(places, np.int64)
