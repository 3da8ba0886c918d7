"""Describes a cell's cluster as data: its hosts, its daemons and its files. The shell in the sandbox carries it out."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from crossver.domain.reproducers.cluster_layout import CONTROLLER, FOLDER, JWT_KEY, LOGS, MUNGE_SOCKET
from crossver.domain.reproducers.model import ClusterSpec, Registration
from crossver.domain.sites.model import Records, Site
from crossver_workers.id_mapping import TESTER
from crossver_workers.sandbox.interface import WORK, File
from crossver_workers.subjects import scripts
from crossver_workers.subjects.slurm import accounts, configuration

Command: TypeAlias = Sequence[str]

STATE = f"{scripts.HOME}/slurm"
"""The folder of the supervisor's own files."""

_FIRST_NODE_ADDRESS = 11
_DATABASE_SOCKET = "/run/mysqld/mysqld.sock"
_REST_PORT = 6820
_REST_USER = "slurmrestd"
_KEY = hashlib.shake_256(b"crossver").digest(128)
"""Nothing outside a cell can reach its daemons. With one key for all, cells can share a cluster's boot."""


class Role(StrEnum):
    AUTHENTICATION = "authentication"
    DATABASE = "database"
    ACCOUNTING = "accounting"
    CONTROLLER = "controller"
    NODE = "node"
    REST = "rest"


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    address: int
    """The last number of its address in 192.0.2.0/24."""


@dataclass(frozen=True, slots=True)
class Daemon:
    name: str
    role: Role
    host: Host
    command: Command
    """This runs the daemon in the foreground."""
    probe: Command
    """A function of probes.sh and its arguments. It succeeds once the daemon is ready."""
    environment: Mapping[str, str] = field(default_factory=dict)
    then: Sequence[Command] = ()
    """These run as root once the daemon is ready, before the next daemon starts."""
    is_slurms: bool = True
    """Whether a failure to start says something about the Slurm version. If not, the cell is an error."""

    @property
    def log(self) -> str:
        return f"{LOGS}/{self.name}.log"


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str
    controller: Host
    """The script runs on this host, and so does every daemon but the nodes'."""
    services: Sequence[Daemon]
    """The daemons other than slurmd, in the order in which they start."""
    nodes: Sequence[Daemon]
    started: int
    """The number of nodes that start before the script."""
    nodes_take_turns: bool
    """The order in which FUTURE and dynamic nodes register decides their names and their ranks in a job."""
    files: Sequence[File]
    preparation: Sequence[Command]
    """These run as root before `setup`, so that it can use or undo what they make."""
    user_ids: Mapping[str, int]
    """The users that the script may become with `cluster as`."""
    environment: Mapping[str, str]
    """The variables that the script gets."""


def describe(spec: ClusterSpec, site: Site | None = None) -> Cluster:
    cluster_name = site.cluster_name if site else configuration.cluster_name(spec)
    records, late_records = accounts.commands(cluster_name, spec, site.records if site else Records())
    shapes = {node.name: node.shape for node in site.nodes} if site else {}
    controller = Host(CONTROLLER, 1)
    hosts = [Host(name, address) for address, name in enumerate(spec.node_names, _FIRST_NODE_ADDRESS)]
    users = {name: id for id, name in enumerate(spec.users, TESTER + 1)}
    return Cluster(
        cluster_name,
        controller,
        services=[
            _munged(controller),
            *([_database(controller), _slurmdbd(controller, records)] if spec.accounting else []),
            Daemon("slurmctld", Role.CONTROLLER, controller, ["slurmctld", "-D"], ["listens"], then=late_records),
            *([_slurmrestd(controller)] if spec.rest else []),
        ],
        nodes=[_slurmd(host, spec, shapes.get(host.name, (1, spec.cpus, 1))) for host in hosts],
        started=spec.nodes if spec.started is None else spec.started,
        nodes_take_turns=spec.registration is not Registration.STATIC,
        files=[*(_site_files(site) if site else _configuration_files(spec)), *_other_files(spec)],
        preparation=[*_preparation(spec, users), *(_site_preparation(site, spec) if site else ())],
        user_ids={"root": 0, "tester": TESTER, **users} if users else {},
        environment={"SLURMRESTD_URL": f"http://{CONTROLLER}:{_REST_PORT}"} if spec.rest else {},
    )


def _munged(host: Host) -> Daemon:
    paths = [f"--{kind}-file={STATE}/munge.{kind}" for kind in ("key", "pid", "seed")]
    command = ["munged", "--foreground", "--force", f"--socket={MUNGE_SOCKET}", *paths]
    return Daemon("munged", Role.AUTHENTICATION, host, command, ["has_socket", MUNGE_SOCKET], is_slurms=False)


