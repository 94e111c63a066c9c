import re
from pathlib import Path

import pytest

from lmnn_core.data.readers import formats
from lmnn_core.utils.errors import InputError

FORMATS = (*formats.BINARY_FORMATS, *formats.TEXT_FORMATS)


def test_every_reader_has_its_line_in_the_table():
    folder = Path(formats.__file__).parent
    readers = {
        ".".join(path.relative_to(folder).with_suffix("").parts)
        for path in folder.rglob("*.py")
        if re.search(r"^def recognises\(", path.read_text("utf-8"), re.M)
    }
    assert readers == {each.module for each in FORMATS}
    assert all(callable(each.reader.read) for each in FORMATS)


def test_the_refusal_names_every_format(read):
    with pytest.raises(InputError) as refusal:
        read(bytes(range(256)), "unknown.bin")
    assert all(each.title in str(refusal.value) for each in FORMATS)


@pytest.mark.parametrize("suffix", sorted(formats.NEVER_TEXT))
def test_text_under_a_binary_formats_name_is_refused_as_such(read, suffix):
    with pytest.raises(InputError, match=f"is not a {suffix} file"):
        read("a,b\n1,2\n", "table" + suffix)
