"""Decides which image each part of a mixed cluster starts from. shell/roots.sh says how a part gets its image."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from crossver.domain.errors import SandboxError
from crossver.domain.reproducers.model import ROLES
from crossver.domain.targets.model import Target
from crossver_workers.image_roots import Root
from crossver_workers.subjects.slurm.cluster import Cluster, Role

RoleRoots: TypeAlias = Mapping[str, tuple[Target, Root]]
"""The version and the root of each role or node that the header names."""

_HEADER_ROLES = {Role.ACCOUNTING: "accounting", Role.CONTROLLER: "controller", Role.NODE: "nodes", Role.REST: "clients"}
"""munged and the database are not Slurm's, and so always come from the cell's target."""


@dataclass(frozen=True, slots=True)
class Placement:
    images: Mapping[Root, Target]
    """These are the images other than the cell's own. They are numbered from 1, in this order."""
    numbers: Mapping[str, int]
    """This is the image of each daemon, and of `clients`, that does not start from the cell's own."""


def place(cluster: Cluster, own: Root, roles: RoleRoots) -> Placement:
    nodes = [node.host.name for node in cluster.nodes]
    if unknown := [name for name in roles if name not in (*ROLES, *nodes)]:
        raise SandboxError(f'"versions" names {unknown[0]}, but the nodes of this cluster are {", ".join(nodes)}')
    chosen = {
        "clients": roles.get("clients"),
        **{each.name: roles.get(_HEADER_ROLES.get(each.role, "")) for each in cluster.services},
        **{each.name: roles.get(each.host.name) or roles.get("nodes") for each in cluster.nodes},
    }
    others = {name: found for name, found in chosen.items() if found and found[1] != own}
    images = {root: target for target, root in others.values()}
    return Placement(images, {name: list(images).index(root) + 1 for name, (_, root) in others.items()})
