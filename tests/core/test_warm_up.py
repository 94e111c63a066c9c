import subprocess
import sys

from lmnn_core import warm_up


def test_the_warm_up_loads_every_kernel_of_a_first_fit_and_what_follows_it():
    script = """
from lmnn_core import warm_up
warm_up.warm_up()
warm_up.warm_up_the_rest()

from lmnn_core.analysis.timeline_scan import compute_timeline
from lmnn_core.data.loading import load_dataset
from lmnn_core.geometry.compute.kernel import KernelCache
from lmnn_core.run import presets
from lmnn_core.run.assessing import assessed
from lmnn_core.run.experiment import FitRequest, run_fit
late, load = [], KernelCache.load_overload
KernelCache.load_overload = lambda cache, *given: late.append((cache, given[0])) or load(cache, *given)
for name in ("wine", "balance", "stripes"):
    dataset = load_dataset(f"sample:{name}")
    compute_timeline(assessed(run_fit(FitRequest(dataset, presets.recommended(dataset)))))
assert not late, late
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert not ended.returncode, ended.stderr


def test_an_installation_is_compiled_once(monkeypatch, tmp_path, capsys):
    calls = []
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(warm_up, "warm_up", lambda: calls.append("fit"))
    monkeypatch.setattr(warm_up, "warm_up_the_rest", lambda: calls.append("rest"))
    warm_up.compile_once()
    warm_up.compile_once()
    assert calls == ["fit", "rest"]
    assert capsys.readouterr().err.count("Compiling") == 1
    monkeypatch.setattr(warm_up, "version", lambda _: "a later one")
    warm_up.compile_once()
    assert calls == ["fit", "rest"] * 2
