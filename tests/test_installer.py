"""What can be known of the Windows installer without building it. scripts/check-windows tries the rest."""

import re
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lmnn_core.utils.extras import how_to_add

ROOT = Path(__file__).parents[1]


def pins(name):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "installer" / name).read_text(), re.MULTILINE))


def test_the_pins_cover_every_dependency():
    python = pins("interpreter.txt")["python"]
    windows = {
        "sys_platform": "win32",
        "platform_machine": "AMD64",
        "python_version": python.rpartition(".")[0],
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    libraries = pins("libraries.txt")
    unmet = [
        str(each)
        for each in map(Requirement, project["dependencies"])
        if not each.marker or each.marker.evaluate(windows)
        if (version := libraries.get(canonicalize_name(each.name))) is None or version not in each.specifier
    ]
    assert not unmet, "Run scripts/build-windows --pin."


def test_the_way_to_an_extra_suits_the_installation(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert how_to_add("encoders").endswith('pip install ".[encoders]"')
    (tmp_path / "extras").mkdir()
    (tmp_path / "extras" / "encoders.txt").touch()
    assert how_to_add("encoders").endswith("lmnn-add encoders")
