"""Reads a site's nodes and partitions, and chooses the few nodes that boot."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from crossver.domain.reproducers import host_lists
from crossver.domain.reproducers.cluster_layout import CONTROLLER
from crossver.domain.reproducers.cluster_limits import MAX_NODES
from crossver.domain.reproducers.fitting.options import Options, value_of
from crossver.domain.reproducers.fitting.values import (
    count_of,
    features_in,
    hosts_in,
    names_in,
    node_range,
    resources_in,
)
from crossver.domain.reproducers.memory_sizes import parse_megabytes
from crossver.domain.sites.folder import Folder
from crossver.domain.sites.model import Line, Node
from crossver.domain.sites.syntax import items_of
from crossver.domain.text.quoting import quoted

MAX_SITE_NODES = 100_000
MAX_SITE_NAMES = 2_000_000
"""This is the most names that all of a site's host lists may stand for together."""

_MOST_JOBS = 50
_FEW = 8
"""A kind gets its second node only while fewer than this many boot."""
_CAN_BOOT = re.compile(rf"(?!{CONTROLLER}$|.*[_.-]\.|.*\.[_-])[^\W_](?:[\w.-]{{0,61}}[^\W_])?", re.ASCII)
ADDRESSES = ("nodeaddr", "nodehostname", "bcastaddr", "port")
_NOT_OF_A_KIND = ("nodename", "weight", "state", "reason", "comment", "topology", *ADDRESSES)
IN_SERVICE = ("unknown", "idle")


@dataclass(frozen=True, slots=True)
class Definition:
    line: Line
    names: Sequence[str]
    options: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Partition:
    name: str
    nodes: frozenset[str]
    options: Mapping[str, str]


class Inventory:
    """All the nodes and partitions that a slurm.conf declares."""

    def __init__(self, folder: Folder, lines: Sequence[Line]) -> None:
        self._folder, self.lines = folder, lines
        self._names_left = MAX_SITE_NAMES
        self.definitions: list[Definition] = []
        self._of_kind: dict[frozenset[tuple[str, str]], list[str]] = {}
        self.nodes: dict[str, Node] = {}
        for line, options in _with_defaults(lines, "nodename"):
            self._define(line, options)
        self._lists: dict[str, frozenset[str]] = {}
        self.sets = {line.settings[0].value: self._members(line) for line in lines if line.kind == "nodeset"}
        self.partitions = [
            Partition(options["partitionname"], self._listed(line, options.get("nodes", "")), options)
            for line, options in _with_defaults(lines, "partitionname")
        ]

    @property
    def default_partition(self) -> Partition | None:
        """Slurm takes the last one that says so."""
        marked = (each for each in reversed(self.partitions) if _is_true(each.options.get("default", "")))
        return next(marked, None)

    def expand(self, line: Line, text: str) -> list[str]:
        names = host_lists.expand(text, MAX_SITE_NODES)
        self._count(line, len(names))
        return names

    def choose(self, jobs: Sequence[Options]) -> list[str]:
        """Returns the nodes to boot: what the jobs ask for, then some of each partition, and then of each kind."""
        usable = self.bootable()
        chosen: dict[str, None] = {}

        def boot(candidates: Sequence[str], count: int, most: int = MAX_NODES) -> None:
            for name in sorted(candidates, key=lambda name: name not in chosen)[:count]:
                if len(chosen) < most:
                    chosen[name] = None

        for job in jobs[:_MOST_JOBS]:
            named = [name for name in hosts_in(value_of(job, "nodelist")) if name in usable]
            boot(named, len(named))
            if suitable := self._suitable(usable, job):
                boot(suitable, _nodes_needed(usable[suitable[0]], job))
        boot(self._suitable(usable, {}), 2)
        for nodes in dict.fromkeys(partition.nodes for partition in self.partitions):
            if len(chosen) < MAX_NODES and nodes.isdisjoint(chosen) and not usable.keys().isdisjoint(nodes):
                boot([name for name in usable if name in nodes], 1)
        kinds = self._kinds(usable)
        for count, most in ((1, MAX_NODES), (2, _FEW)):
            for kind in kinds:
                boot(kind, count, most)
        return [name for name in self.nodes if name in chosen]

    def bootable(self) -> dict[str, Node]:
        """Nodes that the site has in service come first."""
        lines = (line for line in self.lines if line.kind == "downnodes")
        down = {name for line in lines for name in self.expand(line, line.settings[0].value)}

        def is_out(node: Node) -> bool:
            return node.name in down or node.options.get("state", "idle").lower() not in IN_SERVICE

        return {node.name: node for node in sorted(self.nodes.values(), key=is_out) if can_boot(node.name)}

    def _count(self, line: Line, names: int) -> None:
        self._names_left -= names
        if self._names_left < 0:
            cause = f"the host lists name over {MAX_SITE_NAMES:,} nodes in all"
            self._folder.refuse(line.file, line.number, f"{cause}; leave out some partitions or node sets")

    def _define(self, line: Line, options: Mapping[str, str]) -> None:
        if not (names := self.expand(line, options["nodename"])):
            cause = f"{quoted(options['nodename'])} is not a host list"
            self._folder.refuse(line.file, line.number, f'{cause}; write one like "cn[001-240],login"')
        self.nodes |= {name: Node(name, options) for name in names}
        if len(self.nodes) > MAX_SITE_NODES:
            self._folder.refuse(line.file, line.number, f"that makes over {MAX_SITE_NODES:,} nodes; declare fewer")
        self.definitions.append(Definition(line, names, options))
        kind = frozenset(option for option in options.items() if option[0] not in _NOT_OF_A_KIND)
        self._of_kind.setdefault(kind, []).extend(names)

    def _members(self, line: Line) -> list[str]:
        listed, feature = line.values.get("nodes", ""), line.values.get("feature")
        self._count(line, len(self.nodes) if feature or listed.upper() == "ALL" else 0)
        definitions = self.definitions if feature else []
        having = (name for each in definitions if feature in _features(each.options) for name in each.names)
        return [*(self.nodes if listed.upper() == "ALL" else self.expand(line, listed)), *having]

    def _listed(self, line: Line, text: str) -> frozenset[str]:
        if text not in self._lists:
            names = self.nodes if text.upper() == "ALL" else self.expand(line, text)
            self._count(line, sum(len(self.sets.get(name, ())) for name in names))
            self._lists[text] = frozenset(member for name in names for member in self.sets.get(name, [name]))
        return self._lists[text]

    def _suitable(self, usable: Mapping[str, Node], job: Options) -> list[str]:
        """Lists the nodes of the job's partition that come nearest to having its features, GPUs, CPUs and memory."""
        named = names_in(value_of(job, "partition"))
        partition = next((each for each in self.partitions if each.name in named), self.default_partition)
        excluded = hosts_in(value_of(job, "exclude"))
        allowed = usable.keys() - excluded if not partition else (usable.keys() & partition.nodes) - {*excluded}
        lacks = {kind: _lacks(self.nodes[names[0]], job) for kind, names in self._of_kind.items() if allowed & {*names}}
        fewest = min(lacks.values(), default=0)
        best = {name for kind, count in lacks.items() if count == fewest for name in self._of_kind[kind]}
        return [name for name in usable if name in best and name in allowed]

    def _kinds(self, usable: Mapping[str, Node]) -> list[list[str]]:
        """Groups the nodes of one shape. The commonest kind comes first, and in each kind those in service."""
        place = {name: number for number, name in enumerate(usable)}
        kinds = (sorted(place.keys() & names, key=place.__getitem__) for names in self._of_kind.values())
        return sorted(kinds, key=len, reverse=True)


