"""Chooses, pins and fetches the interpreter and the libraries for Windows."""

import asyncio
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import rattler

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORK = ROOT / "build" / "windows"
INTERPRETER_PINS, LIBRARY_PINS = HERE / "interpreter.txt", HERE / "libraries.txt"

PYTHON = "3.11"  # the one that the tests run on under Linux too, so the libraries' versions agree
PYTHON_LIBRARY = f"python{PYTHON.replace('.', '')}"
ALSO_WANTED = (
    "pip\nPySide6-Essentials==6.8.*\n"  # pip adds the extras. Later Qt needs an ICU that Wine 8 lacks
)
EXTRAS = ("encoders", "dask")
FOR_WINDOWS = ("--quiet", "--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON)
_HEADING = "# Written by scripts/build-windows --pin, which keeps the versions that still fit.\n"


def pin() -> None:
    """Delete a line, or a file, to have the latest version in its place."""
    records = _solve([f"python={PYTHON}", *_lines(INTERPRETER_PINS)])
    lines = sorted(f"{each.name.normalized}=={each.version} {each.build}\n" for each in records)
    INTERPRETER_PINS.write_text(_HEADING + "".join(lines))
    wanted = ("uv", "pip", "compile", *FOR_WINDOWS, "--no-annotate", "--no-header", ROOT / "pyproject.toml")
    subprocess.run([*wanted, "-", "--output-file", LIBRARY_PINS], input=ALSO_WANTED, text=True, check=True)
    LIBRARY_PINS.write_text(_HEADING + LIBRARY_PINS.read_text())
    # Fails if a pin would keep an extra from being added.
    extras = (f"--extra={extra}" for extra in EXTRAS)
    subprocess.run([*wanted, *extras, "--constraint", LIBRARY_PINS], stdout=subprocess.DEVNULL, check=True)


def install_interpreter(folder: Path) -> dict[Path, rattler.RepoDataRecord]:
    """Gives each package's record, by the folder into which it was unpacked."""
    records, cache = _solve(_lines(INTERPRETER_PINS)), WORK / "conda"
    _require_pins({each.name.normalized for each in records}, INTERPRETER_PINS)
    windows = rattler.Platform("win-64")
    asyncio.run(rattler.install(records, folder, cache_dir=cache, platform=windows, show_progress=False))
    return {cache / f"{each.name.normalized}-{each.version}-{each.build}": each for each in records}


def install_libraries(site: Path) -> None:
    wheels = WORK / "wheel"
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--clear", "--out-dir", wheels, ROOT], check=True)
    binary = ("--only-binary", ":all:", "--no-binary", "liac-arff")  # it is pure Python, with no wheel
    install = ("uv", "pip", "install", *FOR_WINDOWS, *binary, "--target", site)
    subprocess.run([*install, "--requirement", LIBRARY_PINS, *wheels.glob("*.whl")], check=True)
    names = {re.sub(r"[-_.]+", "-", each.name).lower() for each in distributions(path=[str(site)])}
    _require_pins(names - {"lmnn-explorer"}, LIBRARY_PINS)


def write_extras(folder: Path) -> None:
    """Writes what `lmnn-add` gives to pip."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    folder.mkdir()
    shutil.copy(LIBRARY_PINS, folder / "pins")
    for extra in EXTRAS:
        (folder / f"{extra}.txt").write_text("\n".join(extras[extra]))


def _solve(specs: list[str]) -> list[rattler.RepoDataRecord]:
    windows = rattler.GenericVirtualPackage(
        rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
    )
    platforms = ["win-64", "noarch"]
    return asyncio.run(rattler.solve(["conda-forge"], specs, platforms=platforms, virtual_packages=[windows]))


def _lines(pins: Path) -> list[str]:
    return re.findall(r"^\w.*", pins.read_text(), re.MULTILINE) if pins.exists() else []


def _require_pins(names: set[str], pins: Path) -> None:
    if unpinned := names - {line.partition("==")[0] for line in _lines(pins)}:
        sys.exit(f"{pins.name} lacks {', '.join(sorted(unpinned))}. Run scripts/build-windows --pin.")
