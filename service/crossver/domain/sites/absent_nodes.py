"""Makes a site's nodes absent, except for those that boot.

Slurm neither looks up, pings nor lists a FUTURE node, and yet jobs, partitions and switches may name it. But each
daemon takes seconds to read thousands of them, so a large site's are left out of the files.
"""

from collections.abc import Collection, Sequence

from crossver.domain.reproducers import host_lists
from crossver.domain.sites.edits import Edits
from crossver.domain.sites.model import Line, Replacement
from crossver.domain.sites.nodes import ADDRESSES, IN_SERVICE, Definition, Inventory

_MOST_FUTURE = 500
_WITH_NODES = ("partitionname", "nodeset", "switchname")
_IN_SERVICE = "the nodes that boot are in service, and the others are absent"
_FUTURE = "only a few nodes boot, and the others are absent, with State=FUTURE"
_LEFT_OUT = "only a few nodes boot, and a large site's others are left out"


def make_absent(edits: Edits, inventory: Inventory, booted: Sequence[str], topology: Sequence[Line] | None) -> None:
    """`topology` is None if the site's has a form that needs all of its nodes."""
    kept: Collection[str] = inventory.nodes
    if topology is not None and len(kept) > _MOST_FUTURE:
        kept = _shorten_lists(edits, inventory, booted, [*inventory.lines, *topology])
    for line in inventory.lines:
        if line.kind == "downnodes":
            edits.remove(line, _IN_SERVICE)
        for setting in line.settings if line.kind == "nodename" else ():
            if setting.name in ADDRESSES:
                edits.replace(setting, "", "a cell gives each node its own address, under the node's name")
            elif setting.name == "state" and setting.value.lower() not in (*IN_SERVICE, "future"):
                edits.replace(setting, "", _IN_SERVICE)
    for each in inventory.definitions:
        _split(edits, each, booted, kept, _FUTURE if kept is inventory.nodes else _LEFT_OUT)
    for name in booted:
        if "_" in name:
            why = "the node keeps its name, but a host's name cannot have an underscore"
            edits.note(Replacement("host name", "slurm.conf", None, name, name.replace("_", "-"), why))


def _shorten_lists(edits: Edits, inventory: Inventory, booted: Sequence[str], lines: Sequence[Line]) -> set[str]:
    """Returns the nodes that stay in the files. Each list keeps one, because Slurm refuses a switch with none."""
    lists = [
        (line, setting)
        for line in lines
        for setting in line.settings
        if line.kind in _WITH_NODES and setting.name == "nodes" and setting.value.upper() != "ALL"
    ]
    line_of = {setting.value: line for line, setting in lists}
    names_of = {text: inventory.expand(line, text) for text, line in line_of.items()}
    kept = set(booted)
    for names in (*names_of.values(), *inventory.sets.values()):
        if kept.isdisjoint(names):
            kept.update(names[:1])
    # A name that is not a node's is that of a node set, or a fault for Slurm to find.
    shorter = {
        text: host_lists.compress(name for name in names if name in kept or name not in inventory.nodes)
        for text, names in names_of.items()
        if not kept.issuperset(name for name in names if name in inventory.nodes)
    }
    for _, setting in lists:
        edits.replace(setting, shorter.get(setting.value, setting.value), _LEFT_OUT)
    return kept


def _split(edits: Edits, definition: Definition, booted: Sequence[str], kept: Collection[str], why: str) -> None:
    line, first = definition.line, definition.line.settings[0]
    here = [name for name in definition.names if name in booted]
    if len(here) == len(definition.names) and definition.options.get("state", "").lower() != "future":
        return
    future = [name for name in definition.names if name in kept and name not in booted]
    rest = edits.text_of(line, without=("nodename", "state"))
    parts = (host_lists.compress(here), "UNKNOWN"), (host_lists.compress(future), "FUTURE")
    edits.rewrite(line, [f"NodeName={names} State={state} {rest}" for names, state in parts if names])
    edits.note(Replacement(first.key, line.file, line.number, first.value, parts[0][0], why))
