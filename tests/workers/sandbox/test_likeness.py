"""What a script finds is the same in every sandbox."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import ClusterSpec, Script, User
from crossver_workers import subjects
from crossver_workers.sandbox.interface import File
from tests.support import sites
from tests.support.images import CACHE
from tests.workers.sandbox.processes import new_mark, sleeping, until
from tests.workers.sandbox.runtimes import and_on_vm, imported, imported_into, on

pytestmark = pytest.mark.real

LOOK_AROUND = """
    id; umask; pwd; env | sort; ulimit -Sa | grep -v processes; ulimit -Hn; (( $$ > 1 )) && echo not the first
    stat -f -c '%n %T' / /case /tmp /dev/shm; stat -L -c %F /dev/std{in,out,err}; cat /dev/stdin
    stat -c '%n %a %U %G' /case /tmp /dev/shm /case/deep /case/deep/* /etc /etc/new /etc/new/*; ls -A /case /tmp
    deep/'it runs'; cp deep/'it runs' /tmp && /tmp/'it runs'; od -c /etc/new/bytes
    setfacl -m u:4242:r deep && setfattr -n user.a -v b deep; getfacl -c deep
    { sh -c 'kill -SEGV $$'; } 2>/dev/null; echo $?; timeout 0.1 sleep 9; echo $?
    setpriv --reuid 1000 sh -c 'echo reopened | tee /dev/stderr; cat /dev/stdin'
    kill -TERM $$
"""
FILES = (
    File("/case/deep/it runs", b"#!/bin/sh\necho ran\n", 0o755, User.TESTER),
    File("/etc/new/bytes", b"\0\xff", 0o604),
)


@pytest.mark.parametrize(
    ("bench", "user"),
    [
        ("podman", User.TESTER),
        ("podman", User.ROOT),
        ("docker", User.ROOT),
        ("dockerd", User.TESTER),
        ("dockerd", User.ROOT),
        pytest.param("vm", User.ROOT, marks=pytest.mark.long),
    ],
    indirect=["bench"],
)
@pytest.mark.smoke
def test_a_script_finds_what_it_would_in_bubblewrap(bench, plan, sandbox, root, user):
    looking = replace(plan(LOOK_AROUND, user, files=FILES), env={"PATH": "/usr/bin", "token": "it's\n$two lines"})
    found = bench.sandbox.run(looking, threading.Event())
    wanted = sandbox.run(replace(looking, root=root), threading.Event())
    assert (wanted.exit_code, wanted.stdout.count(b"ran\n")) == (143, 2)
    assert found.stdout.decode() == wanted.stdout.decode()
    # The guest's tmpfs is too old for a user's extended attributes, where a host's may not be.
    lacks = b"setfattr: deep: Operation not supported\n" * (bench.runtime == "vm")
    assert replace(found, stderr=found.stderr.replace(lacks, b"")) == replace(
        wanted, stderr=wanted.stderr.replace(lacks, b"")
    )


@on("docker", "dockerd")
def test_a_scripts_process_id_owes_nothing_to_the_engine(run):
    assert run("echo $$").stdout == b"50\n"


@on("podman", "docker", "dockerd")
def test_a_cluster_behaves_as_in_bubblewrap(bench, sandbox, root, slurm):
    body = b"""
        srun -N2 -l sh -c 'hostname; id -un; cat made' | sort
        cluster stop n2; getent hosts n2 || echo n2 is unknown
        srun -w n1 sh -c 'exit 3'
    """
    script = Script(body, "slurm", setup="echo by setup > made", slurm=ClusterSpec(nodes=2))

    def outcome(box, image):
        return normalise(subjects.measure(box, image, slurm, script, {}, setup_timeout=60, stop=threading.Event()))

    with ThreadPoolExecutor(2) as pool:
        found, wanted = pool.map(outcome, (bench.sandbox, sandbox), (bench.root, root))
    assert (wanted.behaviour.status, wanted.behaviour.exit_code) == (Status.COMPLETED, 3)
    assert wanted.behaviour.stdout.endswith("1: n2\n1: tester\nn2 is unknown\n")
    assert found.behaviour == wanted.behaviour


@on("podman")
def test_a_site_has_its_nodes_devices_groups_and_scripts_in_a_container(bench, slurm):
    conf = f"""{sites.HEAD}GresTypes=gpu
        SelectType=select/cons_tres
        TaskProlog=/opt/slurm/prolog.sh
        NodeName=gpu01 Sockets=2 CoresPerSocket=24 Gres=gpu:a100:2
        PartitionName=gpu Nodes=gpu01 Default=YES AllowGroups=gpuusers
    """
    files = {"gres.conf": "Name=gpu Type=a100 File=/dev/nvidia[0-1]", "prolog.sh": "#!/bin/sh\necho export BY=prolog"}
    body = "srun -c 48 --gres=gpu:2 sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES $BY'"
    script = sites.reproducer(conf, files, body=body).script
    seen = subjects.measure(bench.sandbox, bench.root, slurm, script, {}, setup_timeout=60, stop=threading.Event())
    assert seen.stdout == b"gpu01 0,1 prolog\n", seen


@on("podman", "docker", "dockerd")
def test_a_mixed_cluster_is_upgraded_in_a_container(bench, roots, slurm, request):
    [old] = [target for target in roots if (target.implementation, target.source) == ("slurm", "bullseye")]
    # The engine copies this image several times, so it goes without its compiler and other large parts.
    bulk = "./usr/share ./usr/include ./usr/lib/gcc ./var/lib *.a lib*san.so* libicu* *perl* gconv x86_64-linux-gnu-*"
    if "dockerd" in request.node.name:
        held = old, imported_into(request.getfixturevalue("dockerd"), roots[old], "old", bulk.split())
    else:
        held = old, imported(roots[old], CACHE / "contract", "contract-old", bulk.split())
    body = b"""
        versions() { echo "$(sinfo -V) $(srun /usr/sbin/slurmd -V) $(srun made)"; }
        versions; cluster upgrade nodes clients; versions
    """
    script = Script(body, "slurm", timeout=120, setup="ln -s /usr/bin/whoami /usr/bin/made")
    roles = {"nodes": held, "clients": held}
    seen = subjects.measure(
        bench.sandbox, bench.root, slurm, script, {}, setup_timeout=120, stop=threading.Event(), roles=roles
    )
    assert seen.stdout.decode().splitlines() == [
        f"slurm-wlm {each.version} slurm-wlm {each.version} tester" for each in (old, slurm)
    ], seen


@on("podman", "dockerd")
@pytest.mark.parametrize(("subject", "start"), [("coreutils", ""), ("slurm", "srun -Q --pty")])
def test_a_script_has_the_terminal_that_it_asks_for(bench, slurm, subject, start):
    script = Script(f"{start} sh -c 'stty size; cat; echo $TERM >&2'; exit 3".encode(), subject, terminal=True)
    seen = subjects.measure(bench.sandbox, bench.root, slurm, script, {}, setup_timeout=60, stop=threading.Event())
    assert (seen.exit_code, seen.stdout, seen.stderr) == (3, b"24 80\nxterm\n", b"")


@and_on_vm
def test_a_shell_on_pipes_has_the_cells_user_and_variables(bench):
    typed = b"id -un; echo $TZ; cat made; echo apart >&2; exit 9"
    done = subprocess.run(bench.shell("coreutils", "PIPES"), input=typed, capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (9, b"tester\nUTC\nby setup\n", b"apart\n")


@on("podman", "dockerd")
def test_a_shell_on_a_cluster_has_a_terminal_with_job_control(terminal_shell):
    mark = new_mark()
    with terminal_shell("slurm") as terminal:
        terminal.shows(r"ctl:~\$ ")
        terminal.type(f"srun hostname; stty size; sleep {mark}\r")
        terminal.shows(r"n1\r\n31 101\r\n")
        until(lambda: sleeping(mark))
        terminal.type("\x03")
        terminal.shows(r"ctl:~\$ ")
