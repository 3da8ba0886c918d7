"""The settings that cannot work in a cell, with what takes their place and why.

A rule changes only values that it knows, and keeps the key where it can. Whether a version still accepts a setting is
for that version to say, so nothing here is about obsolete keys.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from crossver.domain.reproducers import cluster_layout as layout
from crossver.domain.sites.model import COMPILED
from crossver.domain.sites.syntax import items_of


@dataclass(frozen=True, slots=True)
class Rule:
    change: Callable[[str], str]
    """This is given the site's value, and returns the cell's. An empty one leaves the setting out."""
    why: str
    is_required: bool = False
    """Whether Slurm's default would not work either, so that the rule is applied to "" if the site sets nothing."""


def _always(now: str, why: str, *, is_required: bool = False) -> Rule:
    return Rule(lambda was: now, why, is_required)


def _swap(pattern: str, now: str, why: str, *, is_required: bool = False) -> Rule:
    return Rule(lambda was: now if re.fullmatch(pattern, was, re.IGNORECASE) else was, why, is_required)


def _without(pattern: str, why: str) -> Rule:
    def change(was: str) -> str:
        kept = [item for item in items_of(was) if not re.fullmatch(pattern, item, re.IGNORECASE)]
        return was if kept == items_of(was) else ",".join(kept)

    return Rule(change, why)


def _with(options: str, why: str) -> Rule:
    """These options take the place of the site's own of the same names."""
    same = (f"{option.partition('=')[0]}(=.*)?" for option in items_of(options))
    # A bare path is the old way to name munge's socket.
    others = _without("|".join(("/.*", *same)), why)
    return Rule(lambda was: layout.merge_options(others.change(was), options), why, is_required=True)


