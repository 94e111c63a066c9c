"""The report as a PDF of A4 pages, with its text as text and its charts as curves."""

import threading
from base64 import b64decode
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, Paragraph

from lmnn_core.export.report.charts import BLUE, GREY, INK, MUTED, Chart
from lmnn_core.export.report.document import (
    Bar,
    Block,
    Callout,
    Cell,
    Charts,
    Document,
    Heading,
    Items,
    Matrix,
    Table,
    Text,
)
from lmnn_core.export.report.pdf_charts import bar_drawing, chart_drawing, colour_bar_drawing, marker_letter
from lmnn_core.export.report.pdf_text import BOLD, REGULAR, markup, register_own_fonts, width_of

_MARGIN, _GAP, _PICTURE, _SQUARE = 48, 10, 40, 14
_WIDTH, _TALLEST = A4[0] - 2 * _MARGIN, 0.4 * A4[1]
_SMALL, _SMALLER = 8, 6.5
_SHORT_TABLE = 25  # rows
_RULE = "#e1e4e9"
_one_at_a_time = threading.Lock()  # ReportLab's fonts are shared, and keep state while they are written


def _style(size: float, colour: str = INK, font: str = REGULAR, **more: Any) -> ParagraphStyle:
    return ParagraphStyle("", fontName=font, fontSize=size, leading=1.35 * size, textColor=colour, **more)


_BODY, _NOTE = _style(9, spaceAfter=5), _style(_SMALL, MUTED, spaceBefore=3, spaceAfter=5)
_ITEM = _style(_SMALL, leftIndent=10, bulletFontName=REGULAR, bulletFontSize=_SMALL, spaceAfter=2)
_HEADINGS = {
    1: _style(16, font=BOLD, spaceAfter=2),
    2: _style(12, font=BOLD, spaceBefore=12, spaceAfter=4, keepWithNext=True),
    3: _style(9, font=BOLD, spaceBefore=7, spaceAfter=3, keepWithNext=True),
}
_FLUSH = [
    ("FONTNAME", (0, 0), (-1, -1), REGULAR),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
]


def as_pdf(document: Document) -> bytes:
    stream = BytesIO()
    pages = platypus.BaseDocTemplate(
        stream,
        pagesize=A4,
        title=document.title,
        author="",
        subject="",
        creator="LMNN Explorer",
        initialFontName=REGULAR,
        lang="en",
    )
    frame = platypus.Frame(_MARGIN, _MARGIN, _WIDTH, A4[1] - 2 * _MARGIN, 0, 0, 0, 0)
    pages.addPageTemplates(platypus.PageTemplate(frames=[frame], onPage=_number_page))
    with _one_at_a_time:
        register_own_fonts()
        pages.build(list(_story([Heading(document.title, 1), *document.blocks])))
    return stream.getvalue()


def _number_page(canvas: Any, pages: Any) -> None:
    canvas.setFont(REGULAR, _SMALL)
    canvas.setFillColor(MUTED)
    canvas.drawCentredString(A4[0] / 2, _MARGIN / 2, str(pages.page))


def _story(blocks: Sequence[Block]) -> Iterator[Flowable]:
    """Keeps a heading and its introduction on one page with their figure or short table."""
    waiting: list[Flowable] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        waiting += _flowables(block)
        if isinstance(block, Heading) or (isinstance(block, Text) and _is_one_piece(following)):
            continue
        yield from [platypus.KeepTogether(waiting)] if _is_one_piece(block) else waiting
        waiting = []


def _is_one_piece(block: Block | None) -> bool:
    return isinstance(block, Charts | Matrix) or (
        isinstance(block, Table) and len(block.rows) <= _SHORT_TABLE
    )


def _flowables(block: Block, width: float = _WIDTH) -> Iterator[Flowable]:
    match block:
        case Heading():
            yield Paragraph(markup(block.text, BOLD), _HEADINGS[block.level])
        case Text():
            yield Paragraph(markup(block.text), _NOTE if block.is_note else _BODY)
        case Items():
            yield from (Paragraph(markup(text), _ITEM, "•") for text in block.texts)
        case Callout():
            yield _callout(block)
        case Table():
            yield _table(block, width)
        case Matrix():
            yield _matrix(block)
        case Charts():
            yield from _charts(block)


def _fitted(parts: list[Flowable], width: float) -> Flowable:
    """A table's row can't be split between pages, so a text of absurd length is made smaller."""
    return platypus.KeepInFrame(width, _TALLEST, parts, mode="shrink")


def _callout(block: Callout) -> Flowable:
    def led(lead: str, colour: str, text: str, size: float) -> Paragraph:
        return Paragraph(f'<font color="{colour}">{markup(lead, BOLD)}</font> {markup(text)}', _style(size))

    lines = [led(block.lead, block.colour, block.sentence, 11), Paragraph(markup(block.basis), _BODY)]
    lines += [led("Caution:", "#9a5b00", text, 9) for text in block.cautions]
    style = [
        *_FLUSH,
        ("LINEBEFORE", (0, 0), (0, -1), 3, block.colour),
        ("LEFTPADDING", (0, 0), (0, -1), _GAP),
    ]
    style.append(("BOTTOMPADDING", (0, 0), (0, -1), 4))
    return platypus.Table(
        [[_fitted([line], _WIDTH - _GAP)] for line in lines],
        [_WIDTH],
        style=style,
        spaceBefore=6,
        spaceAfter=8,
    )


