"""The rules, tried on made-up measurements. Their messages are copied from real cells."""

from dataclasses import replace

import pytest

from crossver.domain.outcomes.caveats.model import Logs, Measurement
from crossver.domain.outcomes.caveats.rules import caveats_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Limit, Status
from tests.support.samples import cluster, prints, reproducer, target

DEBIAN = {"base-files": "12", "gcc": "4:12.2.0-3", "slurm-wlm-basic-plugins": "1"}
CONDA = {**DEBIAN, "conda:coreutils": "9.5-h0"}
MOUNT = "setup = 'echo mount -o loop a b > prolog; true; mount -o loop a b'"
AFFINITY = "[slurm]\nconf = { TaskPlugin = 'task/affinity' }"


def measured(body, behaviour, header="", on="slurm@1", packages=DEBIAN, **logs):
    lines = ["/// crossver", f'subject = "{target(on).subject}"', *header.splitlines(), "///"]
    text = "".join(f"# {line}\n" for line in lines) + body
    return Measurement(reproducer(text), {}, target(on), behaviour, packages, Logs(**logs))


def job(body, stderr="", header="", state="COMPLETED", drained=False, **logs):
    behaviour = replace(cluster(drained, state), stderr=stderr, exit_code=int("error" in stderr))
    return measured(body, behaviour if state else replace(behaviour, jobs=()), header, **logs)


def failed(stderr, header="", status=Status.CLUSTER_FAILED, **more):
    return measured("srun true", Behaviour(status, None, "", stderr), header, **more)


def tool(body, stderr="", on="gnu@1", **more):
    return measured(body, prints("", 127 if stderr else 0, stderr), on=on, **more)


def kinds(cell, row=()):
    return [caveat.kind for caveat in caveats_of(cell, row)]