def _lacks(node: Node, job: Options) -> int:
    """Counts what the job asks of each node that this one does not have."""
    has = resources_of(node)
    wanted = resources_in(value_of(job, "gres"))
    for option in ("gpus-per-node", "gpus-per-task", "gpus"):
        asked = resources_in(f"gpu:{value_of(job, option)}")
        wanted |= dict.fromkeys(asked, 1) if option == "gpus" else asked
    sockets, cores, threads = node.shape
    cpus = (count_of(value_of(job, "cpus-per-task")) or 1) * (count_of(value_of(job, "ntasks-per-node")) or 1)
    return (
        len(features_in(value_of(job, "constraint")).keys() - _features(node.options))
        + sum(
            count > sum(own for key, own in has.items() if key[0] == name and kind in ("", key[1]))
            for (name, kind), count in wanted.items()
        )
        + (cpus > sockets * cores * threads)
        + ((parse_megabytes(value_of(job, "mem")) or 0) > count_of(node.options.get("realmemory", "1")))
    )


def _nodes_needed(node: Node, job: Options) -> int:
    sockets, cores, _ = node.shape
    tasks, each = (count_of(value_of(job, option)) or 1 for option in ("ntasks", "cpus-per-task"))
    on_a_node = count_of(value_of(job, "ntasks-per-node")) or max(sockets * cores // each, 1)
    gpus = sum(resources_in(f"gpu:{value_of(job, 'gpus')}").values())
    own_gpus = sum(count for (name, _), count in resources_of(node).items() if name == "gpu")
    return max(node_range(value_of(job, "nodes"))[0], ceil(tasks / on_a_node), ceil(gpus / (own_gpus or gpus or 1)))


def resources_of(node: Node) -> dict[tuple[str, str], int]:
    # A node's list may have flags and sockets, as in "gpu:a100:no_consume:4(S:0-1)".
    return resources_in(re.sub(r"\([^()]*\)|:no_consume", "", node.options.get("gres", "")))


def can_boot(name: str) -> bool:
    return bool(_CAN_BOOT.fullmatch(name))


def _is_true(value: str) -> bool:
    return value.lower() in ("yes", "up", "true", "1")


def _features(options: Mapping[str, str]) -> set[str]:
    return set(items_of(options.get("features", options.get("feature", ""))))


def _with_defaults(lines: Sequence[Line], kind: str) -> Iterator[tuple[Line, dict[str, str]]]:
    """A line named DEFAULT adds to the defaults of the lines that follow it."""
    defaults: dict[str, str] = {}
    for line in lines:
        if line.kind == kind and line.settings[0].value.upper() == "DEFAULT":
            defaults |= line.values
        elif line.kind == kind:
            yield line, defaults | line.values
