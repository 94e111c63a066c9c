"""SPSS, Stata and SAS, with the labels of their values."""

import re
from collections.abc import Mapping
from typing import Any

from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.typed_columns import table_of_coded_frame
from lmnn_core.data.table import Table

_STARTS = {
    "sav": rb"\$FL[23]@\(#\)",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "por": rb"(?s).{0,220}SPSS PORT FILE",
    "xport": rb"HEADER RECORD\*{7}LIB",
}


def _kind(file: BinaryFile) -> str | None:
    return next((kind for kind, start in _STARTS.items() if re.match(start, file.start)), None)


def recognises(file: BinaryFile) -> bool:
    return _kind(file) is not None


def read(file: BinaryFile) -> Table:
    import pyreadstat

    kind = _kind(file)
    load = getattr(pyreadstat, f"read_{kind}")
    options: dict[str, Any] = {"encoding": file.options.encoding} if kind != "por" else {}
    about = load(str(file.path), metadataonly=True, **options)[1]
    check_size(file.name, about.number_rows or 0, about.number_columns)
    frame, about = load(str(file.path), **options)
    labels = about.variable_value_labels
    if kind == "sas7bdat":
        formats = _formats_beside(file)
        labels = {name: formats[key] for name, key in about.variable_to_label.items() if key in formats}
    return table_of_coded_frame(file.name, frame, labels)


def _formats_beside(file: BinaryFile) -> Mapping[str, Mapping[Any, str]]:
    """Reads the value labels that SAS keeps in a catalogue beside the file."""
    import pyreadstat

    for path in (file.path.with_suffix(".sas7bcat"), file.path.with_name("formats.sas7bcat")):
        if path.is_file():
            return pyreadstat.read_sas7bcat(str(path), encoding=file.options.encoding)[1].value_labels
    return {}
