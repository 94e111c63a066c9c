"""Opens the table for a command that goes on to fit it."""

from lmnn_core.cli.console import print_notices, progress_bar
from lmnn_core.data.dataset import Dataset, ReadOptions
from lmnn_core.data.loading import load_edited
from lmnn_core.utils.notices import Notice


def open_and_tell(file: str, reading: ReadOptions, edits: str | None) -> tuple[Dataset, list[Notice]]:
    """Prints the reading's notices while it is still cheap to stop, and returns those that it printed."""
    with progress_bar() as monitor:
        dataset = load_edited(file, reading, edits, monitor)
    told = [each for each in dataset.notices if each.code != "own_test_rows"]  # which the split decides
    print_notices(told)
    return dataset, told
