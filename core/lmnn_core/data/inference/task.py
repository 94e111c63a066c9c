"""Decides whether the column to predict holds classes or a number, and reads it as a number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature, ReadOptions
from lmnn_core.data.encoded_columns import Block
from lmnn_core.data.inference.class_column import FEW_CLASSES, MANY_CLASSES, are_no_classes, says_class
from lmnn_core.data.inference.missing_codes import unmistakable_codes
from lmnn_core.data.limits import MAX_CLASSES
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.schema import numeric_feature, parse_rows, with_gaps
from lmnn_core.data.table import Findings, reread
from lmnn_core.data.target import CLASSIFICATION, FEWEST_NUMBERS, REGRESSION, check_numbers
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import exact, listed, numbered_rows, quoted

_FEWEST_STEPS = 5  # of a scale: fewer codes are not worth offering as a number


def is_number_to_predict(column: Column, options: ReadOptions, findings: Findings) -> bool:
    """Follows the user's choice, or else guesses, and offers the other reading."""
    if options.task is not None:
        return options.task == REGRESSION
    if not column.is_numeric or column.codes or not len(sizes := column.counts):
        return False
    name, is_chosen = quoted(column.name), options.names_class
    is_measured = are_no_classes(sizes, column.name, is_numeric=True, has_fractions=not column.is_whole)
    if is_chosen and not says_class(column.name) and len(sizes) > MANY_CLASSES:
        is_measured |= sizes.max() > 3 * sizes.min()  # numbered classes are about equally large
    if is_measured and (is_chosen or sizes.sum() >= FEWEST_NUMBERS):
        remedy = reread("Take its values as classes", task=CLASSIFICATION)
        can_be_classes = len(sizes) <= min(max(sizes.sum() / 2, FEW_CLASSES), MAX_CLASSES)
        findings.add("task_guessed", f"{name} is predicted as a number.", remedy if can_be_classes else None)
        return True
    if is_chosen and not says_class(column.name) and len(sizes) >= _FEWEST_STEPS:
        text = f"The {len(sizes):,} values of {name} are taken as classes, which have no order."
        findings.add("task_guessed", text, reread("Predict it as a number", task=REGRESSION))
    return False


def read_outcome(
    blocks: Sequence[Block], index: int, options: ReadOptions, findings: Findings
) -> tuple[Feature, Floats]:
    """Gives the outcome's schema, and each row's number: NaN where it has none."""
    column = blocks[0].columns[index]
    where = f"The outcome {quoted(column.name)} of {blocks[0].name}"
    if not column.is_numeric and (len(strays := column.numbers.strays) or not len(column.present)):
        example = f", such as {quoted(column.texts[strays[0]].as_py())}" if len(strays) else ""
        raise InputError(
            f"{where} holds text{example}, and so is no number. "
            "Choose another column (--label), or take it as classes (--task classification)."
        )
    (feature,) = with_gaps([numeric_feature(column)], options.missing_codes)
    parts = [np.empty((len(block.table.row_numbers), 1)) for block in blocks]
    for block, part in zip(blocks, parts, strict=True):
        parse_rows(block.name, block.table, [block.columns[index]], [feature], {}, part)
    outcomes = np.concatenate(parts)[:, 0]
    if codes := unmistakable_codes(outcomes, options.missing_codes):
        outcomes[np.isin(outcomes, codes)] = np.nan
        feature = replace(feature, gaps=(*feature.gaps, *codes))
        text = f"In {quoted(column.name)}, {listed(map(exact, codes), show=str)} is taken as a missing value."
        findings.add("missing_code_used", text)
    check_numbers(outcomes[~np.isnan(outcomes)], where)
    return feature, outcomes


def report_wild(dataset: Dataset, findings: Findings) -> None:
    if len(rows := np.flatnonzero(dataset.target.outcomes[:, 0] != dataset.target.values)):
        findings.add(
            "wild_outcome",
            f"In {numbered_rows(dataset.row_numbers[rows].tolist())}, {quoted(dataset.label_name)} "
            "is far beyond all other values. A fit takes it as the most extreme of those. "
            "If it is a slip, correct it.",
        )
