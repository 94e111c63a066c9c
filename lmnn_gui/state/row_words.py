"""Puts what a model makes of one row into words."""

from lmnn_core.analysis.outcome_view import NumberView, OutcomeView
from lmnn_core.analysis.row_answer import RowAnswer
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.wording import listed, quoted


def finding(prediction: float, expected: Floats, view: OutcomeView) -> str:
    """Say what a row is taken for, which under a threshold need not be its likeliest class."""
    if isinstance(view, NumberView):
        return f"Predicted {view.text(prediction)}"
    return f"Taken for {quoted(view.text(prediction))}: {_share(expected[int(prediction)])}"


def sureness(answer: RowAnswer, view: OutcomeView) -> str:
    """Give a number's interval, or the other classes that can't be ruled out."""
    if isinstance(view, NumberView):
        return "" if answer.interval is None else f"90% interval: {view.interval_text(answer.interval)}."
    if not len(answer.rivals):
        return "Other classes are ruled out at 90%."
    names = {label: quoted(view.text(label)) for label in answer.rivals.tolist()}
    always = [names.pop(label) for label in answer.never_ruled_out.tolist()]
    likely = [f"{name} ({_share(answer.expected[label])})" for label, name in names.items()]
    sentences = [f"Not ruled out at 90%: {listed(likely, 10, show=str)}."] if likely else []
    sentences += [f"This model can never rule out {listed(always, 10, show=str)}."] if always else []
    return " ".join(sentences)


def reasons_heading(answer: RowAnswer, view: OutcomeView) -> tuple[str, str]:
    """Give a title, and a caption with the two ends between which the contributions add up."""
    if isinstance(view, NumberView):
        return "What raises and lowers it", f"From the average row's {view.text(answer.average)}"
    title = f"For and against {quoted(view.text(answer.prediction))}"
    return title, f"Points, from the average row's {_share(answer.average)} to {_share(answer.explained)}"


def contribution_text(contribution: float, view: OutcomeView) -> str:
    if isinstance(view, NumberView):
        return ("+" if contribution >= 0 else "−") + view.text(abs(contribution))
    return f"{100 * contribution:+z.1f}".replace("-", "−")


def _share(probability: float) -> str:
    """Word a probability, without rounding it to a certainty."""
    return "over 99%" if probability >= 0.995 else "under 1%" if probability < 0.005 else f"{probability:.0%}"
