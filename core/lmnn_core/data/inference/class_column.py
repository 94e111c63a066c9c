"""Guesses which column is the class, and checks that it holds classes and not ids or measurements."""

import re
from collections.abc import Mapping, Sequence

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
_MANY_NUMBERED = 10  # columns for each that has no digit in its name

FEW_CLASSES, MANY_CLASSES, _FEWEST_CHECKED_ROWS = 10, 30, 5


def guess_class(
    columns: Sequence[Column], roles: Sequence[Role], free: Sequence[int], findings: Findings
) -> int:
    """Chooses the class among the columns `free`. `roles` are what each column would be otherwise."""
    usable = [index for index in free if roles[index] in (Role.NUMERIC, Role.CATEGORY)] or list(free)
    scores = _scores(columns, free, usable)
    ranked = sorted(scores, key=lambda index: (scores[index], index), reverse=True) or [usable[-1]]
    is_inside = usable[0] < ranked[0] < usable[-1]
    is_named = _name_score(columns[ranked[0]].name, has_x=False) >= _TELLING_WORD

    # A name alone can mislead: "class" in the middle of a table may be a ticket's.
    candidates = _close_to_best(ranked, scores, usable[-1] if is_inside or not is_named else None)
    if not is_named:
        if not is_inside:
            candidates = _weigh_other_end(candidates, columns, usable, scores)
        candidates = _prefer_events(candidates, columns, usable, scores)

    best, *rivals = candidates
    is_trait = _name_score(columns[best].name, has_x=False) < 0
    is_clear = scores.get(best, 0) >= (_LIKELY_NAME if is_inside or is_trait else _FIRST)
    _report_guess(columns[best], [columns[index].name for index in rivals], is_clear, findings)
    return best


def _close_to_best(ranked: Sequence[int], scores: Mapping[int, float], last: int | None) -> list[int]:
    """The best column and its rivals. The `last` column is one if nothing speaks against it."""
    best, *others = ranked
    rivals = (i for i in others if scores[i] >= scores[best] - _CLOSE or (i == last and scores[i] >= _LAST))
    return [best, *rivals]


def _weigh_other_end(
    candidates: list[int], columns: Sequence[Column], usable: Sequence[int], scores: Mapping[int, float]
) -> list[int]:
    """Promotes the column at the table's other end, if it bears as much on the columns between the two."""
    best = candidates[0]
    other = usable[0] if best == usable[-1] else usable[-1]
    if other == best or other not in scores or not 1 < len(columns[other].counts) <= _MOST_RIVAL_CLASSES:
        return candidates
    between = [columns[index] for index in usable[1:-1]]
    own_tie, other_tie = (_association(columns[index], between) for index in (best, other))
    if other_tie <= max(_SOME_TIE, _AS_TIED * own_tie):
        return candidates
    wins = other_tie > _MORE_TIED * own_tie and other < best and columns[best].name == numbered(best)
    return list(dict.fromkeys([other, *candidates] if wins else [best, other, *candidates]))


def _prefer_events(
    candidates: list[int], columns: Sequence[Column], usable: Sequence[int], scores: Mapping[int, float]
) -> list[int]:
    """Puts yes-or-no columns such as 'failure' first, or second after a plausible last column."""
    best = candidates[0]
    events = [index for index in usable if _is_event(columns[index])]
    if not events or best in events:
        return candidates
    leading = [best, *events] if best == usable[-1] and best in scores else events[:1]
    return [index for index in dict.fromkeys([*leading, *candidates]) if index in scores or index in events]


def _report_guess(column: Column, rivals: Sequence[str], is_clear: bool, findings: Findings) -> None:
    text = f"{quoted(column.name)} is taken as the class."
    if rivals:
        remedy = reread(f"Use {quoted(rivals[0], 30)}", label=rivals[0])
        findings.add("class_guessed", f"{text} Also possible: {listed(rivals, 3)}.", remedy, doubt=True)
    elif column.declared == Role.NUMERIC:
        findings.add("class_guessed", f"{text} The file gives no classes that can be read.", doubt=True)
    elif not is_clear:
        findings.add("class_guessed", f"{text} No column clearly looks like one.", doubt=True)
    else:
        findings.add("class_guessed", text)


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
            scores[index] = score if by_name > 0 else score + _penalty(index, columns, usable)
    return scores


def _penalty(index: int, columns: Sequence[Column], usable: Sequence[int]) -> float:
    """The points against a column whose name does not speak for it."""
    column, points = columns[index], 0.0
    if index not in usable:
        points += _LIKE_AN_ID
    if column.is_numeric and _looks_like_feature(index, columns):
        points += _LIKE_A_FEATURE
    if len(column.counts) > MANY_CLASSES and column.counts.max() <= 3:  # as the pairs of a paired study
        points += _LIKE_AN_ID
    if len(column.counts) > 1 and column.counts.max() > 0.995 * column.counts.sum():
        points += _NEARLY_CONSTANT
    return points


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
    """Whether the values could be classes. Constant text counts, so that its error names the cause."""
    distinct, filled = len(column.counts), column.counts.sum()
    if filled < len(column.cells) / 10 or marks_split(column) or column.name.lower() in ("train", "training"):
        return False
    if not column.is_numeric:
        return bool(distinct <= max(filled * 0.6, 3)) and not holds_dates(column)
    most = max(filled / 3, min(filled - 1, 3))
    return bool(2 <= distinct <= (most if column.is_whole else min(most, 5)))


