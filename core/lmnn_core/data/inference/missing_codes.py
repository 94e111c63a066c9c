"""Numbers such as −999 that stand for a gap: the unmistakable are emptied, and the others offered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import NO_CODES, Dataset, Feature, source_columns
from lmnn_core.data.table import Findings, reread
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.wording import counted, listed

# 99, 888, 9997, 999.9 and so on, with either sign.
_REPEATS = [float(digit * count) for digit in "789" for count in range(2, 11)]
_CODES = [*_REPEATS, *(float("9" * count + end) for count in range(2, 10) for end in ("7", "8", ".9", ".99"))]
_USUAL = np.array([-9, -999.25, *_CODES, *(-code for code in _CODES)])
_SURE = (-999, -9999, -99999)
_FAR = 3  # a code is this many times as large as any other value
_VERY_FAR = 9
_FEW_COLUMNS = 100


def empty_codes(values: Floats, features: Sequence[Feature]) -> int:
    """Empties the cells that hold one of their feature's codes, in place, and counts them."""
    emptied = 0
    for column, feature in zip(values.T, features, strict=True):
        if feature.gaps:
            column[is_code := feature.is_gap(column)] = np.nan
            emptied += int(is_code.sum())
    return emptied


def empty_unmistakable(values: Floats, trained: Dataset, codes: Sequence[str]) -> None:
    """Empties, in new rows, codes that training never met. Only the training rows say what is far."""
    if NO_CODES in codes:
        return
    for index in np.flatnonzero(np.isin(values, _USUAL[np.abs(_USUAL) >= 999]).any(axis=0)).tolist():
        column, known = values[:, index], trained.values[:, index]
        for code in np.setdiff1d(np.intersect1d(column, _USUAL), known).tolist():
            with_code = np.append(known, code)
            if code in _far_codes(with_code) and _is_unmistakable(code, with_code[:, None]):
                column[column == code] = np.nan


def unmistakable_codes(column: Floats, given: Sequence[str]) -> list[float]:
    codes = [] if NO_CODES in given else _far_codes(column)
    return [code for code in codes if _is_unmistakable(code, column[:, None])]


def report_emptied(count: int, codes: Sequence[str], findings: Findings) -> None:
    if codes := [code for code in codes if code != NO_CODES]:
        text = f"Taken as missing for holding {listed(codes, show=str)}: {counted(count, 'cell')}."
        remedy = reread("Fit them as numbers", missing_codes=(NO_CODES,))
        findings.add("missing_code_used", text, remedy, doubt=not count)


def without_missing_codes(dataset: Dataset, findings: Findings) -> Dataset:
    """Empties unmistakable codes in place, and records them in the features, by which new rows are read."""
    values, features, given = dataset.values, dataset.features, dataset.options.missing_codes
    if NO_CODES in given:
        return dataset
    columns = _suspects(dataset)
    sure = {code: found for code, found in columns.items() if _is_unmistakable(code, values[:, found])}
    if doubtful := {code: found for code, found in columns.items() if code not in sure}:
        numbers = listed((f"{code:.12g}" for code in doubtful), show=str)
        where = listed(features[index].name for index in sorted(set().union(*doubtful.values())))
        findings.add(
            "missing_code",
            f"Far from the other values in {where}, and perhaps a code for a missing value: {numbers}. "
            "Until it is taken as missing, it is fitted as a number.",
            reread(
                f"Take {numbers if len(doubtful) < 3 else 'them'} as missing",
                missing_codes=(*given, *_spelt(doubtful, dataset)),
            ),
            doubt=True,
        )
    return _emptied(dataset, sure, findings) if sure else dataset


def _emptied(dataset: Dataset, columns: Mapping[float, Sequence[int]], findings: Findings) -> Dataset:
    features, count = list(dataset.features), 0
    for code, found in columns.items():
        names = {features[index].column for index in found}
        for index in (index for index, feature in enumerate(features) if feature.column in names):
            for rows in filter(None, (dataset.rows, dataset.unlabelled)):
                is_code = rows.values[:, index] == code
                rows.values[is_code, index] = np.nan
                count += int(is_code.sum())
            feature = replace(features[index], gaps=(*features[index].gaps, code))
            features[index] = feature if feature.part_of else feature.among(dataset.values[:, index])
    numbers = listed((f"{code:.12g}" for code in columns), show=str)
    findings.add(
        "missing_code_used",
        f"Taken as missing for holding {numbers}: {counted(count, 'cell')}.",
        reread("Fit them as numbers", missing_codes=(*dataset.options.missing_codes, NO_CODES)),
    )
    return replace(dataset, features=tuple(features))


def _suspects(dataset: Dataset) -> dict[float, list[int]]:
    """Finds the usual codes that lie far from a column's other values, each with those columns."""
    values, features = dataset.values, dataset.features
    has_extreme = np.isin(np.fmin.reduce(values), _USUAL) | np.isin(np.fmax.reduce(values), _USUAL)
    columns: dict[float, list[int]] = {}
    for index in np.flatnonzero(has_extreme).tolist():
        for code in _far_codes(values[:, index]) if features[index].categories is None else ():
            columns.setdefault(code, []).append(index)
    if len(features) > _FEW_COLUMNS:
        return {code: found for code, found in columns.items() if _stands_out(code, values)}
    return columns


def _spelt(columns: Mapping[float, Sequence[int]], dataset: Dataset) -> list[str]:
    """Spells codes as options: by column, where another column has the number as an ordinary value."""
    codes = []
    for code, found in columns.items():
        is_ordinary_elsewhere = np.count_nonzero((dataset.values == code).any(axis=0)) > len(found)
        names = source_columns(dataset.features[index] for index in found)
        codes += [f"{name}={code:.12g}" for name in names] if is_ordinary_elsewhere else [f"{code:.12g}"]
    return codes


def _ordinary(values: Floats) -> Floats:
    return np.where(np.isin(values, _USUAL) | np.isnan(values), 0, values)


def _is_unmistakable(code: float, columns: Floats) -> bool:
    """Whether no skewed measurement could have hit on a far code: it is long, or repeats, or is very far."""
    is_repeated = np.count_nonzero(columns == code) > 1
    is_very_far = abs(code) > _VERY_FAR * np.abs(_ordinary(columns)).max()
    if code <= -999 or abs(code) >= 7777:
        return True
    if abs(code) >= 777:
        return bool(is_repeated or is_very_far)
    return bool(is_repeated and (is_very_far or code < 0))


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
