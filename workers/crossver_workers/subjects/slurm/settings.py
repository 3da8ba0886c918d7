"""Writes a cluster's description as the shell variables that the supervisor and the `cluster` command read."""

import shlex
from collections.abc import Callable, Iterable, Mapping

from crossver_workers.subjects.slurm.cluster import Cluster, Command, Daemon, Role
from crossver_workers.subjects.slurm.versions import Placement


def assignments(values: Mapping[str, object]) -> list[str]:
    return [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]


def cluster_variables(cluster: Cluster) -> list[str]:
    """Commands are quoted for `eval`. Each table has one value for each daemon, under the daemon's name."""
    daemons = [*cluster.services, *cluster.nodes]
    nodes = [node.host.name for node in cluster.nodes]
    columns: Mapping[str, Callable[[Daemon], str]] = {
        "ROLE_OF": lambda daemon: daemon.role,
        "COMMAND_OF": lambda daemon: shlex.join(daemon.command),
        "ENVIRONMENT_OF": lambda daemon: " ".join(assignments(daemon.environment)),
        "PROBE_OF": lambda daemon: shlex.join(daemon.probe),
        "THEN_OF": lambda daemon: _in_turn(daemon.then),
        "LOG_OF": lambda daemon: daemon.log if daemon.is_slurms else "",
    }
    return [
        *assignments(
            {
                "CONTROLLER_HOST": cluster.controller.name,
                "CONTROLLER_ADDRESS": cluster.controller.address,
                "STARTED": cluster.started,
                "NODES_TAKE_TURNS": int(cluster.nodes_take_turns),
                "HAS_ACCOUNTING": int(any(daemon.role is Role.ACCOUNTING for daemon in daemons)),
                "PREPARATION": _in_turn(cluster.preparation),
            }
        ),
        _list("SERVICES", (daemon.name for daemon in cluster.services)),
        _list("NODES", nodes),
        _list("SCRIPT_ENVIRONMENT", (f"{name}={value}" for name, value in cluster.environment.items())),
        _table("ADDRESS_OF", {node.host.name: node.host.address for node in cluster.nodes}),
        _table("DAEMON_ON", {node.host.name: node.name for node in cluster.nodes}),
        _table("USER_IDS", cluster.user_ids),
        *(_table(name, {daemon.name: column(daemon) for daemon in daemons}) for name, column in columns.items()),
    ]


def placement_variables(placement: Placement) -> list[str]:
    versions = {str(number): each.version.reported for number, each in enumerate(placement.images.values(), 1)}
    return [f"IS_MIXED={int(bool(versions))}", _table("IMAGE_OF", placement.numbers), _table("VERSION_OF", versions)]


def _in_turn(commands: Iterable[Command]) -> str:
    return " && ".join(map(shlex.join, commands))


def _list(name: str, items: Iterable[str]) -> str:
    return f"{name}=({shlex.join(items)})"


def _table(name: str, values: Mapping[str, object]) -> str:
    entries = (f"[{shlex.quote(key)}]={shlex.quote(str(value))}" for key, value in values.items())
    return f"declare -A {name}=({' '.join(entries)})"
