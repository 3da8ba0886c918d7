"""Writes Slurm's configuration files from the defaults and the header's `[slurm]` table."""

import re
from collections.abc import Mapping
from dataclasses import replace

from crossver.domain.reproducers import cluster_layout as layout
from crossver.domain.reproducers.model import ClusterSpec, Gpus, Params, Registration, substitute

_DEFAULTS = {
    "ClusterName": "crossver",
    "SlurmctldHost": layout.CONTROLLER,
    "SlurmUser": "root",
    "AuthInfo": layout.AUTH_INFO,
    **layout.PATHS,
    "MailProg": "/bin/true",
    "MpiDefault": "none",
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "ReturnToService": "2",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CPU",
    "SchedulerParameters": layout.SCHEDULER_TIMERS,
    "FirstJobId": str(layout.FIRST_JOB),
    "MinJobAge": layout.MIN_JOB_AGE,
}
_ACCOUNTING = {
    "AccountingStorageType": "accounting_storage/slurmdbd",
    "AccountingStorageHost": layout.CONTROLLER,
    "JobAcctGatherType": "jobacct_gather/linux",
}
_CGROUPS = {"ProctrackType": "proctrack/cgroup", "SelectTypeParameters": "CR_CPU_Memory"}
_MERGED = (
    "slurmdparameters",
    "authaltparameters",
    "grestypes",
    "accountingstoragetres",
    "authinfo",
    "schedulerparameters",
)
"""These lists keep each default option that the header does not name.

The cluster needs its munge socket, settling relies on the scheduler's intervals, and other keys add the rest.
"""

_PARTITION = "PartitionName=all Nodes=ALL Default=YES State=UP"


def for_row(spec: ClusterSpec, params: Params) -> ClusterSpec:
    node_options = substitute(spec.node_options, params)
    needs_memory = spec.cgroups and not spec.site and "realmemory=" not in node_options.lower()
    return replace(
        spec,
        memory=spec.memory or (layout.CGROUP_MEGABYTES if needs_memory else None),
        node_options=node_options,
        conf={substitute(key, params): substitute(value, params) for key, value in spec.conf.items()},
        conf_lines=tuple(substitute(line, params) for line in spec.conf_lines),
        plugstack=tuple(substitute(line, params) for line in spec.plugstack),
        job_submit=substitute(spec.job_submit, params),
    )


def slurm_conf(spec: ClusterSpec) -> str:
    lines = [f"{key}={value}" for key, value in _settings(spec).items() if value]
    if spec.registration is not Registration.DYNAMIC:
        names = f"n[1-{spec.nodes}]" if spec.nodes > 1 and not spec.names else ",".join(spec.node_names)
        state = " State=FUTURE" if spec.registration is Registration.FUTURE else ""
        lines.append(f"NodeName={names} {node_options(spec)}{state}")
    if not any(re.match(r"\s*PartitionName=all\s", line, re.IGNORECASE) for line in spec.conf_lines):
        lines.append(_PARTITION)
    return "".join(f"{line}\n" for line in (*lines, *spec.conf_lines))


def plugstack_conf(spec: ClusterSpec) -> str:
    return "".join(f"{line}\n" for line in spec.plugstack)


def cgroup_conf(spec: ClusterSpec) -> str:
    """Every version takes these keys. The file names no plugin, so Slurm takes the one for what cgroups.sh mounts."""
    return "ConstrainCores=yes\n" * _has_real_cpus(spec) + "ConstrainRAMSpace=yes\nConstrainDevices=yes\n"


def gres_conf(spec: ClusterSpec) -> str:
    return "".join(f"Name=gpu{f' Type={kind}' if kind else ''} File={path}\n" for path, kind in gpu_devices(spec))


def gpu_devices(spec: ClusterSpec) -> list[tuple[str, str]]:
    """Returns each GPU's device file and type. Slurm takes a GPU's index from the number that ends its file's name."""
    types = [each.type for each in spec.gpus for _ in range(each.count)]
    return [(f"/dev/gpu{index}", kind) for index, kind in enumerate(types)]


