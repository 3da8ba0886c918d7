from concurrent.futures import ThreadPoolExecutor

import pytest

from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.model import User
from crossver_workers.sandbox.interface import MIB, REPORTS, Caps, File
from tests.workers.sandbox.runtimes import also_on_vm, and_on_vm, bubblewrap_only, everywhere, on

pytestmark = pytest.mark.real

SMALL = Caps(memory=64 * MIB, processes=64, disk=16 * MIB)


def compiled(code: str) -> dict:
    """For a plan whose command starts with `cc main.c`."""
    names = ("fcntl", "pthread", "stdio", "stdlib", "string", "sys/mman", "sys/mount", "sys/shm", "unistd")
    headers = "".join(f"#include <{name}.h>\n" for name in names)
    source = f"#define _GNU_SOURCE\n{headers}#define MIB (1 << 20)\n{code}"
    return {"files": (File("/case/main.c", source.encode()),), "caps": Caps(memory=128 * MIB, disk=16 * MIB)}


@pytest.mark.parametrize("loop", ["trap '' TERM INT HUP; while :; do :; done", "kill -STOP $$"])
@pytest.mark.smoke
def test_a_script_that_never_ends_runs_out_of_time_and_keeps_its_output(run, loop):
    capture = run(f"echo before; {loop}", seconds=1)
    assert (capture.exit_code, capture.stdout, capture.limits_hit) == (None, b"before\n", (Limit.TIME,))


def test_closing_its_output_does_not_end_a_script(run):
    assert run("exec >&- 2>&-; sleep 0.2; exit 7").exit_code == 7


@also_on_vm
def test_a_stage_replaces_the_time_left(run):
    begin = f": > {REPORTS}/begun; sleep"
    assert run(f"{begin} 2", User.ROOT, seconds=1.5, stages={"begun": 60}).exit_code == 0
    assert run(f"{begin} 30", User.ROOT, seconds=60, stages={"begun": 0.1}).limits_hit == (Limit.TIME,)


@pytest.mark.parametrize(
    ("bench", "user"),
    [
        ("bwrap", User.TESTER),
        ("bwrap", User.ROOT),
        ("podman", User.ROOT),
        ("docker", User.TESTER),
        ("dockerd", User.ROOT),
    ],
    indirect=["bench"],
)
def test_thousands_of_processes_are_refused_at_the_cap(run, user):
    capture = run("exec sh -c 'for n in $(seq 3000); do sleep 600 & echo $n; done'", user)
    assert 500 < int(capture.stdout.split()[-1]) < 512
    assert b"Cannot fork" in capture.stderr
    assert (capture.exit_code, capture.limits_hit) == (2, (Limit.PROCESSES,))


@also_on_vm
def test_changing_user_gives_no_more_processes(run):
    start = "setpriv --reuid $id sh -c 'for n in $(seq 40); do sleep 600 & echo; done'"
    capture = run(f"for id in 1 2; do {start}; done", User.ROOT, caps=SMALL)
    assert 40 < len(capture.stdout) < 64


def test_cells_do_not_share_the_cap_on_processes(run):
    with ThreadPoolExecutor(4) as pool:
        captures = pool.map(lambda _: run("for n in {1..40}; do sleep 1 & done; wait", caps=SMALL), range(4))
    assert {(capture.exit_code, capture.stderr, capture.limits_hit) for capture in captures} == {(0, b"", ())}


def test_writing_gigabytes_fails_at_the_cap(run):
    capture = run("head -c 3G /dev/zero > big; stat -c %s big")
    assert 500 * MIB < int(capture.stdout) <= 512 * MIB
    assert b"No space left on device" in capture.stderr
    assert capture.limits_hit == (Limit.DISK,)


@bubblewrap_only
def test_every_writable_place_shares_one_cap(run):
    places = "/case /tmp /var/tmp /dev/shm /dev /etc /run"
    capture = run(f"for p in {places}; do head -c 7M /dev/zero > $p/big && echo $p; done", User.ROOT, caps=SMALL)
    assert (capture.stdout.split(), capture.limits_hit) == ([b"/case", b"/tmp"], (Limit.DISK,))


@on("podman", "dockerd")
def test_a_container_that_writes_too_much_to_the_engines_disk_is_ended(run):
    capture = run("head -c 20M /dev/zero > /etc/big; echo written; sleep 600", User.ROOT, caps=SMALL)
    assert (capture.exit_code, capture.stdout, capture.limits_hit) == (137, b"written\n", (Limit.DISK,))


@on("podman", "dockerd")
def test_each_place_that_tester_may_fill_is_capped_in_a_container(run):
    capture = run("for p in /tmp /var/tmp /dev/shm; do head -c 17M /dev/zero > $p/big; du -m $p/big; done", caps=SMALL)
    assert (capture.stdout.split()[::2], capture.limits_hit) == ([b"16"] * 3, (Limit.DISK,))


