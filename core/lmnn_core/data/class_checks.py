"""Whether the class column holds classes at all. A guess that fails this is never fitted unasked."""

import re

import numpy as np

from lmnn_core.data.columns import vocabulary as known
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.table import Findings
from lmnn_core.utils.wording import quoted

_FEW_CLASSES, _MANY_CLASSES, _FEWEST_ROWS = 10, 30, 5


def check_classes(dataset: Dataset, findings: Findings) -> None:
    names, sizes = dataset.class_names, np.bincount(dataset.labels)
    is_numeric = all(_is_number(name) for name in names)
    if _is_no_class(dataset, is_numeric):
        text = (
            f"{quoted(dataset.label_name)} has {len(names):,} different values in {sizes.sum():,} rows, "
            f"so it looks like {'a measurement' if is_numeric else 'an id'}."
        )
        advice = "LMNN needs classes: choose another column, or sort the values into a few groups."
        findings.add("continuous_class", f"The class column {text} {advice}", doubt=True)
        if not dataset.options.names_class and findings.objection is None:
            findings.objection = (
                f"{dataset.name} has no clear class: the best guess {text} {_ways_out(dataset)}"
            )
    last = names[dataset.labels[-1]]
    whole = [name for name in names if name != last and name.startswith(last)]
    if whole and sizes[dataset.labels[-1]] == 1 and not is_numeric:
        text = f"Only the last row has the class {quoted(last)}."
        findings.add("cut_short", f"{text} If that is {quoted(whole[0])}, the file is cut short.", doubt=True)


def _is_number(name: str) -> bool:
    return name.lower().partition("e")[0].lstrip("+-−").replace(".", "").replace(",", "").isdecimal()


def _is_no_class(dataset: Dataset, is_numeric: bool) -> bool:
    names, sizes = dataset.class_names, np.bincount(dataset.labels)
    if len(names) <= _FEW_CLASSES:
        return bool(sizes.sum() >= _FEWEST_ROWS and len(names) > 0.8 * sizes.sum())
    if not is_numeric:
        return bool((sizes == 1).mean() > 0.5)
    if any(name.rstrip("0")[-1:] not in ".," and {".", ","} & set(name) for name in names):
        return True
    if len(names) <= _MANY_CLASSES:
        return bool((sizes == 1).mean() > 0.5)
    # Many numbered classes, such as people, are about equally large. Ages are not.
    name = dataset.label_name
    is_measure = not (known.names_class(name) or re.fullmatch(r"column \d+|[yYtTl](Tr|_?train)?", name))
    return bool((sizes == 1).mean() > 0.2 or (is_measure and sizes.max() > 3 * sizes.min()))


def _ways_out(dataset: Dataset) -> str:
    options = dataset.options
    ways = []
    if not (options.labels_source or options.labels_part):
        ways.append("If the classes are in another file or sheet, add --labels FILE or --labels-sheet NAME.")
    if not dataset.is_transposed:
        ways.append("If each sample is a column, add --transpose.")
    return " ".join([*ways, "To choose the class column, or to keep this one, add --label COL."])
