"""What Windows does differently, simulated on any system."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest
from click.testing import CliRunner

from lmnn_core.cli import main
from lmnn_core.utils.terminal import command_line

AS_PYTHONW = "import sys; sys.stdin = sys.stdout = sys.stderr = None"
JOBS = """
from pathlib import Path
from lmnn_core.utils.terminal import supply_missing_streams
supply_missing_streams()
from lmnn_core.validation.jobs import in_processes
from lmnn_core.utils.monitor import SILENT

def chatter(*_):
    import sys
    return sys.stderr.write("50%")

Path("results").write_text(repr(list(in_processes(2, None, [(0, chatter)], SILENT))))
"""


def test_jobs_run_in_processes_that_start_without_streams(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AS_PYTHONW)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    environment.pop("PYTHONFAULTHANDLER", None)
    subprocess.run([sys.executable, "-c", JOBS], cwd=tmp_path, env=environment, check=True, timeout=300)
    assert (tmp_path / "results").read_text() == "[(0, 3)]"


def test_output_redirected_in_a_legacy_code_page_keeps_its_letters(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("μm,kind\n" + "1.5,a\n2.5,b\n3.25,a\n4.75,b\n" * 5, encoding="utf-8")
    runner = CliRunner(charset="cp1252")
    assert "μm".encode() in runner.invoke(main, ["inspect", str(path)], catch_exceptions=False).stdout_bytes
    assert "λ".encode() in runner.invoke(main, ["inspect", str(path), "--label", "λ"]).stderr_bytes


def test_a_command_runs_where_the_streams_are_missing_or_no_files():
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(None):
        main(["--version"], standalone_mode=False)
    assert "version" in output.getvalue()


@pytest.mark.parametrize(
    ("word", "spelling"),
    [
        (r"C:\data\t.csv", r"C:\data\t.csv"),
        ("tree's age=note", '"tree\'s age=note"'),
        ("-999", "-999"),
        ("cost in $", "'cost in $'"),
        ('5" pot', "'5\" pot'"),
    ],
)
def test_windows_gets_quotes_that_cmd_knows_too_unless_powershell_would_expand_them(word, spelling):
    assert command_line(["--role", word], for_windows=True) == f"--role {spelling}"
