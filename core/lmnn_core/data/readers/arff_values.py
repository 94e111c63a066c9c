"""Rewrites ARFF's values in the one strict form on which the library neither fails nor backtracks."""

import re

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_IS_QUOTED = re.compile(_QUOTED).fullmatch
_IS_PLAIN = re.compile(r"""[^\s'"{}%]*+\s*+""").fullmatch
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<![\s'\"}}])%)*+")
_WEIGHT = re.compile(r"(?<=[,\s}])\{ *[\d.eE+-]+ *\}$")
_BETWEEN_COMMAS = re.compile(rf"(?:^|,)\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*+)\s*+")
_BETWEEN_SPACES = re.compile(rf"{_QUOTED}|[^\s,]++")


def strict_row(line: str, width: int) -> tuple[str, bool]:
    """Also whether the row had a weight."""
    if _IS_PLAIN(line):
        return line, False
    before = _BEFORE_COMMENT.match("" if line.lstrip().startswith("%") else line.strip())
    line, weights = _WEIGHT.subn("", before[0].strip() if before else "")
    line = line.rstrip(", \t") if weights else line
    if line.startswith("{") and line.endswith("}"):
        entries = (entry.split(None, 1) for entry in _BETWEEN_COMMAS.findall(line[1:-1]) if entry)
        return "{" + ",".join(
            f"{entry[0]} {_strict(''.join(entry[1:]))}" for entry in entries
        ) + "}", weights > 0
    values = _BETWEEN_COMMAS.findall(line)
    if len(values) != width and len(spaced := _BETWEEN_SPACES.findall(line)) == width:
        values = spaced
    return ",".join(map(_strict, values)), weights > 0


def strict_choices(choices: str) -> str:
    """What stands between the braces of a nominal attribute."""
    values = _BETWEEN_COMMAS.findall(choices)
    return ",".join(map(_strict, values if len(values) > 1 else _BETWEEN_SPACES.findall(choices)))


def _strict(value: str) -> str:
    value = value.strip()
    if _IS_PLAIN(value) or _IS_QUOTED(value):
        return value
    return "'" + re.sub(r"(['\\])", r"\\\1", value) + "'"
