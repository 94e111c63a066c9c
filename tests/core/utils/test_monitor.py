from types import SimpleNamespace

from lmnn_core.utils import monitor
from lmnn_core.utils.monitor import Monitor


def test_the_time_left_follows_the_pace_of_each_piece_of_work(monkeypatch):
    clock, steps = iter([100, 100.5, 130, 140, 150, 160]), []
    monkeypatch.setattr(monitor, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    timed = Monitor(steps.append).timed()
    for fraction in (0, 0.1, 0.25, None, 0.5, 0.75):
        timed.step("Working", fraction)
    assert [step.seconds_left for step in steps] == [None, None, 90, None, None, 10]
    assert [steps[0].caption, steps[2].caption] == ["Working", "Working, about 2 min left"]
