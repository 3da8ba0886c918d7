"""Builds the SandboxSpec that runs a cell's Slurm cluster."""

import re
from dataclasses import replace

from crossver.domain.reproducers import cluster_layout as layout
from crossver.domain.reproducers.model import ClusterSpec, Params, Script, User
from crossver.domain.sites import site_of
from crossver_workers.image_roots import ENVIRONMENT, Root
from crossver_workers.sandbox.interface import MIB, OTHER_ROOTS, REPORTS, Caps, File, SandboxSpec
from crossver_workers.subjects import scripts
from crossver_workers.subjects.slurm import configuration
from crossver_workers.subjects.slurm.cluster import STATE, Cluster, describe
from crossver_workers.subjects.slurm.logs import ROUTINE
from crossver_workers.subjects.slurm.settings import assignments, cluster_variables, placement_variables
from crossver_workers.subjects.slurm.versions import Placement, RoleRoots, place

_SHELL = (
    "cgroups",
    "clock",
    "daemons",
    "enter",
    "network",
    "node",
    "probes",
    "quirks",
    "requests",
    "roots",
    "settling",
    "supervise",
    "upgrades",
    "users",
    "watching",
)
_ENVIRONMENT = {**scripts.ENVIRONMENT, "SLURM_CONF": f"{layout.FOLDER}/slurm.conf"}
_BATCH = f"{STATE}/batch"

BOOTED, EXITED = "booted", "exit"
"""The supervisor writes these reports before and after the script."""

# The supervisor enforces its own, shorter limits. These apply only if a script has frozen the supervisor.
_BOOT_SECONDS = 180
_READ_SECONDS = 75

_MOST_JOB_MEGABYTES = 2048

_OPENS_WITH_SBATCH = re.compile(rb"(?:[ \t\r]*(?:#[^\n]*)?\n)*?#SBATCH\b")


def is_submitted(script: Script) -> bool:
    """Tells whether the script is a batch job. As in sbatch, an #SBATCH line counts only before the first command."""
    return bool(_OPENS_WITH_SBATCH.match(script.body))


def build_spec(root: Root, script: Script, params: Params, setup_timeout: int, roles: RoleRoots) -> SandboxSpec:
    spec = configuration.for_row(script.slurm, params)
    cluster = describe(spec, site_of(script, spec))
    placement = place(cluster, root, roles)
    files = [
        *scripts.files_of(script, params),
        *(File(f"{STATE}/{name}.sh", scripts.shipped(f"slurm/shell/{name}.sh")) for name in _SHELL),
        File("/usr/local/bin/cluster", scripts.shipped("slurm/shell/cluster.sh"), 0o755),
        File(f"{STATE}/settings.sh", _settings(script, spec, cluster, placement).encode()),
        *cluster.files,
    ]
    if is_submitted(script):
        # sbatch refuses a script that has no shebang.
        shebang = b"" if script.body.startswith(b"#!") else b"#!/bin/bash\n"
        files.append(File(_BATCH, shebang + script.body))
    return SandboxSpec(
        root,
        ("bash", f"{STATE}/supervise.sh"),
        User.ROOT,
        setup_timeout if script.setup else _BOOT_SECONDS,
        _ENVIRONMENT,
        tuple(files),
        hostname=cluster.controller.name,
        hosts_cluster=True,
        caps=_caps(spec),
        stages={scripts.SETUP_PASSED: _BOOT_SECONDS, **dict.fromkeys((BOOTED, EXITED), script.timeout + _READ_SECONDS)},
        other_roots=tuple(placement.images),
    )


def sharing_its_boot(spec: SandboxSpec) -> SandboxSpec:
    """Lets a cell go on from an earlier boot of its cluster, if that has one version and no `setup`."""
    if not spec.hosts_cluster or spec.other_roots or any(file.path == scripts.SETUP for file in spec.files):
        return spec
    return replace(spec, late_files=frozenset((*scripts.READ_AT_START, _BATCH)))


def _caps(spec: ClusterSpec) -> Caps:
    """Raises the default caps, to make room for each additional node's daemons and for the database."""
    one, more = Caps(), spec.nodes - 1
    # A job must meet its cgroup's limit before the cell meets its cap. The default cap has room for one default node.
    for_jobs = min(spec.nodes * (spec.memory or 0), _MOST_JOB_MEGABYTES) - layout.CGROUP_MEGABYTES
    return Caps(
        memory=one.memory + (more * 32 + spec.accounting * 512 + spec.cgroups * max(for_jobs, 0)) * MIB,
        processes=one.processes + more * 48 + (spec.accounting + spec.rest) * 128,
    )


def _settings(script: Script, spec: ClusterSpec, cluster: Cluster, placement: Placement) -> str:
    values = {
        "STATE": STATE,
        "STEPS": scripts.STEPS,
        "REPORTS": REPORTS,
        "OTHER_ROOTS": OTHER_ROOTS,
        "LOGS": layout.LOGS,
        "ROUTINE_LINES": ROUTINE.pattern,
        # All logs share one report.
        "LOG_BYTES": Caps().output // (len(cluster.nodes) + len(cluster.services)),
        "SPOOL": layout.SPOOL,
        "MUNGE_SOCKET": layout.MUNGE_SOCKET,
        "USER_NAME": script.user.value,
        "TIMEOUT": script.timeout,
        "CLUSTER_NAME": cluster.name,
        "HAS_SITE": int(bool(spec.site)),
        "HAS_CGROUPS": int(spec.cgroups),
        "NEEDS_VM": int(script.needs_vm),
    }
    lines = [
        *assignments(values),
        *cluster_variables(cluster),
        *placement_variables(placement),
        f"export {' '.join(assignments(_ENVIRONMENT))}",
        f"[[ ! -e {ENVIRONMENT} ]] || . {ENVIRONMENT}",
    ]
    return "".join(f"{line}\n" for line in lines)