def slurmdbd_conf(spec: ClusterSpec) -> str:
    settings = {**layout.SLURMDBD_SETTINGS, **(layout.JWT_SETTINGS if spec.rest else {})}
    return "".join(f"{key}={value}\n" for key, value in settings.items())


def cluster_name(spec: ClusterSpec) -> str:
    return _settings(spec)["ClusterName"].lower()


def node_options(spec: ClusterSpec) -> str:
    """Options that give any CPU count replace all of the default hardware, which they would otherwise contradict."""
    shaped = re.search(r"(?<!\S)(CPUs|Procs|Boards|Sockets\w*|CoresPerSocket|ThreadsPerCore)=", spec.node_options, re.I)
    hardware = [] if shaped else [f"CPUs={spec.cpus} Sockets=1 CoresPerSocket={spec.cpus} ThreadsPerCore=1"]
    if spec.memory:
        hardware.append(f"RealMemory={spec.memory}")
    own = spec.node_options
    if spec.gpus:
        gres = "Gres=" + ",".join(f"{_gres_name(each)}:{each.count}" for each in spec.gpus)
        # A node has one list of generic resources, so the GPUs join the header's own if it has one.
        own, joined = re.subn(r"(?i)(?<!\S)Gres=", f"{gres},", own)
        hardware += [] if joined else [gres]
    return " ".join([*hardware, own]).strip()


def slurmd_options(spec: ClusterSpec) -> tuple[str, ...]:
    if spec.registration is Registration.DYNAMIC:
        described = spec.node_options or spec.memory or spec.gpus
        return ("-Z", "--conf", node_options(spec)) if described else ("-Z",)
    return ("-F",) if spec.registration is Registration.FUTURE else ()


def _settings(spec: ClusterSpec) -> dict[str, str]:
    defaults = dict(_DEFAULTS)
    if spec.registration is Registration.DYNAMIC:
        defaults["MaxNodeCount"] = str(spec.nodes)
    if spec.memory:
        # Without config_overrides, a node with more memory than the host has would be drained.
        defaults |= {"SelectTypeParameters": "CR_CPU_Memory", "SlurmdParameters": "config_overrides"}
        # Without a default, each job would take all of a node's memory. Slurm allows only one of the two defaults.
        if "defmempernode" not in map(str.lower, spec.conf):
            defaults["DefMemPerCPU"] = str(max(spec.memory // spec.cpus, 1))
    if spec.gpus:
        defaults["GresTypes"] = "gpu"
    if spec.accounting:
        defaults |= _ACCOUNTING
    if spec.cgroups:
        defaults |= _CGROUPS | ({"JobAcctGatherType": "jobacct_gather/cgroup"} if spec.accounting else {})
        defaults["TaskPlugin"] = "task/cgroup" + ",task/affinity" * _has_real_cpus(spec)
    if spec.accounting and spec.gpus:
        names = dict.fromkeys(["gpu", *map(_gres_name, spec.gpus)])
        defaults["AccountingStorageTRES"] = ",".join(f"gres/{name}" for name in names)
    if spec.rest:
        defaults |= layout.JWT_SETTINGS
    if spec.job_submit:
        defaults["JobSubmitPlugins"] = "lua"
    return _with_overrides(defaults, spec.conf)


def _has_real_cpus(spec: ClusterSpec) -> bool:
    return spec.cpus <= layout.CGROUP_CPUS


def _gres_name(gpus: Gpus) -> str:
    return f"gpu:{gpus.type}" if gpus.type else "gpu"


def _with_overrides(defaults: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """Applies the header's settings to the defaults. Keys are matched without regard to case, as Slurm does."""
    spelt = {key.lower(): key for key in defaults}
    settings = dict(defaults)
    for key, value in own.items():
        name = spelt.setdefault(key.lower(), key)
        is_merged = key.lower() in _MERGED and name in defaults
        settings[name] = layout.merge_options(value, defaults[name]) if is_merged else value
    return settings
