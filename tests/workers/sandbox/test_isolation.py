import os
import select
import socket
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.reproducers.model import User
from crossver_workers import runtimes
from crossver_workers.id_mapping import ID_OF, id_range
from crossver_workers.sandbox.interface import REPORTS, File
from tests.workers.sandbox.processes import new_mark, sleeping, status_of, until
from tests.workers.sandbox.runtimes import also_on_vm, and_on_vm, bubblewrap_only, everywhere, not_on_vm

pytestmark = [pytest.mark.real, pytest.mark.smoke]

POWERS = {"tester": {"user": User.TESTER}, "root": {"user": User.ROOT}}
POWERS["cluster"] = {**POWERS["root"], "hosts_cluster": True}


def with_powers(*pairs: str):
    cases = [pytest.param(pair.split("-")[0], POWERS[pair.split("-")[1]], id=pair) for pair in pairs]
    return pytest.mark.parametrize(("bench", "power"), cases, indirect=["bench"])


OWN_FILTER = ("bwrap-tester", "bwrap-root", "bwrap-cluster", "podman-cluster", "dockerd-cluster")
every_power = with_powers(*OWN_FILTER, "docker-tester")


@pytest.fixture
def host_file():
    """Open to everyone, so that only the sandbox can be what hides it."""
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as file:
        file.write(b"of the host")
        file.flush()
        os.chmod(file.name, 0o666)
        yield Path(file.name)


@every_power
def test_a_script_cannot_read_a_file_of_the_host(run, host_file, power):
    capture = run(f"cat {host_file} /proc/1/root{host_file} /../..{host_file}", **power)
    assert (capture.exit_code, capture.stdout) == (1, b"")


