import threading
import time

from PySide6.QtCore import QTimer

from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Step


def until_stopped(value):
    def work(monitor):
        while not monitor.should_stop():
            time.sleep(0.001)
        monitor.report("late")
        return value

    return work


def raising(error):
    def work(monitor):
        raise error

    return work


def drain(qtbot, runner):
    qtbot.waitUntil(lambda: not runner.has_threads(), timeout=120_000)


def test_work_runs_elsewhere_and_callbacks_run_here_in_order(qtbot, runner):
    heard = []

    def work(monitor):
        monitor.report("partial")
        return threading.get_ident()

    def listen(value):
        heard.append((value, threading.get_ident()))

    runner.submit("a", work, listen, on_progress=listen)
    drain(qtbot, runner)
    here = threading.get_ident()
    assert heard[0] == ("partial", here)
    assert heard[1][0] != here
    assert heard[1][1] == here


def test_a_new_job_silences_the_earlier_one_of_its_channel_only(qtbot, runner):
    heard = []
    runner.submit("a", until_stopped("old"), heard.append, heard.append, heard.append)
    runner.submit("b", lambda monitor: "other", heard.append)
    runner.submit("a", lambda monitor: "new", heard.append)
    drain(qtbot, runner)
    assert sorted(heard) == ["new", "other"]


def test_stop_keeps_the_result_and_discard_drops_it(qtbot, runner):
    heard = []
    runner.submit("kept", until_stopped("kept"), heard.append)
    runner.submit("dropped", until_stopped("dropped"), heard.append)
    runner.stop("kept")
    runner.discard("dropped")
    assert runner.is_busy("kept")
    assert not runner.is_busy("dropped")
    drain(qtbot, runner)
    assert heard == ["kept"]
    assert not runner.is_busy()


def test_only_unexpected_failures_reach_the_exception_hook(qtbot, runner):
    errors = [InputError("bad"), Cancelled(), KeyError("bug")]
    heard = []
    with qtbot.captureExceptions() as hooked:
        for error in errors:
            runner.submit("a", raising(error), heard.append, heard.append)
            drain(qtbot, runner)
    assert heard == errors
    assert [error for _, error, _ in hooked] == errors[2:]


def test_a_flood_of_steps_is_thinned_and_partial_results_are_not(qtbot, runner):
    heard, meeting = [], threading.Barrier(2, timeout=60)

    def work(monitor):
        meeting.wait()
        for part in range(2):
            for count in range(500):
                monitor.step(str(count))
            monitor.report(part)
        meeting.wait()

    runner.submit("a", work, lambda result: None, on_progress=heard.append)
    qtbot.waitUntil(lambda: meeting.n_waiting == 1, timeout=120_000)
    meeting.wait()
    meeting.wait()
    drain(qtbot, runner)
    assert heard == [Step("499"), 0, Step("499"), 1]


def test_the_event_loop_runs_between_two_outcomes(qtbot, runner):
    heard, meeting = [], threading.Barrier(3, timeout=60)

    def take(_):
        heard.append("outcome")
        QTimer.singleShot(0, lambda: heard.append("the user"))  # posted like an input event

    for channel in "ab":
        runner.submit(channel, lambda _: meeting.wait(), take)
    qtbot.waitUntil(lambda: meeting.n_waiting == 2, timeout=120_000)
    meeting.wait()
    time.sleep(0.1)  # both end before the next turn
    drain(qtbot, runner)
    assert heard[:3] == ["outcome", "the user", "outcome"]


def test_closing_waits_for_a_job_that_had_yet_to_start(runner):
    done = []
    runner.submit("a", lambda _: done.append(True), print)
    runner.close()
    assert done == [True]


def test_a_closed_runner_takes_no_more_work(runner):
    runner.close()
    runner.submit("a", until_stopped(None), print)
    assert not runner.has_threads()


def test_only_a_job_that_nobody_awaits_is_told_to_abandon(qtbot, runner):
    abandoned = {}

    def work(name):
        def note(monitor):
            until_stopped(None)(monitor)
            abandoned[name] = monitor.should_abandon()

        return note

    runner.submit("a", work("outdated"), print)
    runner.submit("a", work("stopped"), lambda result: None)
    runner.submit("b", work("discarded"), print)
    runner.stop("a")
    runner.discard("b")
    drain(qtbot, runner)
    assert abandoned == {"outdated": True, "stopped": False, "discarded": True}


def test_jobs_wait_for_the_one_submitted_first(qtbot, runner):
    order = []
    runner.submit_first("imports", lambda: (time.sleep(0.05), order.append("first")))
    runner.submit("a", lambda monitor: order.append("second"), lambda result: None)
    drain(qtbot, runner)
    assert order == ["first", "second"]
