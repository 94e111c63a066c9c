"""From a file, a sample or pasted cells to a `Dataset`. The libraries that read are imported on first use."""

import os
from dataclasses import replace

from lmnn_core.data.dataset import GUESS, Dataset, Pasted, ReadOptions
from lmnn_core.data.reading import Reading
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.safe_writing import InputFile

Source = str | os.PathLike[str] | Pasted


def read_source(
    source: Source, options: ReadOptions = GUESS, monitor: Monitor = SILENT, *, may_download: bool = True
) -> Reading:
    """Reads a source, or raises InputError if it has no table. What options may mend is `.problem`."""
    import pyarrow

    from lmnn_core.data.reading_steps import read_in_steps

    source = source if isinstance(source, Pasted) else os.fspath(source)
    reading = read_in_steps(source, options, monitor, may_download)
    pyarrow.default_memory_pool().release_unused()  # the text is gone, and the fit needs the room
    return reading


def load_dataset(source: Source, options: ReadOptions = GUESS, monitor: Monitor = SILENT) -> Dataset:
    reading = read_source(source, options, monitor)
    if reading.dataset is None or reading.objection:
        raise InputError(reading.objection or reading.problem)
    return reading.dataset


def load_edited(source: Source, options: ReadOptions, edits: object, monitor: Monitor = SILENT) -> Dataset:
    """Loads a dataset and applies any `edits`, in a form that `edits.file.with_edits_from` takes."""
    dataset = load_dataset(source, options, monitor)
    if edits is None:
        return dataset
    from lmnn_core.data.edits.file import with_edits_from

    if isinstance(edits, str | os.PathLike):
        dataset = replace(dataset, input_files=(*dataset.input_files, InputFile.of(edits)))
    return with_edits_from(dataset, edits, monitor)