def _database(host: Host) -> Daemon:
    # layer.sh wrote this configuration, and made the data folder that it names.
    command = ["mariadbd", "--defaults-file=/etc/crossver/mariadb.cnf", f"--socket={_DATABASE_SOCKET}"]
    return Daemon("mariadbd", Role.DATABASE, host, command, ["has_socket", _DATABASE_SOCKET], is_slurms=False)


def _slurmdbd(host: Host, records: Sequence[Command]) -> Daemon:
    environment = {"MYSQL_UNIX_PORT": _DATABASE_SOCKET}
    return Daemon("slurmdbd", Role.ACCOUNTING, host, ["slurmdbd", "-D"], ["listens"], environment, records)


def _slurmrestd(host: Host) -> Daemon:
    # slurmrestd refuses to run as root. A sandbox does not let it unshare, which it would otherwise insist on.
    as_user = ["setpriv", f"--reuid={_REST_USER}", f"--regid={_REST_USER}", "--clear-groups"]
    command = [*as_user, "slurmrestd", "-a", "rest_auth/jwt", f"0.0.0.0:{_REST_PORT}"]
    environment = {"SLURM_JWT": "daemon", "SLURMRESTD_SECURITY": "disable_unshare_sysv,disable_unshare_files"}
    return Daemon("slurmrestd", Role.REST, host, command, ["listens"], environment, [["export_token"]])


def _slurmd(host: Host, spec: ClusterSpec, shape: tuple[int, int, int]) -> Daemon:
    # This gives a node its CPUs on any host. config_overrides would too, but hides the drains for too little hardware.
    hardware = {"HWLOC_SYNTHETIC": "package:{} core:{} pu:{}".format(*shape)}
    command = ["slurmd", "-D", *(("-N", host.name) if spec.site else configuration.slurmd_options(spec))]
    return Daemon(f"slurmd-{host.name}", Role.NODE, host, command, ["have_registered"], hardware)


def _configuration_files(spec: ClusterSpec) -> Iterator[File]:
    yield File(f"{FOLDER}/slurm.conf", configuration.slurm_conf(spec).encode())
    yield File(f"{FOLDER}/plugstack.conf", configuration.plugstack_conf(spec).encode())
    if spec.cgroups:
        yield File(f"{FOLDER}/cgroup.conf", configuration.cgroup_conf(spec).encode())
    if spec.gpus:
        yield File(f"{FOLDER}/gres.conf", configuration.gres_conf(spec).encode())
    if spec.accounting:
        yield File(f"{FOLDER}/slurmdbd.conf", configuration.slurmdbd_conf(spec).encode(), 0o600)


def _site_files(site: Site) -> Iterator[File]:
    # slurmdbd refuses settings that others can read. A copy of a script may have lost its mode, so each gets one.
    private = {"slurmdbd.conf", *(line.file for line in site.lines.get("slurmdbd.conf", ()))}
    for name, content in site.files.items():
        yield File(f"{FOLDER}/{name}", content, 0o600 if name in private else 0o755 if name in site.scripts else 0o644)


def _other_files(spec: ClusterSpec) -> Iterator[File]:
    yield File(f"{STATE}/munge.key", _KEY, 0o400)
    yield File("/etc/hosts", b"127.0.0.1 localhost\n")
    # With DNS off, looking up a stopped node fails at once and for good, not with a temporary error.
    yield File("/etc/nsswitch.conf", b"passwd: files\ngroup: files\nhosts: files\n")
    if spec.rest:
        yield File(JWT_KEY, _KEY[:32], 0o600)


def _preparation(spec: ClusterSpec, users: Mapping[str, int]) -> Iterator[Command]:
    for name, id in users.items():
        yield ["add_user", name, str(id)]
    if spec.gpus:
        yield ["add_devices", *(device for device, _ in configuration.gpu_devices(spec))]
    if spec.job_submit:
        yield ["ln", "-s", os.path.join(WORK, spec.job_submit), f"{FOLDER}/job_submit.lua"]
    if spec.accounting:
        # The database has no password, so only root may reach its socket.
        yield ["install", "-d", "-m", "700", os.path.dirname(_DATABASE_SOCKET)]
    if spec.rest:
        yield ["add_user", _REST_USER, str(TESTER + len(users) + 1)]


def _site_preparation(site: Site, spec: ClusterSpec) -> Iterator[Command]:
    for group in site.groups:
        yield ["add_group", group, ",".join(("tester", *spec.users))]
    if site.devices:
        yield ["add_devices", *site.devices]
