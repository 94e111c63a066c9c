"""A table once its columns have roles."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from math import ceil, floor, log10

import numpy as np
from numpy.typing import ArrayLike

from lmnn_core.data.rows import Rows, row_keys, row_name
from lmnn_core.data.source_cells import SourceCells
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.data.target import Classes, Numbers, Target, is_known
from lmnn_core.data.target_words import Words
from lmnn_core.encoders.encoder import Encoder
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import InputFile
from lmnn_core.utils.wording import counted, exact


class Role(StrEnum):
    CLASS = "class"
    NUMERIC = "numeric"
    CATEGORY = "category"
    VECTOR = "vector"  # a list of numbers in each cell
    TEXT = "text"  # a sentence in each cell, for an encoder
    IMAGE = "image"  # a picture's path in each cell, for an encoder
    NOTE = "note"
    GROUP = "group"
    IGNORED = "ignored"


ENCODED_ROLES = (Role.TEXT, Role.IMAGE)
VECTOR_ROLES = (Role.VECTOR, *ENCODED_ROLES)  # one column gives many features
FITTED_ROLES = (Role.NUMERIC, Role.CATEGORY, *VECTOR_ROLES)


@dataclass(frozen=True)
class ReadOptions:
    """The user's corrections to a reading. Whatever is None or absent is guessed."""

    label: str | None = None
    group: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    part: str | None = None  # sheet or variable
    header_row: int | None = None  # counted from 1; 0 where there is no header
    separator: str | None = None
    test_source: str | None = None
    decimal: str | None = None  # "." or ","
    merge_spellings: bool = True  # a rare spelling joins the usual one that it differs from only by case
    drop_duplicates: bool = False
    group_replicates: bool = False  # the group column holds ids, whose last part counts replicates
    no_groups: bool = False  # rows are split freely, whatever belongs together
    transpose: bool | None = None  # whether each sample is a column; False says that each is a row
    long: tuple[str, ...] = ()  # the columns of sample, feature and value, where each line is one measurement
    labels_source: str | None = None  # empty for none, although the folder holds a table of labels
    labels_part: str | None = None  # a sheet of that file, or else of the table's own
    encoding: str | None = None
    missing_codes: tuple[str, ...] = ()  # each a number, or COL=NUMBER
    below_limit: str = "low"  # one of BELOW_LIMIT_CHOICES
    encoders: tuple[str, ...] = ()  # each a model's name or folder, or text=NAME or image=NAME
    absent: str | None = None  # for new rows: one of ABSENT_CHOICES, to go on without some features
    known_columns: tuple[str, ...] = ()  # for new rows: the names that mark the header
    task: str | None = None  # one of `target.TASKS`: what the class column holds
    no_spectrum: bool = False  # ordered, smooth columns are features like any others
    files: tuple[str, ...] = ()  # the only ones to read of a folder, by their paths within it

    @property
    def names_class(self) -> bool:
        return self.label is not None or Role.CLASS in self.roles.values()

    @property
    def own_labels_part(self) -> str | None:
        return None if self.labels_source else self.labels_part

    @property
    def other_sources(self) -> tuple[str | None, ...]:
        return self.test_source, self.labels_source


GUESS = ReadOptions()
NO_CODES = "none"  # among `missing_codes`: no other number is taken for a gap
COPIES = "copies"  # the `group_name` where only identical rows are grouped
BELOW_LIMIT_CHOICES = ("low", "nd", "missing")  # "nd" is "low", for ND (not detected) too
ABSENT_CHOICES = ("missing", "zero")
Codes = tuple[tuple[str, str], ...]  # each code with its label, as SPSS, Stata and SAS declare them


@dataclass(frozen=True)
class Pasted:
    """Cells from the clipboard, or a script's DataFrame, in place of a path."""

    text: str = ""
    frame: object = field(default=None, compare=False)


@dataclass(frozen=True)
class Feature:
    """What a column's cells mean. `data/schema.py` guesses it once, and parses every row by it."""

    name: str
    categories: tuple[str, ...] | None = None
    decimal: str = "."
    part_of: str | None = None  # the column, where that gives several features
    unit: str = ""  # such as "kg", "$" or "%"
    stray_units: tuple[str, ...] = ()  # those of a few training cells, which count as missing
    codes: Codes = ()
    gaps: tuple[float, ...] = ()  # numbers that stand for a missing value
    limits: str = "low"  # one of BELOW_LIMIT_CHOICES, or "stated": <0.5 is low, but <LOD is missing
    # The powers of ten between which the training values lie, to settle what reads in two ways.
    magnitudes: tuple[float, float] | None = field(default=None, compare=False)

    def among(self, values: Floats) -> "Feature":
        """Records the sizes of the training values, and whether 0 is low among them, unlike logarithms."""
        sizes = np.abs(values)
        sizes = sizes[sizes > 0]
        if not len(sizes):
            return self
        low, high = floor(100 * log10(sizes.min()) - 1e-9) / 100, ceil(100 * log10(sizes.max()) + 1e-9) / 100
        is_signed = self.limits != "missing" and 5 * np.count_nonzero(values < 0) > len(sizes)
        return replace(self, magnitudes=(low, high), limits="stated" if is_signed else self.limits)

    def is_gap(self, values: Floats) -> Bools:
        """Marks the values that stand for a missing one, also as single precision rounds them."""
        return np.isin(values, [*self.gaps, *np.array(self.gaps, np.float32)])

    @property
    def column(self) -> str:
        return self.part_of or self.name


