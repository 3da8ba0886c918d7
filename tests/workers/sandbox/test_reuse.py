"""A keeper runs one cell after another, and nothing of one may reach the next."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.model import User
from crossver_workers.sandbox.bubblewrap import Bubblewrap
from crossver_workers.sandbox.interface import MIB, REPORTS, Caps, File
from tests.workers.sandbox.processes import alive, ancestors, children, marked, new_mark, sleeping, until
from tests.workers.sandbox.runtimes import bubblewrap_only
from tests.workers.sandbox.test_isolation import POWERS

pytestmark = [pytest.mark.real, bubblewrap_only]

# It takes all that it can of what the kernel counts for each user, and says how much that was.
TAKE_ALL = File(
    "/case/main.c",
    b"""
    #include <fcntl.h>
    #include <mqueue.h>
    #include <signal.h>
    #include <stdio.h>
    #include <sys/shm.h>
    #include <time.h>
    #include <unistd.h>
    int main() {
        int queues = 0, locked = 0, timers = 0, forks = 0;
        char name[9];
        timer_t timer;
        while (sprintf(name, "/%d", queues), queues < 3 && mq_open(name, O_CREAT | O_EXCL, 0600, 0) >= 0) queues++;
        while (locked < 99 && !shmctl(shmget(IPC_PRIVATE, 16384, 0600), SHM_LOCK, 0)) locked++;
        while (timers < 9999 && !timer_create(CLOCK_MONOTONIC, 0, &timer)) timers++;
        for (int pid; forks < 999 && (pid = fork()) >= 0; forks++) if (!pid) pause();
        printf("%d queues, %d locked, %d timers, %d forks\\n", queues, locked, timers, forks);
    }
    """,
)
LEAVE = f"""
    for place in /case /tmp /var/tmp /dev/shm /dev /etc {REPORTS}; do echo left > $place/left; done
    ipcmk -Q; ipcmk -S 1; ipcmk -M 4096; exec 9<>/dev/ptmx; echo > /dev/tcp/127.0.0.1/1
    hostname left; mount -t tmpfs left /mnt; ip link add left type bridge; ip address add 10.1.1.1 dev lo
    renice -n 9 -u $UID; prlimit --pid 1 --nofile=9; echo 999 > /proc/1/oom_score_adj
"""
LOOK = f"""
    echo $$; sh -c 'echo $$'; ls /proc/$$/fd /proc/1/fd; ps -e -o pid,ppid,user,ni,comm; id; umask; env; hostname
    find /case /tmp /var/tmp /dev /etc /run -maxdepth 3 -name left 2>&-
    ls /dev/pts {REPORTS}; stat -c %i /case /tmp
    df -i /case; cut -d ' ' -f 4-6 /proc/self/mountinfo; ipcs; ipcmk -Q; ip -brief address; grep Tcp: /proc/net/snmp
    cat /proc/self/{{limits,oom_score_adj,uid_map}}; grep -E '^(Cap|Sig[BI]|Sec|Groups)' /proc/self/status
    unshare --user true
"""


class Keeper:
    """Runs cells one after another in a sandbox of their own, which therefore needs only one keeper."""

    def __init__(self, sandbox, plan):
        self.sandbox, self.plan = sandbox, plan
        before = set(children(os.getpid()))
        sandbox.run(plan(""), threading.Event())
        (self.launcher,) = set(children(os.getpid())) - before
        (self.pid,) = children(self.launcher)

    def run(self, *args, **more):
        capture = self.sandbox.run(self.plan(*args, **more), threading.Event())
        assert children(self.launcher) == [self.pid]
        return capture


@pytest.fixture
def keeper(plan):
    with closing(Bubblewrap()) as sandbox:
        yield Keeper(sandbox, plan)


@pytest.mark.parametrize("power", POWERS.values(), ids=POWERS)
@pytest.mark.smoke
def test_a_cell_finds_what_the_first_of_a_keeper_would(keeper, plan, power):
    with closing(Bubblewrap()) as fresh:
        first = fresh.run(plan(LOOK, **power), threading.Event())
    assert first.stdout.startswith(b"2\n3\n")
    assert first.stderr == b"unshare: unshare failed: No space left on device\n"
    for before in POWERS.values():
        mark = new_mark()
        left = keeper.run(f"{LEAVE} setsid sleep {mark} & cat /tmp/left", **before, caps=Caps(processes=32))
        assert (left.stdout.endswith(b"left\n"), marked(mark)) == (True, [])
        assert keeper.run(LOOK, **power) == first


@pytest.mark.parametrize("user", User)
def test_what_a_cell_used_up_does_not_count_against_the_next(keeper, user):
    program = File("/case/take", keeper.run("cc main.c && cat a.out", files=(TAKE_ALL,)).stdout, 0o755)
    for processes in (32, 64, 64, 32):
        taken = keeper.run("exec ./take", user, files=(program,), caps=Caps(processes=processes))
        # The other four are the keeper, the two of bubblewrap, and the program.
        assert taken.stdout.decode() == f"3 queues, 4 locked, 2048 timers, {processes - 4} forks\n"


def test_a_cap_that_one_cell_hit_is_not_held_against_the_next(keeper):
    small = Caps(memory=32 * MIB, disk=MIB, output=100)
    hit = keeper.run("seq 99; head -c 2M /dev/zero > big; head -c 200M /dev/zero | tail", caps=small)
    assert set(hit.limits_hit) == {Limit.OUTPUT, Limit.DISK, Limit.MEMORY}
    assert keeper.run("sleep 600", seconds=0.1).limits_hit == (Limit.TIME,)
    after = keeper.run("head -c 2M /dev/zero > big && sleep 0.2 && echo done")
    assert (after.exit_code, after.stdout, after.stderr, after.limits_hit) == (0, b"done\n", b"", ())


def test_an_idle_keeper_holds_nothing_of_its_cells(keeper):
    process = Path(f"/proc/{keeper.pid}")
    for power in POWERS.values():
        keeper.run(LEAVE, **power)
    until(lambda: len(os.listdir(process / "task")) == 1 and len(os.listdir(process / "fd")) == 3)
    assert children(keeper.pid) == []
    assert (process / "mountinfo").read_text() == Path("/proc/self/mountinfo").read_text()


def test_a_keeper_that_was_killed_while_idle_costs_no_cell(keeper, plan):
    os.kill(keeper.pid, signal.SIGKILL)
    until(lambda: not alive(keeper.pid))
    assert keeper.sandbox.run(plan("echo next"), threading.Event()).stdout == b"next\n"


def test_a_keeper_ends_with_a_cell_that_failed(keeper, plan):
    with pytest.raises(SandboxError, match="/bin/absent"):
        keeper.sandbox.run(replace(plan(""), argv=("/bin/absent",)), threading.Event())
    until(lambda: not alive(keeper.pid))


def test_closing_the_sandbox_leaves_not_even_a_zombie_of_its_keepers(keeper):
    keeper.sandbox.close()
    assert not Path(f"/proc/{keeper.pid}").exists()


def test_cells_that_run_at_once_have_a_keeper_each(keeper, plan):
    marks, stop = [new_mark(), new_mark()], threading.Event()
    with ThreadPoolExecutor(2) as pool:
        try:
            for mark in marks:
                pool.submit(keeper.sandbox.run, plan(f"sleep {mark}"), stop)
            until(lambda: all(map(sleeping, marks)))
            assert len({ancestors(sleeping(mark)[0], below=keeper.launcher)[-1] for mark in marks}) == 2
        finally:
            stop.set()
