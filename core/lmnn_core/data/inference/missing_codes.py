"""Numbers such as −999 that stand for a gap: finding them, and emptying those that the user confirms."""

from collections.abc import Sequence

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature, source_columns
from lmnn_core.data.table import Findings, locate, reread
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, quoted

# 99, 888, 9997, 999.9 and so on, with either sign.
_REPEATS = [float(digit * count) for digit in "789" for count in range(2, 11)]
_CODES = [*_REPEATS, *(float("9" * count + end) for count in range(2, 10) for end in ("7", "8", ".9", ".99"))]
_USUAL = np.array([-9, -999.25, *_CODES, *(-code for code in _CODES)])
_SURE = (-999, -9999, -99999)
_FAR = 3  # a code is this many times as large as any other value
_FEW_COLUMNS = 100


def empty_codes(values: Floats, features: Sequence[Feature], codes: Sequence[str]) -> int:
    """Empties the cells that hold a code, in place, and counts them. A code is NUMBER or COL=NUMBER."""
    columns = source_columns(features)
    emptied = 0
    for code in codes:
        column, _, text = code.rpartition("=")
        try:
            number = float(text.replace("−", "-").replace(",", "."))
        except ValueError:
            raise InputError(f"The missing code {quoted(code)} is not a number, such as -999.") from None
        place = locate([column], columns)[0]
        for index, feature in enumerate(features):
            is_meant = not column or (place is not None and columns[place] in (feature.part_of, feature.name))
            if is_meant and feature.categories is None:
                is_code = (values[:, index] == number) | (values[:, index] == float(np.float32(number)))
                values[is_code, index] = np.nan
                emptied += int(is_code.sum())
    return emptied


def report_emptied(count: int, codes: Sequence[str], findings: Findings) -> None:
    if codes:
        text = f"Taken as missing for holding {listed(codes, show=str)}: {counted(count, 'cell')}."
        findings.add(
            "missing_code_used", text, reread("Fit them as numbers", missing_codes=()), doubt=not count
        )


def check_missing_codes(dataset: Dataset, findings: Findings) -> None:
    values, features = dataset.values, dataset.features
    has_extreme = np.isin(np.fmin.reduce(values), _USUAL) | np.isin(np.fmax.reduce(values), _USUAL)
    columns: dict[float, list[int]] = {}
    for index in np.flatnonzero(has_extreme).tolist():
        for code in _far_codes(values[:, index]) if features[index].categories is None else ():
            columns.setdefault(code, []).append(index)
    if len(features) > _FEW_COLUMNS:
        columns = {code: found for code, found in columns.items() if _stands_out(code, values)}
    if not columns:
        return
    codes = []
    for code, found in columns.items():
        is_ordinary_elsewhere = np.count_nonzero((values == code).any(axis=0)) > len(found)
        names = source_columns(features[index] for index in found)
        codes += [f"{name}={code:.12g}" for name in names] if is_ordinary_elsewhere else [f"{code:.12g}"]
    numbers = listed((f"{code:.12g}" for code in columns), show=str)
    where = listed(features[index].name for index in sorted(set().union(*columns.values())))
    findings.add(
        "missing_code",
        f"Far from the other values in {where}, and perhaps a code for a missing value: {numbers}. "
        "Until it is taken as missing, it is fitted as a number.",
        reread(
            f"Take {numbers if len(columns) < 3 else 'them'} as missing",
            missing_codes=(*dataset.options.missing_codes, *codes),
        ),
        doubt=True,
    )


def _far_codes(column: Floats) -> list[float]:
    distinct = np.unique(column[~np.isnan(column)])
    codes, others = distinct[np.isin(distinct, _USUAL)], distinct[~np.isin(distinct, _USUAL)]
    if len(others) < 2:
        return [code for code in codes.tolist() if code in _SURE]
    return [
        code
        for code in codes.tolist()
        if abs(code) > _FAR * np.abs(others).max()
        or (code < 0 <= others[0])
        or (code in _SURE and code / 2 < others[0])
    ]


def _stands_out(code: float, values: Floats) -> bool:
    """Whether a code is commoner than the numbers near it, since among many counts one is 999 by chance."""
    near = np.count_nonzero((values >= code - 10) & (values <= code + 10))
    same = np.count_nonzero(values == code)
    return bool(same > near - same and (same > 1 or code in _SURE))