def _charts(block: Charts) -> Iterator[Flowable]:
    width = _WIDTH / block.across

    def parts(chart: Chart) -> list[Flowable]:
        title = Paragraph(markup(chart.title, BOLD), _style(_SMALL, font=BOLD, rightIndent=_GAP))
        key = [Cell(text, marker=marker) for text, marker in chart.key]
        return [_fitted([part], width) for part in (title, chart_drawing(chart, width - _GAP / 2), _key(key))]

    for first in range(0, len(block.charts), block.across):
        row = [parts(chart) for chart in block.charts[first : first + block.across]]
        lines: list[list[Any]] = [list(line) for line in zip(*row, strict=True)]
        widths = [width] * len(row)
        if block.beside:
            others = [each for other in block.beside for each in _flowables(other, width)]
            lines, widths = (
                [[_fitted(row[0], width), _fitted([platypus.Spacer(1, _GAP), *others], width)]],
                [width, width],
            )
        yield platypus.Table(lines, widths, style=_FLUSH, hAlign="LEFT", spaceBefore=5)
    if block.colour_bar:
        yield colour_bar_drawing(block.colour_bar, _WIDTH)
    if block.key:
        yield _key(block.key)
    if block.caption:
        yield Paragraph(markup(block.caption), _NOTE)


def _key(cells: Sequence[Cell]) -> Paragraph:
    return Paragraph("&nbsp;&nbsp;&nbsp; ".join(map(_cell_markup, cells)), _style(_SMALL, MUTED))


def _cell_markup(cell: Cell) -> str:
    marker = f"{marker_letter(cell.marker)}&nbsp;" if cell.marker else ""
    note = f' <font size="{_SMALLER}" color="{MUTED}">{markup(cell.note)}</font>' if cell.note else ""
    return marker + markup(cell.text, BOLD if cell.is_strong else REGULAR) + note


def _table(block: Table, room: float) -> Flowable:
    titles = [Cell(title, is_number=block.is_number(place)) for place, title in enumerate(block.titles)]
    rows = [titles, *block.rows] if titles else block.rows
    widths = _column_widths(rows, room)
    cells = [
        [
            _cell(cell, width - _GAP, is_title=not (line if titles else place))
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        for line, row in enumerate(rows)
    ]
    style = [
        *_FLUSH,
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, _RULE),
        *((f"{side}PADDING", (0, 0), (-1, -1), 1.5) for side in ("TOP", "BOTTOM")),
        ("RIGHTPADDING", (0, 0), (-1, -1), _GAP),
    ]
    return platypus.Table(cells, widths, style=style, repeatRows=bool(titles), hAlign="LEFT", spaceAfter=6)


def _column_widths(rows: Sequence[Sequence[Cell | Bar]], room: float) -> list[float]:
    """Gives each column the width of its longest line. Where they don't fit, the widest wrap."""

    def needed(cell: Cell | Bar) -> float:
        if isinstance(cell, Bar):
            return room / 6
        text = width_of(cell.text, _SMALL, BOLD if cell.is_strong else REGULAR) + 10 * bool(cell.marker)
        return max(
            text + ((cell.note and width_of(f"  {cell.note}", _SMALLER)) or 0), _PICTURE * bool(cell.picture)
        )

    widths = np.array([[needed(cell) for cell in row] for row in rows]).max(axis=0) + _GAP + 1
    caps = np.arange(room, 0, -1)
    cap = caps[np.argmax(np.minimum(widths, caps[:, None]).sum(axis=1) <= room)]
    return [float(width) for width in np.minimum(widths, cap)]


def _cell(cell: Cell | Bar, width: float, *, is_title: bool) -> list[Flowable]:
    if isinstance(cell, Bar):
        return [bar_drawing(cell.share, BLUE if cell.is_ours else GREY, width)]
    style = _style(_SMALL, MUTED if is_title else INK, alignment=2 if cell.is_number else 0)
    parts = [Paragraph(_cell_markup(cell), style)]
    if cell.picture:
        parts.append(
            platypus.Image(
                BytesIO(b64decode(cell.picture)), _PICTURE, _PICTURE, "proportional", hAlign="LEFT"
            )
        )
    return [_fitted(parts, width)]


def _matrix(block: Matrix) -> Flowable:
    count = len(block.names)
    names = min(max(width_of(name, _SMALL) for name in block.names) + _GAP, _WIDTH - (count + 1) * _SQUARE)
    rows = [["", "", *map(str, range(1, count + 1))]]
    rows += [
        [str(line), _fitted([Paragraph(markup(name), _style(_SMALL))], names), *[""] * count]
        for line, name in enumerate(block.names, 1)
    ]
    style = [
        *_FLUSH,
        ("FONTSIZE", (0, 0), (-1, -1), _SMALLER),
        ("TEXTCOLOR", (0, 0), (-1, -1), MUTED),
        ("ALIGN", (2, 0), (-1, 0), "CENTER"),
        *((f"{side}PADDING", (0, 0), (-1, -1), 1) for side in ("TOP", "BOTTOM")),
        ("GRID", (2, 1), (-1, -1), 0.5, "#ffffff"),
    ]
    for line, entries in enumerate(block.entries, 1):
        style += [("BACKGROUND", (at, line), (at, line), colour) for at, (colour, _) in enumerate(entries, 2)]
    return platypus.Table(rows, [_SQUARE, names, *[_SQUARE] * count], style=style, hAlign="LEFT")