def _looks_like_feature(index: int, columns: Sequence[Column]) -> bool:
    """Whether a column has fractions, many uneven values, or the same range as its neighbour."""
    column = columns[index]
    if not column.is_whole or (len(column.counts) > 10 and column.counts.max() > 10 * column.counts.min()):
        return True
    beside = [
        columns[i].present for i in (index - 1, index + 1) if 0 <= i < len(columns) and columns[i].is_whole
    ]
    span = column.present.min(), column.present.max()
    return any(len(values) and (values.min(), values.max()) == span for values in beside)


def _association(column: Column, others: Sequence[Column]) -> float:
    """A column's mean Cramér's V² with others, less what chance gives. A class bears on most features."""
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
    (names, labels), options = dataset.answers, dataset.options
    sizes, is_numeric = np.bincount(labels), all(_is_number(name) for name in names)
    has_fractions = any(name.rstrip("0")[-1:] not in ".," and {".", ","} & set(name) for name in names)
    is_chosen = options.names_class or options.task is not None
    is_declared = not any(doubt.code == "class_guessed" for doubt in findings.doubts)
    if dataset.is_numeric and (is_chosen or is_declared):
        return
    if dataset.is_numeric or are_no_classes(
        sizes, dataset.label_name, is_numeric=is_numeric, has_fractions=has_fractions
    ):
        text = (
            f"{quoted(dataset.label_name)} has {len(names):,} different values in {sizes.sum():,} rows, "
            f"so it looks like {'a measurement' if is_numeric else 'an id'}."
        )
        advice = "LMNN needs classes: choose another column, or sort the values into a few groups."
        if is_numeric:
            advice = "If that is not what to predict, choose another column."
        findings.add("continuous_class", f"The class column {text} {advice}", doubt=True)
        if not is_chosen and findings.objection is None:
            findings.objection = (
                f"{dataset.name} has no clear class: the best guess {text} {_ways_out(dataset)}"
            )
    last = names[labels[-1]]
    whole = [name for name in names if name != last and name.startswith(last)]
    if whole and sizes[labels[-1]] == 1 and not is_numeric:
        text = f"Only the last row has the class {quoted(last)}."
        findings.add("cut_short", f"{text} If that is {quoted(whole[0])}, the file is cut short.", doubt=True)


def _is_number(name: str) -> bool:
    return name.lower().partition("e")[0].lstrip("+-−").replace(".", "").replace(",", "").isdecimal()


def are_no_classes(sizes: Ints, name: str, *, is_numeric: bool, has_fractions: bool) -> bool:
    """Whether a column whose values occur this often holds ids or measurements."""
    if len(sizes) <= FEW_CLASSES:
        return bool(sizes.sum() >= _FEWEST_CHECKED_ROWS and len(sizes) > 0.8 * sizes.sum())
    if is_numeric and has_fractions:
        return True
    if not is_numeric or len(sizes) <= MANY_CLASSES:
        return bool((sizes == 1).mean() > 0.5)
    # Many numbered classes, such as people, are about equally large. Ages are not.
    is_measure = not (known.names_class(name) or re.fullmatch(r"column \d+|[yYtTl](Tr|_?train)?", name))
    return bool((sizes == 1).mean() > 0.2 or (is_measure and sizes.max() > 3 * sizes.min()))


def says_class(name: str) -> bool:
    """Whether a name is that of classes, and could not be a number's, as 'target' and 'outcome' could."""
    return not (known.CLASS_WORDS - known.OUTCOME_WORDS).isdisjoint(known.words_of(name))


def guess_outcome(
    columns: Sequence[Column], roles: Sequence[Role], free: Sequence[int], findings: Findings
) -> int:
    """Chooses the number to predict: the column that is so named, or else the last of numbers."""
    numeric = [index for index in free if roles[index] == Role.NUMERIC] or list(free)
    named = [index for index in numeric if columns[index].name.lower() in {"y", *known.OUTCOME_WORDS}]
    unnumbered = [index for index in numeric if not re.search(r"\d", columns[index].name)]
    is_series = 0 < _MANY_NUMBERED * len(unnumbered) < len(numeric)  # such as wavelengths
    best = (named or (unnumbered if is_series else numeric))[-1]
    findings.add("class_guessed", f"{quoted(columns[best].name)} is taken as the outcome.", doubt=not named)
    return best


def _ways_out(dataset: Dataset) -> str:
    options = dataset.options
    ways = []
    if not (options.labels_source or options.labels_part):
        ways.append("If the classes are in another file or sheet, add --labels FILE or --labels-sheet NAME.")
    if not dataset.is_transposed:
        ways.append("If each sample is a column, add --transpose.")
    if dataset.is_numeric:
        ways.append("To predict a number, add --task regression.")
    return " ".join([*ways, "To choose the class column, or to keep this one, add --label COL."])
