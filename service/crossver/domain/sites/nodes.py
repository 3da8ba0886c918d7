"""Reads a site's nodes and partitions, chooses the few nodes that boot, and makes the others absent."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from crossver.domain.reproducers import host_lists
from crossver.domain.reproducers.cluster_layout import CONTROLLER
from crossver.domain.reproducers.cluster_limits import MAX_NODES
from crossver.domain.reproducers.fitting.options import Options, value_of
from crossver.domain.reproducers.fitting.values import features_in, hosts_in, names_in, node_range
from crossver.domain.sites.edits import Edits
from crossver.domain.sites.folder import Folder
from crossver.domain.sites.model import Line, Node, Replacement
from crossver.domain.sites.syntax import items_of
from crossver.domain.text.quoting import quoted

MAX_SITE_NODES = 100_000
MAX_SITE_NAMES = 2_000_000
"""This is the most names that all of a site's host lists may stand for together."""

_FEW = 8
"""A kind gets its second node only while fewer than this many boot."""
_CAN_BOOT = re.compile(rf"(?!{CONTROLLER}$)[A-Za-z0-9][A-Za-z0-9_.-]{{0,62}}")
_ADDRESSES = ("nodeaddr", "nodehostname", "bcastaddr", "port")
_NOT_OF_A_KIND = ("nodename", "weight", "state", "reason", "comment", "topology", *_ADDRESSES)
_IN_SERVICE = ("unknown", "idle")


