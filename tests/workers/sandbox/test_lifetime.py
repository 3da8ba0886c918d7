import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from crossver.domain.errors import SandboxError, StoppedError
from crossver_workers.image_roots import EngineRoot
from crossver_workers.sandbox.bubblewrap import Bubblewrap
from tests.workers.sandbox.processes import (
    alive,
    ancestors,
    children,
    in_its_container,
    marked,
    new_mark,
    sleeping,
    until,
)
from tests.workers.sandbox.runtimes import also_on_vm, bubblewrap_only, everywhere

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [
        ("echo 'bwrap: execvp /bin/bash: No such file or directory' >&2; exit 1", 1),
        ("exit 125", 125),
        ("exit 255", 255),
        ("kill -9 $$", 137),
        ("kill -9 0", 137),
        ("kill -9 1; exit 4", 4),
    ],
)
def test_any_end_of_a_script_is_its_exit_code(run, code, exit_code):
    assert run(code).exit_code == exit_code


@also_on_vm
def test_a_command_that_cannot_start_is_the_sandboxs_failure(bench, plan):
    with pytest.raises(SandboxError, match="/bin/absent"):
        bench.sandbox.run(replace(plan(""), argv=("/bin/absent",)), threading.Event())


@also_on_vm
def test_a_missing_root_is_the_sandboxs_failure(bench, plan, tmp_path):
    root = tmp_path / "abcdef" if bench.runtime in ("bwrap", "vm") else EngineRoot("abcdef" * 10)
    with pytest.raises(SandboxError, match="abcdef"):
        bench.sandbox.run(replace(plan(""), root=root), threading.Event())


@pytest.mark.smoke
def test_background_processes_end_with_the_script(run):
    mark = new_mark()
    capture = run(f"sleep {mark} & setsid nohup sleep {mark} & until (( $(pgrep -cx sleep) == 2 )); do :; done; echo 2")
    assert (capture.exit_code, capture.stdout, capture.limits_hit) == (0, b"2\n", ())
    assert marked(mark) == []


@everywhere
def test_stop_ends_a_cell_before_it_raises(bench, plan):
    mark, stop = new_mark(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        cell = pool.submit(bench.sandbox.run, plan(f"sleep {mark}", seconds=600), stop)
        until(lambda: sleeping(mark))
        stop.set()
        assert isinstance(cell.exception(timeout=30), StoppedError)
    assert marked(mark) == []


@everywhere
@pytest.mark.smoke
def test_killing_the_caller_leaves_no_process(bench):
    mark = new_mark()
    with subprocess.Popen([*bench.caller, "root", f"kill -9 -1; sleep {mark}"]) as caller:
        sleeper = until(lambda: sleeping(mark))[0]
        # A container's processes descend from its engine's monitor, and not from the caller.
        above = ancestors(sleeper, below=caller.pid) if bench.runtime == "bwrap" else in_its_container(sleeper)
        processes = [sleeper, *above, *children(caller.pid)]
        caller.kill()
    until(lambda: not any(map(alive, processes)))


@bubblewrap_only
@pytest.mark.parametrize("victim", [-1, -2, -3], ids=["launcher", "keeper", "bubblewrap"])
def test_a_sandbox_killed_from_outside_is_an_error_and_the_next_cell_runs(plan, victim):
    mark = new_mark()
    with closing(Bubblewrap()) as own, ThreadPoolExecutor(1) as pool:
        cell = pool.submit(own.run, plan(f"sleep {mark}"), threading.Event())
        pid = ancestors(until(lambda: sleeping(mark))[0], below=os.getpid())[victim]
        os.kill(pid, signal.SIGKILL)
        assert isinstance(cell.exception(), SandboxError)
        until(lambda: not marked(mark) and not alive(pid))
        assert own.run(plan("echo next"), threading.Event()).stdout == b"next\n"


def test_many_threads_each_get_their_own_answer_and_leak_nothing(bench, run):
    cells = range(100 if bench.runtime == "bwrap" else 6)
    run("")
    before = len(os.listdir("/proc/self/fd"))
    with ThreadPoolExecutor(16) as pool:
        captures = list(pool.map(lambda n: run(f"echo {n}; exit {n}"), cells))
    assert [(capture.exit_code, int(capture.stdout)) for capture in captures] == [(n, n) for n in cells]
    assert len(os.listdir("/proc/self/fd")) <= before


def test_a_forked_process_can_use_and_close_its_parents_sandbox(bench, run):
    def child():
        exit_code = run("exit 6").exit_code
        bench.sandbox.close()
        sys.exit(exit_code)

    run("")
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert (process.exitcode, run("exit 7").exit_code) == (6, 7)


def test_a_script_inherits_nothing_from_its_caller(bench):
    def disturb():
        os.umask(0o077)
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        for kind, soft in ((resource.RLIMIT_NOFILE, 99), (resource.RLIMIT_FSIZE, 10**9), (resource.RLIMIT_CPU, 99)):
            resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1]))

    look = "umask; ls /proc/$$/fd; env; cat /proc/self/limits; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"
    command = [*bench.caller, "tester", look]
    with open(os.devnull) as extra:
        disturbed = subprocess.check_output(command, preexec_fn=disturb, pass_fds=[extra.fileno()], text=True)
    assert disturbed == subprocess.check_output(command, text=True)
    assert disturbed.startswith("0022\n0\n1\n2\nPATH=/usr/bin\nPWD=/case\nLimit")
    standard_signals = (1 << 31) - 1
    assert [int(mask, 16) & standard_signals for mask in disturbed.split()[-3::2]] == [0, 0]
