"""Guesses which column is the class, and checks that it holds classes and not ids or measurements."""

import re
from collections.abc import Sequence

import numpy as np

from lmnn_core.data.dataset import Dataset, Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.column_types import holds_dates, marks_split
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.table import Findings, numbered, reread
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import listed, quoted

# Points of evidence. A column that comes within _CLOSE of the best makes the guess doubtful.
_CLOSE = 1
_CALLED_CLASS, _TELLING_NAME, _TELLING_WORD, _LIKELY_NAME, _HINT = 9, 5.5, 3, 2, 0.5
_LAST, _FIRST = 2, 1
_ONLY_TEXT_AT_END, _ONLY_TEXT = 2, 1.5
_LIKE_A_FEATURE, _LIKE_AN_ID, _NEARLY_CONSTANT = -1.5, -2, -3
# Associations with the other columns: the least that counts, and the ratios that rival and that win.
_SOME_TIE, _AS_TIED, _MORE_TIED = 0.03, 0.8, 1.5
_MOST_RIVAL_CLASSES = 30

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 2000, 50
_QUANTILES = (0.2, 0.4, 0.6, 0.8)
_FEWEST_BINNED = 8

_FEW_CLASSES, _MANY_CLASSES, _FEWEST_CHECKED_ROWS = 10, 30, 5


def guess_class(
    columns: Sequence[Column], roles: Sequence[Role], free: Sequence[int], findings: Findings
) -> int:
    """One of the columns `free`. `roles` are what each would be otherwise."""
    usable = [index for index in free if roles[index] in (Role.NUMERIC, Role.CATEGORY)] or list(free)
    scores = _scores(columns, free, usable)
    ranked = sorted(scores, key=lambda index: (scores[index], index), reverse=True)
    best = ranked[0] if ranked else usable[-1]
    # A name alone can mislead: "class" in the middle of a table may be a ticket's.
    is_inside = usable[0] < best < usable[-1]
    is_named = _name_score(columns[best].name, has_x=False) >= _TELLING_WORD
    close = [
        index
        for index in ranked[1:]
        if scores[index] >= scores[best] - _CLOSE
        or ((is_inside or not is_named) and index == usable[-1] and scores[index] >= _LAST)
    ]
    other_end = usable[0] if best == usable[-1] else usable[-1]
    is_open = not (is_inside or is_named) and other_end != best and other_end in scores
    if is_open and 1 < len(columns[other_end].counts) <= _MOST_RIVAL_CLASSES:
        between = [columns[index] for index in usable[1:-1]]
        own, other = (association(columns[index], between) for index in (best, other_end))
        if other > max(_SOME_TIE, _AS_TIED * own):
            if other > _MORE_TIED * own and other_end < best and columns[best].name == numbered(best):
                best, other_end = other_end, best
            close = [other_end, *(index for index in close if index not in (best, other_end))]
    events = [index for index in usable if _is_event(columns[index])]
    if events and not is_named and best not in events:
        is_kept = best == usable[-1] and best in scores
        best, *close = dict.fromkeys([best, *events, *close] if is_kept else [events[0], best, *close])
        close = [index for index in close if index in scores or index in events]
    rivals = [columns[index].name for index in close]
    is_trait = _name_score(columns[best].name, has_x=False) < 0
    text = f"{quoted(columns[best].name)} is taken as the class."
    if rivals:
        remedy = reread(f"Use {quoted(rivals[0], 30)}", label=rivals[0])
        findings.add("class_guessed", f"{text} Also possible: {listed(rivals, 3)}.", remedy, doubt=True)
    elif columns[best].declared == Role.NUMERIC:
        findings.add("class_guessed", f"{text} The file gives no classes that can be read.", doubt=True)
    elif scores.get(best, 0) < (_LIKELY_NAME if is_inside or is_trait else _FIRST):
        findings.add("class_guessed", f"{text} No column clearly looks like one.", doubt=True)
    else:
        findings.add("class_guessed", text)
    return best