NO_PARTITION = "sbatch: error: invalid partition specified: gpu"
NO_JWT = "error: cannot create auth context for auth/jwt"
ACCOUNTING, REST = "[slurm]\naccounting = true", "[slurm]\nrest = true"
VM, CGROUPS = "vm = true", "[slurm]\ncgroups = true"
NO_FREEZER = "slurmd: error: cgroup namespace 'freezer' not mounted. aborting"
NO_TOKEN = "srun: fatal: auth/jwt is not supported for use with srun."
APPLIES = [
    ("late-record", job("sbatch --wait a; sacct", header=ACCOUNTING)),
    ("unknown-name", job("squeue -u alice", "squeue: error: Invalid user: alice")),
    ("unknown-name", job("sinfo -h -p gpu")),
    ("token", job("srun true", NO_TOKEN, REST)),
    ("mount", job("srun true", drained=True, errors="error: sq: cannot open /dev/loop-control: No such file")),
    ("mount", job("srun true", header=MOUNT, drained=True, errors="error: prolog failed status=32:0")),
    ("mount", tool("mount -t tmpfs x m", "mount: /case/m: permission denied.")),
    ("privilege", tool("mknod z b 7 0", "mknod: z: Operation not permitted", header='user = "root"')),
    ("cgroups", failed(NO_FREEZER)),
    ("cgroups", failed(NO_FREEZER, VM)),
    ("cgroups", replace(job("srun --mem=9G a", header=CGROUPS), limits_hit=(Limit.MEMORY,))),
    ("cpu-binding", job("srun nproc", header=f"{CGROUPS}\ncpus = 64")),
    ("network", job("srun curl https://example.invalid", "curl: (6) Could not resolve host: example.invalid")),
    ("terminal", job("srun --pty true", "srun: error: Not using a pseudo-terminal, disregarding --pty option")),
    ("program", job("module load gcc", "script: line 1: module: command not found")),
    ("program", job("srun ./solver", "slurmstepd: error: execve(): /case/./solver: No such file or directory")),
    ("folder", job("#SBATCH -D /data/me\ntrue", "error: couldn't chdir to `/data/me': No such file or directory")),
    ("cpu-binding", job("srun --hint=nomultithread a", "srun: cluster configuration lacks support for cpu binding")),
    ("program", job('source "$SITE"/etc/setup.sh', "script: line 1: /opt/site/etc/setup.sh: No such file")),
    ("library", failed("a.c:1:10: fatal error: mpi.h: No such file or directory", status=Status.SETUP_FAILED)),
    ("locale", tool("LC_ALL=en_US.UTF-8 sort")),
    ("locale", tool("LC_ALL=de_DE.UTF-8 sort", packages={"locales": "1"})),
    ("time-zone", tool("TZ=Europe/Zurich date")),
    ("plugin", failed(NO_JWT)),
    ("build", failed("", status=Status.TIMED_OUT, packages={**DEBIAN, "lacks:slurm": "hwloc"})),
    ("build", measured("squeue --json", cluster(), packages={**DEBIAN, "lacks:slurm": "json lua"})),
    ("build", job("srun -N2 true", "srun: error: x", "[slurm]\nnodes = 2", errors="_verify_signature: failed decode")),
    ("acl", tool("setfacl -m u:1:r a; cp -p a b", packages={"compiled:gnu": "1", "lacks:gnu": "acl"})),
    ("applet", tool("nice true", "sh: 1: nice: not found", on="busybox@1")),
    ("acl", tool("setfacl -m u:1:r a; cp -p a b", packages=CONDA)),
    ("accounting", failed("fatal: Partition l has an invalid AllowQOS (long), please check your configuration")),
    ("accounting", job("sbatch --qos=nosuch --wrap true")),
    ("accounting", job("#SBATCH -n 1 -A physics\ntrue")),
    ("accounting", job("sacct", "Slurm accounting storage is disabled")),
    ("cpu-binding", job("srun --cpu-bind=cores true")),
    ("cpu-binding", job("srun --cpu-bind=cores true", header=f"{AFFINITY}\ncpus = 64")),
    ("cluster-size", job("sbatch -p gpu a", NO_PARTITION, state=None)),
    ("cluster-size", job("sbatch -N 3 a", state="PENDING", pending=("PartitionConfig",))),
]
REAL_FINDINGS = {
    "a plugin's own cause": job("srun true", header=MOUNT, drained=True, errors="error: image is missing: /a"),
    "a mount that works": job("srun true", header="setup = 'mount -t tmpfs a b'", drained=True),
    "a mount in a virtual machine": job("srun true", header=f"{MOUNT}\n{VM}", drained=True),
    "a mount in a virtual machine that the header did not ask for": replace(
        job("srun true", header=MOUNT, drained=True), ran_in_vm=True
    ),
    "the real root is refused": tool("mknod z c 1 1", "mknod: z: Permission denied", header=f'user = "root"\n{VM}'),
    "real cgroups": job("srun cat /proc/self/cgroup; srun nproc", header=CGROUPS),
    "cgroups that the script mounts": tool("mount -t cgroup2 x /sys/fs/cgroup", header=VM),
    "a file called mount": tool("ls mount", "ls: cannot open directory 'mount': Permission denied"),
    "a user is refused": tool("mknod z b 7 0", "mknod: z: Operation not permitted"),
    "a removed key": failed("error: unrecognized key: TaskAffinity\nfatal: Could not open/read/parse cgroup.conf file"),
    "a stopped node": job("srun true", "srun: error: _xgetaddrinfo: getaddrinfo(n2) failed: Name or service not known"),
    "a removed plugin": failed("error: cannot create select context for select/cons_res"),
    "a plugin that failed": failed(f"error: Couldn't load specified plugin name for auth/jwt: failed\n{NO_JWT}"),
    "a newer command": job("scrun", "script: line 1: scrun: command not found"),
    "a tool that BusyBox lacks": tool("numfmt 1", "sh: 1: numfmt: not found", on="busybox@1"),
    "a program meant to be missing": tool("env nosuch", "env: ‘nosuch’: No such file or directory"),
    "a failed redirection": job("echo > out/a", "script: line 1: out/a: No such file or directory"),
    "a locale that is there": tool("LC_ALL=en_US.UTF-8 sort", packages={"locales": "1"}),
    "a zone that is there": tool("TZ=Europe/Zurich date", packages={"tzdata": "1"}),
    "a comment": tool("# TZ=Europe/Zurich date\ndate"),
    "a complete build": tool("setfacl -m u:1:r a; cp -p a b"),
    "the job's own option": job("srun grep -q a b; srun ls -A"),
    "accounting is on": job("sbatch --qos=nosuch a", header="[slurm]\naccounting = true"),
    "a refused option": job("srun --cpu-bind=x true", "srun: error: unrecognized --cpu-bind argument", state=None),
    "binding works": job("srun --cpu-bind=cores true", header=AFFINITY),
    "an expected refusal": job(
        "sbatch -p gpu a", NO_PARTITION, "[[expect]]\nstderr_has = 'invalid partition specified'"
    ),
    "a step beyond its job": job(
        "srun -n2 a", "srun: error: Unable to create step: More processors requested than permitted"
    ),
    "a drained node": job("sbatch a", state="PENDING", drained=True, pending=("Resources",)),
    "names that the cluster has": job(
        "sinfo -p gpu -n n1; squeue -p all", header="[slurm]\nconf_lines = ['PartitionName=gpu']"
    ),
    "a deleted node": job("scontrol delete nodename=d1; scontrol show node d1", "Node d1 not found"),
    "a held job": job("sbatch -H a", state="PENDING", pending=("JobHeldUser",)),
}


@pytest.mark.parametrize(("kind", "cell"), APPLIES, ids=[kind for kind, _ in APPLIES])
def test_what_the_test_machine_lacks_gets_its_caveat_and_no_other(kind, cell):
    assert kinds(cell) == [kind]


