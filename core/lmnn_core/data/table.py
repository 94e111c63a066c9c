"""What every reader yields: named columns whose cells have no meaning yet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from lmnn_core.data.dataset import Codes, Dataset, Role
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.utils.arrays import Bools, Ints
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import quoted

Cells: TypeAlias = Any  # a pyarrow.ChunkedArray of text, of numbers or of lists of numbers
# The choices that name columns, as they must be reset when a change gives other columns.
OTHER_COLUMNS: Mapping[str, Any] = {"label": None, "group": None, "roles": {}}


@dataclass
class Findings:
    """What was assumed or seen while reading. A doubt is a notice that the user should confirm."""

    notices: list[Notice] = field(default_factory=list)
    doubts: list[Notice] = field(default_factory=list)
    objection: str | None = None  # why the guess must not be fitted, with the options that settle it
    question: Notice | None = None  # the doubt behind the objection, where that is whether rows are samples

    def add(self, code: str, text: str, remedy: Remedy | None = None, *, doubt: bool = False) -> None:
        self.notices.append(Notice(code, text, remedy))
        if doubt:
            self.doubts.append(self.notices[-1])

    def drop(self, code: str) -> None:
        self.notices = [notice for notice in self.notices if notice.code != code]
        self.doubts = [notice for notice in self.doubts if notice.code != code]

    def ask(self, code: str, text: str, remedy: Remedy, ways_out: str) -> None:
        """Notes a doubt about the layout, which must be settled before anything is fitted."""
        self.add(code, text, remedy, doubt=True)
        self.objection, self.question = f"{text} {ways_out}", self.notices[-1]


def reread(label: str, /, **changes: object) -> Remedy:
    return Remedy(label, "reading", changes)


@dataclass(eq=False)
class Table:
    """Named columns of cells. A `declared` role is taken as given, but CATEGORY only means 'not numbers'."""

    names: list[str]
    columns: list[Cells]
    row_numbers: Ints
    has_names: bool = True
    declared: dict[int, Role] = field(default_factory=dict)
    codes: dict[str, Codes] = field(default_factory=dict)  # by column name
    findings: Findings = field(default_factory=Findings)
    problem: str | None = None  # why it can't be used, where another sheet, header or separator may help
    is_test: Bools | None = None
    is_sparse: bool = False  # a column that the file never mentions is all zeros
    is_column_major: bool = False  # as MATLAB flattens a picture
    image_layout: Ints | None = None
    spectrum: Spectrum | None = None  # where the file itself says that these columns are one
    parts: tuple[str, ...] = ()
    part: str | None = None
    header_row: int | None = None  # None where the format has no such choice
    separator: str | None = None
    encoding: str | None = None  # None where the format has no such choice
    shows_decimal: bool = False  # some number can be read with one decimal mark only
    heading: list[list[str]] | None = None  # the rows above the data, as they were written
    column_numbers: Ints | None = None  # in the file, where empty columns are gone
    has_joined_names: bool = False
    is_transposed: bool = False
    extras: set[int] = field(default_factory=set)  # columns about the samples: the class, groups and notes
    folder: Path | None = None  # from which the paths of pictures count
    is_of_pictures: bool = False  # the listing of a folder
    is_of_scans: bool = False  # spectra from an instrument's files, which have no class column of their own
    files: tuple[Path, ...] = ()  # those of a folder that the spectra were read from
    label_tables: "dict[Path, Table]" = field(default_factory=dict)  # those that lie among a folder's files
    corner: str = ""  # the title of the column that named the features, before transposing

    @property
    def rows_above(self) -> list[list[str]]:
        if self.heading is not None:
            return self.heading
        return [self.names] if self.has_names else []

    @property
    def declares_class(self) -> bool:
        """Whether the file itself says where the class is, or in another way how its samples lie."""
        return self.is_of_scans or bool(self.extras) or Role.CLASS in self.declared.values()

    def reshaped(
        self, names: list[str], columns: list[Cells], row_numbers: Ints, findings: Findings
    ) -> "Table":
        """A table of other rows and columns, which still tells how the file was read."""
        return Table(
            names,
            columns,
            row_numbers,
            findings=findings,
            problem=self.problem,
            parts=self.parts,
            part=self.part,
            header_row=self.header_row,
            separator=self.separator,
            encoding=self.encoding,
        )

    def doubt_part(self, text: str, rival: str) -> None:
        """Notes that another sheet or variable could be the one that is meant."""
        self.findings.add("part_guessed", text, reread(f"Read {quoted(rival, 30)}", part=rival), doubt=True)

    def append(self, name: str, cells: Cells, role: Role | None = None) -> None:
        if role is not None:
            self.declared[len(self.names)] = role
        self.names.append(name)
        self.columns.append(cells)


def spelt_numbers(texts: Cells, mark: str) -> Cells:
    """Respells true numbers for a place among text. 1.011 gains a zero, so that it can't pass for 1011."""
    import pyarrow.compute as pc

    return pc.replace_substring(
        pc.replace_substring_regex(texts, r"^-?[1-9]\d{0,2}\.\d{3}$", r"\00"), ".", mark
    )


def numbered(index: int) -> str:
    return f"column {index + 1}"


def distinct_names(given: Iterable[str]) -> list[str]:
    """Makes names distinct: blank ones are numbered, and repeats become 'width (2)'."""
    names = [" ".join(name.split()) or numbered(index) for index, name in enumerate(given)]
    taken, seen = set(names), Counter[str]()
    for index, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[index] = f"{name} ({seen[name]})"
            taken.add(names[index])
    return names


def locate(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Each name's position: by its exact spelling, or else whatever its case and spacing."""

    def loose(name: str) -> str:
        return " ".join(name.casefold().split())

    wanted = list(wanted)
    exact, claimed = {name: index for index, name in enumerate(names)}, set(wanted)
    loosely = {loose(name): index for name, index in reversed(exact.items()) if name not in claimed}
    return [exact.get(name, loosely.get(loose(name))) for name in wanted]


def ignoring_features(dataset: Dataset, features: Iterable[int], findings: Findings) -> Remedy | None:
    """Offers to leave features out, unless none would be left or one is only part of a column."""
    chosen = [dataset.features[index] for index in features]
    if len(chosen) == len(dataset.features) or any(feature.part_of for feature in chosen):
        return None
    names = [feature.name for feature in chosen]
    label = quoted(names[0], 24) if len(names) == 1 else f"these {len(names):,} columns"
    return changing_roles(f"Leave out {label}", dataset, dict.fromkeys(names, Role.IGNORED), findings)


def changing_roles(label: str, dataset: Dataset, roles: Mapping[str, Role], findings: Findings) -> Remedy:
    roles = {**dataset.options.roles, **roles}
    # The class is pinned, since its guess depends on the other columns, unless it is in dispute.
    return reread(label, roles=roles, label=None if findings.objection else dataset.label_name)
