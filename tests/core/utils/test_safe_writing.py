import errno
import gc
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lmnn_core import load_model
from lmnn_core.export import formats as exports
from lmnn_core.export.predictions import apply_to_file
from lmnn_core.project.file import open_project, save_project
from lmnn_core.project.project import Project, sources_of
from lmnn_core.run import experiment
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.safe_writing import check_not_input, write_bytes
from waiting import wait_until

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
WRITERS = {
    "run.lmnn": lambda run, path, monitor: save_project(Project.of_run(run), path, monitor),
    "metric.npz": exports.export_metric,
    "metric.mat": exports.export_metric,
    "metric.xlsx": exports.export_metric,
    "rows.csv": lambda run, path, monitor: exports.export_table(run, "rows", path, monitor),
    "report.html": lambda run, path, monitor: exports.export_report(run, None, path, monitor),
    "applied.csv": lambda run, path, monitor: apply_to_file(run, "sample:iris", path, monitor=monitor),
}


@pytest.fixture(params=WRITERS)
def writing(request, iris, tmp_path):
    """Writes over an earlier file, which has to be all that is left when the test ends."""
    path = tmp_path / request.param
    WRITERS[path.name](iris, path, SILENT)
    path.write_bytes(b"earlier")
    yield lambda monitor=SILENT: WRITERS[path.name](iris, path, monitor)
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]


@contextmanager
def room_for(size):
    """Writes beyond this size fail, for root too, as they do on a full disk."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def ordinary_user():
    """Permissions don't bind root."""
    is_root = os.geteuid() == 0
    if is_root:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)


@posix_only
@pytest.mark.filterwarnings("ignore:unclosed file:ResourceWarning")  # XlsxWriter's scratch files
def test_a_disk_that_fills_part_way(writing):
    with pytest.raises(InputError, match=r"could not be written.*unchanged"), room_for(1500):
        writing()
    gc.collect()


