"""Gives the nodes that boot stand-ins for the devices that gres.conf names, or that slurmd would have detected."""

from collections.abc import Iterator, Sequence

from crossver.domain.reproducers import host_lists
from crossver.domain.sites.edits import Edits
from crossver.domain.sites.model import Line, Node, Replacement
from crossver.domain.sites.nodes import Inventory, resources_of

GRES_CONF = "gres.conf"

_MOST_DEVICES = 256
_DEVICE = r"/dev/(?!.*\.\.)[\w./:+-]+"


def adapt_gres(edits: Edits, lines: Sequence[Line], inventory: Inventory, nodes: Sequence[Node]) -> list[str]:
    """Returns the device files that the cell must have."""
    lines_of: dict[str, list[Line]] = {node.name: [] for node in nodes}
    for line in lines:
        for setting in line.settings:
            if setting.name == "autodetect" and setting.value.lower() != "off":
                edits.replace(setting, "", "a cell has no GPUs to detect")
        values = line.values
        if "name" not in values and "nodename" in values:
            edits.rewrite(line, [])
        elif values.get("name", "").lower() == "gpu" and not _files(line):
            edits.remove(line, "a cell has no GPUs to detect")
        elif "name" in values:
            names = inventory.expand(line, values["nodename"]) if "nodename" in values else lines_of
            for name in lines_of.keys() & set(names):
                lines_of[name].append(line)
    devices: list[str] = []
    for node in nodes:
        own = lines_of[node.name]
        devices += (device for line in own for device in _files(line))
        if not any(line.values["name"].lower() == "gpu" for line in own):
            devices += _add_gpus(edits, node)
    return list(dict.fromkeys(devices))


def _files(line: Line) -> list[str]:
    values = line.values
    listed = values.get("file") or values.get("files") or values.get("multiplefiles", "")
    return host_lists.expand(listed, _MOST_DEVICES, _DEVICE)


def _add_gpus(edits: Edits, node: Node) -> Iterator[str]:
    first = 0
    for (name, kind), count in resources_of(node).items():
        if name == "gpu" and first + count <= _MOST_DEVICES:
            devices = [f"/dev/nvidia{index}" for index in range(first, first + count)]
            first += count
            text = f"NodeName={node.name} Name=gpu{f' Type={kind}' * bool(kind)} File={host_lists.compress(devices)}"
            edits.append(GRES_CONF, text)
            why = "no line gives this node's GPUs their device files, so they get stand-ins"
            edits.note(Replacement("GPUs", GRES_CONF, None, "", text, why))
            yield from devices
