"""Finds the accounts, QOS and groups that a site's partitions and its `sacctmgr dump` name."""

import re
from collections.abc import Iterable, Mapping

from crossver.domain.reproducers.cluster_limits import ACCOUNTING_NAME
from crossver.domain.sites.folder import Folder
from crossver.domain.sites.model import Records
from crossver.domain.sites.nodes import Inventory
from crossver.domain.sites.syntax import items_of

_GROUP_NAME = re.compile(r"\w[\w.@ -]{0,63}", re.ASCII)


def groups_of(inventory: Inventory) -> list[str]:
    names = (name for each in inventory.partitions for name in items_of(each.options.get("allowgroups", "")))
    return [name for name in dict.fromkeys(names) if name.upper() != "ALL" and _GROUP_NAME.fullmatch(name)]


def records_of(folder: Folder, inventory: Inventory, values: Mapping[str, str]) -> Records:
    """`values` are the settings of slurm.conf, under keys in lower case."""
    # sacctmgr names its dump after the cluster, unless it is told otherwise.
    names = (f"{values.get('clustername', '').lower()}.cfg", "sacctmgr.cfg", "sacctmgr.dump")
    dump = next(filter(None, map(folder.find_settings, names)), "")
    dumped = folder.text_of(dump) if dump else ""
    dumped_qos = re.findall(r"(?i):(?:Default)?QOS=(?:'([^'\n]*)'|([^:\n]*))", dumped)
    default = inventory.default_partition.options if inventory.default_partition else {}
    allowed_qos = _names([default.get("allowqos", "")])

    def named(*keys: str) -> list[str]:
        return [each.options.get(key, "") for each in inventory.partitions for key in keys]

    return Records(
        accounts=_names(named("allowaccounts", "denyaccounts")),
        qos=_names([*named("qos", "allowqos", "denyqos"), *map("".join, dumped_qos)]),
        default_account=next(iter(_names([default.get("allowaccounts", "")])), ""),
        default_qos="" if "normal" in allowed_qos else next(iter(allowed_qos), ""),
        needs_wckey=bool(re.search(r"(?i)wckey|\ball\b", values.get("accountingstorageenforce", ""))),
        dump=dump,
        dumped_accounts=_names(re.findall(r"(?im)^\s*Account\s*-\s*['\"]?([^:'\"\n]+)", dumped)),
    )


def _names(lists: Iterable[str]) -> list[str]:
    """The database keeps these names in lower case."""
    names = (name.lstrip("+-") for each in lists for name in items_of(each.lower()))
    return [name for name in dict.fromkeys(names) if name != "all" and ACCOUNTING_NAME.fullmatch(name)]
