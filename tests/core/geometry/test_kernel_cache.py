import errno
import importlib
import sys
import tempfile

import numba
import pytest
from numba.core import caching

from lmnn_core.geometry import distances
from lmnn_core.geometry.compute import kernel, vectors

IMPORTS = "from lmnn_core.geometry.compute.kernel import inlined, kernel\n"
SOURCES = {
    "__init__": "",
    "constants": "OFFSET = 100\n",
    "inner": IMPORTS + "@inlined\ndef twice(x):\n    return 2 * x\n",
    "outer": IMPORTS + "from toy.inner import twice\n@inlined\ndef helper(x):\n    return twice(x) + 1\n",
    "loop": IMPORTS
    + "from toy.constants import OFFSET\nfrom toy.outer import helper\n"
    + "@kernel\ndef run(x):\n    return helper(x) + OFFSET\n",
}


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Imports a small package afresh. Gives its kernel's answer, and whether it came from the disk."""
    (tmp_path / "toy").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / "toy" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def launch():
        kernel._digest.cache_clear()
        run = importlib.import_module("toy.loop").run
        answer = run(3)
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        return answer, bool(run.stats.cache_hits)

    return launch


def refuse(code):
    def refuse(*_, **__):
        raise OSError(code, "refused")

    return refuse


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 500)])
def test_a_damaged_cache_mends_itself(launch, tmp_path, suffix, kept):
    assert launch() == (107, False)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert [launch(), launch()] == [(107, False), (107, True)]


def test_a_full_disk_neither_fails_nor_leaves_older_code_in_use(launch, tmp_path, monkeypatch):
    launch()
    (tmp_path / "toy" / "loop.py").write_text(SOURCES["loop"].replace("+ OFFSET", "- OFFSET + 0"))
    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, "_save_data", refuse(errno.ENOSPC))
        assert launch() == (-93, False)
    assert [launch(), launch()] == [(-93, False), (-93, True)]


def test_kernels_run_where_no_folder_can_be_written(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(caching.os, "makedirs", refuse(errno.EROFS))
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse(errno.EROFS))
    assert launch() == (107, False)
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize(
    ("name", "old", "new", "answer"), [("inner", "2 *", "5 *", 116), ("constants", "100", "200", 207)]
)
def test_a_change_in_another_file_renews_the_kernel(launch, tmp_path, name, old, new, answer):
    launch()
    (tmp_path / "toy" / f"{name}.py").write_text(SOURCES[name].replace(old, new))
    assert [launch(), launch()] == [(answer, False), (answer, True)]


def test_the_vector_instructions_count_among_a_kernels_dependencies():
    found = set(kernel._dependencies(distances.squared_distance.py_func, set()))
    assert kernel._digest(vectors.__file__) in found
    assert not [each for each in found if " at 0x" in each]  # which would differ at every launch
