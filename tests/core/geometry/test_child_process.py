import os

import numpy as np
import psutil
import pytest

from lmnn_core.geometry.compute.child_process import ChildDied, child_process
from lmnn_core.utils.cleanup import lasting_folder
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor


def test_one_other_process_answers_every_call_and_then_ends():
    with child_process("os:getpid", SILENT) as call:
        first, second = call(), call()
    assert first == second != os.getpid()
    assert not psutil.pid_exists(first)


def test_no_launcher_stands_between_stop_and_the_process_that_works():
    with child_process("os:getppid", SILENT) as call:
        assert call() == os.getpid()


def test_arrays_larger_than_a_pipe_go_both_ways():
    numbers = np.arange(1e6)
    with child_process("numpy:negative", SILENT) as call:
        assert np.array_equal(call(numbers), -numbers)


def test_what_the_function_prints_does_not_spoil_its_answer():
    with child_process("os:write", SILENT) as call:
        assert call(1, b"chatter") == 7


@pytest.mark.parametrize(("function", "argument"), [("os:_exit", 1), ("math:sqrt", -1)])
def test_a_crash_or_an_exception_is_reported(function, argument):
    with pytest.raises(ChildDied), child_process(function, SILENT) as call:
        call(argument)


@pytest.mark.parametrize(
    ("function", "argument"), [("time:sleep", 3600), ("scipy.stats:rankdata", np.ones(10**6))]
)
def test_stop_ends_it_while_it_works_or_has_yet_to_read(function, argument):
    lasting_folder()  # starts the janitor, which stays
    before = set(psutil.Process().children())
    with pytest.raises(Cancelled), child_process(function, Monitor(should_stop=lambda: True)) as call:
        call(argument)
    assert set(psutil.Process().children()) <= before
