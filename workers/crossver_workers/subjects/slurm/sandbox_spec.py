"""Builds the SandboxSpec that runs a cell's Slurm cluster."""

import os
import re
import shlex

from crossver.domain.reproducers.model import ClusterSpec, Params, Script, User
from crossver_workers.image_roots import ENVIRONMENT, Root
from crossver_workers.sandbox.interface import MIB, REPORTS, Caps, File, SandboxSpec
from crossver_workers.subjects import scripts
from crossver_workers.subjects.slurm import configuration

_STATE = f"{scripts.HOME}/slurm"
_SHELL = ("clock", "daemons", "node", "quirks", "requests", "settling", "supervise", "watching")
_ENVIRONMENT = {**scripts.ENVIRONMENT, "SLURM_CONF": f"{configuration.FOLDER}/slurm.conf"}

# The supervisor enforces its own, shorter limits. These apply only if a script has frozen the supervisor.
_BOOT_SECONDS = 180
_READ_SECONDS = 75

_OPENS_WITH_SBATCH = re.compile(rb"(?:[ \t\r]*(?:#[^\n]*)?\n)*?#SBATCH\b")


def is_submitted(script: Script) -> bool:
    """Tells whether the script is a batch job. As in sbatch, an #SBATCH line counts only before the first command."""
    return bool(_OPENS_WITH_SBATCH.match(script.body))


def build_spec(root: Root, script: Script, params: Params, setup_timeout: int) -> SandboxSpec:
    cluster = configuration.for_row(script.slurm, params)
    files = [
        *scripts.files_of(script, params),
        *(File(f"{_STATE}/{name}.sh", scripts.shipped(f"slurm/shell/{name}.sh")) for name in _SHELL),
        File("/usr/local/bin/cluster", scripts.shipped("slurm/shell/cluster.sh"), 0o755),
        File(f"{_STATE}/settings.sh", _settings(script, cluster).encode()),
        File(f"{_STATE}/munge.key", os.urandom(128), 0o400),
        File(_ENVIRONMENT["SLURM_CONF"], configuration.slurm_conf(cluster).encode()),
        File(f"{configuration.FOLDER}/plugstack.conf", configuration.plugstack_conf(cluster).encode()),
        File("/etc/hosts", b"127.0.0.1 localhost\n"),
        # With DNS off, looking up a stopped node fails at once and for good, not with a temporary error.
        File("/etc/nsswitch.conf", b"passwd: files\ngroup: files\nhosts: files\n"),
    ]
    if is_submitted(script):
        # sbatch refuses a script that has no shebang.
        shebang = b"" if script.body.startswith(b"#!") else b"#!/bin/bash\n"
        files.append(File(f"{_STATE}/batch", shebang + script.body))
    return SandboxSpec(
        root,
        ("bash", f"{_STATE}/supervise.sh"),
        User.ROOT,
        setup_timeout if script.setup else _BOOT_SECONDS,
        _ENVIRONMENT,
        tuple(files),
        hostname="ctl",
        hosts_cluster=True,
        caps=_caps(cluster.nodes),
        stages={scripts.SETUP_PASSED: _BOOT_SECONDS, "booted": script.timeout + _READ_SECONDS},
    )


def _caps(nodes: int) -> Caps:
    """Raises the default caps for each additional node, to make room for its daemons."""
    one = Caps()
    return Caps(memory=one.memory + (nodes - 1) * 32 * MIB, processes=one.processes + (nodes - 1) * 48)


def _settings(script: Script, cluster: ClusterSpec) -> str:
    values = {
        "STATE": _STATE,
        "STEPS": scripts.STEPS,
        "REPORTS": REPORTS,
        "LOGS": configuration.LOGS,
        # All logs share one report.
        "LOG_BYTES": Caps().output // (cluster.nodes + 2),
        "SPOOL": configuration.SPOOL,
        "MUNGE_SOCKET": configuration.MUNGE_SOCKET,
        "USER_NAME": script.user.value,
        "TIMEOUT": script.timeout,
        "NODES": cluster.nodes,
        "STARTED": cluster.nodes if cluster.started is None else cluster.started,
    }
    return "\n".join(
        [
            *(f"{name}={shlex.quote(str(value))}" for name, value in values.items()),
            *(f"export {name}={shlex.quote(value)}" for name, value in _ENVIRONMENT.items()),
            f"[[ ! -e {ENVIRONMENT} ]] || . {ENVIRONMENT}",
            f"SLURMD_OPTIONS=({shlex.join(configuration.slurmd_options(cluster))})\n",
        ]
    )