def source_columns(features: Iterable[Feature]) -> list[str]:
    return list(dict.fromkeys(feature.column for feature in features))


@dataclass(frozen=True, eq=False)
class Dataset:
    """The n rows that have a class, or a number to predict.

    With numbers, `class_names` and `labels` are bins of all rows, to draw by. No fit reads them.
    """

    name: str
    source: str  # a path, or "sample:wine"; empty for pasted cells or a DataFrame
    features: tuple[Feature, ...]
    values: Floats  # (n, features); a category is its index, a missing cell NaN
    label_name: str
    class_names: tuple[str, ...]
    labels: Ints  # (n,) indices into class_names
    row_numbers: Ints  # (n,) what the user calls each row
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: Mapping[str, Texts] = field(default_factory=dict)  # id and text columns, never fitted
    group_name: str | None = None
    groups: Ints | None = None  # (n,)
    is_test: Bools | None = None  # (n,) where the file brings its own split
    image_layout: Ints | None = None  # (height, width) feature indices, where rows are pictures
    notices: tuple[Notice, ...] = ()
    origins: Ints | None = None  # (n,) MAIN, TEST or NEW; None if all are of the main file
    unlabelled: Rows | None = None  # the rows that have no class, to be classified
    colours: Mapping[str, int] | None = None  # by class name, once edits or a reload have moved classes
    asides: Mapping[str, Texts] | None = None  # the group column and ignored ones, only to colour plots by
    is_transposed: bool = False  # the file has a column for each sample, whose number is the row's
    encoders: Mapping[str, Encoder] | None = None  # by column, whose sentences or paths are among `notes`
    thumbnails: Mapping[str, Texts] | None = None  # by column of pictures: JPEG in base 64, or empty
    has_header: bool = False  # so that names such as x1 are the file's own, and not made up
    class_codes: Codes = ()
    is_folder: bool = False  # its rows are the pictures of a folder, numbered in the order of their paths
    leaks: tuple[str, ...] = ()  # the columns that were left out for restating the class, now among `asides`
    batch: str | None = None  # a column like a site or batch, where a new value of it is harder to predict
    input_files: tuple[InputFile, ...] = ()  # all that were read for it, which no output may replace
    cells: tuple[SourceCells, ...] = ()  # of its file, its test file, and each batch of new rows
    outcomes: Floats | None = None  # (n,) where a number is predicted
    outcome: Feature | None = None  # the schema of their column
    spectrum: Spectrum | None = None  # where features are the points of one

    @property
    def target(self) -> Target:
        if self.outcomes is None:
            return Classes(self.labels, len(self.class_names), self.groups)
        return Numbers(self.outcomes, self.groups)

    @property
    def is_numeric(self) -> bool:
        """Whether a number is predicted."""
        return self.outcomes is not None

    @property
    def unit(self) -> str | None:
        """The outcome's unit, for `wording.error_text`: empty if it is not known, and None for classes."""
        return self.outcome.unit.removesuffix("%") if self.outcome else None  # 12% is read as 0.12

    @property
    def words(self) -> Words:
        return self.target.words

    def with_numbers(self, outcomes: Floats, outcome: Feature | None = None) -> "Dataset":
        """Gives the table these numbers to predict, in place of its classes."""
        target = Numbers(outcomes)
        names = _range_names([outcomes.min(), *target.edges, outcomes.max()])
        outcome = outcome or self.outcome or Feature(self.label_name)
        return replace(
            self, outcomes=outcomes, outcome=outcome, labels=target.labels, class_names=names, colours=None
        )

    @property
    def answers(self) -> tuple[tuple[str, ...], Ints]:
        """The distinct classes or numbers as text, and each row's among them. Edits go by these."""
        if self.outcomes is None:
            return self.class_names, self.labels
        distinct, codes = np.unique(self.outcomes, return_inverse=True)
        return tuple(map(exact, distinct.tolist())), codes

    def labels_of(self, predictions: Outcomes) -> Ints:
        """Gives the index in `class_names` to draw each prediction by, or -1 where there is none."""
        return np.where(is_known(predictions), self.target.labels_of(predictions), -1)

    def is_fitted(self, preparation: PreparationSettings) -> Bools:
        """Marks the features that a spectrum's range and the choice of the best columns leave."""
        chosen, places = preparation.chosen_features, np.arange(len(self.features))
        is_fitted = np.isin(places, places if chosen is None else chosen)
        if self.spectrum:
            is_fitted[self.spectrum.columns] &= self.spectrum.is_within(preparation.limits)
        return is_fitted

    def only(self, rows: Ints) -> "Dataset":
        """Gives what a fit needs of these rows, and nothing of any other."""
        return Dataset(
            self.name,
            self.source,
            self.features,
            self.values[rows],
            self.label_name,
            self.class_names,
            self.labels[rows],
            self.row_numbers[rows],
            groups=None if self.groups is None else self.groups[rows],
            outcomes=None if self.outcomes is None else self.outcomes[rows],
            outcome=self.outcome,
            spectrum=self.spectrum,
        )

    def changed_as_read(self, change: Callable[["Dataset"], "Dataset"]) -> "Dataset":
        """Makes a change to the table as it was read, beneath any edits."""
        return change(self)

    @property
    def rows(self) -> Rows:
        return Rows(
            self.values,
            self.row_numbers,
            self.notes,
            self.groups,
            self.is_test,
            self.origins,
            self.asides,
            self.thumbnails,
        )

    @property
    def row_keys(self) -> Ints:
        """What edits know a row by. `rows.row_name` spells one out."""
        return row_keys(self.row_numbers, self.origins)

    def column_names(self, places: Iterable[int]) -> list[str]:
        """Names these features. An encoder's have no meaning alone, so their column stands for them."""
        features, encoded = (self.features[place] for place in places), self.encoders or {}
        return list(
            dict.fromkeys(f.part_of if f.part_of and f.part_of in encoded else f.name for f in features)
        )

    def picture_names(self, among: Rows | None = None) -> list[str] | None:
        """Gives the rows of a folder names that outlast new pictures: 'cat/1.jpg' or 'test cat/1.jpg'."""
        if not self.is_folder:
            return None
        rows = self.rows if among is None else among
        paths = rows.notes[next(iter(self.thumbnails or ()))]
        return [
            row_name(key).rstrip("0123456789") + path for key, path in zip(rows.row_keys, paths, strict=True)
        ]

    @property
    def colour_indices(self) -> Ints:
        """For each class, its place in the palette, which it keeps when other classes come or go."""
        return np.array([(self.colours or {}).get(name, i) for i, name in enumerate(self.class_names)])

    @property
    def input_count(self) -> int:
        """The number of features once each category has one of its own."""
        return sum(len(feature.categories or "1") for feature in self.features)

    @property
    def summary(self) -> str:
        rows, features = counted(len(self.labels), "row"), counted(len(self.features), "feature")
        if self.outcomes is not None:
            return f"{rows}, {features}, a number from {self.outcomes.min():.4g} to {self.outcomes.max():.4g}"
        return f"{rows}, {features}, {len(self.class_names):,} classes"


