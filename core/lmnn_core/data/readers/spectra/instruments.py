"""JCAMP-DX, SPC and OPUS files, each through its library, which is imported on first use."""

import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path

import numpy as np

from lmnn_core.data.parsing.axis import intensity_in, unit_in
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.spectra.scan import Scan, checked_scan
from lmnn_core.data.readers.spectra.stacking import table_of_scans
from lmnn_core.data.spectrum import WAVENUMBERS
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError

_JCAMP = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s*\$\$.*)*\s*## ?(TITLE|JCAMP.?DX)\s*=").match
_REPEATED = re.compile(r"([@A-Ia-i%J-Rj-r][\d.]*)([S-Zs])(\d*)")
_REAL_PAGE = re.compile(r"\(X\+\+\(([RY])\.\.[RY]\)\)").fullmatch
_SPC_UNITS = {
    "XWAVEN": WAVENUMBERS,
    "XRAMANS": WAVENUMBERS,
    "XUMETR": "µm",
    "XNMETR": "nm",
    "XMUNITS": "m/z",
    "XPPM": "ppm",
    "XEV": "eV",
    "XSECS": "s",
    "XMINUTS": "min",
    "XHERTZ": "Hz",
}
_SPC_INTENSITIES = {
    "YABSRB": "absorbance",
    "YLOGDR": "absorbance",
    "YTRANS": "transmittance",
    "YREFLEC": "reflectance",
    "YKMONK": "Kubelka–Munk",
    "YCOUNT": "counts",
}
_OPUS_UNITS = {"WN": WAVENUMBERS, "MI": "µm", "NM": "nm"}
# A file also holds what its result was computed from, so the first of these that it has is read.
_OPUS_BLOCKS = {
    "a": "absorbance",
    "atr": "absorbance",
    "logr": "absorbance",
    "t": "transmittance",
    "r": "reflectance",
    "km": "Kubelka–Munk",
    "ra": "counts",
    "e": "",
    "pas": "",
    "sm": "single beam",
}
_EXPORT = "Export it as CSV text with two columns."


def recognises(file: BinaryFile) -> bool:
    return reader_of(file.path, file.start) is not None


def read(file: BinaryFile) -> Table:
    reader = reader_of(file.path, file.start)
    assert reader is not None
    return table_of_scans(file.name, reader(file.name, file.path), file.monitor)


def reader_of(path: Path, start: bytes) -> Callable[[str, Path], list[Scan]] | None:
    """Knows a file by how it starts. SPC has only its version, in the second byte, so its name counts too."""
    if start.startswith(b"\n\n\xfe\xfe"):
        return _opus
    if path.suffix.lower() == ".spc" and start[1:2] == b"K" and b"\0" in start:
        return _spc
    return _jcamp if _JCAMP(start) else None


def _jcamp(name: str, path: Path) -> list[Scan]:
    import jcamp

    lines = [_plain_line(line) for line in path.read_bytes().decode("utf_8_sig", "replace").splitlines()]
    with redirect_stdout(io.StringIO()) as complaints:
        content = jcamp.read(lines)
        blocks = [*content.get("children", [content]), *map(jcamp.read, _pages_as_blocks(lines))]
    if "Y-Check failed" in complaints.getvalue():
        raise InputError(f"{name} fails the checks of its own compression. It may be damaged. {_EXPORT}")
    blocks = [block for block in blocks if {"xydata", "xypoints"} & set(block)]
    if not blocks:
        raise InputError(
            f"{name} is JCAMP-DX with only peaks, a structure, an FID or two-dimensional data. "
            "Export the processed spectrum, as JCAMP-DX or as CSV text with two columns."
        )
    scans = []
    for block in blocks:
        unit, intensity = unit_in(str(block.get("xunits"))), intensity_in(str(block.get("yunits")))
        scans.append(checked_scan(name, block["x"], block["y"], unit, intensity, str(block.get("title", ""))))
    return scans


