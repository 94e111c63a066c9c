"""Gives columns of sentences and of picture paths their vectors: training, test and new rows alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from lmnn_core.data.dataset import ENCODED_ROLES, ReadOptions, Role
from lmnn_core.data.limits import MAX_PICTURES, check_size
from lmnn_core.data.parsing.categories import Coded
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.table import Findings, Table
from lmnn_core.encoders.encoder import DEFAULTS, Encoder, Kind, chosen_name, short_name, split_choice
from lmnn_core.encoders.encoding import Content, Encoded, encode, probe
from lmnn_core.encoders.fetching import DownloadNeeded, ModelFiles, fetch
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted, listed, numbered_rows, quoted

_SAME_MODEL = 0.02  # how far two signatures may differ, for their size: a GPU rounds otherwise

_MOST_NAMED = 20


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one file. A test file's columns stand in the order of the main file's."""

    name: str
    table: Table
    columns: Sequence[Column]


def encode_columns(
    blocks: Sequence[Block], roles: Sequence[Role], options: ReadOptions, monitor: Monitor, may_download: bool
) -> dict[int, Encoded]:
    """Encodes each column of sentences or pictures, over the rows of all the blocks."""
    kinds = {index: cast(Kind, role.value) for index, role in enumerate(roles) if role in ENCODED_ROLES}
    main, findings = blocks[0], blocks[0].table.findings
    if not kinds and any(not split_choice(wish)[0] for wish in options.encoders):
        text = "The encoder is not used, since no column has the role text or image (--role COL=text)."
        findings.add("encoder_unused", text)
    inputs = {
        index: [each for block in blocks for each in _encoder_inputs(kind, block, block.columns[index])]
        for index, kind in kinds.items()
    }
    models = _models(list(dict.fromkeys(kinds.values())), options.encoders, monitor, may_download)
    found = {}
    for index, kind in kinds.items():
        column = quoted(main.columns[index].name)
        check_size(main.name, len(inputs[index]), probe(models[kind], monitor)[1], "features")
        found[index] = done = encode(models[kind], inputs[index], monitor)
        cells = [cell for block in blocks for cell in block.columns[index].texts.to_pylist()]
        report_faults(done, cells, findings)
        if np.isnan(done.vectors[:, 0]).all():
            raise InputError(f"The column {column} of {main.name} is empty, so there is nothing to encode.")
        findings.add(
            "encoded",
            f"{column} is encoded by {done.encoder.title}, as {done.vectors.shape[1]:,} features.",
        )
    return found


def with_full_paths(options: ReadOptions) -> ReadOptions:
    """Makes the models' folders absolute, so that they are found when the work is opened from elsewhere."""
    wishes = []
    for kind, name in map(split_choice, options.encoders):
        full = str(Path(name).absolute()) if name and Path(name).is_dir() else name
        wishes.append(f"{kind}={full}" if kind else full)
    return options if tuple(wishes) == options.encoders else replace(options, encoders=tuple(wishes))


def encode_new_rows(
    block: Block,
    columns: Mapping[str, Column],
    encoders: Mapping[str, Encoder],
    wishes: Sequence[str],
    monitor: Monitor,
) -> dict[str, Encoded]:
    """Encodes new rows with the training rows' encoders. `columns` go by their names in training."""
    found, kinds = {}, [encoder.kind for encoder in encoders.values()]
    for name, encoder in encoders.items():
        inputs = _encoder_inputs(encoder.kind, block, columns[name])
        found[name] = encode(same_model(encoder, wishes, kinds, monitor), inputs, monitor)
        report_faults(found[name], columns[name].texts.to_pylist(), block.table.findings)
    return found


def _models(
    kinds: Sequence[Kind], wishes: Sequence[str], monitor: Monitor, may_download: bool
) -> dict[Kind, ModelFiles]:
    models, downloads = {}, []
    for kind in kinds:
        try:
            name = chosen_name(kind, wishes, kinds) or DEFAULTS[kind]
            models[kind] = fetch(kind, name, None, monitor, may_download)
        except DownloadNeeded as download:
            downloads.append(str(download))
    if downloads:
        raise DownloadNeeded(" ".join(downloads))
    return models