def test_a_disk_that_reports_being_full_only_at_the_end(writing, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left on device"):
        writing()


def test_stop(writing):
    with pytest.raises(Cancelled):
        writing(Monitor(should_stop=lambda: True))


@posix_only
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_folder_or_file(iris, folder_mode, file_mode):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.lmnn")
        path.write_bytes(b"earlier")
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        with pytest.raises(InputError, match=r"Permission denied|read-only"), ordinary_user():
            save_project(Project.of_run(iris), path)
        assert path.read_bytes() == b"earlier"


def test_a_kill_in_the_middle_of_a_save(iris, saved):
    path = saved(iris)
    script = """
import sys, numpy
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.utils.monitor import Monitor
from lmnn_core.settings import FitSettings
from lmnn_core.project.file import Project, save_project

def wait_half_way(step):
    if step.fraction and step.fraction > 0.6:
        print("half way", flush=True)
        sys.stdin.read()

dataset = dataset_from_arrays(numpy.ones((300_000, 2)), numpy.arange(300_000) % 2)
save_project(Project(dataset, FitSettings()), sys.argv[1], Monitor(wait_half_way))
"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=pipe, stdout=pipe, text=True) as child:
        assert child.stdout.readline() == "half way\n"
        (draft,) = path.parent.glob("*.part")
        assert draft.stat().st_size > 0
        child.kill()
    wait_until(lambda: not draft.exists())
    assert open_project(path).run().solution.certificate == iris.solution.certificate


@posix_only
def test_links_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    write_bytes(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_no_command_overwrites_its_input(awkward, awkward_file, saved, lmnn, tmp_path, monkeypatch):
    run, new, alias = saved(awkward), tmp_path / "new.csv", tmp_path / "alias.csv"
    new.write_bytes(awkward_file.read_bytes())
    alias.hardlink_to(new)
    before = [path.read_bytes() for path in (run, new, awkward_file)]
    monkeypatch.chdir(tmp_path)
    for words in (
        ("fit", new, "--out", "new.csv"),
        ("fit", awkward_file, "--test", new, "--out", new),
        ("fit", run, "--out", run),
        ("apply", run, new, "--out", "./new.csv"),
        ("apply", run, new, "--out", alias),
        ("apply", run, new, "--out", run),
        ("apply", run, new, "--out", awkward_file),
        ("export", run, run),
        ("export", run, awkward_file),
    ):
        assert "is one of the inputs" in lmnn(*words, status=2).stderr
    assert [path.read_bytes() for path in (run, new, awkward_file)] == before


@pytest.mark.parametrize(
    ("out", "cause"), [("absent/run.lmnn", "no folder"), (".", "is a folder"), ("run.csv", "end in .lmnn")]
)
def test_a_bad_output_is_refused_before_the_fit(lmnn, tmp_path, monkeypatch, out, cause):
    monkeypatch.setattr(experiment, "run_fit", lambda *_: pytest.fail("the fit was begun"))
    assert cause in lmnn("fit", "sample:iris", "--out", tmp_path / out, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_fit_is_printed_even_if_the_disk_fills_before_it_is_saved(lmnn, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    outcome = lmnn("fit", "sample:iris", "--out", tmp_path / "run.lmnn", "--json", status=2)
    assert '"status": "optimal"' in outcome.stdout
    assert "No space left" in outcome.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("since", ["nothing", "moved", "moved and renamed", "moved and changed"])
def test_no_output_replaces_a_file_that_the_run_read(lmnn, tmp_path, since):
    folder = tmp_path / "study"
    folder.mkdir()
    rows = [f"s{row},{row * 7 % 13}.5,{row * 5 % 11}.25" for row in range(30)]
    inputs = {
        "table.csv": ["id,x,y", *rows[:20]],
        "test.csv": ["id,x,y", *rows[20:]],
        "labels.csv": ["id,class", *(f"s{row},{'ab'[row % 2]}" for row in range(30))],
        "edits.csv": ["row,class", "3,a"],
        "matrix.csv": ["2,0", "0,1"],
    }
    for name, lines in inputs.items():
        (folder / name).write_text("\n".join(lines))
    table, test, labels, edits, matrix = (folder / name for name in inputs)
    words = "--test", test, "--labels", labels, "--edits", edits, "--metric", matrix, "--jobs", 1
    lmnn("fit", table, *words, "--out", folder / "run.lmnn")
    (tmp_path / "new.csv").write_text("x,y\n1,2\n3,4")
    folder = folder if since == "nothing" else folder.rename(tmp_path / "elsewhere")

    for path in (folder / name for name in inputs):
        if since == "moved and renamed":
            path = path.rename(path.with_stem(f"{path.stem} 2"))
        elif since == "moved and changed":
            path.write_text(path.read_text() + "\n")
        before = path.read_bytes()
        for command in (
            ("export", folder / "run.lmnn", path),
            ("export", folder / "run.lmnn", path, "--table", "corrected"),
            ("apply", folder / "run.lmnn", tmp_path / "new.csv", "--out", path),
        ):
            assert "is one of the inputs" in lmnn(*command, status=2).stderr
        with pytest.raises(InputError, match="is one of the inputs"):
            load_model(folder / "run.lmnn").save(path)
        assert path.read_bytes() == before
    for _ in range(2):  # an earlier output is no input
        lmnn("export", folder / "run.lmnn", folder / "M.csv")


def test_no_output_replaces_a_picture_of_the_table(iris, tmp_path):
    paths = np.array([f"cats/{row}.png" for row in range(150)], object)
    dataset = replace(
        iris.data.dataset,
        source=str(tmp_path),
        is_folder=True,
        notes={"file": paths},
        thumbnails={"file": paths},
    )
    (tmp_path / "cats").mkdir()
    for name in ("cats/7.png", "cats/figure.png"):
        (tmp_path / name).touch()
    check_not_input(tmp_path / "cats/figure.png", sources_of(dataset))
    with pytest.raises(InputError, match="is one of the inputs"):
        check_not_input(tmp_path / "cats/7.png", sources_of(dataset))


def test_only_force_replaces_work_that_the_window_saved(iris, lmnn, tmp_path, monkeypatch):
    path = tmp_path / "work.lmnn"
    save_project(replace(Project.of_run(iris), view={"tab": "Rows"}), path)
    before = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(experiment, "run_fit", lambda *_: pytest.fail("the fit was begun"))
        assert "--force" in lmnn("fit", "sample:iris", "--out", path, status=2).stderr
    with pytest.raises(InputError, match="saved from the window"):
        load_model(path).save(path)
    assert path.read_bytes() == before
    lmnn("fit", "sample:iris", "--out", path, "--force", "--jobs", 1)
    assert not open_project(path).view
    load_model(path).save(path)  # what a command saved needs none
