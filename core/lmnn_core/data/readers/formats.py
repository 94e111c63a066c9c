"""The table of file formats, from which the file dialogs' filters and the refusals follow.

To add one, write a module in this folder with `recognises(file)` and `read(file)`, and give it a line below.
The window reads this table as it starts, so a reader's module is named here but imported by `opening`.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Protocol, TextIO, TypeVar, cast

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.table import Table
from lmnn_core.utils.monitor import Monitor


@dataclass(frozen=True)
class BinaryFile:
    name: str  # for messages
    path: Path  # unpacked
    start: bytes  # the first 512
    options: ReadOptions
    monitor: Monitor

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


@dataclass(frozen=True)
class TextFile:
    name: str  # for messages
    text: TextIO  # decoded, and at its start
    head: str  # the first few million characters
    options: ReadOptions
    monitor: Monitor


_File = TypeVar("_File", BinaryFile, TextFile, contravariant=True)
_Taken = TypeVar("_Taken", BinaryFile, TextFile)


class Reader(Protocol[_File]):
    """A format's module. Whatever `read` raises besides `InputError` is reported as a damaged file."""

    def recognises(self, file: _File) -> bool: ...

    def read(self, file: _File) -> Table: ...


@dataclass(frozen=True)
class Format(Generic[_Taken]):
    module: str
    title: str  # in the list of what can be read
    kind: str  # completes "can't be read as"
    suffixes: str  # separated by spaces
    may_be_text: str = ""  # those of a binary format's suffixes that programs also give to text

    @property
    def reader(self) -> Reader[_Taken]:
        return cast(Reader[_Taken], import_module(f"{__package__}.{self.module}"))


# The first that recognises a file reads it. A file that no binary format takes is decoded as text.
BINARY_FORMATS: tuple[Format[BinaryFile], ...] = (
    Format("numpy_file", "NumPy", "a NumPy file", ".npz .npy"),
    Format("workbook", "Excel, ODS", "a workbook", ".xlsx .xlsm .xlsb .xls .ods", may_be_text=".xls"),
    Format("matlab", "MATLAB", "a MATLAB file", ".mat", may_be_text=".mat"),
    Format("parquet", "Parquet", "a Parquet file", ".parquet"),
    Format(
        "statistics_file",
        "SPSS, Stata, SAS",
        "an SPSS, Stata or SAS file",
        ".sav .zsav .por .dta .sas7bdat .xpt",
        may_be_text=".dta",
    ),
    Format("r_file", "R", "an R file", ".rds .rda .rdata .RData"),
    Format("anndata_file", "AnnData", "an AnnData file", ".h5ad"),
    Format(
        "spectra.instruments",
        "JCAMP-DX, SPC, OPUS",
        "a spectrum",
        ".jdx .dx .jcamp .jcm .spc .0 .1 .2",
        may_be_text=".jdx .dx .jcamp .jcm .spc .0 .1 .2",
    ),
)
TEXT_FORMATS: tuple[Format[TextFile], ...] = (
    Format("octave", "Octave", "an Octave file", ".mat"),
    Format("arff_file", "ARFF", "an ARFF file", ".arff"),
    Format("json_file", "JSON", "JSON", ".json .jsonl .ndjson"),
    Format("libsvm", "LIBSVM", "a LIBSVM file", ".libsvm .svm"),
    Format(
        "delimited",
        "Orange, CSV or other delimited text",
        "a table",
        ".csv .tsv .txt .data .dat .tab .dpt .asc .prn",
    ),
)

_ALL: tuple[Format[Any], ...] = (*BINARY_FORMATS, *TEXT_FORMATS)
_PACKED = (".gz", ".bz2", ".xz", ".zip")
TITLES = ", ".join(each.title for each in _ALL)
SUFFIXES = (*sorted({suffix for each in _ALL for suffix in each.suffixes.split()}), *_PACKED)
BINARY_SUFFIXES = {".zip", *(suffix for each in BINARY_FORMATS for suffix in each.suffixes.split())}
NEVER_TEXT = set(map(str.lower, BINARY_SUFFIXES)) - {
    suffix for each in BINARY_FORMATS for suffix in each.may_be_text.split()
}