def same_model(
    encoder: Encoder,
    wishes: Sequence[str],
    kinds: Sequence[Kind],
    monitor: Monitor,
    may_download: bool = True,
) -> ModelFiles:
    """The model that a run was fitted on. The user may say where a copy of it is."""
    wish = chosen_name(encoder.kind, wishes, kinds)
    revision = encoder.revision if wish in (None, encoder.name) else None
    files = fetch(encoder.kind, wish or encoder.name, revision, monitor, may_download)
    if files.revision != encoder.revision:
        own, other = np.array(encoder.signature), np.array(probe(files, monitor)[0].signature)
        if own.shape != other.shape or np.linalg.norm(own - other) > _SAME_MODEL * np.linalg.norm(own):
            raise InputError(
                f"The metric was learned on the vectors of {encoder.title}, and the model in "
                f"{short_name(files.name)} gives others. Name a copy of that one (--encoder), or fit again."
            )
    return files


def _encoder_inputs(kind: Kind, block: Block, column: Column) -> list[Content | None]:
    """Each cell's sentence or path, or None. A path counts from the table's folder, else the current."""
    cells: list[str] = column.texts.to_pylist()
    if kind == "text":
        return [cell.strip() or None for cell in cells]
    if len(cells) > MAX_PICTURES:
        raise InputError(f"{block.name} names {len(cells):,} pictures, and the limit is {MAX_PICTURES:,}.")
    folder = block.table.folder or Path()
    if block.table.is_of_pictures:
        return [folder / cell for cell in cells]
    paths = [_path(folder, cell) if cell else None for cell in cells]
    if (named := [path for path in paths if path]) and not any(map(_is_file, named)):
        first = next(filter(None, cells))
        raise InputError(
            f"No picture that {quoted(column.name)} of {block.name} names was found, such as "
            f"{quoted(first, 200)}. Paths count from {folder.absolute()}"
            + (", and addresses are never fetched." if "://" in first else ".")
        )
    return list(paths)


def _path(folder: Path, cell: str) -> Path:
    path = Path(cell.replace("\\", "/"))  # a table made on Windows
    path = Path.home() / cell[2:] if cell.startswith("~/") else path
    return path if not _is_file(folder / path) and _is_file(path) else folder / path


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a cell may be too long for a name
        return False


def report_faults(done: Encoded, cells: Sequence[str], findings: Findings) -> None:
    if not done.faults:
        return
    faults = (f"{quoted(cells[place], 200)} ({cause})" for place, cause in sorted(done.faults.items()))
    named = listed(faults, _MOST_NAMED, show=str)
    if np.isnan(done.vectors[:, 0]).all():
        raise InputError(f"No picture can be read: {named}.")
    count = counted(len(done.faults), "picture can't be read, and is", "pictures can't be read, and are")
    findings.add("unreadable_pictures", f"{count} passed over: {named}.")


def are_readable(encoded: Mapping[int, Encoded] | Mapping[str, Encoded], rows: int) -> Bools:
    is_read = np.ones(rows, bool)
    is_read[[place for done in encoded.values() for place in done.faults]] = False
    return is_read


def are_usable(
    values: Floats, encoded: Mapping[int, Encoded], row_numbers: Ints, findings: Findings
) -> Bools:
    """Marks the rows to keep: not those with an unreadable picture, or with nothing to encode or fit."""
    is_usable = are_readable(encoded, len(values))
    if encoded and (is_empty := np.isnan(values).all(axis=1) & is_usable).any():
        text = f"Passed over, with nothing to encode: {numbered_rows(row_numbers[is_empty].tolist())}."
        findings.add("nothing_to_encode", text)
        is_usable &= ~is_empty
    return is_usable


def classes_left(name: str, classes: Coded, is_usable: Bools) -> Coded:
    codes = np.where(is_usable, classes.codes, -1)
    if len(left := np.unique(codes[codes >= 0])) < 2:
        raise InputError(f"Fewer than two classes of {name} have a sentence or a picture that can be read.")
    names = tuple(classes.names[code] for code in left)
    return replace(classes, names=names, codes=np.where(codes < 0, -1, np.searchsorted(left, codes)))
