"""Writes a cell's slurm.conf and plugstack.conf from the defaults and the header's `[slurm]` table."""

import re
from collections.abc import Mapping
from dataclasses import replace

from crossver.domain.reproducers.model import ClusterSpec, Params, Registration, substitute

FOLDER = "/etc/slurm"
LOGS = "/var/log/slurm"
SPOOL = "/var/spool/slurm"
MUNGE_SOCKET = "/run/munge/munge.socket.2"

FIRST_JOB = 730001
"""A script is unlikely to print such a number for another reason, so job ids are safe to mask."""

_HARDWARE = {"CPUs": "2", "Sockets": "1", "CoresPerSocket": "2", "ThreadsPerCore": "1"}
_DEFAULTS = {
    "ClusterName": "crossver",
    "SlurmctldHost": "ctl",
    "SlurmUser": "root",
    "AuthInfo": f"socket={MUNGE_SOCKET}",
    "StateSaveLocation": f"{SPOOL}/ctl",
    "SlurmdSpoolDir": f"{SPOOL}/%h",
    "SlurmctldPidFile": "/run/slurmctld.pid",
    "SlurmdPidFile": "/run/slurmd-%h.pid",
    "SlurmctldLogFile": f"{LOGS}/slurmctld.log",
    "SlurmdLogFile": f"{LOGS}/slurmd-%h.log",
    "PlugStackConfig": f"{FOLDER}/plugstack.conf",
    "MailProg": "/bin/true",
    "MpiDefault": "none",
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "ReturnToService": "2",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CPU",
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1",
    "FirstJobId": str(FIRST_JOB),
    # Ended jobs are part of the outcome, however long the script runs.
    "MinJobAge": "86400",
}
_MERGED = ("authinfo", "schedulerparameters")
"""These lists keep each default option that the header does not name.

The cluster needs its munge socket, and settling relies on the scheduler's intervals.
"""

_PARTITION = "PartitionName=all Nodes=ALL Default=YES State=UP"


def for_row(spec: ClusterSpec, params: Params) -> ClusterSpec:
    return replace(
        spec,
        node_options=substitute(spec.node_options, params),
        conf={substitute(key, params): substitute(value, params) for key, value in spec.conf.items()},
        conf_lines=tuple(substitute(line, params) for line in spec.conf_lines),
        plugstack=tuple(substitute(line, params) for line in spec.plugstack),
    )


def slurm_conf(spec: ClusterSpec) -> str:
    lines = [f"{key}={value}" for key, value in _settings(spec).items() if value]
    if spec.registration is not Registration.DYNAMIC:
        names = "n1" if spec.nodes == 1 else f"n[1-{spec.nodes}]"
        state = " State=FUTURE" if spec.registration is Registration.FUTURE else ""
        lines.append(f"NodeName={names} {node_options(spec)}{state}")
    if not any(re.match(r"\s*PartitionName=all\s", line, re.IGNORECASE) for line in spec.conf_lines):
        lines.append(_PARTITION)
    return "".join(f"{line}\n" for line in (*lines, *spec.conf_lines))


def plugstack_conf(spec: ClusterSpec) -> str:
    return "".join(f"{line}\n" for line in spec.plugstack)


def node_options(spec: ClusterSpec) -> str:
    """Options that give any CPU count replace all of the default hardware, which they would otherwise contradict."""
    shaped = re.search(r"(?<!\S)(CPUs|Procs|Boards|Sockets\w*|CoresPerSocket|ThreadsPerCore)=", spec.node_options, re.I)
    hardware = [] if shaped else [f"{key}={value}" for key, value in _HARDWARE.items()]
    return " ".join([*hardware, spec.node_options]).strip()


def slurmd_options(spec: ClusterSpec) -> tuple[str, ...]:
    if spec.registration is Registration.DYNAMIC:
        return ("-Z", "--conf", node_options(spec)) if spec.node_options else ("-Z",)
    return ("-F",) if spec.registration is Registration.FUTURE else ()


def _settings(spec: ClusterSpec) -> dict[str, str]:
    defaults = dict(_DEFAULTS)
    if spec.registration is Registration.DYNAMIC:
        defaults["MaxNodeCount"] = str(spec.nodes)
    return _with_overrides(defaults, spec.conf)


def _with_overrides(defaults: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """Applies the header's settings to the defaults. Keys are matched without regard to case, as Slurm does."""
    spelt = {key.lower(): key for key in defaults}
    settings = dict(defaults)
    for key, value in own.items():
        name = spelt.setdefault(key.lower(), key)
        settings[name] = _merge(value, settings[name]) if key.lower() in _MERGED else value
    return settings


def _merge(own: str, default: str) -> str:
    options = [option for option in own.split(",") if option]
    named = {option.partition("=")[0].strip().lower() for option in options}
    return ",".join([*options, *(option for option in default.split(",") if option.partition("=")[0] not in named)])
