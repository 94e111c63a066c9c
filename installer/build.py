"""Gathers all that the installer holds in build/windows/stage, and packs it into dist."""

import io
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import contents
from contents import HERE, ROOT, WORK
from licences import gather_licences

STAGE = WORK / "stage"
PROGRAM = STAGE / "program"
SITE = PROGRAM / "Lib" / "site-packages"
VERSION = runpy.run_path(str(ROOT / "core/lmnn_core/version.py"))["__version__"]
MOST_BYTES = 250_000_000
COMMANDS = {"lmnn": "lmnn_core.cli:main", "lmnn-gui": "lmnn_gui.app:main", "lmnn-add": "lmnn_setup:add_extra"}

UNUSED_IN_PYTHON = """
    *.pdb CACHEDIR.TAG conda-meta etc include libs Library Scripts share Tools **/__pycache__
    DLLs/_test* DLLs/_tkinter.pyd DLLs/tcl* DLLs/tk* Lib/idlelib Lib/test Lib/tkinter Lib/turtle*
"""
# Qt brings an older C++ runtime (*140*). Loaded first, it could crash libraries built for a later one.
UNUSED_IN_LIBRARIES = """
    bin .lock *.dist-info/direct_url.json *.dist-info/uv_*.json **/*.lib **/*.pyx **/*.pxd
    cvxpy/tests h5py/tests numba/**/tests numpy/**/tests pandas/tests pyarrow/tests scipy/**/tests
    sklearn/**/tests xarray/tests
    pyarrow/include pyarrow/src pyarrow/*flight* pyarrow/*substrait* pyqtgraph/examples
    PySide6/*.exe PySide6/*.pyi PySide6/*[Qq]ml* PySide6/*Quick* PySide6/*Labs* PySide6/*Designer*
    PySide6/*UiTools* PySide6/*Help* PySide6/*Sql* PySide6/*DBus* PySide6/opengl32sw.dll PySide6/glue
    PySide6/include PySide6/metatypes PySide6/resources PySide6/scripts PySide6/translations
    PySide6/typesystems PySide6/plugins/designer PySide6/plugins/qmltooling PySide6/plugins/sqldrivers
    PySide6/plugins/platforminputcontexts PySide6/plugins/imageformats/qpdf.dll
    PySide6/*140*.dll shiboken6/*140*.dll
"""


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, cwd=WORK)


def remove(folder: Path, patterns: str) -> None:
    for path in [path for pattern in patterns.split() for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def stage() -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    interpreter = contents.install_interpreter(PROGRAM)
    contents.install_libraries(SITE)
    gather_licences(STAGE / "licences", interpreter, SITE)
    draw_icon()
    compile_window_launcher()
    for name, entry_point in COMMANDS.items():
        write_command(name, entry_point)
    shutil.copy(HERE / "lmnn_setup.py", SITE)
    contents.write_extras(PROGRAM / "extras")

    # Beside the modules that need them, Windows finds these before any others of their names.
    for library in (PROGRAM / "Library" / "bin").glob("*.dll"):
        if not (PROGRAM / library.name).exists():
            shutil.copy(library, PROGRAM / "DLLs")
    # With this file, Python heeds no variable, registry key or user's folder of packages.
    (PROGRAM / f"{contents.PYTHON_LIBRARY}._pth").write_text("DLLs\nLib\nLib\\site-packages\n")
    remove(PROGRAM, UNUSED_IN_PYTHON)
    remove(SITE, UNUSED_IN_LIBRARIES)


def draw_icon() -> None:
    pictures = {size: f"icon-{size}.png" for size in (16, 24, 32, 48, 64, 256)}
    for size, name in pictures.items():
        run("rsvg-convert", "-w", size, "-h", size, "-o", name, ROOT / "resources/lmnn_resources/icon.svg")
    run("icotool", "--create", "--output", "icon.ico", "--raw", pictures.pop(256), *pictures.values())


def compile_window_launcher() -> None:
    version = f"-DVERSION={VERSION.replace('.', ',')},0"
    run("x86_64-w64-mingw32-windres", "-I", HERE, version, HERE / "window.rc", "rc.o")
    run(
        *("x86_64-w64-mingw32-gcc", "-Os", "-s", "-Wall", "-municode", "-mwindows", "-Wl,--stack,4194304"),
        *("-DMS_WIN64", "-I", PROGRAM / "include"),  # Python's headers set it only for Microsoft's compiler
        *(HERE / "window.c", "rc.o", PROGRAM / f"{contents.PYTHON_LIBRARY}.dll"),
        *("-o", PROGRAM / "LMNN Explorer.exe"),
    )


def write_command(name: str, entry_point: str) -> None:
    """Writes what pip would, a launcher with Python's path and a zipped script, but with a relative path."""
    module, function = entry_point.split(":")
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        lines = (
            f"import sys\nfrom {module} import {function}\nsys.argv[0] = {name!r}\nsys.exit({function}())\n"
        )
        archive.writestr("__main__.py", lines)
    launcher = (SITE / "pip/_vendor/distlib/t64.exe").read_bytes()
    path = STAGE / "commands" / f"{name}.exe"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(launcher + b"#!<launcher_dir>\\..\\program\\python.exe\n" + script.getvalue())


def pack() -> Path:
    packed = WORK / f"LMNN-Explorer-{VERSION}-setup.exe"
    kilobytes = sum(path.stat().st_size for path in STAGE.rglob("*")) // 1024
    values = {"VERSION": VERSION, "WORK": WORK, "OUT": packed, "KILOBYTES": kilobytes}
    defines = (f"-D{key}={value}" for key, value in values.items())
    run("makensis", "-V2", "-WX", *defines, HERE / "installer.nsi")
    if packed.stat().st_size > MOST_BYTES:
        sys.exit(f"{packed} is larger than {MOST_BYTES / 1e6:.0f} MB.")
    (ROOT / "dist").mkdir(exist_ok=True)
    remove(ROOT / "dist", "LMNN-Explorer-*-setup.exe")
    return packed.replace(ROOT / "dist" / packed.name)


if __name__ == "__main__":
    if sys.argv[1:] == ["--pin"]:
        contents.pin()
    else:
        stage()
        installer = pack()
        print(f"Wrote {installer.relative_to(ROOT)}, {installer.stat().st_size / 1e6:.0f} MB.")
