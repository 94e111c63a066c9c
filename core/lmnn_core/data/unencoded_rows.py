"""Rows that an encoder gave no vector: they are named, and take no part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.data.columns.names import Coded
from lmnn_core.data.table import Findings
from lmnn_core.encoders.encoding import Encoded
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, numbered_rows, quoted

_MOST_NAMED = 20


def tell_faults(done: Encoded, cells: Sequence[str], findings: Findings) -> None:
    if not done.faults:
        return
    faults = (f"{quoted(cells[place], 200)} ({cause})" for place, cause in sorted(done.faults.items()))
    named = listed(faults, _MOST_NAMED, show=str)
    if np.isnan(done.vectors[:, 0]).all():
        raise InputError(f"No picture can be read: {named}.")
    count = counted(len(done.faults), "picture can't be read, and is", "pictures can't be read, and are")
    findings.add("unreadable_pictures", f"{count} passed over: {named}.")


def are_readable(encoded: Mapping[int, Encoded] | Mapping[str, Encoded], rows: int) -> Bools:
    is_read = np.ones(rows, bool)
    is_read[[place for done in encoded.values() for place in done.faults]] = False
    return is_read


def are_usable(
    values: Floats, encoded: Mapping[int, Encoded], row_numbers: Ints, findings: Findings
) -> Bools:
    """Not a row whose picture can't be read, nor one whose only cells to fit are empty sentences or paths."""
    is_usable = are_readable(encoded, len(values))
    if encoded and (is_empty := np.isnan(values).all(axis=1) & is_usable).any():
        text = f"Passed over, with nothing to encode: {numbered_rows(row_numbers[is_empty].tolist())}."
        findings.add("nothing_to_encode", text)
        is_usable &= ~is_empty
    return is_usable


def classes_left(name: str, classes: Coded, is_usable: Bools) -> Coded:
    codes = np.where(is_usable, classes.codes, -1)
    if len(left := np.unique(codes[codes >= 0])) < 2:
        raise InputError(f"Fewer than two classes of {name} have a sentence or a picture that can be read.")
    names = tuple(classes.names[code] for code in left)
    return replace(classes, names=names, codes=np.where(codes < 0, -1, np.searchsorted(left, codes)))
