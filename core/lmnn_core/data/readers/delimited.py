"""CSV, TSV and columns lined up with spaces."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import TextFile
from lmnn_core.data.readers.grid import find_table, grid_of
from lmnn_core.data.table import Table
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.cleanup import temporary_folder
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

_LINE = re.compile(r"\S[^\r\n]*|\t[^\r\n]*")
_NO_TABLE = re.compile(
    r'\x00.*\x00|\A\s*(%PDF|\{\s*"|\{\\rtf|\[\s*[\[{]|<(!doctype|\?xml|html|table))',
    re.IGNORECASE | re.DOTALL,
)
_LIST = re.compile(r'"\w*\(?\[[^"]*+(?<=[\])])"')  # its commas and line breaks say nothing of the separator
_ONE_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_OPEN_QUOTE = re.compile(r'(?<![^\t\n])"[^\t\n]*[^"\s](?= *(?:\t|$))', re.MULTILINE)  # a cell between tabs
# A Cary spectrophotometer's table. After a blank line comes its log, which may be the longer of the two.
_CARY_TABLE = re.compile(r".*\n(?:Wavelength \(nm\)[,;][^,;\n]+[,;]){2,}\n(?:.+\n)++(?=\n)")
_SEPARATORS = "\t;,| "
_SAMPLED_LINES = 1000
_SNIFFED_CHARACTERS = 4000
_UNWATCHED_BYTES = 2**27
_FIRST_CELLS = re.compile(r"^(?:[^\t;,| ]*[\t;,| ]*){,1000}")


class _Split(NamedTuple):
    separator: str
    width: int  # the commonest number of cells in a line
    regularity: float  # the share of lines that have it


def recognises(file: TextFile) -> bool:
    """Accepts any text but a document, markup or bytes."""
    return not _NO_TABLE.search(file.head[:4096])


def read(file: TextFile) -> Table:
    """Reads the table without holding the whole text in memory."""
    name, options, monitor = file.name, file.options, file.monitor
    separator = options.separator
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise InputError(f"The separator must be one character, such as a comma, not {separator!r}.")
    if cary := _CARY_TABLE.match(file.head):
        file = replace(file, text=io.StringIO(cary[0]), head=cary[0])
    lines = [match[0] for match in islice(_LINE.finditer(_LIST.sub('"[]"', file.head)), _SAMPLED_LINES)]
    lines = [line for line in lines if line[0] not in "#%"] or lines
    if _are_quoted_whole(lines):
        plain = io.StringIO("".join(_unquoted(line) + "\n" for line in file.text))
        table = read(replace(file, text=plain, head=plain.getvalue()[: len(file.head)]))
        table.findings.add(
            "rows_unquoted", "Each row stood in quotation marks as a whole. They are taken off."
        )
        return table
    split = _split(lines, separator) if separator else _sniffed_split(lines)
    with temporary_folder() as folder:
        path = Path(folder, "plain")
        is_raw = split.separator == "\t" and _has_bare_quotes(file.head)
        quotes, has_breaks, ends_abruptly = _write_plain(name, file.text, path, split, is_raw, monitor)
        with pa.OSFile(str(path)) as content:
            grid, widths = _parse(name, content, split, has_breaks, monitor)
    if quotes % 2 and "\n" in "".join(column[-1].as_py() or "" for column in grid.columns):
        raise InputError(f"In {name}, a quotation mark in row {len(grid)} is never closed.")
    table = find_table(name, grid, options, widths, ends_abruptly)
    table.separator = split.separator
    return table


def _unquoted(line: str) -> str:
    line = line.rstrip()
    return line[1:-1].replace('""', '"') if _ONE_QUOTED_CELL.fullmatch(line) else line


def _are_quoted_whole(lines: list[str]) -> bool:
    """Whether each line is one quoted cell, as a spreadsheet saves what it opened as one column."""
    if len(lines) < 3 or not all(_ONE_QUOTED_CELL.fullmatch(line.rstrip()) for line in lines):
        return False
    splits = (_split(list(map(_unquoted, lines)), separator) for separator in ",;\t")
    return any(split.width > 2 and split.regularity > 0.9 for split in splits)


def _has_bare_quotes(head: str) -> bool:
    """Whether a cell between tabs opens a quote and never closes it, as unquoted sentences may."""
    if '"' not in head:
        return False
    tabs = {line.count("\t") for line in head.split("\n")[:-1] if line}
    return len(tabs) == 1 and _OPEN_QUOTE.search(head) is not None


def _single_spaced(line: str) -> str:
    line = line.removeprefix("# ")  # numpy.savetxt writes its header so
    return " ".join(re.findall(r'(?:"[^"]*")+|\S+', line) if '"' in line else line.split())


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _split(lines: list[str], separator: str) -> _Split:
    if separator == " ":
        lines = [_single_spaced(line) for line in lines]
    widths = Counter(
        len(_cells(line, separator)) if '"' in line else line.count(separator) + 1 for line in reversed(lines)
    )
    [(width, count)] = widths.most_common(1) or [(1, 0)]
    return _Split(separator, width, count / max(len(lines), 1))


def _sniffed_separator(sample: str) -> str:
    present = [each for each in _SEPARATORS if each in sample]
    if len(present) == 1 and '"' not in sample and "'" not in sample:
        counts = {line.count(present[0]) for line in sample.split("\n")}
        if len(counts) == 1 and min(counts) > 1:
            return present[0]
    import clevercsv  # which takes a third of a second

    dialect = clevercsv.Sniffer().sniff(sample, list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _sniffed_split(lines: list[str]) -> _Split:
    """Guesses the separator from the later lines, which are past any title."""
    beginnings = [re.sub(" +", " ", _FIRST_CELLS.findall(line.strip(" "))[0]) for line in lines[-100:]]
    count = max(3, _SNIFFED_CHARACTERS // max([1, *map(len, beginnings)]))
    sample = "\n".join(beginnings[-count:]).replace("\0", "")
    split = _split(lines, _sniffed_separator(sample))
    if split.separator in ", ":
        # Decimal commas, or spaces in names, can be as regular as the real separator.
        rarer = (_split(lines, separator) for separator in "\t;|")
        split = next(
            (each for each in rarer if each.width > 1 and each.regularity >= split.regularity), split
        )
    if (
        split.separator in ";|"
        and (tabs := _split(lines, "\t")).width > 1
        and tabs.regularity > split.regularity
    ):
        split = tabs  # the others are inside a list
    # Tabs that line columns up may come in runs, as spaces do.
    if split.separator == "\t" and (spaces := _split(lines, " ")).regularity > split.regularity:
        return spaces
    return split


def _write_plain(
    name: str, text: TextIO, path: Path, split: _Split, is_raw: bool, monitor: Monitor
) -> tuple[int, bool, bool]:
    """Writes UTF-8 for Arrow, and counts the quotation marks.

    Also tells whether a line ends between them, which slows Arrow, and whether the last line has no end.
    """
    lines, quotes, has_breaks, ends_abruptly = 0, 0, False, False
    spaced_cell = re.compile(rf"(?<![^{re.escape(split.separator)}\n]) ?({_ONE_QUOTED_CELL.pattern})")
    with path.open("wb") as plain:
        while block := text.read(2**18) + text.readline():
            monitor.check()
            ends_abruptly = not block.endswith("\n")
            if split.separator == " ":
                block = "\n".join(map(_single_spaced, block.split("\n")))
            if is_raw:
                block = _OPEN_QUOTE.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', block)
            if '"' in block and f'{split.separator} "' in block:
                block = spaced_cell.sub(r"\1", block)
            content = block.encode(errors="replace")
            ends, marks = (np.flatnonzero(np.frombuffer(content, np.uint8) == each) for each in b'\n"')
            lines, quotes = lines + len(ends), quotes + len(marks)
            has_breaks |= bool(quotes % 2 or (marks.searchsorted(ends) % 2).any())
            check_size(name, lines - 1, split.width)
            plain.write(content)
            if ends_abruptly:
                plain.write(b"\n")
    return quotes, has_breaks, ends_abruptly


def _parse(name: str, content: Any, split: _Split, has_breaks: bool, monitor: Monitor) -> tuple[Any, Ints]:
    """Parses every row as text, blank ones too, and counts the cells that each was written with."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    block_size = min(max(2**20, 20_000 * split.width), 2**28)
    blocks = content.size() // block_size + 1
    schema = pa.schema((str(index), pa.string()) for index in range(split.width))
    reading = partial(pyarrow.csv.ReadOptions, column_names=schema.names, block_size=block_size)
    parsing = partial(
        pyarrow.csv.ParseOptions,
        delimiter=split.separator,
        newlines_in_values=has_breaks,
        ignore_empty_lines=False,
    )
    as_text = pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False)
    if split.regularity == 1 and content.size() < _UNWATCHED_BYTES:
        # On all cores Arrow gives no progress and can't number an uneven row.
        monitor.step("Reading the rows")
        with suppress(pa.ArrowInvalid):
            grid = pyarrow.csv.read_csv(content.get_stream(0, content.size()), reading(), parsing(), as_text)
            return grid, np.full(len(grid), split.width)
    reader = pyarrow.csv.open_csv(
        content.get_stream(0, content.size()),
        reading(use_threads=False),
        parsing(invalid_row_handler=set_aside),
        as_text,
    )
    batches = []
    try:
        for batch in reader:
            batches.append(batch)
            monitor.step("Reading the rows", min(len(batches) / blocks, 1))
    except pa.ArrowInvalid as error:
        row = sum(map(len, batches)) + len(uneven) + 1
        raise InputError(f"In {name}, a quotation mark near row {row} is never closed.") from error
    grid = pa.Table.from_batches(batches, schema)
    widths = np.full(len(grid) + len(uneven), split.width)
    if not uneven:
        return grid, widths

    rows = []
    for index, line in uneven.items():
        if line.count('"') % 2 and len(line.splitlines()) > 1:
            raise InputError(f"In {name}, a quotation mark in row {index + 1} is never closed.")
        is_comment = re.match(r"[#%]+ ?[^\W\d]", line)
        rows.append([line] if is_comment else _cells(line, split.separator))
    places = np.array(list(uneven))
    widths[places] = [len(row) for row in rows]
    check_size(name, len(widths), int(widths.max()))
    both = pa.concat_tables([grid, grid_of(rows)], promote_options="default")
    order = np.concatenate([np.delete(np.arange(len(widths)), places), places]).argsort()
    return both.take(order), widths
