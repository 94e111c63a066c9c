"""The report's part that comes from cross-fitting."""

from typing import Any

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import row_name
from lmnn_core.evaluation.assessment.record import Assessment, Subset, find_suspects
from lmnn_core.evaluation.scores import MEASURES, ClassScores, class_scores
from lmnn_core.export.report.plots import BLUE, GREY
from lmnn_core.export.report.svg_shapes import Axis, Chart, class_marker

_MOST_ROWS, _MOST_COLUMNS, _MOST_CURVES = 15, 20, 8


def trust_facts(dataset: Dataset, assessment: Assessment) -> dict[str, Any]:
    classes, found = class_scores(dataset, assessment), find_suspects(dataset, assessment)
    kinds, flagged = found.kinds, np.flatnonzero(found.is_doubtful | found.is_outlier)
    return {
        "measures": MEASURES,
        "classes": classes,
        "charts": [
            _roc(dataset, classes),
            *([_by_columns(assessment.subsets)] if assessment.subsets else []),
        ],
        "flagged": len(flagged),
        "suspects": [
            {
                "row": found.rows[place],
                "name": row_name(dataset.row_keys[found.rows[place]]),
                "given": found.given[place],
                "suggested": found.suggested[place],
                "score": found.scores[place],
                "kind": kinds[place],
            }
            for place in flagged[:_MOST_ROWS]
        ],
        "importance": sorted(assessment.importance, key=lambda each: -each.mean)[:_MOST_COLUMNS],
    }


def _roc(dataset: Dataset, classes: list[ClassScores]) -> Chart:
    title = "ROC curves" + f" of the {_MOST_CURVES} hardest classes" * (len(classes) > _MOST_CURVES)
    chart = Chart(title, _percents("Other rows taken for the class", 1), _percents("Sensitivity", 1))
    for each in sorted(classes, key=lambda each: each.auc)[:_MOST_CURVES]:
        colour, _ = class_marker(dataset.colour_indices[each.label])
        chart.add_line(dataset.class_names[each.label], each.roc[0], each.roc[1], colour)
    return chart


def _by_columns(subsets: tuple[Subset, ...]) -> Chart:
    """The sizes are evenly spaced, since they grow by steps of about a half."""
    sizes, places = [len(each.columns) for each in subsets], np.arange(len(subsets), dtype=np.float64)
    errors, lows, highs = np.array([(each.error, each.low, each.high) for each in subsets]).T
    x = Axis(
        "Columns kept", -0.3, len(sizes) - 0.7, is_whole=True, text=lambda place: f"{sizes[round(place)]:,}"
    )
    chart = Chart("Error against the number of columns", x, _percents("Error", 1.05 * float(highs.max())))
    for name, values, colour in (("95% interval", lows, GREY), ("", highs, GREY), ("error", errors, BLUE)):
        chart.add_line(name, places, values, colour)
    return chart


def _percents(title: str, top: float) -> Axis:
    return Axis(title, 0, top, text=lambda share: f"{100 * share:.3g}%")
