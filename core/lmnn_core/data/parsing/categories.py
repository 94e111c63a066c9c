"""The names of classes and categories: which spellings are one name, and which stand for none."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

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


def code_names(texts: Cells, missing: Collection[str], merge: bool = True) -> Coded:
    """Codes the cells by their names, in sorted order. Merged spellings go by the commonest."""
    coded = texts.combine_chunks().dictionary_encode()
    codes = coded.indices.to_numpy()
    spellings = [tidy(text) for text in coded.dictionary.to_pylist()]
    families = defaultdict[tuple[float, str], Counter[str]](Counter)
    for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        if spelling.lower() not in missing:
            families[spelling_key(spelling)][spelling] += count
    names: list[str] = []
    index: dict[str, int] = {}
    for _, family in sorted(families.items()):
        commonest_first = [name for name, _ in family.most_common()]
        for members in [commonest_first] if merge else [[name] for name in sorted(family)]:
            index |= dict.fromkeys(members, len(names))
            names.append(members[0])
    recode = np.array([index.get(spelling, -1) for spelling in spellings], dtype=np.int64)
    return Coded(
        tuple(names), recode[codes], [list(family) for family in families.values() if len(family) > 1]
    )


def code_among(texts: Cells, known: Sequence[str]) -> tuple[Coded, Ints]:
    """Codes the cells, and finds each name among the `known` in any spelling, with -1 for a new one."""
    coded = code_names(texts, NO_CATEGORY - {name.lower() for name in known}, merge=False)
    exact = {name: place for place, name in enumerate(known)}
    loose = {spelling_key(name): place for name, place in exact.items()}
    if {text for _, text in loose} == {"true", "false"}:  # which databases and MATLAB write as 1 and 0
        loose |= {
            spelling_key(digit): loose[spelling_key(word)] for digit, word in (("1", "true"), ("0", "false"))
        }
    places = [exact.get(name, loose.get(spelling_key(name), -1)) for name in coded.names]
    return coded, np.array(places, np.int64)
