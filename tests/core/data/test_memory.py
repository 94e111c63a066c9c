import sys

import psutil
import pytest
from click.testing import CliRunner

from lmnn_core.cli import main
from lmnn_core.data import limits


def lmnn(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "free", "start", "way_out"),
    [
        ("fit sample:wine", 10_000, "Preparing 178 rows of 13 features needs", "fewer rows or columns"),
        ("fit sample:wine", 40_000, "A fit of 178 rows and 13 features needs", "PCA"),
        (
            "assess sample:wine",
            10_000,
            "Cross-validating 178 rows of 3 classes needs",
            "fewer rows or classes",
        ),
    ],
)
def test_work_that_cannot_fit_is_refused_with_the_way_out(monkeypatch, line, free, start, way_out):
    monkeypatch.setattr(limits, "_NEGLIGIBLE_BYTES", 0)
    monkeypatch.setattr(limits, "free_bytes", lambda: free)
    result = lmnn(line)
    assert result.exit_code == 2
    assert start in result.stderr
    assert way_out in result.stderr


def test_a_sparse_file_is_refused_before_its_zeros_are_spelled_out(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "free_bytes", lambda: 2**30)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wide.svm").write_text("".join(f"{row % 2} {row + 1}:1\n" for row in range(9000)), "utf-8")
    message = lmnn("fit wide.svm").stderr
    assert "9,000 rows and 9,000 features, needs about 2.4 GB of memory, and 1.0 GB is free" in message


def test_memory_that_runs_out_anyway_gives_a_sentence(monkeypatch):
    monkeypatch.setattr("lmnn_core.run.experiment.learn", lambda *_: bytearray(2**62))
    result = lmnn("fit sample:wine")
    assert result.exit_code == 2
    assert "not enough memory" in result.stderr


def test_a_metric_outlasts_a_scoring_that_runs_out_of_memory(monkeypatch):
    monkeypatch.setattr("lmnn_core.run.experiment.measure_scores", lambda *_: bytearray(2**62))
    result = lmnn("fit sample:wine")
    assert "optimal" in result.stdout
    assert "Scoring was cut short" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_a_cap_on_the_address_space_counts(monkeypatch):
    assert 0 < limits.free_bytes() < psutil.virtual_memory().total + psutil.swap_memory().total
    cap = psutil.Process().memory_info().vms + 2**26
    monkeypatch.setattr("resource.getrlimit", lambda _: (cap, cap))
    assert limits.free_bytes() == pytest.approx(2**26, rel=0.5)