@every_power
def test_a_script_cannot_read_a_variable_of_the_host(bench, plan, monkeypatch, tmp_path, power):
    for name in ("HOST_ONLY", "https_proxy"):
        monkeypatch.setenv(name, "of the host")
    (tmp_path / "config.json").write_text('{"proxies": {"default": {"ftpProxy": "of the host"}}}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with closing(runtimes.named(bench.runtime).sandbox) as fresh:
        capture = fresh.run(plan("env; cat /proc/*/environ", **power), threading.Event())
    assert b"PATH=" in capture.stdout
    assert b"of the host" not in capture.stdout


@and_on_vm
def test_a_script_sees_none_of_the_hosts_names(run):
    capture = run("hostname; cat /etc/resolv.conf; grep -v localhost /etc/hosts", hostname="own")
    assert capture.stdout == b"own\n"


@also_on_vm
def test_a_report_cannot_point_at_the_host(run, host_file):
    capture = run(f"cd {REPORTS}; ln -s {host_file} link; mkfifo pipe; mkdir folder; echo 1 > plain", User.ROOT)
    assert capture.reports == {"plain": b"1\n"}


@bubblewrap_only
def test_a_link_in_the_image_cannot_lead_a_file_to_the_host(sandbox, plan, host_file, tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "link").symlink_to(host_file)
    with pytest.raises(SandboxError, match="/link"):
        sandbox.run(replace(plan("", files=(File("/link", b"altered"),)), root=tmp_path), threading.Event())
    assert host_file.read_bytes() == b"of the host"


def test_only_root_may_report(run):
    assert run(f"echo forged > {REPORTS}/note").reports == {}


@every_power
def test_a_script_cannot_reach_a_server_on_the_hosts_loopback(run, power):
    with socket.create_server(("127.0.0.1", 0)) as server:
        capture = run(f"ip -brief link; echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}", **power)
        assert not select.select([server], [], [], 0)[0]
    assert b"Connection refused" in capture.stderr
    assert [line.split()[0] for line in capture.stdout.splitlines() if b"UP" in line] == [b"lo"]


@everywhere
def test_root_alters_only_its_own_view_of_the_image(run, root):
    before = (root / "etc/passwd").read_bytes()
    assert run("echo altered > /etc/passwd && rm -r /etc/apt && mkdir /etc/apt /new", User.ROOT).exit_code == 0
    assert run("cat /etc/passwd; ls -d /new").stdout == before == (root / "etc/passwd").read_bytes()


@with_powers("bwrap-tester", "bwrap-root", "podman-root", "docker-root", "dockerd-root")
def test_a_cell_is_neither_the_hosts_root_nor_visible_to_another(bench, plan, run, power):
    mark, stop, ids, user = new_mark(), threading.Event(), id_range(), power["user"]
    with ThreadPoolExecutor(1) as pool:
        code = f"touch /case/mine /tmp/mine /var/tmp/mine /dev/shm/mine; ipcmk -Q; sleep {mark}"
        first = pool.submit(bench.sandbox.run, plan(code, user), stop)
        try:
            seen_from_the_host = status_of(until(lambda: sleeping(mark))[0])
            second = run("find /case /tmp /var/tmp /dev/shm -name mine; pgrep -x sleep; ipcs -q | grep 0x", User.ROOT)
        finally:
            stop.set()
    assert isinstance(first.exception(), StoppedError)
    assert (second.stdout, second.stderr) == (b"", b"")
    assert "0" not in (*seen_from_the_host["Uid"], *seen_from_the_host["Gid"], *seen_from_the_host["Groups"])
    if bench.runtime != "docker":
        assert set(seen_from_the_host["Uid"]) == {str(ids.uid + ID_OF[user])}
        assert set(seen_from_the_host["Gid"]) == {str(ids.gid + ID_OF[user])}
        assert set(seen_from_the_host["Groups"]) <= set(seen_from_the_host["Gid"])


@with_powers(*OWN_FILTER)
def test_a_script_cannot_make_a_user_namespace(run, power):
    capture = run("echo 100 > /proc/sys/user/max_user_namespaces; unshare --user echo made", **power)
    assert capture.stdout == b""
    assert b"unshare failed" in capture.stderr


@not_on_vm
def test_only_a_clusters_root_makes_networks(run):
    code = "unshare --net --uts ip link add cluster type bridge && echo made"
    assert run(code, User.ROOT, hosts_cluster=True).stdout == b"made\n"
    assert b"Operation not permitted" in run(code, User.ROOT).stderr


def test_a_cluster_sees_neither_the_hosts_cgroups_nor_its_interfaces(run):
    capture = run("ls -A /sys/fs/cgroup; ls /sys/class/net/*/flags", User.ROOT, hosts_cluster=True)
    assert len(capture.stdout.split()) == int(run("ip -oneline link | wc -l").stdout)
    assert capture.stderr == b""


def test_tester_has_no_capability_and_can_gain_none(run, bench):
    capture = run("grep -E '^(CapPrm|CapBnd|NoNewPrivs)' /proc/self/status")
    permitted, bounding, no_new_privileges = (int(value, 16) for value in capture.stdout.split()[1::2])
    assert (permitted, no_new_privileges) == (0, 1)
    assert bounding == 0 or bench.runtime == "vm"


@not_on_vm
def test_calls_that_reach_past_namespaces_are_refused(run):
    source = b"""
        #include <stdio.h>
        #include <sys/socket.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main() {
            long calls[] = {SYS_keyctl, SYS_add_key, SYS_request_key, SYS_syslog, SYS_perf_event_open, SYS_bpf,
                            SYS_io_uring_setup};
            for (int n = 0; n < 7; n++) printf(syscall(calls[n], 0, 0, 0, 0, 0) < 0 ? "%m\\n" : "allowed\\n");
            printf(socket(AF_VSOCK, SOCK_STREAM, 0) < 0 ? "%m\\n" : "allowed\\n");
        }
    """
    capture = run("cc main.c && ./a.out", files=(File("/case/main.c", source),))
    assert capture.stdout == b"Function not implemented\n" * 7 + b"Address family not supported by protocol\n"