@on("podman", "dockerd")
def test_a_script_that_kills_its_watcher_still_runs_out_of_time(run):
    capture = run("kill -9 -1; echo alone; sleep 600", seconds=1)
    assert (capture.exit_code, capture.stdout, capture.limits_hit) == (None, b"alone\n", (Limit.TIME,))


@bubblewrap_only
def test_empty_files_are_capped_too(run):
    capture = run("for n in {1..100000}; do : > $n || exit 9; done")
    assert (capture.exit_code, capture.limits_hit) == (9, (Limit.DISK,))


@bubblewrap_only
def test_not_even_a_clusters_root_can_enlarge_the_disk(run):
    code = 'int main() { if (mount("", "/case", "", MS_REMOUNT | MS_NOSUID | MS_NODEV, "size=1g")) perror("mount"); }'
    capture = run("cc main.c && ./a.out; df -m --output=size /case", User.ROOT, hosts_cluster=True, **compiled(code))
    assert (capture.stderr, capture.stdout.split()[-1]) == (b"mount: Operation not permitted\n", b"16")


@and_on_vm
def test_reports_come_back_from_a_full_disk_and_a_cell_out_of_time(run):
    capture = run(f"head -c 20M /dev/zero > big; echo kept > {REPORTS}/note; sleep 600", User.ROOT, 2, caps=SMALL)
    assert (capture.reports, capture.limits_hit) == ({"note": b"kept\n"}, (Limit.TIME, Limit.DISK))


@everywhere
def test_taking_gigabytes_of_memory_ends_the_cell(run):
    capture = run("echo before; head -c 3G /dev/zero | tail; echo after")
    assert (capture.exit_code, capture.stdout, capture.limits_hit) == (None, b"before\n", (Limit.MEMORY,))


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("int main() { fork(); fork(); memset(malloc(50 * MIB), 1, 50 * MIB); pause(); }", id="forks"),
        pytest.param('int main() { fallocate(memfd_create("m", 0), 0, 0, 200 * MIB); pause(); }', id="memfd"),
        pytest.param(
            "int main() { for (int n = 0; n < 20; n++) {"
            " void *p = shmat(shmget(IPC_PRIVATE, 10 * MIB, 0600), 0, 0); memset(p, 1, 10 * MIB); shmdt(p); }"
            " pause(); }",
            id="segments",
        ),
        pytest.param(
            "void *take(void *_) { usleep(200000); memset(malloc(200 * MIB), 1, 200 * MIB); pause(); }"
            "int main() { pthread_t t; pthread_create(&t, 0, take, 0); pthread_exit(0); }",
            id="thread",
        ),
    ],
)
def test_memory_is_added_up_wherever_it_is(run, code, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    capture = run("cc main.c && echo built && ./a.out", seconds=30, **compiled(code))
    assert (capture.stdout, capture.limits_hit) == (b"built\n", (Limit.MEMORY,))
    assert list(tmp_path.iterdir()) == []


def test_memory_that_forks_share_counts_once(run):
    code = "int main() { memset(malloc(50 * MIB), 1, 50 * MIB); fork(); fork(); fork(); sleep(1); }"
    capture = run("cc main.c && ./a.out", **compiled(code))
    assert (capture.exit_code, capture.limits_hit) == (0, ())


@bubblewrap_only
def test_a_crowd_of_busy_processes_gives_way_to_the_watcher(run):
    capture = run("for n in {1..80}; do while :; do :; done & done; until (( $(nice) )); do :; done")
    assert (capture.exit_code, capture.limits_hit) == (0, ())


def test_printing_a_gigabyte_keeps_the_start_and_the_exit_code(run):
    capture = run("echo first; head -c 1G /dev/zero; echo last >&2; exit 5", seconds=600)
    assert capture.stdout == b"first\n".ljust(MIB, b"\0")
    assert (capture.exit_code, capture.stderr, capture.limits_hit) == (5, b"last\n", (Limit.OUTPUT,))


def test_printing_for_ever_runs_out_of_time(run):
    capture = run("yes >&2", seconds=2)
    assert (capture.stderr, capture.limits_hit) == (b"y\n" * (MIB // 2), (Limit.TIME, Limit.OUTPUT))


def test_output_of_exactly_the_cap_is_whole(run):
    capture = run("head -c 1M /dev/zero")
    assert (len(capture.stdout), capture.limits_hit) == (MIB, ())


@also_on_vm
def test_a_long_report_is_cut(run):
    capture = run(f"truncate -s 1T {REPORTS}/long", User.ROOT)
    assert (len(capture.reports["long"]), capture.limits_hit) == (MIB, (Limit.OUTPUT,))


@also_on_vm
def test_nul_and_invalid_utf8_come_back_as_they_are(run):
    capture = run(r"printf 'a\0b\377'; printf '\303(' >&2")
    assert (capture.stdout, capture.stderr) == (b"a\0b\xff", b"\xc3(")
