"""Weka's ARFF, and KEEL's dialect of it."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import arff
import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference.vocabulary import CLASS_NAMES
from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import TextFile
from lmnn_core.data.table import Table, distinct_names
from lmnn_core.utils.errors import InputError

_CELLS_PER_BATCH = 200_000
_ARFF = re.compile(r"(?:\s|%[^\r\n]*)*+@relation\b", re.IGNORECASE)
_NOMINAL = re.compile(r"""(?im)^( *@attribute +(?:'[^'\n]*'|"[^"\n]*"|\S+) +)\{(.*)\} *$""")

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_IS_QUOTED = re.compile(_QUOTED).fullmatch
_IS_PLAIN = re.compile(r"""[^\s'"{}%]*+\s*+""").fullmatch
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<![\s'\"}}])%)*+")
_WEIGHT = re.compile(r"(?<=[,\s}])\{ *[\d.eE+-]+ *\}$")
_BETWEEN_COMMAS = re.compile(rf"(?:^|,)\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*+)\s*+")
_BETWEEN_SPACES = re.compile(rf"{_QUOTED}|[^\s,]++")


def recognises(file: TextFile) -> bool:
    return _ARFF.match(file.head) is not None


def read(file: TextFile) -> Table:
    name, text = file.name, file.text.read()
    head, *rest = re.split(r"(?im)(?<![^\r\n])[ \t]*@data\b", text, maxsplit=1)
    # Weka and KEEL write what the library refuses: tabs, remarks, dates, ranges and lists of inputs.
    head = head.replace("\t", " ")
    head = re.sub(r"(?im)(\}| real| integer| numeric| string) *%[^'\"}\n]*$", r"\1", head)
    outputs = re.findall(r"(?im)^ *@outputs? +(.*\S)", head)
    head = re.sub(r"""(?im)^( *@attribute +(?:'.*?'|".*?"|\S+) +)date\b.*""", r"\1string", head)
    head = re.sub(r"(?im) (?:real|integer|numeric) *(?:\[.*\])? *$", " real", head)
    head = re.sub(r"(?im)^( *@attribute +[^\s'\"{]+)\{", r"\1 {", head)
    head = re.sub(r"(?im)^ *@(?:in|out)puts?\b.*", "%", head)
    head = _NOMINAL.sub(lambda found: f"{found[1]}{{{_strict_choices(found[2])}}}", head)
    width = len(re.findall(r"(?im)^ *@attribute", head))
    check_size(name, text.count("\n") - head.count("\n"), width)
    line_number, head_lines, has_weights = 0, head.count("\n") + 1, False

    def lines() -> Iterator[str]:
        nonlocal line_number, has_weights
        for line in io.StringIO("@data".join([head, *rest])):
            line_number += 1
            if line_number > head_lines:
                line, has_weight = _strict_row(line.replace("<null>", "?"), width)  # KEEL's missing value
                has_weights |= has_weight
            yield line

    try:
        content = arff.load(lines(), return_type=arff.DENSE_GEN)
        kinds = [kind for _, kind in content["attributes"]]
        schema = pa.schema(("", pa.float64() if kind == "REAL" else pa.string()) for kind in kinds)
        batches = []
        while rows := list(islice(content["data"], 1 + _CELLS_PER_BATCH // len(kinds))):
            file.monitor.step("Reading the rows")
            batches.append(pa.record_batch([list(cells) for cells in zip(*rows, strict=True)], schema))
    except arff.ArffException as error:
        error.line = line_number
        cause = str(error).strip().rstrip(".")[:200]
        raise InputError(f"{name} is cut short or breaks the ARFF format: {cause}.") from error

    names = distinct_names(column for column, _ in content["attributes"])
    columns = pa.Table.from_batches(batches, schema).columns
    columns = [cells.fill_null("") if pa.types.is_string(cells.type) else cells for cells in columns]
    table = Table(names, columns, np.arange(1, sum(map(len, batches)) + 1))
    table.declared = {index: Role.CATEGORY for index, kind in enumerate(kinds) if isinstance(kind, list)}
    if has_weights:
        table.findings.add("weights", "The rows' weights are not used: each row counts once.")
    if outputs and outputs[0] in names:
        table.declared[names.index(outputs[0])] = Role.CLASS
    elif isinstance(kinds[-1], list) and CLASS_NAMES.isdisjoint(column.lower() for column in names):
        table.declared[len(kinds) - 1] = Role.CLASS
    return table


def _strict_row(line: str, width: int) -> tuple[str, bool]:
    """Rewrites a row in the form on which the library never fails, and says if it had a weight."""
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


def _strict_choices(choices: str) -> str:
    """Rewrites what stands between the braces of a nominal attribute."""
    values = _BETWEEN_COMMAS.findall(choices)
    return ",".join(map(_strict, values if len(values) > 1 else _BETWEEN_SPACES.findall(choices)))


def _strict(value: str) -> str:
    value = value.strip()
    if _IS_PLAIN(value) or _IS_QUOTED(value):
        return value
    return "'" + re.sub(r"(['\\])", r"\\\1", value) + "'"
