"""Everything that a program can rely on, as nested dictionaries. A later release may only add keys."""

import contextlib
import csv
import inspect
import json
import tempfile
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from sklearn.datasets import load_iris

import lmnn_core
from lmnn_core.cli import main

_PAPER = "fit sample:iris --preset paper"  # a matrix's first cell tells of any scaling
_JSON_COMMANDS = (
    "inspect sample:iris",
    "fit sample:iris",
    "fit sample:iris --rule energy --auto --jobs 1",
    "compare sample:iris --splits 2 --methods lda,lmnn --jobs 1",
    "classroom",
    "classroom --draws 2",
)


def describe_interface():
    runner = CliRunner()

    def run(line):
        result = runner.invoke(main, line.split())
        assert result.exit_code == 0, result.output
        return result.stdout

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return {
            "python": _python(),
            "commands": {name: _options(command) for name, command in main.commands.items()},
            "json": {line: _keys(json.loads(run(f"{_quickly(line)} --json"))) for line in _JSON_COMMANDS},
            "default settings": json.loads(run("fit sample:iris --json"))["settings"],
            "paper's settings": json.loads(run(f"{_PAPER} --out run.lmnn --json"))["settings"],
            "files": _files(run),
        }


def _quickly(line):
    """With test rows, Auto searches once and not in each fold."""
    return f"{line} --test-share 0.3" if "--auto" in line else line


def _python():
    X, y = load_iris(return_X_y=True)
    fitted = {
        "LMNN": lmnn_core.LMNN().fit(X, y),
        "LMNNClassifier": lmnn_core.LMNNClassifier().fit(X, y),
        "model": lmnn_core.fit_file("sample:iris"),
    }
    try:
        lmnn_core.fit_file("sample:iris", unknown=1)
    except TypeError as error:
        keywords = str(error).partition("Choose from ")[2].rstrip(".").split(", ")
    return {
        "names": {name: _signature(getattr(lmnn_core, name)) for name in lmnn_core.__all__},
        "keywords of fit_file": dict.fromkeys(keywords, True),
        **{name: _members(each) for name, each in fitted.items()},
    }


def _members(instance):
    """Those of scikit-learn's own classes are left out, since they change with it."""
    own = [kind for kind in type(instance).__mro__ if kind.__module__.startswith("lmnn_core")]
    names = {name for holder in (instance, *own) for name in vars(holder) if not name.startswith("_")}
    return {
        name: _signature(member) if inspect.ismethod(member) else True
        for name in sorted(names)
        if not name.endswith("_request")
        for member in [getattr(instance, name)]
    }


def _signature(function):
    return {
        each.name: f"{'keyword' if each.kind >= each.KEYWORD_ONLY else place}, {each.default!r}"
        for place, each in enumerate(inspect.signature(function).parameters.values())
    }


def _options(command):
    return {
        flag if flag.startswith("-") else f"argument {place}": {
            "default": each.default if isinstance(each.default, str | int | float) else None,
            "is_flag": getattr(each, "is_flag", False),
            "choices": dict.fromkeys(getattr(each.type, "choices", ()), True),
        }
        for place, each in enumerate(command.params)
        for flag in each.opts
    }


def _keys(value):
    if isinstance(value, dict):
        return {key: _keys(each) for key, each in value.items()}
    return _keys(value[0]) if isinstance(value, list) and value and isinstance(value[0], dict) else True


def _files(run):
    def header(line):
        run(line)
        with Path("out.csv").open(encoding="utf-8-sig", newline="") as stream:
            return next(csv.reader(stream))

    tables = ("M", "L", "W", "rows", "losses")
    headers = {table: header(f"export run.lmnn out.csv --table {table}") for table in tables}
    run("export run.lmnn out.npz")
    with np.load("out.npz") as arrays:
        shapes = {name: arrays[name].ndim for name in arrays}
    return {**headers, "apply": header("apply run.lmnn sample:iris --out out.csv"), "npz": shapes}
