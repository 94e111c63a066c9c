"""Installs, uses, upgrades and uninstalls under Wine, as a user would. scripts/check-windows runs this."""

import json
import os
import runpy
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = runpy.run_path(str(ROOT / "core/lmnn_core/version.py"))["__version__"]
SETUP = ROOT / "dist" / f"LMNN-Explorer-{VERSION}-setup.exe"
DRIVE = Path(os.environ["WINEPREFIX"], "drive_c")
HOME = DRIVE / "Mes outils" / "Métrique de Łucja"
SITE = HOME / "program/Lib/site-packages"
WINDOW = HOME / "program/LMNN Explorer.exe"
UNINSTALLER = HOME / "Uninstall LMNN Explorer.exe"
DOCUMENTS = DRIVE / "Mes données"
APP_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\LMNNExplorer"
LONG_PATH = ";".join(rf"%USERPROFILE%\tool {number}" for number in range(60))  # more than NSIS can hold


def on_windows(path: Path) -> str:
    return "C:\\" + str(path.relative_to(DRIVE)).replace("/", "\\")


def wine(*command: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    # The variables of another Python, and a script named as a library, must all be ignored.
    other = dict.fromkeys(("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE"), on_windows(DOCUMENTS))
    ended = subprocess.run(
        [os.environ["WINE"], *map(str, command)],
        cwd=DOCUMENTS,
        env=os.environ | other,
        input="",
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=1800,
    )
    assert ended.returncode == status, ended
    return ended


def lmnn(*arguments: object) -> dict:
    """Runs the command by its name, as found on the user's PATH."""
    return json.loads(wine("cmd", "/c", "lmnn", *arguments, "--json").stdout)


def install(setup: Path, folder: Path | None = None, status: int = 0) -> None:
    # NSIS takes the rest of the line, unquoted, and Wine would quote an argument with a space.
    wine(setup, "/S", *(f"/D={on_windows(folder)}".split() if folder else ()), status=status)


def registry(key: str) -> str:
    wine("reg", "export", key, r"C:\key.reg", "/y")
    return (DRIVE / "key.reg").read_text("utf-16")


def users_path() -> str:
    return (
        wine("reg", "query", r"HKCU\Environment", "/v", "Path").stdout.partition("REG_EXPAND_SZ")[2].strip()
    )


def kernels() -> dict[Path, int]:
    found = {path: path.stat().st_mtime_ns for path in DRIVE.rglob("*.nbc")}
    assert found, "no kernel was compiled"
    return found


def shortcuts() -> list[Path]:
    return list(DRIVE.glob("users/*/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/LMNN*"))


def refuses_to_take_over_the_users_folder() -> None:
    script = DOCUMENTS / "program" / "mine.py"
    script.parent.mkdir()
    script.touch()
    install(SETUP, DOCUMENTS, status=2)
    assert list(script.parent.iterdir()) == [script]


def installs_into_a_path_with_a_space_and_an_accent() -> None:
    install(Path(sys.argv[1]).resolve() if sys.argv[1:] else SETUP, HOME)
    assert "version" in wine("cmd", "/c", "lmnn", "--version").stdout
    kernels()


def upgrades_in_place() -> None:
    (HOME / "my notes.txt").write_text("mine")
    (SITE / "lmnn_core" / "dropped_since.py").touch()
    wine("reg", "add", APP_KEY, "/v", "DisplayVersion", "/d", "0.1.0", "/f")
    install(SETUP)
    assert not (SITE / "lmnn_core" / "dropped_since.py").exists()
    assert f'"DisplayVersion"="{VERSION}"' in registry(APP_KEY)
    assert wine("cmd", "/c", "lmnn", "--version").stdout.split()[-1] == VERSION
    assert users_path().count("commands") == 1


def has_a_start_menu_entry_with_an_icon_and_no_console() -> None:
    (shortcut,) = shortcuts()
    assert (
        WINDOW.name.encode("utf-16-le") in shortcut.read_bytes()
        or WINDOW.name.encode() in shortcut.read_bytes()
    )
    program = WINDOW.read_bytes()
    (header,) = struct.unpack_from("<I", program, 0x3C)
    assert struct.unpack_from("<H", program, header + 92) == (2,)  # the subsystem of windows, not of consoles
    assert b"\x89PNG" in program  # the icon's largest size


def fits_classes_and_a_number_with_no_compiling() -> None:
    compiled = kernels()
    assert lmnn("fit", "sample:wine", "--out", "vin rosé.lmnn")["status"] == "optimal"
    assert lmnn("fit", "sample:diabetes")["r2"] > 0.3
    assert kernels() == compiled


def runs_auto_on_two_cores_with_no_compiling() -> None:
    compiled = kernels()
    fit = lmnn("fit", "sample:iris", "--auto", "--auto-seconds", 600, "--jobs", 2)
    assert len(fit["trials"]) > 1
    assert fit["error"] < 0.1
    assert kernels() == compiled


def compares_in_two_processes() -> None:
    compared = lmnn("compare", "sample:iris", "--methods", "lmnn", "--splits", 2, "--jobs", 2)
    assert {"euclidean", "lmnn"} <= compared["errors"].keys()


def fits_in_the_window_with_no_compiling() -> None:
    compiled = kernels()
    wine(HOME / "program/pythonw.exe", ROOT / "tests/installed.py", on_windows(SITE))
    assert kernels() == compiled


def says_how_to_add_the_encoders() -> None:
    lines = (f"Is parcel {number} still on its way to me?,{'ab'[number % 2]}\n" for number in range(20))
    (DOCUMENTS / "mail.csv").write_text("body,kind\n" + "".join(lines))
    refusal = wine("cmd", "/c", "lmnn", "fit", "mail.csv", "--role", "body=text", status=2)
    assert "lmnn-add encoders" in refusal.stderr
    assert "dask|encoders" in wine("cmd", "/c", "lmnn-add", "--help").stdout


def opens_a_saved_file_and_is_not_replaced_while_open() -> None:
    # Wine 8 heeds only the machine's file types, where Windows adds the user's to them.
    types = registry(r"HKCU\Software\Classes").replace("HKEY_CURRENT_USER", "HKEY_LOCAL_MACHINE")
    (DRIVE / "key.reg").write_text(types, "utf-16", newline="\r\n")
    wine("reg", "import", r"C:\key.reg")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        subprocess.run(
            [os.environ["WINE"], "start", on_windows(DOCUMENTS / "vin rosé.lmnn")], **quiet, check=True
        )
        deadline = time.monotonic() + 300
        while not any("vin ros" in path.read_text() for path in DRIVE.glob("users/*/AppData/*/lmnn*/*.ini")):
            assert time.monotonic() < deadline, "it never came among the recent files"
            time.sleep(1)
        install(SETUP, status=2)
        assert (SITE / "lmnn_core" / "version.py").exists()
    finally:
        subprocess.run([os.environ["WINESERVER"], "--kill"])  # ends the programs of this prefix alone
        subprocess.run([os.environ["WINESERVER"], "--wait"])


def uninstalls_all_but_the_users_files() -> None:
    documents = sorted(DOCUMENTS.rglob("*"))
    path = f"{on_windows(HOME / 'commands')};{LONG_PATH}"
    wine("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", path, "/f")
    wine(UNINSTALLER, "/S")
    subprocess.run([os.environ["WINESERVER"], "--wait"], check=True)  # it goes on from a copy of itself
    assert list(HOME.iterdir()) == [HOME / "my notes.txt"]
    assert sorted(DOCUMENTS.rglob("*")) == documents
    assert not shortcuts()
    assert not list(DRIVE.rglob("*.nbc"))
    assert "lmnn" not in registry(r"HKCU\Software\Classes").lower()
    wine("reg", "query", APP_KEY, status=1)
    assert users_path() == LONG_PATH


CHECKS: list[Callable[[], None]] = [
    refuses_to_take_over_the_users_folder,
    installs_into_a_path_with_a_space_and_an_accent,
    upgrades_in_place,
    has_a_start_menu_entry_with_an_icon_and_no_console,
    fits_classes_and_a_number_with_no_compiling,
    runs_auto_on_two_cores_with_no_compiling,
    compares_in_two_processes,
    fits_in_the_window_with_no_compiling,
    says_how_to_add_the_encoders,
    opens_a_saved_file_and_is_not_replaced_while_open,
    uninstalls_all_but_the_users_files,
]

if __name__ == "__main__":
    DOCUMENTS.mkdir()
    (DOCUMENTS / "numpy.py").write_text("raise SystemExit('The installed Python is not isolated.')")
    for check in CHECKS:
        start = time.monotonic()
        check()
        print(f"It {check.__name__.replace('_', ' ')} ({time.monotonic() - start:.0f} s).", flush=True)
