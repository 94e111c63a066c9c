"""Orange's two ways to declare roles in a delimited file: three header rows, or flags such as `cD#name`."""

import re
from collections.abc import Sequence

from lmnn_core.data.dataset import Role
from lmnn_core.data.table import Cells

_TYPES = {
    **dict.fromkeys(["c", "continuous", "C"], Role.NUMERIC),
    **dict.fromkeys(["d", "discrete", "D"], Role.CATEGORY),
    **dict.fromkeys(["s", "string", "text", "t", "time", "S", "T"], Role.NOTE),
}
_FLAGS = {
    **dict.fromkeys(["c", "class"], Role.CLASS),
    **dict.fromkeys(["m", "meta"], Role.NOTE),
    **dict.fromkeys(["i", "ignore", "w", "weight"], Role.IGNORED),
}


def declared_roles(columns: Sequence[Cells]) -> dict[int, Role] | None:
    """The roles in Orange's rows of types and flags, or None if rows 2 and 3 are not those."""
    roles, has_keyword = {}, False
    for index, cells in enumerate(columns):
        if len(cells) < 3:
            return None
        kind, flags = cells[1:3].to_pylist()
        words = [word for word in re.split(r"(?<!\\) ", flags) if word and "=" not in word]
        if not _FLAGS.keys() >= set(words) or not (kind in _TYPES or " " in kind or not kind):
            return None
        has_keyword |= kind in _TYPES or bool(words)
        if words or kind:
            roles[index] = _FLAGS[words[0]] if words else _TYPES.get(kind, Role.CATEGORY)
    return roles if has_keyword else None


def split_flags(names: Sequence[str], roles: dict[int, Role]) -> tuple[list[str], dict[int, Role]]:
    plain, roles = list(names), dict(roles)
    for index, name in enumerate(names):
        if match := re.fullmatch(r"(?=\w)([cmi]?)([CDST]?)#([^\W\d].*)", name):
            flag, kind, plain[index] = match.groups()
            roles[index] = _FLAGS[flag] if flag else _TYPES[kind]
    return plain, roles
