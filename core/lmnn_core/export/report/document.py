"""The blocks that a report is made of. All text in them is plain: `page.py` and `pdf.py` escape it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lmnn_core.export.report.charts import Chart, Marker


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Text:
    text: str
    is_note: bool = False


@dataclass(frozen=True)
class Items:
    texts: Sequence[str]


@dataclass(frozen=True)
class Callout:
    colour: str
    lead: str
    sentence: str
    basis: str
    cautions: Sequence[str]


@dataclass(frozen=True)
class Cell:
    text: str = ""
    note: str = ""  # follows, in small print
    marker: Marker | None = None
    is_number: bool = False
    is_strong: bool = False
    picture: str = ""  # a JPEG in base 64


@dataclass(frozen=True)
class Bar:
    share: float
    is_ours: bool = True


@dataclass(frozen=True)
class Table:
    titles: Sequence[str]  # none, where the first cell of each row is its title
    rows: Sequence[Sequence[Cell | Bar]]

    def is_number(self, column: int) -> bool:
        return any(isinstance(cell := row[column], Cell) and cell.is_number for row in self.rows)


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]
    key: Sequence[Cell] = ()  # that they share
    colour_bar: "ColourBar | None" = None
    caption: str = ""
    across: int = 2
    beside: Sequence[Text | Table] = ()  # a lone chart


@dataclass(frozen=True)
class ColourBar:
    title: str
    colours: Sequence[str]
    ends: Sequence[str]  # of the steps; some are empty, where they would touch


@dataclass(frozen=True)
class Matrix:
    names: Sequence[str]
    entries: Sequence[Sequence[tuple[str, str]]]  # each a colour and a text


Block = Heading | Text | Items | Callout | Table | Charts | Matrix


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]


def note(*sentences: object) -> Text:
    return Text(joined(*sentences), is_note=True)


def joined(*sentences: object) -> str:
    """Joins those that are text, so that `condition and "A sentence."` can stand among them."""
    return " ".join(each for each in sentences if each and isinstance(each, str))


def figure(text: str, note: str = "") -> Cell:
    return Cell(text, note, is_number=True)


def table(titles: Sequence[str], rows: Sequence[Sequence[str | Cell | Bar]]) -> Table:
    return Table(titles, [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows])
