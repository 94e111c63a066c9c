"""The largest data that is opened. docs/data.md states the same figures."""

from lmnn_core.utils.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000
MAX_SPARSE_CELLS = 100_000_000  # a small file can have this many, and a fit holds several copies
MAX_PICTURES = 100_000
MAX_CLASSES = 10_000
MAX_FITTED_FEATURES = 4_000  # a fit holds matrices of features × features
MAX_BYTES = 2 * 2**30  # unpacked


def check_size(name: str, rows: int, columns: int, column_word: str = "columns") -> None:
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, column_word)):
        if count > limit:
            raise InputError(f"{name} has at least {count:,} {what}, and the limit is {limit:,}.")
    check_cells(name, rows * columns, column_word)


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES / 2**30:g} GB, once unpacked.")


def check_cells(name: str, cells: int, column_word: str = "columns") -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has {cells:,} cells (rows × {column_word}), and the limit is {MAX_CELLS:,}."
        )


def check_sparse_cells(name: str, rows: int, features: int) -> None:
    if rows * features > MAX_SPARSE_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows and {features:,} features in use. A fit spells out the zeros, "
            f"which would take {8 * rows * features / 2**30:.1f} GB for each of several copies, and the "
            f"limit is {MAX_SPARSE_CELLS:,} cells. Keep fewer rows, or first reduce the features, as by SVD."
        )