def _range_names(ends: Sequence[float]) -> tuple[str, ...]:
    """Names the ranges between these ends, with as many digits as tell them apart."""
    digits = next(d for d in range(3, 18) if len({f"{end:.{d}g}" for end in ends}) == len(set(ends)))
    texts = [exact(float(f"{end:.{digits}g}")) for end in ends]
    return tuple(low if low == high else f"{low} to {high}" for low, high in pairwise(texts))


def dataset_from_arrays(
    X: ArrayLike,
    y: ArrayLike,
    *,
    feature_names: Sequence[str] | None = None,
    label_name: str = "class",
    name: str = "Arrays",
    groups: ArrayLike | None = None,
    is_test: ArrayLike | None = None,
    is_numeric: bool = False,
) -> Dataset:
    """Numbers taken as they are: nothing is guessed, and classes are in sorted order.

    With `is_numeric`, `y` is a number to predict.
    """
    values = np.array(X, dtype=np.float64, order="C")
    classes, labels = np.unique(np.asarray(y), return_inverse=True)
    if values.ndim != 2 or labels.shape != values.shape[:1]:
        raise InputError(
            f"X must be a table with a row for each label, not {values.shape} for {labels.shape}."
        )
    if feature_names is None:
        feature_names = [f"x{column + 1}" for column in range(values.shape[1])]
    dataset = Dataset(
        name=name,
        source="",
        features=tuple(Feature(str(feature)) for feature in feature_names),
        values=values,
        label_name=label_name,
        class_names=tuple(map(str, classes)),
        labels=labels,
        row_numbers=np.arange(1, len(values) + 1),
        group_name=None if groups is None else "group",
        groups=None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1],
        is_test=None if is_test is None else np.asarray(is_test, dtype=bool),
    )
    return dataset.with_numbers(np.array(y, np.float64)) if is_numeric else dataset
