"""Gives columns of sentences and of picture paths their vectors: training, test and new rows alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from lmnn_core.data.columns.column import Column
from lmnn_core.data.dataset import ENCODED_ROLES, ReadOptions, Role
from lmnn_core.data.limits import MAX_PICTURES, check_size
from lmnn_core.data.table import Table
from lmnn_core.data.unencoded_rows import tell_faults
from lmnn_core.encoders.encoder import DEFAULTS, Encoder, Kind, chosen_name, short_name, split_choice
from lmnn_core.encoders.encoding import Content, Encoded, encode, probe
from lmnn_core.encoders.fetching import DownloadNeeded, ModelFiles, fetch
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

_SAME_MODEL = 0.02  # how far two signatures may differ, for their size: a GPU rounds otherwise


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one file. A test file's columns stand in the order of the main file's."""

    name: str
    table: Table
    columns: Sequence[Column]


def encode_columns(
    blocks: Sequence[Block], roles: Sequence[Role], options: ReadOptions, monitor: Monitor, may_download: bool
) -> dict[int, Encoded]:
    """By column, over the rows of all the blocks."""
    kinds = {index: cast(Kind, role.value) for index, role in enumerate(roles) if role in ENCODED_ROLES}
    main, findings = blocks[0], blocks[0].table.findings
    if not kinds and any(not split_choice(wish)[0] for wish in options.encoders):
        text = "The encoder is not used, since no column has the role text or image (--role COL=text)."
        findings.add("encoder_unused", text)
    things = {
        index: [thing for block in blocks for thing in things_in(kind, block, block.columns[index])]
        for index, kind in kinds.items()
    }
    models = _models(list(dict.fromkeys(kinds.values())), options.encoders, monitor, may_download)
    found = {}
    for index, kind in kinds.items():
        column = quoted(main.columns[index].name)
        check_size(main.name, len(things[index]), probe(models[kind], monitor)[1], "features")
        found[index] = done = encode(models[kind], things[index], monitor)
        cells = [cell for block in blocks for cell in block.columns[index].texts.to_pylist()]
        tell_faults(done, cells, findings)
        if np.isnan(done.vectors[:, 0]).all():
            raise InputError(f"The column {column} of {main.name} is empty, so there is nothing to encode.")
        findings.add(
            "encoded",
            f"{column} is encoded by {done.encoder.title}, as {done.vectors.shape[1]:,} features.",
        )
    return found


def with_full_paths(options: ReadOptions) -> ReadOptions:
    """So that a model's folder is still found when the work is opened from elsewhere."""
    wishes = tuple(
        f"{kind}=" * bool(kind) + (str(Path(name).absolute()) if name and Path(name).is_dir() else name)
        for kind, name in map(split_choice, options.encoders)
    )
    return options if wishes == options.encoders else replace(options, encoders=wishes)


def encode_like(
    block: Block,
    columns: Mapping[str, Column],
    encoders: Mapping[str, Encoder],
    wishes: Sequence[str],
    monitor: Monitor,
) -> dict[str, Encoded]:
    """New rows, by the `encoders` of the training rows. `columns` are under their names in training."""
    found, kinds = {}, [encoder.kind for encoder in encoders.values()]
    for name, encoder in encoders.items():
        things = things_in(encoder.kind, block, columns[name])
        found[name] = encode(same_model(encoder, wishes, kinds, monitor), things, monitor)
        tell_faults(found[name], columns[name].texts.to_pylist(), block.table.findings)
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


def things_in(kind: Kind, block: Block, column: Column) -> list[Content | None]:
    """None for an empty cell. A path counts from the table's folder, or else from the current one."""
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
