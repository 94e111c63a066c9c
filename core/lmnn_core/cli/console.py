"""How the commands talk: JSON on standard output; progress and notices on standard error."""

import atexit
import gc
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import click

from lmnn_core.data.dataset import Dataset, ReadOptions
from lmnn_core.data.loading import load_edited
from lmnn_core.run.options import remedy_words
from lmnn_core.solvers.solution import SolverProgress
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.terminal import command_line

_BAR_STEPS, _MOST_WORDS = 1000, 30
_PATIENCE_SECONDS = 5
_SAVING_FIRST = (
    f"\nSaving the metric first. To end without it, wait {_PATIENCE_SECONDS} s and press Ctrl+C again.\n"
)


def print_json(content: Mapping[str, object]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def reading_keys(dataset: Dataset) -> dict[str, object]:
    """Gives the JSON keys, common to several commands, that say how the table was taken."""
    spectrum = None
    if dataset.spectrum is not None:
        axis = dataset.spectrum.axis.tolist()
        spectrum = {"first": axis[0], "last": axis[-1], "points": len(axis)}
    return {
        "task": dataset.target.task,
        "grouped_by": dataset.group_name,
        "left_out": list(dataset.leaks),
        "spectrum": spectrum,
    }


def print_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        click.echo(f"Notice: {notice.text}{as_options(notice.remedy)}", err=True)


def as_options(remedy: Remedy | None) -> str:
    """Words a remedy, which the window offers as a button, as command-line options."""
    words = remedy_words(remedy) if remedy else []
    return f" [{remedy.label}: {command_line(words)}]" if remedy and 0 < len(words) <= _MOST_WORDS else ""


class _Interrupts:
    """The first Ctrl+C acts as Stop. The second ends the program, unless there is something to save."""

    def __init__(self, is_saving: bool) -> None:
        self.stop = threading.Event()
        self._is_saving = is_saving
        self._warned: float | None = None

    def __call__(self, *_: object) -> None:
        if not self.stop.is_set():
            self.stop.set()
        elif self._is_saving and self._warned is None:
            self._warned = time.monotonic()
            # Not through sys.stderr, whose buffer the interrupted code may be holding.
            with suppress(OSError):
                os.write(2, _SAVING_FIRST.encode())
        elif self._warned is None or time.monotonic() - self._warned > _PATIENCE_SECONDS:
            raise KeyboardInterrupt


@contextmanager
def progress_bar(*, is_saving: bool = False) -> Iterator[Monitor]:
    """Yields a monitor that Ctrl+C stops, and that draws a bar if there is a terminal.

    With `is_saving`, an impatient second Ctrl+C can't cut the work short.
    """
    interrupts = _Interrupts(is_saving)
    with click.progressbar(
        length=_BAR_STEPS, file=sys.stderr, hidden=not sys.stderr.isatty(), show_eta=False, width=20
    ) as bar:

        def show(event: object) -> None:
            if isinstance(event, SolverProgress):
                gap = event.history[-1].certificate.gap
                event = Step(f"Pass {event.pass_number}: gap {gap:.2%}", 1 - gap)
            if isinstance(event, Step):
                bar.label, bar.pos = event.caption, round(_BAR_STEPS * (event.fraction or 0))
                bar.render_progress()

        previous = signal.signal(signal.SIGINT, interrupts)
        try:
            yield Monitor(show, interrupts.stop.is_set)
        finally:
            signal.signal(signal.SIGINT, previous)


@contextmanager
def importing_engine() -> Iterator[None]:
    """Keeps the garbage collector from going through the libraries, which costs a tenth of a small fit."""
    if "numba" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)


def open_dataset(file: str, reading: ReadOptions, edits: str | None) -> tuple[Dataset, list[Notice]]:
    """Loads a table and prints its notices while it is still cheap to stop. Returns those printed too."""
    with progress_bar() as monitor:
        dataset = load_edited(file, reading, edits, monitor)
    printed = [each for each in dataset.notices if each.code != "own_test_rows"]  # which the split decides
    print_notices(printed)
    return dataset, printed