@pytest.mark.parametrize("name", REAL_FINDINGS)
def test_a_real_finding_gets_no_caveat(name):
    assert kinds(REAL_FINDINGS[name]) == []


def test_what_a_virtual_machine_has_is_named_as_the_remedy():
    remedies = {kind: caveats_of(cell)[0].remedy for kind, cell in reversed(APPLIES)}
    assert ["vm = true" in remedies[kind] for kind in ("mount", "privilege")] == [True, True]
    assert "cgroups = true" in remedies["cgroups"]
    assert "vm = true" in caveats_of(tool("cat /proc/self/cgroup"))[0].remedy


def test_the_compiler_is_named_only_if_another_takes_the_code_and_slurms_header_is_not_the_cause():
    def refused(error, gcc="4:16.1"):
        return failed(f"a.c:3:5: error: {error}", status=Status.SETUP_FAILED, packages={"gcc": gcc})

    strict = refused("too many arguments to function ‘helper’; expected 0, have 1")
    [caveat] = caveats_of(strict, [job("true"), strict])
    assert caveat.text == "this image's compiler is GCC 16, and the code compiled with GCC 12"
    assert kinds(strict, [refused("expected ‘;’", "12"), strict]) == []
    assert kinds(refused("‘ESPANK_JOB_FAILURE’ undeclared (first use in this function)"), [job("true")]) == []
    implicit = "implicit declaration of function ‘slurm_info’"
    assert kinds(refused(implicit), [job("true")]) == []
    assert kinds(refused(implicit), [job("true", errors=f"a.c:3:5: warning: {implicit}")]) == ["compiler"]


def test_the_base_system_is_blamed_only_if_the_row_splits_by_it():
    def row(body, **outputs):
        return [
            measured(body, prints(stdout), on=f"{name[:-1]}@{name[-1]}", packages={"base-files": name[-1]})
            for name, stdout in outputs.items()
        ]

    def blamed(cells):
        return [bool(kinds(cell, cells)) for cell in cells]

    assert blamed(row("stat -c %s /etc/passwd", gnu1="9", gnu2="8", uutils1="9", uutils2="8")) == [True] * 4
    assert blamed(row("stat -c %s /etc/passwd", gnu1="9", gnu2="9", uutils1="9", uutils2="8")) == [False] * 4
    assert blamed(row("/usr/bin/stat -c %s mine", gnu1="9", gnu2="8")) == [False] * 2
    for body in ("echo $BASH_VERSION", "bash --version"):
        assert blamed(row(body, gnu1="5.1", gnu2="5.2")) == [True] * 2
        assert blamed(row(body, bash1="5.1", bash2="5.2")) == [False] * 2


def test_a_build_without_acls_has_no_caveat_where_it_agrees_with_its_complete_neighbours():
    body = "setfacl -m u:1:r a; mv a b"
    conda, same = measured(body, prints("kept"), on="gnu@2", packages=CONDA), measured(body, prints("kept"), on="gnu@1")
    assert kinds(conda, [same, conda]) == []
    assert kinds(conda, [same, conda, measured(body, prints("other"), on="gnu@3")]) == ["acl"]


def test_a_record_is_not_called_late_once_the_script_settles_or_every_version_lists_the_job():
    assert kinds(job("sbatch a; cluster settle; sacct", header=ACCOUNTING)) == []
    empty = job("sbatch --wait a; sacct", header=ACCOUNTING)
    listed = replace(empty, behaviour=replace(empty.behaviour, stdout="<job> COMPLETED\n"))
    assert kinds(listed, [listed, listed]) == []
    assert kinds(listed, [listed, empty]) == ["late-record"]


def test_a_launch_that_fails_without_the_token_is_a_real_finding():
    assert kinds(job("unset SLURM_JWT; srun true", "srun: error: Task launch for StepId=1.0 failed", REST)) == []


def test_lines_in_another_order_are_put_down_to_chance_only_if_tasks_printed_them():
    def first_of(body, *outputs):
        cell = job(body)
        row = [replace(cell, behaviour=replace(cell.behaviour, stdout=stdout)) for stdout in outputs]
        return kinds(row[0], row)

    assert first_of("srun -N2 hostname", "n1\nn2\n", "n2\nn1\n") == ["line-order"]
    assert first_of("srun -N2 hostname", "n1\nn2\n", "n1\nn2\n", "n1\nn3\n") == []
    assert first_of("srun true; sinfo -N", "n1\nn2\n", "n2\nn1\n") == []


def test_a_remedy_that_adds_a_header_says_how_to_keep_a_fitted_cluster():
    plain = job("srun -N2 python3", "script: line 1: python3: command not found")
    fitted = replace(plain, reproducer=reproducer("srun -N2 python3"))
    assert ["fit = true" in caveats_of(cell)[0].remedy for cell in (plain, fitted)] == [False, True]
