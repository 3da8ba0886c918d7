"""A site's configuration as it was written, and as a cell runs it. None of this is stored, only the site's files."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from crossver.domain.reproducers.cluster_layout import CGROUP_CPUS
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable, shortened

COMPILED = "a cell does not have the site's compiled plugins"
NOT_IN_FOLDER = "the site's folder has no such script to read"
"""These two are the reasons for which a cell does without some of the site's own code."""

_LONGEST_VALUE = 120
_MOST_CPUS = 4096
_MOST_ALIKE = 8


@dataclass(frozen=True, slots=True)
class Setting:
    """One `Key=value` as the site wrote it. An `Include` and a line of plugstack.conf count as one too."""

    key: str
    value: str
    file: str
    """The path from the site's folder."""
    line: int
    """The number of the line on which its logical line starts."""
    text: str
    """The whole logical line, with its continued lines joined and without comments."""
    start: int
    end: int
    """`text[start:end]` is this setting."""

    @property
    def name(self) -> str:
        """Slurm ignores the letter case of keys."""
        return self.key.lower()


@dataclass(frozen=True, slots=True)
class Line:
    """A logical line that is not empty. It has no settings if Slurm would not be able to parse it."""

    file: str
    number: int
    text: str
    settings: tuple[Setting, ...]

    @property
    def kind(self) -> str:
        """The first key in lower case. It decides what the others mean, as in `NodeName=n1 State=DOWN`."""
        return self.settings[0].name if self.settings else ""

    @property
    def values(self) -> dict[str, str]:
        return {setting.name: setting.value for setting in self.settings}


@dataclass(frozen=True, slots=True)
class Replacement:
    """Something that a cell has otherwise than the site."""

    key: str
    file: str
    line: int | None
    """This is None if no line of the site's says it, as when it leaves a setting at Slurm's default."""
    was: str
    now: str
    """This is empty if the cell does without the setting."""
    why: str

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    def __str__(self) -> str:
        was, now = (shortened(value, _LONGEST_VALUE) for value in (self.was, self.now))
        change = f"{was} → {now}" if was and now else f"{was} is left out" if was else f"{now} is added"
        return printable(f"{self.place}: {self.key} {change}: {self.why}")


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    options: Mapping[str, str]
    """The values of its line and of `NodeName=DEFAULT`, under keys in lower case."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """Returns its sockets, cores and threads. As in Slurm, a count of CPUs alone is a count of sockets."""

        def count(*keys: str) -> int:
            values = (self.options.get(key, "") for key in keys)
            return next((int(value) for value in values if re.fullmatch("[0-9]{1,4}", value)), 0)

        cores, threads = count("corespersocket") or 1, count("threadspercore") or 1
        sockets = count("socketsperboard") * (count("boards") or 1) or count("sockets")
        sockets = sockets or count("cpus", "procs") // (cores * threads) or 1
        return (sockets, cores, threads) if sockets * cores * threads <= _MOST_CPUS else (1, 1, 1)

    @property
    def has_real_cpus(self) -> bool:
        """Tells whether a virtual machine has a CPU for each of this node's."""
        return math.prod(self.shape) <= CGROUP_CPUS


@dataclass(frozen=True, slots=True)
class Records:
    """What the accounting database must hold for the site's partitions to work."""

    accounts: Sequence[str] = ()
    qos: Sequence[str] = ()
    default_account: str = ""
    default_qos: str = ""
    """With these two, a job that names neither may use the default partition."""
    needs_wckey: bool = False
    dump: str = ""
    """The name of the file that `sacctmgr dump` wrote, if the folder has one."""
    dumped_accounts: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Site:
    folder: str
    """The path from the work directory. It holds the site's files as written, without secrets."""
    lines: Mapping[str, Sequence[Line]]
    """The lines of slurm.conf, gres.conf and so on, each with those of the files that it includes."""
    replacements: Sequence[Replacement]
    files: Mapping[str, bytes]
    """What the cell has in /etc/slurm, by the path from there."""
    scripts: Collection[str]
    """These are the names of the files that are programs."""
    cluster_name: str
    nodes: Sequence[Node]
    """These are the nodes that boot."""
    declared_nodes: int
    groups: Sequence[str]
    devices: Sequence[str]
    """The device files that gres.conf gives to the nodes that boot."""
    records: Records
    has_cgroups: bool

    @property
    def names_cgroup_v1(self) -> bool:
        own = (line.values.get("cgroupplugin", "") for line in self.lines.get("cgroup.conf", ()))
        return "cgroup/v1" in map(str.lower, own)

    @property
    def settings(self) -> list[Setting]:
        return [setting for lines in self.lines.values() for line in lines for setting in line.settings]

    @property
    def summary(self) -> str:
        names = ", ".join(node.name for node in self.nodes)
        some = f"{len(self.nodes)} of " if self.has_absent_nodes else ""
        nodes = f"{some}its {counted(self.declared_nodes, 'node')} ({names})"
        return f"the site's cluster, with {nodes} and {counted(len(self.replacements), 'replacement')}"

    @property
    def has_absent_nodes(self) -> bool:
        return len(self.nodes) < self.declared_nodes

    @property
    def listed_replacements(self) -> list[str]:
        """Returns a line for each replacement. Where a file has many alike, as with a line for each node, it counts."""
        alike: dict[tuple[str, str, str], list[Replacement]] = {}
        for each in self.replacements:
            alike.setdefault((each.file, each.key.lower(), each.why), []).append(each)
        lines: list[str] = []
        for group in alike.values():
            lines += map(str, group[:_MOST_ALIKE])
            if rest := group[_MOST_ALIKE:]:
                lines.append(printable(f"{rest[0].place}: {rest[0].key}: and {len(rest):,} more like that"))
        return lines