def _each(keys: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(keys.split(), rule)


_PATH = "a cell has its own folders"
_HOST = f"a cell has one host for its controller and its database, {layout.CONTROLLER}"
_ROOT = "a cell's daemons run as root"
NO_CGROUPS = "a cell has no cgroups"
_HARDWARE = "a cell has no such hardware"
_SERVER = "a cell cannot reach the site's servers"
_KEYS = "the site's keys stay at home, and a cell has its own munge"
_POWER = "a cell's nodes cannot be switched on or off"
_MASKS = "job ids from this one on can be masked"
_DEBUG = _swap("quiet|fatal|error|[0-2]", "info", "crossver reads the daemon's log to see that it has started")

_SHIPPED_SUBMIT_PLUGINS = "lua|all_partitions|defaults|logging|partition|pbs|require_timelimit|throttle|cray.*|cnode"

_AUTHENTICATION = {
    "AuthType": _swap("auth/slurm", "auth/munge", _KEYS),
    "AuthInfo": _with(layout.AUTH_INFO, _KEYS),
    **_each("AuthAltTypes AuthAltParameters TLSType TLSParameters", _always("", _KEYS)),
    "PluginDir": _always("", "each version has its own plugins"),
    "SlurmUser": _always("root", _ROOT),
    "CommunicationParameters": _without("EnableIPv6|DisableIPv4", "a cell's network has only IPv4"),
}

SLURM_CONF: Mapping[str, Rule] = {
    **{key: _always(path.replace("%h", "%n"), _PATH, is_required=True) for key, path in layout.PATHS.items()},
    **_AUTHENTICATION,
    "SlurmdUser": _always("root", _ROOT),
    "CredType": _swap("cred/slurm", "cred/munge", _KEYS),
    **_each("AccountingStoragePass CertmgrType CertmgrParameters", _always("", _KEYS)),
    **_each("SlurmctldHost ControlMachine ControlAddr AccountingStorageHost", _always(layout.CONTROLLER, _HOST)),
    **_each("BackupController BackupAddr SlurmctldAddr", _always("", _HOST)),
    **_each("AccountingStorageBackupHost AccountingStoragePort", _always("", _HOST)),
    # Older versions take these for whichever of the accounting's settings is missing.
    "DefaultStorageHost": _always(layout.CONTROLLER, _HOST),
    **_each("DefaultStoragePort DefaultStoragePass", _always("", _HOST)),
    "AccountingStorageExternalHost": _always("", _SERVER),
    "SlurmSchedLogFile": _always(f"{layout.LOGS}/sched.txt", _PATH),
    "JobCompLoc": _always(f"{layout.LOGS}/jobcomp.txt", _PATH),
    "JobCompType": _swap("jobcomp/(elasticsearch|kafka|mysql|script|lua|redis)", "jobcomp/none", _SERVER),
    "TmpFS": _always("/tmp", _PATH),
    "MailProg": _always("/bin/true", "a cell sends no mail", is_required=True),
    "ProctrackType": _swap("(proctrack/)?(cgroup|cray_aries)|", "proctrack/linuxproc", NO_CGROUPS, is_required=True),
    "TaskPlugin": _without(
        "(task/)?(cgroup|affinity|cray_aries)", f"{NO_CGROUPS}, and its CPUs are stand-ins, so no task is confined"
    ),
    "JobAcctGatherType": _swap("(jobacct_gather/)?cgroup", "jobacct_gather/linux", NO_CGROUPS),
    "PrologFlags": _without("x11", f"{NO_CGROUPS}, which X11 forwarding needs"),
    **_each("JobContainerType NamespaceType", _without(r"\w+/(tmpfs|linux|cncu)", "a cell's jobs get no mounts")),
    "UsePAM": _swap("1|yes|true", "0", "a cell does not have the site's PAM modules"),
    "MpiDefault": _swap(r"(mpi/)?(pmix\w*|cray_shasta)", "none", "a cell has no MPI library"),
    **_each(
        "AcctGatherEnergyType AcctGatherInterconnectType AcctGatherInfinibandType AcctGatherFilesystemType",
        Rule(lambda was: re.sub(r"/(?!none$)[\w,/]+$", "/none", was), _HARDWARE),
    ),
    "AcctGatherProfileType": _swap(r"\w+/(hdf5|influxdb)", "acct_gather_profile/none", _SERVER),
    "ExtSensorsType": _swap("ext_sensors/rrd", "ext_sensors/none", _HARDWARE),
    "SwitchType": _swap(r"switch/(cray\w*|hpe_slingshot|nvidia_imex)", "switch/none", _HARDWARE),
    "CoreSpecPlugin": _swap(r"core_spec/cray\w*", "core_spec/none", _HARDWARE),
    **_each("NodeFeaturesPlugins BurstBufferType PowerPlugin", _without("(?!.*none$).*", _HARDWARE)),
    "JobSubmitPlugins": _without(f"(?!(job_submit/)?({_SHIPPED_SUBMIT_PLUGINS})$).*", COMPILED),
    **_each("SuspendProgram ResumeProgram ResumeFailProgram RebootProgram", _always("/bin/true", _POWER)),
    "SuspendExcNodes": _always("", _POWER),
    "SuspendTime": _swap(r"\d+", "", _POWER),
    "SlurmdParameters": _with("config_overrides", "a node has the shape that the site gives it, and not the host's"),
    "SchedulerParameters": _with(layout.SCHEDULER_TIMERS, "a cell cannot wait for the scheduler's timers"),
    "FirstJobId": _always(str(layout.FIRST_JOB), _MASKS, is_required=True),
    "MaxJobId": _swap(r"\d{1,6}", "", f"job ids start at {layout.FIRST_JOB}, so that they can be masked"),
    "MinJobAge": _always(layout.MIN_JOB_AGE, "ended jobs are part of the outcome", is_required=True),
    **_each("SlurmdDebug SlurmctldDebug", _DEBUG),
}

PARTITION: Mapping[str, Rule] = {
    "AllocNodes": _swap("(?!all$).*", layout.CONTROLLER, f"every job of a cell is submitted from {layout.CONTROLLER}"),
    "SuspendTime": SLURM_CONF["SuspendTime"],
}

_DATABASE = "a cell has a database of its own"
SLURMDBD_CONF: Mapping[str, Rule] = {
    **{key: _always(value, _DATABASE, is_required=True) for key, value in layout.SLURMDBD_SETTINGS.items()},
    **_AUTHENTICATION,
    **_each("DbdAddr DbdBackupHost DbdPort", _always("", _HOST)),
    **_each("StorageBackupHost StoragePort StoragePass StoragePassScript StorageParameters", _always("", _DATABASE)),
    "ArchiveDir": _always("/tmp", _PATH),
    "ArchiveScript": _always("", _DATABASE),
    "CommitDelay": _always("", "a cell cannot wait for its records"),
}

CGROUP_CONF: Mapping[str, Rule] = {
    "CgroupPlugin": _always("", NO_CGROUPS),
    "CgroupAutomount": _swap("yes|true|1", "no", NO_CGROUPS),
}

_FEW_CPUS = f"a cell has {layout.CGROUP_CPUS} CPUs and a node has more, so no task is confined to its own"


def with_cgroups(*, has_real_cpus: bool) -> tuple[Mapping[str, Rule], Mapping[str, Rule]]:
    """Returns the rules for slurm.conf and for cgroup.conf in a cell that has real cgroups."""
    slurm_conf = {key: rule for key, rule in SLURM_CONF.items() if NO_CGROUPS not in rule.why}
    slurm_conf["ProctrackType"] = _swap("(proctrack/)?cray_aries", "proctrack/cgroup", _HARDWARE)
    slurm_conf["TaskPlugin"] = _without("(task/)?cray_aries", _HARDWARE)
    cgroup_conf = {"CgroupMountpoint": _always("/sys/fs/cgroup", _PATH), "CgroupSlice": _always("system.slice", _PATH)}
    if not has_real_cpus:
        slurm_conf["TaskPlugin"] = _without("(task/)?(affinity|cray_aries)", _FEW_CPUS)
        cgroup_conf |= _each("ConstrainCores TaskAffinity", _swap("yes|true|1", "no", _FEW_CPUS))
    return slurm_conf, cgroup_conf
