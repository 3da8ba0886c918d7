"""Each sandbox tells what its host did to a cell."""

import multiprocessing
import os
import re
from contextlib import contextmanager

import pytest

from crossver.domain.reproducers.model import User
from crossver_workers import runtimes
from crossver_workers.sandbox.interface import REPORTS
from crossver_workers.sandbox.lost_time import FIRST_STAGE
from tests.support.hosts import limit_cpu_time, pause_tree
from tests.workers.sandbox.processes import new_mark, sleeping, until
from tests.workers.sandbox.runtimes import not_on_vm, on

pytestmark = pytest.mark.real


@contextmanager
def forked(work):
    """Yields the id of a process that does the work, and a function that waits for its result."""
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(work()))
    child.start()
    theirs.close()
    try:
        yield child.pid, ours.recv
    finally:
        child.join()


@not_on_vm
def test_a_pause_is_lost_time_in_its_stage(run):
    mark = new_mark()
    code = f": >{REPORTS}/begun; sleep 2; sleep {mark}"
    with forked(lambda: run(code, User.ROOT, stages={"begun": 6})) as (pid, result):
        until(lambda: sleeping(mark))
        pause_tree(pid, 4)
        lost = result().lost
    assert lost["begun"] > 3 > lost[FIRST_STAGE]


@not_on_vm
def test_a_cell_loses_only_the_cpu_time_that_others_took(run):
    """Its own loops fill every core, so it loses nothing on a quiet machine, and most of its time on a busy one."""
    cores = len(os.sched_getaffinity(0))
    loops = f"for i in $(seq {4 * cores}); do while ((SECONDS < 5)); do :; done & done; wait"
    capture = run(f"TIMEFORMAT='%R %U %S'; time {{ {loops}; }}")
    elapsed, user, system = map(float, re.findall(rb"[\d.]+", capture.stderr))
    assert capture.lost[FIRST_STAGE] == pytest.approx(elapsed - (user + system) / cores, abs=elapsed / 2.5)


@on("bwrap", "podman")
def test_a_hard_limit_that_reaches_a_cell_is_named(bench, plan):
    """A daemon does not inherit its client's limits."""

    def limited():
        limit_cpu_time()
        sandbox = runtimes.named(bench.runtime).sandbox
        capture = sandbox.run(plan("ulimit -t"), multiprocessing.Event())
        return capture.stdout, sandbox.lowered_limits["cpu"]

    with forked(limited) as (_, result):
        assert result() == (b"3600\n", 3600)
