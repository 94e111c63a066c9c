"""R's .rds and .rda. They are parsed as data: functions in them are passed over, and nothing runs."""

import re
import warnings
from collections.abc import Mapping

from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError

_WORKSPACE = re.compile(rb"RD[XAB][23]\r?\n")
_ONE_OBJECT = re.compile(rb"X\n\x00\x00\x00[\x02\x03]|B\n[\x02\x03]\x00\x00\x00|A\r?\n[23]\r?\n\d{6}\r?\n")
_WAY_OUT = "In R, save a data frame with saveRDS, or write it with write.csv."


def recognises(file: BinaryFile) -> bool:
    return bool(_WORKSPACE.match(file.start) or _ONE_OBJECT.match(file.start))


def read(file: BinaryFile) -> Table:
    import rdata

    from lmnn_core.data.readers.r_objects import NoData, converted
    from lmnn_core.data.readers.workspace import table_of_workspace

    is_workspace = _WORKSPACE.match(file.start) is not None
    with warnings.catch_warnings(action="ignore"):  # of the file's suffix
        try:
            parsed = rdata.parser.parse_file(file.path)
            content = converted(parsed.object, file.options.encoding or parsed.extra.encoding or "utf-8")
        except NotImplementedError as error:
            raise InputError(
                f"{file.name} holds a kind of R object that can't be read. {_WAY_OUT}"
            ) from error
    if is_workspace and len(content) == 1 and isinstance(only := next(iter(content.values())), Mapping):
        content = only
    variables = content if isinstance(content, Mapping) else {"data": content}
    if not any(hasattr(value, "shape") or isinstance(value, Mapping) for value in variables.values()):
        kinds = [value.kind for value in variables.values() if isinstance(value, NoData)]
        raise InputError(f"{file.name} holds an R {(kinds or ['object'])[0]}, and no table. {_WAY_OUT}")
    return table_of_workspace(file.name, variables, file.options)
