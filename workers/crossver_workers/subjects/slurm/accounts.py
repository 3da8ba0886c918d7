"""Lists the sacctmgr commands that fill a new cluster's accounting database."""

from collections.abc import Iterable, Sequence

from crossver.domain.reproducers.cluster_layout import FOLDER
from crossver.domain.reproducers.model import ClusterSpec
from crossver.domain.sites.model import Records

_SECONDS = "40"


def commands(cluster_name: str, spec: ClusterSpec, site: Records) -> tuple[list[Sequence[str]], list[Sequence[str]]]:
    """Returns the commands to run once slurmdbd is ready, and those to run once slurmctld is."""
    # Slurm already has the account root and the QOS normal.
    accounts = _names(("test", *spec.accounts, *site.accounts), but=["root"])
    new_accounts = _names(accounts, but=site.dumped_accounts)
    qos = _names((*spec.qos, *site.qos), but=["normal"])
    user = [
        f"Name={','.join(('tester', *spec.users))}",
        f"Account={','.join(accounts)}",
        f"DefaultAccount={site.default_account if site.default_account in accounts else 'test'}",
        *([f"QOS+={site.default_qos}", f"DefaultQOS={site.default_qos}"] if site.default_qos else []),
        *(["DefaultWCKey=test"] if site.needs_wckey else []),
    ]
    cluster = _sacctmgr(
        qos and ["add", "qos", f"Name={','.join(qos)}"],
        ["add", "cluster", f"Name={cluster_name}", *([f"QOS=normal,{','.join(qos)}"] if qos else [])],
    )
    associations = _sacctmgr(
        new_accounts and ["add", "account", f"Name={','.join(new_accounts)}"], ["add", "user", *user]
    )
    if not site.dump:
        return [*cluster, *associations], []
    # A dump's limits may name a resource such as gres/gpu, of which the database hears only from the controller.
    load = _sacctmgr(["load", f"file={FOLDER}/{site.dump}", f"Cluster={cluster_name}"])
    return cluster, [["poll", _SECONDS, "is_registered"], *load, *associations, ["poll", _SECONDS, "knows_tester"]]


def _sacctmgr(*steps: Sequence[str]) -> list[Sequence[str]]:
    return [["sacctmgr", "--immediate", *step] for step in steps if step]


def _names(names: Iterable[str], but: Sequence[str]) -> list[str]:
    """Slurm keeps these names in lower case."""
    return [name for name in dict.fromkeys(map(str.lower, names)) if name not in but]