@dataclass(frozen=True, slots=True)
class _Definition:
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
        self._folder, self._lines = folder, lines
        self._names_left = MAX_SITE_NAMES
        self._definitions: list[_Definition] = []
        self.nodes: dict[str, Node] = {}
        for line, options in _with_defaults(lines, "nodename"):
            self._define(line, options)
        self._sets = {line.settings[0].value: self._members(line) for line in lines if line.kind == "nodeset"}
        self.partitions = [
            Partition(options["partitionname"], self._listed(line, options.get("nodes", "")), options)
            for line, options in _with_defaults(lines, "partitionname")
        ]

    @property
    def default_partition(self) -> Partition | None:
        """Slurm takes the last one that says so."""
        marked = (each for each in reversed(self.partitions) if is_true(each.options.get("default", "")))
        return next(marked, None)

    def expand(self, line: Line, text: str) -> list[str]:
        names = host_lists.expand(text, MAX_SITE_NODES)
        self._names_left -= len(names)
        if self._names_left < 0:
            self._folder.refuse(line.file, line.number, f"the host lists name over {MAX_SITE_NAMES:,} nodes in all")
        return names

    def choose(self, jobs: Sequence[Options]) -> list[str]:
        """Returns the nodes to boot: what the jobs ask for, then some of each partition, and then of each kind."""
        usable = self.bootable()
        chosen: dict[str, None] = {}

        def boot(candidates: Sequence[str], count: int, most: int = MAX_NODES) -> None:
            for name in sorted(candidates, key=lambda name: name not in chosen)[:count]:
                if len(chosen) < most:
                    chosen[name] = None

        for job in jobs:
            named = [name for name in hosts_in(value_of(job, "nodelist")) if name in usable]
            boot(named, len(named))
            boot(self._suitable(usable, job), max(node_range(value_of(job, "nodes"))[0], 1))
        boot(self._suitable(usable, {}), 2)
        for partition in self.partitions:
            if len(chosen) < MAX_NODES and partition.nodes.isdisjoint(chosen):
                boot([name for name in usable if name in partition.nodes], 1)
        kinds = self._kinds(usable)
        for count, most in ((1, MAX_NODES), (2, _FEW)):
            for kind in kinds:
                boot(kind, count, most)
        return [name for name in self.nodes if name in chosen]

    def bootable(self) -> dict[str, Node]:
        """Nodes that the site has in service come first."""
        lines = (line for line in self._lines if line.kind == "downnodes")
        down = {name for line in lines for name in self.expand(line, line.settings[0].value)}

        def is_out(node: Node) -> bool:
            return node.name in down or node.options.get("state", "idle").lower() not in _IN_SERVICE

        return {node.name: node for node in sorted(self.nodes.values(), key=is_out) if _CAN_BOOT.fullmatch(node.name)}

    def make_absent(self, edits: Edits, booted: Sequence[str]) -> None:
        """Slurm neither looks up, pings nor lists a FUTURE node, yet partitions and switches may still name it."""
        for line in self._lines:
            if line.kind == "downnodes":
                edits.remove(line, "the nodes that boot are in service, and the others are absent")
            for setting in line.settings if line.kind == "nodename" else ():
                if setting.name in _ADDRESSES:
                    edits.replace(setting, "", "a cell gives each node its own address, under the node's name")
                elif setting.name == "state" and setting.value.lower() not in (*_IN_SERVICE, "future"):
                    edits.replace(setting, "", "the nodes that boot are in service, and the others are absent")
        for each in self._definitions:
            self._split(edits, each, booted)

    def _split(self, edits: Edits, definition: _Definition, booted: Sequence[str]) -> None:
        line, first = definition.line, definition.line.settings[0]
        here = host_lists.compress(name for name in definition.names if name in booted)
        absent = [name for name in definition.names if name not in booted]
        if not absent and definition.options.get("state", "").lower() != "future":
            return
        rest = edits.text_of(line, without=("nodename", "state"))
        parts = (here, "UNKNOWN"), (host_lists.compress(absent), "FUTURE")
        edits.rewrite(line, [f"NodeName={names} State={state} {rest}" for names, state in parts if names])
        why = f"only a few nodes boot, and {len(absent):,} of these are absent, with State=FUTURE"
        edits.note(Replacement(first.key, line.file, line.number, first.value, here, why))

    def _define(self, line: Line, options: Mapping[str, str]) -> None:
        if not (names := self.expand(line, options["nodename"])):
            cause = f"{quoted(options['nodename'])} is not a host list"
            self._folder.refuse(line.file, line.number, f'{cause}; write one like "cn[001-240],login"')
        self.nodes |= {name: Node(name, options) for name in names}
        if len(self.nodes) > MAX_SITE_NODES:
            self._folder.refuse(line.file, line.number, f"that makes over {MAX_SITE_NODES:,} nodes; declare fewer")
        self._definitions.append(_Definition(line, names, options))

    def _members(self, line: Line) -> list[str]:
        listed, feature = line.values.get("nodes", ""), line.values.get("feature")
        having = (name for each in self._definitions if feature in _features(each.options) for name in each.names)
        return [*(self.nodes if listed.upper() == "ALL" else self.expand(line, listed)), *having]

    def _listed(self, line: Line, text: str) -> frozenset[str]:
        if text.upper() == "ALL":
            text = host_lists.compress(self.nodes)
        return frozenset(member for name in self.expand(line, text) for member in self._sets.get(name, [name]))

    def _suitable(self, usable: Mapping[str, Node], job: Options) -> list[str]:
        """Lists the nodes of the job's partition. Those that have its features, GPUs and memory come first."""
        named = names_in(value_of(job, "partition"))
        partition = next((each for each in self.partitions if each.name in named), self.default_partition)
        features = set(features_in(value_of(job, "constraint")))
        asked = ",".join(f"{option}:{value}" for option, value in job.items() if option.startswith(("gres", "gpus")))
        resources = set(re.findall(r"(?<![\w-])[a-z][\w.]*", asked.replace("gpus", "gpu"))) - {"gres"}

        def lacks(name: str) -> int:
            options = usable[name].options
            return len(features - _features(options)) + len(resources - set(re.split("[,:]", options.get("gres", ""))))

        names = [name for name in usable if not partition or name in partition.nodes]
        fewest = min(map(lacks, names), default=0) if features or resources else 0
        return [name for name in names if lacks(name) == fewest] if features or resources else names

    def _kinds(self, usable: Mapping[str, Node]) -> list[list[str]]:
        """Groups the nodes of one shape. The commonest kind comes first."""
        kinds: dict[frozenset[tuple[str, str]], list[str]] = {}
        for each in self._definitions:
            shape = frozenset(option for option in each.options.items() if option[0] not in _NOT_OF_A_KIND)
            kinds.setdefault(shape, []).extend(name for name in each.names if name in usable)
        return sorted(kinds.values(), key=len, reverse=True)


def is_true(value: str) -> bool:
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
