"""Reads the values of Slurm's options. A value that holds a variable, or that Slurm would refuse, gives nothing."""

import re

from crossver.domain.reproducers import host_lists
from crossver.domain.reproducers.cluster_limits import MAX_NODES

_MULTIPLIERS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_WORD = r"[A-Za-z0-9_][A-Za-z0-9_.+@-]{0,63}"
_AMOUNT = r"[0-9]{1,9}[kKmMgGtT]?[bB]?"
_RESOURCE = re.compile(rf"(?:gres[:/])?({_WORD})(?::(?!{_AMOUNT}$)({_WORD}))?(?:[:=]({_AMOUNT}))?")


def count_of(text: str) -> int:
    """Reads "4" or "2k". It returns 0 for anything else."""
    found = re.fullmatch(r"([0-9]{1,9})(?:([kmgt])b?)?", text.lower())
    return int(found[1]) * _MULTIPLIERS[found[2] or ""] if found else 0


def node_range(text: str) -> tuple[int, int]:
    """Reads the least and the most nodes from "2", "2-4", "2-8:2" or "2,4". Both are 0 for anything else."""
    counts = [count_of(each) for each in re.split("[-,]", text.partition(":")[0])]
    return (counts[0], counts[-1]) if all(counts) and counts == sorted(counts) else (0, 0)


def names_in(text: str) -> list[str]:
    return text.split(",") if re.fullmatch(rf"{_WORD}(?:,{_WORD})*", text) else []


def resources_in(text: str) -> dict[tuple[str, str], int]:
    """Reads a list such as "gpu:a100:2,scratch:10G" as the count for each name and type."""
    found = [_RESOURCE.fullmatch(item) for item in text.split(",")]
    counts = {(each[1], each[2] or ""): count_of(each[3] or "1") for each in found if each}
    return {key: count for key, count in counts.items() if count and key[0] != "none"} if all(found) else {}


def features_in(constraint: str) -> dict[str, int]:
    """Reads an expression such as "intel&[rack1*2&rack2*1]" as the number of nodes that must have each feature."""
    terms = [re.fullmatch(r"([\w.:+-]{1,64})(?:\*([0-9]{1,9}))?", term, re.ASCII) for term in _terms(constraint)]
    return {term[1]: int(term[2] or 0) for term in terms if term} if all(terms) else {}


def hosts_in(text: str) -> list[str]:
    """Expands a host list such as "gpu[01-02],login". It stops soon after the most nodes that a cluster may have."""
    return host_lists.expand(text, MAX_NODES)


def _terms(constraint: str) -> list[str]:
    return re.findall(r"[^&|,()\[\]]+", constraint)
