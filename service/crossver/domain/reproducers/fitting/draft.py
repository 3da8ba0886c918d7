"""Collects the fitted keys of a header, and the words that describe them. What the header sets itself wins."""

import re
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from crossver.domain.reproducers.cluster_limits import MAX_NAMES
from crossver.domain.reproducers.model import Fitting
from crossver.domain.text.quoting import printable, shortened
from crossver.domain.toml.rendering import table_lines
from crossver.domain.toml.values import Value

FITTED_KEYS = ("user", "terminal", "slurm")

_SAME_AS_NODE_OPTION = {
    "cpus": r"CPUs|Procs|Boards|Sockets\w*|CoresPerSocket|ThreadsPerCore",
    "memory": "RealMemory",
    "gpus": "Gres",
}
_MAX_UNMET = 10


class Draft:
    """A method that sets something notes its `words` only if the header left that open."""

    def __init__(self, header: Value) -> None:
        self._own = header["slurm"]
        self._keys = {key: header[key].raw for key in FITTED_KEYS if header[key] and key != "slurm"}
        self._table: dict[str, Any] = {member.key: deepcopy(member.raw) for member in self._own.members()}
        self._fitted: list[str] = []
        self._unmet: dict[str, None] = {}

    def is_open(self, key: str) -> bool:
        """Tells whether the header leaves this key of `[slurm]` to be fitted."""
        return not self._own[key] and not (key in _SAME_AS_NODE_OPTION and self._has_option(_SAME_AS_NODE_OPTION[key]))

    def set_top_key(self, key: str, value: object, words: str) -> None:
        if key not in self._keys:
            self._keys[key] = value
            self.note(words)

    def set_key(self, key: str, value: object, words: str = "") -> None:
        if self.is_open(key):
            self._table[key] = value
            self.note(words)

    def has_conf(self, key: str) -> bool:
        in_lines = (line.partition("=")[0].strip() for line in self._own["conf_lines"].strings())
        return key.lower() in map(str.lower, [*self._table.get("conf", ()), *in_lines])

    def set_conf(self, key: str, value: str, words: str = "") -> None:
        if not self.has_conf(key):
            self._table.setdefault("conf", {})[key] = value
            self.note(words)

    def add_node_option(self, key: str, value: object, words: str = "") -> bool:
        if is_open := not self._has_option(f"{key.removesuffix('s')}s?"):
            self._table["node_options"] = f"{self._table.get('node_options', '')} {key}={value}".strip()
            self.note(words)
        return is_open

    def add_partition(self, name: str) -> bool:
        own = self._own["conf_lines"].strings()
        if is_open := not any(f"partitionname={name.lower()}" in line.lower().split() for line in own):
            # Any spelling of "all" replaces the default partition.
            line = f"PartitionName={name} Nodes=ALL{' Default=YES' * (name.lower() == 'all')} State=UP"
            lines = self._table.get("conf_lines", [])
            self._table["conf_lines"] = [*([lines] if isinstance(lines, str) else lines), line]
        return is_open

    def usable(self, what: str, names: Iterable[str], form: re.Pattern[str]) -> list[str]:
        """Returns the distinct names that a cluster can have, and notes the others as unmet."""
        found: list[str] = []
        for name in dict.fromkeys(names):
            if form.fullmatch(name) and len(found) < MAX_NAMES:
                found.append(name)
            else:
                self.note_unmet(f"the {what} {name}")
        return found

    def note(self, words: str) -> None:
        self._fitted += [words] * bool(words)

    def note_unmet(self, words: str) -> None:
        self._unmet[printable(shortened(words, 200))] = None

    def fitting(self) -> Fitting | None:
        if not (self._fitted or self._unmet):
            return None
        lines = [*table_lines(self._keys), *["[slurm]"] * bool(self._table), *table_lines(self._table)]
        unmet = [*list(self._unmet)[:_MAX_UNMET], *["more"] * (len(self._unmet) > _MAX_UNMET)]
        return Fitting("".join(f"{line}\n" for line in lines), tuple(self._fitted), tuple(unmet))

    def _has_option(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i)(?<!\S)(?:{pattern})=", self._own["node_options"].string()))
