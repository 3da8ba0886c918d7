"""Fits the nodes: their number and names, and the CPUs, memory and generic resources that each has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from crossver.domain.reproducers.cluster_layout import CGROUP_MEGABYTES
from crossver.domain.reproducers.cluster_limits import (
    GPU_TYPE,
    MAX_CPUS,
    MAX_GPUS,
    MAX_MEGABYTES,
    MAX_NAMES,
    MAX_NODES,
    NODE_NAME,
)
from crossver.domain.reproducers.fitting.draft import Draft
from crossver.domain.reproducers.fitting.options import value_of
from crossver.domain.reproducers.fitting.scanning import Usage
from crossver.domain.reproducers.fitting.sizing import Size, size_of
from crossver.domain.reproducers.fitting.values import hosts_in
from crossver.domain.reproducers.model import DEFAULT_CPUS, ClusterSpec
from crossver.domain.text.plurals import counted

K = TypeVar("K")

_NUMBERED = {f"n{number}": number for number in range(1, MAX_NODES + 1)}
_SHARES_OF_A_GPU = ("mps", "shard")


def fit_hardware(draft: Draft, usage: Usage, own: ClusterSpec) -> None:
    is_open = draft.is_open("nodes") and draft.is_open("names")
    sizes = [[size_of(each, MAX_NODES if is_open else own.nodes) for each in r.components] for r in usage.requests]
    if is_open:
        _fit_nodes(draft, usage, sizes)
    if not (every := [size for components in sizes for size in components]):
        return
    cpus = _fit_cpus(draft, every) if draft.is_open("cpus") else own.cpus
    if any("$" not in value for value in usage.values_of("cpu-bind")):
        _fit_binding(draft, cpus, has_cgroups=own.cgroups)
    if draft.is_open("memory"):
        jobs = sum(not request.is_step for request in usage.requests)
        _fit_memory(draft, every, cpus, jobs, at_hand=CGROUP_MEGABYTES * own.cgroups)
    if draft.is_open("gpus"):
        _fit_gpus(draft, largest(size.gpus for size in every))
    _fit_other_resources(draft, largest(size.resources for size in every))
    if disk := min(max(size.disk_megabytes for size in every), MAX_MEGABYTES):
        _claim_hardware(draft, {"TmpDisk": disk}, f"{_amount(disk)} of temporary disk")


def largest(counts: Iterable[Mapping[K, int]]) -> dict[K, int]:
    """Returns the largest count that each key has."""
    found: dict[K, int] = {}
    for each in counts:
        for key, count in each.items():
            found[key] = max(count, found.get(key, 0))
    return found


def _fit_nodes(draft: Draft, usage: Usage, sizes: Sequence[Sequence[Size]]) -> None:
    wanted = [host for text in usage.managed_nodes for host in hosts_in(text) if host.upper() != "ALL"]
    excluded: list[str] = []
    nodes = 1
    for request, components in zip(usage.requests, sizes, strict=True):
        wanted += (host for each in request.components for host in hosts_in(value_of(each, "nodelist")))
        avoided = {host: None for each in request.components for host in hosts_in(value_of(each, "exclude"))}
        excluded += avoided
        nodes = max(nodes, sum(size.nodes for size in components) + (0 if request.is_step else len(avoided)))
    hosts = list(dict.fromkeys([*wanted, *excluded]))
    names = draft.usable("node", (host for host in hosts if host not in _NUMBERED), NODE_NAME)
    nodes = max(nodes, len(names) + max((_NUMBERED.get(host, 0) for host in hosts), default=0))
    if nodes > MAX_NODES:
        # A host list is not expanded to its end, so the number is not known then.
        asked = f"more than {MAX_NODES} nodes" if hosts else f"{nodes:,} nodes (the most is {MAX_NODES})"
        draft.note_unmet(asked)
    nodes, names = min(nodes, MAX_NODES), names[:MAX_NODES]
    if nodes > 1 or names:
        draft.set_key("nodes", nodes, counted(nodes, "node") + (f" ({' '.join(names)})" if names else ""))
    if names:
        draft.set_key("names", names)


def _fit_cpus(draft: Draft, sizes: Sequence[Size]) -> int:
    cpus = _capped(draft, max(DEFAULT_CPUS, *(size.cpus for size in sizes)), MAX_CPUS, "CPUs on a node")
    sockets, threads = max(size.sockets for size in sizes), max(size.threads for size in sizes)
    cores = -(-cpus // (sockets * threads))
    is_shaped = sockets * threads > 1
    if is_shaped and sockets * cores * threads > MAX_CPUS:
        draft.note_unmet(f"{counted(sockets, 'socket')} with {counted(threads, 'thread')} for each core")
        is_shaped = False
    cpus = sockets * cores * threads if is_shaped else cpus
    if cpus > DEFAULT_CPUS:
        draft.set_key("cpus", cpus, f"{cpus} CPUs per node")
    if is_shaped:
        layout = {"Sockets": sockets, "CoresPerSocket": cores, "ThreadsPerCore": threads}
        _claim_hardware(draft, layout, f"sockets:cores:threads {sockets}:{cores}:{threads}")
    return cpus


def _fit_binding(draft: Draft, cpus: int, *, has_cgroups: bool) -> None:
    """A task that is bound to a CPU which the host lacks does not start. Without the plugin, srun only warns."""
    if cpus <= DEFAULT_CPUS:
        # A cluster with cgroups has the plugin already, beside another that must stay.
        if not has_cgroups:
            draft.set_conf("TaskPlugin", "task/affinity", "task/affinity")
    elif not draft.has_conf("TaskPlugin"):
        draft.note_unmet(f"binding to {cpus} CPUs, which the host may lack")


def _fit_memory(draft: Draft, sizes: Sequence[Size], cpus: int, jobs: int, at_hand: int) -> None:
    if not (needed := _capped(draft, max(size.megabytes for size in sizes), MAX_MEGABYTES, "MB on a node")):
        return
    # Jobs that have room side by side on a node's CPUs must not wait for each other's memory.
    roomy = max(size.megabytes * max(1, min(jobs, cpus // size.cpus)) for size in sizes)
    # A job that names no memory gets a share for each CPU, which must be at least 1 MB.
    megabytes = min(max(needed, roomy, cpus), MAX_MEGABYTES)
    if megabytes > at_hand:
        draft.set_key("memory", _amount(megabytes), f"{_amount(megabytes)} of memory per node")


def _fit_gpus(draft: Draft, wanted: Mapping[str, int]) -> None:
    gpus = {kind: wanted[kind] for kind in draft.usable("GPU type", filter(None, wanted), GPU_TYPE)}
    # A job that names no type takes any.
    if (missing := wanted.get("", 0) - sum(gpus.values())) > 0:
        first = next(iter(gpus), "")
        gpus[first] = gpus.get(first, 0) + missing
    left = _capped(draft, sum(gpus.values()), MAX_GPUS, "GPUs on a node")
    for kind, count in gpus.items():
        gpus[kind] = min(count, left)
        left -= gpus[kind]
    if gpus := {kind: count for kind, count in gpus.items() if count}:
        words = " and ".join(counted(count, f"{kind} GPU".strip()) for kind, count in gpus.items())
        value = gpus.get("") or ",".join(f"{kind}:{count}" for kind, count in gpus.items())
        draft.set_key("gpus", value, f"{words} per node")


def _fit_other_resources(draft: Draft, wanted: Mapping[tuple[str, str], int]) -> None:
    counts: dict[str, int] = {}
    for (name, kind), count in wanted.items():
        if name in _SHARES_OF_A_GPU or len(counts) == MAX_NAMES:
            draft.note_unmet(f"the generic resource {name}")
        else:
            counts[f"{name}:{kind}" if kind else name] = count
    listed = ",".join(f"{name}:{count}" for name, count in counts.items())
    if counts and draft.add_node_option("Gres", listed, f"generic resources {listed}"):
        draft.set_conf("GresTypes", ",".join(dict.fromkeys(name.partition(":")[0] for name in counts)))


def _claim_hardware(draft: Draft, options: Mapping[str, int], words: str) -> None:
    """Describes hardware that slurmd will not find, and tells Slurm to believe the description."""
    if all(draft.add_node_option(key, value) for key, value in options.items()):
        draft.set_conf("SlurmdParameters", "config_overrides")
        draft.note(words)


def _capped(draft: Draft, number: int, most: int, what: str) -> int:
    if number > most:
        draft.note_unmet(f"{number:,} {what} (the most is {most:,})")
    return min(number, most)


def _amount(megabytes: int) -> str:
    return f"{megabytes}M" if megabytes % 1024 else f"{megabytes >> 10}G"
