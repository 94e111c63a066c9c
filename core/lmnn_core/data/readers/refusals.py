"""Why a file can't be read: what it really is, or what went wrong other than damage."""

import errno
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lmnn_core.data.readers.formats import TITLES
from lmnn_core.utils.errors import Cancelled, InputError

_EXPORT = "Export its table as CSV."
_UNPACK = "Unpack it and open one file."
# How each begins, what it is, and the way out.
_KINDS = (
    (rb"%PDF", "a PDF document", "Copy the table's cells and paste them, or find the spreadsheet behind it."),
    (rb"\{\\rtf", "a rich-text document", "Save it as plain text."),
    (
        rb"(?is)(\xef\xbb\xbf)?\s*(<(!doctype html|html|table|meta|head|body)[\s>]|MIME-Version:)",
        "a web page (HTML)",
        "Open it in a spreadsheet program, and save it as .xlsx or CSV.",
    ),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype)",
        "an XML document",
        "If a spreadsheet program opens it, save it there as .xlsx or CSV.",
    ),
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*",
        "a picture",
        "Open a folder of pictures, with one sub-folder a class.",
    ),
    (rb"SQLite format 3", "an SQLite database", _EXPORT),
    (rb"\x00\x01\x00\x00Standard (Jet|ACE)", "an Access database", _EXPORT),
    (rb"\x89HDF", "an HDF5 file, but neither AnnData nor MATLAB", _EXPORT),
    (rb"CDF[\x01\x02\x05]", "a NetCDF file", _EXPORT),
    (rb"ARROW1|FEA1", "an Arrow or Feather file", "Save it as Parquet."),
    (rb"FCS\d\.\d  ", "a flow cytometry file (FCS)", _EXPORT),
    (rb"%%MatrixMarket", "a Matrix Market file, which has no names or classes", "Save it as .h5ad or CSV."),
    (
        rb"\x80[\x02-\x05]",
        "a Python pickle, which could run code if it were loaded",
        "Save it as Parquet or CSV.",
    ),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "packed with Zstandard", _UNPACK),
    (rb"(?s).{257}ustar[\x00 ]", "a tar archive", _UNPACK),
)
# Other makers' spectra: how each begins, its suffixes, what it is, and the program that exports it.
_INSTRUMENTS = (
    (rb"Spectral (Data|Exte) File", ".spa .spg .srs", "a Thermo OMNIC file", "OMNIC"),
    (rb"PEPE", ".sp .fsm", "a PerkinElmer file", "Spectrum"),
    (rb"WDF1", ".wdf .wxd", "a Renishaw WiRE file", "WiRE"),
    (rb"L~S ", ".jws .jwb", "a JASCO file", "Spectra Manager"),
    (rb"WIT_(PR|DA)", ".wip .wid", "a WITec file", "WITec Project"),
    (rb"\x11Varian UV-VIS", ".dsw .bsw", "an Agilent Cary file", "Cary WinUV"),
    (None, ".l6s .l6m .ngs .ngc", "a Horiba LabSpec file", "LabSpec"),
    (None, ".asd", "an ASD file", "ViewSpec"),
    (None, ".ispd .smf", "a Shimadzu file", "LabSolutions"),
    (None, ".a2r", "an Agilent MicroLab file", "MicroLab"),
    (None, ".spe", "a Princeton Instruments file", "LightField"),
    (None, ".nir .cal", "a FOSS file", "WinISI"),
    (None, ".spc", "an SPC file of the old layout or of another maker", "the instrument's program"),
)
_IN_A_ZIP = (
    ("word/", "a Word document", "Copy the table's cells and paste them."),
    ("ppt/", "a PowerPoint presentation", "Copy the table's cells and paste them."),
    ("Index/", "an Apple Numbers document", "Export it to Excel."),
    (r".*\.pkl$", "a saved Python model, which could run code if it were loaded", "Save the data as .npz."),
)


class WrongEncoding(InputError):
    """The bytes are no text in the encoding that was tried. `lines` show them as far as they go."""

    def __init__(self, name: str, path: Path, encoding: str | None) -> None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        # Apply takes the training file's encoding, so saving as UTF-8 would not be enough there.
        utf8 = "or utf-8" if encoding else "or save it as UTF-8"
        super().__init__(
            f"{name} is not text in the encoding {tried}. Name its encoding (--encoding), such as gbk for "
            f"Chinese, cp932 for Japanese or cp1251 for Russian, {utf8}."
        )
        with path.open("rb") as stream:
            self.name, self.lines = (
                name,
                stream.read(20_000).decode(encoding or "utf_8", "replace").splitlines()[:50],
            )


class OtherInstrument(InputError):
    """The file holds spectra in a maker's own format, which is not read."""


def not_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is not a table in a format that can be read: {TITLES}. "
        "If it is text, name its encoding (--encoding)."
    )


def refuse_known_kind(name: str, path: Path, start: bytes) -> None:
    for pattern, suffixes, kind, program in _INSTRUMENTS:
        is_named = path.suffix.lower() in suffixes.split() and b"\0\0" in start
        if is_named or (pattern and re.match(pattern, start) and b"\0" in start):
            raise OtherInstrument(
                f"{name} is {kind}, which can't be read. "
                f"In {program}, export or save it as CSV text or as JCAMP-DX."
            )
    found = [(kind, way_out) for pattern, kind, way_out in _KINDS if re.match(pattern, start)]
    if start.startswith(b"PK\x03\x04") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        found = [each[1:] for each in _IN_A_ZIP if any(re.match(each[0], member) for member in members)]
    for kind, way_out in found:
        raise InputError(f"{name} is {kind}. {way_out}")


@contextmanager
def explained(name: str, kind: str, but: type[Exception] = InputError) -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, but):
        raise
    except Exception as error:  # the libraries raise errors of every type
        raise InputError(_sentence(name, kind, error)) from error


def _sentence(name: str, kind: str, error: Exception) -> str:
    cause = " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return f"{name} is too large for the memory that is free."
    if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"{name} is read through a temporary copy, and there is no room in {tempfile.gettempdir()}. "
            "Free some space there, or set TMPDIR to another folder."
        )
    if "No usable temporary directory" in cause:
        return f"{name} is read through a temporary copy, and no folder can be written. Set TMPDIR."
    if isinstance(error, PermissionError):
        return f"{name} can't be opened: it is locked, or you may not read it."
    if isinstance(error, OSError) and number not in (None, errno.EINVAL):  # which a seek past the start gives
        return f"{name} can't be read, because of a fault of the disk or the system: {error.strerror}."
    if isinstance(error, ImportError):
        return f"Reading {name} needs the package {error.name}, which can't be loaded. Install it again."
    if re.search(r"(?i)password|encrypted", cause):
        return f"{name} is protected by a password. Save a copy without one."
    if isinstance(error, UnicodeError):
        return f"The text in {name} is in another encoding than the file says. Name it (--encoding)."
    if isinstance(error, NotImplementedError | RecursionError):
        return f"{name} can't be read as {kind}: it uses something that is not supported ({cause})."
    return f"{name} can't be read as {kind} ({cause}). It may be damaged or cut short."
