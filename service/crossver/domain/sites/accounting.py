"""Finds the accounts, QOS and groups that a site's partitions and its `sacctmgr dump` name."""

import re
from collections import Counter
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


def records_of(
    folder: Folder, inventory: Inventory, values: Mapping[str, str], scripts: Mapping[str, bytes]
) -> Records:
    """`values` are the settings of slurm.conf, under keys in lower case."""
    # sacctmgr names its dump after the cluster, unless it is told otherwise.
    names = (f"{values.get('clustername', '').lower()}.cfg", "sacctmgr.cfg", "sacctmgr.dump")
    dump = next(filter(None, map(folder.find_settings, names)), "")
    dumped = folder.text_of(dump) if dump else ""
    dumped_qos = re.findall(r"(?i):(?:Default)?QOS=(?:'([^'\n]*)'|([^:\n]*))", dumped)
    lua = "\n".join(text.decode() for name, text in scripts.items() if name.endswith(".lua"))

    def named(*keys: str) -> list[str]:
        return [each.options.get(key, "") for each in inventory.partitions for key in keys]

    def in_lua(field: str) -> list[str]:
        return re.findall(rf"""\b{field}["']?\]?\s{{0,9}}[=~]?=\s{{0,9}}["']([\w.-]+)["']""", lua)

    return Records(
        accounts=_names([*named("allowaccounts", "denyaccounts"), *in_lua("account")]),
        qos=_names([*named("qos", "allowqos", "denyqos"), *in_lua("qos"), *map("".join, dumped_qos)]),
        default_account=_most_welcome(inventory, "accounts", "test"),
        default_qos=_most_welcome(inventory, "qos", "normal"),
        needs_wckey=bool(re.search(r"(?i)wckey|\ball\b", values.get("accountingstorageenforce", ""))),
        dump=dump,
        dumped_accounts=_names(re.findall(r"(?im)^[ \t]*Account *- *['\"]?([^:'\"\n]+)", dumped)),
    )


def _most_welcome(inventory: Inventory, kind: str, usual: str) -> str:
    """Returns the account or QOS that the default partition and the most others allow, or "" for the usual one."""
    votes, default = Counter({usual: 0}), inventory.default_partition
    for each in inventory.partitions:
        weight = len(inventory.partitions) if each is default else 1
        votes.update(dict.fromkeys(_names([each.options.get(f"allow{kind}", "")]), weight))
        votes.subtract(dict.fromkeys(_names([each.options.get(f"deny{kind}", "")]), weight))
    # root is an account, but no user's own.
    best = max((name for name in votes if name != "root"), key=votes.__getitem__)
    return "" if best == usual else best


def _names(lists: Iterable[str]) -> list[str]:
    """The database keeps these names in lower case."""
    names = (name.lstrip("+-") for each in lists for name in items_of(each.lower()))
    return [name for name in dict.fromkeys(names) if name != "all" and ACCOUNTING_NAME.fullmatch(name)]