def _pages_as_blocks(lines: list[str]) -> Iterator[list[str]]:
    """Respells the pages of NTUPLES, which the library lacks. NMR's imaginary part is left out."""
    said: dict[str, list[str]] = {}  # each label has a value for each variable
    for place, line in enumerate(lines):
        label, _, values = line.partition("=")
        label = re.sub(r"[\W_]", "", label).upper() if line.startswith("##") else ""
        said[label] = [value.strip() for value in values.split(",")]
        page = _REAL_PAGE(said[label][0].replace(" ", "")) if label == "DATATABLE" else None
        if page and "FID" not in said["NTUPLES"][0].upper():
            x, y = map(said["SYMBOL"].index, ("X", page[1]))
            yield [
                f"##TITLE={', '.join(said.get('TITLE', ()))}",
                f"##XUNITS={said['UNITS'][x]}",
                f"##YUNITS={said['UNITS'][y]}",
                f"##FIRSTX={said['FIRST'][x]}",
                f"##LASTX={said['LAST'][x]}",
                f"##NPOINTS={said['VARDIM'][x]}",
                f"##YFACTOR={said['FACTOR'][y] if 'FACTOR' in said else 1}",
                "##XYDATA=(X++(Y..Y))",
                *takewhile(lambda each: not each.startswith("##"), lines[place + 1 :]),
            ]


def _plain_line(line: str) -> str:
    """Spares the library what it misreads: comments, spaces in labels, counts of repeats, and the digit E."""
    line = line.partition("$$")[0].strip()
    if line.startswith("##"):
        label, _, value = line.partition("=")
        label = label.replace(" ", "") if re.fullmatch(r"(?i)##\s*[XY]\s*[A-Z]+\s*", label) else label
        return f"{label}={value.replace(' ', '') if label.upper() in ('##XYDATA', '##XYPOINTS') else value}"
    if not re.fullmatch(r"[-+\d.][-+\d.,;\s@%A-Za-s]*", line):
        return ""  # a remark that runs on from the line before
    line = re.sub(r"^([-+\d.]+)([Ee]\d+)$", r"\1 \2", line)  # a place and a value, and no power of ten
    return _REPEATED.sub(lambda run: run[1] * int(f"{'STUVWXYZs'.index(run[2]) + 1}{run[3][:4]}"), line)


def _spc(name: str, path: Path) -> list[Scan]:
    from spc_io import SpcRaw

    content = bytearray(path.read_bytes())
    content[248:252] = bytes(
        4
    )  # where the log starts: it is not needed, and often not as the library expects
    logging.getLogger("spc_io").setLevel(logging.ERROR)
    spc = SpcRaw.from_bytes_io(io.BytesIO(content))
    header, scans = spc.main_header, []
    unit, intensity = _SPC_UNITS.get(str(header.fxtype), ""), _SPC_INTENSITIES.get(str(header.fytype), "")
    for part in spc.subs:
        if not header.ftflgs.TMULTI:  # then the exponent in the file's own header holds
            part.header.subexp = header.fexp
        own = spc.xarray if part.xarray is None else part.xarray
        x = np.linspace(header.ffirst, header.flast, header.fnpts) if own is None else own
        scans.append(checked_scan(name, x, part.yarray, unit, intensity))
    return scans


def _opus(name: str, path: Path) -> list[Scan]:
    with warnings.catch_warnings(action="ignore"):  # of bad escapes in its docstrings, when first compiled
        from brukeropus import read_opus

    opus = read_opus(str(path))
    keys = {key.removesuffix("_c"): key for key in opus.all_data_keys}  # which marks a compact block
    if (key := next((key for key in _OPUS_BLOCKS if key in keys), None)) is None:
        raise InputError(f"{name} is an OPUS file without a sample's spectrum, or is damaged.")
    block = getattr(opus, keys[key])
    unit = _OPUS_UNITS.get(block.params.dxu, "")
    return [checked_scan(name, block.x, y, unit, _OPUS_BLOCKS[key]) for y in np.atleast_2d(block.y)]
