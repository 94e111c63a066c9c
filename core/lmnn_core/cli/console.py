"""What the commands share: JSON on standard output; progress and notices on standard error."""

import json
import shlex
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import click

from lmnn_core.monitor import Monitor, Step
from lmnn_core.notices import Notice, Remedy
from lmnn_core.options import reading_words
from lmnn_core.solvers.solution import SolverProgress

_BAR_STEPS, _MOST_WORDS = 1000, 30

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def print_json(content: Mapping[str, object]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def print_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        click.echo(f"Notice: {notice.text}{_as_options(notice.remedy)}", err=True)


def _as_options(remedy: Remedy | None) -> str:
    """What the window offers as a button."""
    words = reading_words(remedy.changes) if remedy and remedy.part == "reading" else []
    return f" [{remedy.label}: {shlex.join(words)}]" if remedy and 0 < len(words) <= _MOST_WORDS else ""


@contextmanager
def progress_bar() -> Iterator[Monitor]:
    """Draws on a terminal only. The first Ctrl+C acts as Stop, the second ends the program."""
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with click.progressbar(
        length=_BAR_STEPS, file=sys.stderr, hidden=not sys.stderr.isatty(), show_eta=False, width=20
    ) as bar:

        def show(event: object) -> None:
            if isinstance(event, SolverProgress):
                gap = event.history[-1].certificate.gap
                event = Step(f"Pass {event.pass_number}: gap {gap:.2%}", 1 - gap)
            if isinstance(event, Step):
                bar.label, bar.pos = event.text, round(_BAR_STEPS * (event.fraction or 0))
                bar.render_progress()

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield Monitor(show, stop.is_set)
        finally:
            signal.signal(signal.SIGINT, previous)