def _scores(columns: Sequence[Column], free: Sequence[int], usable: Sequence[int]) -> dict[int, float]:
    texts = [index for index in usable if not columns[index].is_numeric]
    has_x = any(column.name.lower() == "x" for column in columns)
    scores: dict[int, float] = {}
    for index in free:
        column = columns[index]
        by_name = _name_score(column.name, has_x)
        by_place = _LAST if index >= usable[-1] else _FIRST if index <= usable[0] else 0
        score = by_name + by_place
        if column.name.lower() == "class" and not by_place and _could_be_class(column):
            scores[index] = _TELLING_NAME + _HINT
        elif by_name == _CALLED_CLASS and len(column.counts):
            scores[index] = score if _could_be_class(column) else score - _LAST - _FIRST
        elif (score > 0 or not column.is_numeric) and _could_be_class(column):
            if len(column.counts) == 1:
                score = by_name + min(by_place, _FIRST)
            elif not column.is_numeric:
                score += _HINT if texts != [index] else _ONLY_TEXT_AT_END if by_place else _ONLY_TEXT
            if by_name <= 0:
                score += _LIKE_AN_ID * (index not in usable)
                score += _LIKE_A_FEATURE * (column.is_numeric and _looks_like_feature(index, columns))
                score += _NEARLY_CONSTANT * (
                    len(column.counts) > 1 and column.counts.max() > 0.995 * column.counts.sum()
                )
            scores[index] = score
    return scores


def _name_score(name: str, has_x: bool) -> float:
    words = known.words_of(name)
    if name.lower() in known.CLASS_NAMES:
        return _CALLED_CLASS
    if known.CLASS_WORDS.intersection(words):
        return _TELLING_NAME if len(words) == 1 or known.CLASS_NAMES.intersection(words) else _TELLING_WORD
    if name.lower() == "y" and not has_x:
        return _TELLING_NAME
    if known.MAYBE_CLASS_WORDS.intersection(words):
        return _LIKELY_NAME if len(words) == 1 else _HINT
    return _LIKE_A_FEATURE if known.TRAIT_WORDS.intersection(words) else 0


def _is_event(column: Column) -> bool:
    return bool(known.EVENT_WORDS.intersection(known.words_of(column.name)[-1:])) and len(column.counts) == 2


def _could_be_class(column: Column) -> bool:
    """Text that never varies counts too: better to say so than to fall back on a feature."""
    distinct, filled = len(column.counts), column.counts.sum()
    if filled < len(column.cells) / 10 or marks_split(column):
        return False
    if not column.is_numeric:
        return bool(distinct <= max(filled * 0.6, 3)) and not holds_dates(column)
    most = max(filled / 3, min(filled - 1, 3))
    return bool(2 <= distinct <= (most if column.is_whole else min(most, 5)))


def _looks_like_feature(index: int, columns: Sequence[Column]) -> bool:
    """Fractions, many uneven values, or the same range as a column beside it."""
    column = columns[index]
    if not column.is_whole or (len(column.counts) > 10 and column.counts.max() > 10 * column.counts.min()):
        return True
    beside = [
        columns[i].present for i in (index - 1, index + 1) if 0 <= i < len(columns) and columns[i].is_whole
    ]
    span = column.present.min(), column.present.max()
    return any(len(values) and (values.min(), values.max()) == span for values in beside)


def association(column: Column, others: Sequence[Column]) -> float:
    """The mean of Cramér's V², less what chance gives: about 0 for no tie, and 1 for a copy."""
    codes = _sampled_codes(column, is_binned=False)
    sampled = others[:: 1 + len(others) // _SAMPLED_COLUMNS]
    return sum(_cramer(codes, _sampled_codes(other, is_binned=True)) for other in sampled) / max(
        len(sampled), 1
    )


def _sampled_codes(column: Column, is_binned: bool) -> Ints:
    # At random, since a fixed stride could fall in step with the classes.
    count = len(column.cells)
    rows = np.random.default_rng(0).choice(count, min(count, _SAMPLED_ROWS), replace=False)
    values = column.numbers.values[rows] if column.is_numeric else column.texts.take(rows).to_numpy()
    codes = np.unique(values, return_inverse=True)[1]
    if is_binned and column.is_numeric and codes.max() >= _FEWEST_BINNED:
        return np.unique(np.searchsorted(np.quantile(codes, _QUANTILES), codes), return_inverse=True)[1]
    return codes


def _cramer(first: Ints, second: Ints) -> float:
    seen = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(seen, (first, second), 1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(first)
    excess = ((seen - expected) ** 2 / expected).sum() - first.max() * second.max()
    return float(excess / len(first) / max(1, min(seen.shape) - 1))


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
        return bool(sizes.sum() >= _FEWEST_CHECKED_ROWS and len(names) > 0.8 * sizes.sum())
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
