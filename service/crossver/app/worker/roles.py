"""Finds what this machine has for the roles of a mixed cluster."""

import threading

from crossver.app.runner import Runner
from crossver.domain.errors import BuildError
from crossver.domain.outcomes.cells import Cell
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import ROLES, Reproducer
from crossver.domain.targets.roles import RoleVersion, resolve
from crossver.domain.targets.sources import Image, Pin, Roles


def roles_of(
    runner: Runner, plan: Plan, reproducer: Reproducer, cell: Cell, stop: threading.Event, pin: Pin | None
) -> Roles:
    """Builds and pins each role's image. A worker's image may hold another version than the one that was planned."""
    roles = {}
    for role, selector in reproducer.script.slurm.versions_in(cell.params).items():
        source = plan.source(plan.role_sources[selector])
        held = resolve([selector], runner.ensure(source, lambda _: None, stop, pin).targets, ())
        if not held:
            raise BuildError(f"this machine's image of {source.name} does not hold {selector}, the version of {role}")
        roles[role] = source, held[selector]
    return roles


def role_versions(
    reproducer: Reproducer, cell: Cell, image: Image, roles: Roles, images: dict[str, Image]
) -> tuple[RoleVersion, ...]:
    """Lists every role of a mixed cluster, including those that start on the cell's target."""
    named = {role: RoleVersion(role, target, images[role].digest) for role, (_, target) in sorted(roles.items())}
    present = [role for role in ROLES if role != "accounting" or reproducer.script.slurm.accounting]
    return (
        tuple(({role: RoleVersion(role, cell.target, image.digest) for role in present} | named).values())
        if roles
        else ()
    )
