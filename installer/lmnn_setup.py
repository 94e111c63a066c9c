"""The steps of installing that are taken by the installed Python, and the command `lmnn-add`."""

import subprocess
import sys
import winreg
from pathlib import Path

import click

_EXTRAS = Path(sys.prefix, "extras")
_COMMANDS = str(Path(sys.prefix).with_name("commands"))


@click.command()
@click.argument("extra", type=click.Choice(sorted(path.stem for path in _EXTRAS.glob("*.txt"))))
def add_extra(extra: str) -> None:
    """Download an extra into LMNN Explorer: encoders for sentences and pictures, or dask for a cluster."""
    pip = [sys.executable, "-m", "pip", "install", "--no-user", "--no-warn-script-location"]
    wanted = ["--requirement", _EXTRAS / f"{extra}.txt", "--constraint", _EXTRAS / "pins"]
    if subprocess.call([*pip, "--disable-pip-version-check", "--only-binary", ":all:", *wanted]):
        raise click.ClickException(f"'{extra}' was not added, for the reason above. It needs the internet.")
    click.echo(f"'{extra}' was added. If LMNN Explorer is open, close it and start it again.")


def set_on_path(is_wanted: bool) -> None:
    """Edits the user's PATH, which NSIS would cut off after 1,024 characters."""
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        others = [each for each in path.split(";") if each.lower() != _COMMANDS.lower()] if path else []
        winreg.SetValueEx(key, "Path", 0, kind, ";".join([*others, _COMMANDS] if is_wanted else others))


def prepare() -> None:
    """Compiles the kernels, and by importing them the modules that a first launch needs."""
    import lmnn_core.cli
    import lmnn_core.warm_up
    import lmnn_gui.shell.launch
    import lmnn_gui.state.engine

    lmnn_gui.state.engine.import_libraries()
    lmnn_core.warm_up.compile_once()
    # Those of Auto and Compare too, whose time limits would otherwise be spent on compiling.
    for options in ({"feature_map": "blend"}, {"rule": "energy"}, {"rule": "per-class"}):
        lmnn_core.fit_file("sample:iris", test_share=0.3, **options)
