import multiprocessing
import threading
from contextlib import ExitStack
from tempfile import TemporaryFile

import pytest

from crossver.app.worker.measuring_lock import MeasuringLock
from crossver.domain.errors import StoppedError
from tests.support.servers import wait_until

AT_ONCE = threading.Event()
AT_ONCE.set()


def can_enter(way):
    try:
        with way(AT_ONCE):
            return True
    except StoppedError:
        return False


@pytest.fixture
def file():
    with TemporaryFile() as opened:
        yield opened


@pytest.mark.parametrize("forks", [False, True])
def test_a_cell_is_alone_once_the_others_have_ended_and_none_starts_meanwhile(file, forks):
    lock = MeasuringLock(file if forks else None)
    inside, leave = multiprocessing.Event(), multiprocessing.Event()

    def measure_alone():
        with (MeasuringLock(file) if forks else lock).alone(leave):
            inside.set()
            leave.wait()

    other = (multiprocessing.get_context("fork").Process if forks else threading.Thread)(target=measure_alone)
    with ExitStack() as stack:
        stack.callback(lambda: (leave.set(), other.join()))
        with lock.shared(AT_ONCE):
            assert can_enter(lock.shared)
            other.start()
            wait_until(lambda: not can_enter(lock.shared))
            assert not inside.is_set()
        wait_until(inside.is_set)
        assert (can_enter(lock.shared), can_enter(lock.alone)) == (False, False)
    assert (can_enter(lock.shared), can_enter(lock.alone)) == (True, True)
