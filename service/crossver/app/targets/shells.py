"""Choosing the one cell that `crossver shell` opens."""

import shlex
from collections.abc import Collection
from functools import partial

from crossver.app.targets.images import Offer, needed_for_one
from crossver.domain.errors import BuildError, InputError, UnknownNameError
from crossver.domain.plans import Request, own_selectors
from crossver.domain.reproducers.model import Params
from crossver.domain.targets.model import Target
from crossver.domain.targets.roles import resolve
from crossver.domain.targets.selectors import select, sparing
from crossver.domain.targets.sources import Roles
from crossver.domain.targets.spans import selectors_for
from crossver.domain.text.quoting import printable, shortened


def only_row(request: Request) -> Params:
    request.check()
    [reproducer] = request.reproducers
    first, *others = rows = request.rows_of(reproducer)
    if others:
        open_names = [name for name in first if any(row[name] != first[name] for row in others)]
        choices = [
            f"  {name}: {shortened(printable(', '.join(dict.fromkeys(row[name] for row in rows))), 400)}"
            for name in open_names
        ]
        example = shortened(printable(" ".join(f"--param {shlex.quote(f'{n}={first[n]}')}" for n in open_names)), 400)
        raise InputError("\n".join([f"a shell is for one row, and {len(rows)} fit; choose, as in {example}", *choices]))
    return first


def only_target(request: Request, offered: Collection[Target], unbuilt: Collection[Target]) -> Target:
    """Returns the one target to open. `--on` may name a target that the header's `targets` leaves out."""
    own, named = _candidates(request, offered, unbuilt)
    if len(named) > 1:
        raise InputError(f"a shell is for one target; choose with --on from {_listed(named, own)}")
    if not named:
        asked = " or ".join(map(str, request.selectors))
        step = f"choose with --on from {_listed(own, own)}" if own else "declare one in crossver.toml"
        raise UnknownNameError(f"no source offers {asked}; {step}")
    return named[0]


def worth_building(request: Request, offered: Collection[Target], unbuilt: Collection[Target]) -> list[Target]:
    named = _candidates(request, offered, unbuilt)[1]
    roles = resolve(_versions(request).values(), offered, unbuilt, request.on_demand).values()
    return [*needed_for_one(request.on, named, partial(only_target, request, offered, unbuilt)), *roles]


def only_roles(request: Request, offer: Offer) -> Roles:
    """Returns the versions that `[slurm] versions` names in the one row."""
    sources, roles = {source.name: source for source in offer.sources}, {}
    for role, selector in _versions(request).items():
        if not (target := offer.resolve([selector]).get(selector)):
            raise UnknownNameError(f"no source offers {selector}, the version of {role}; declare it in crossver.toml")
        if target.source in offer.failures:
            raise BuildError(offer.failures[target.source])
        roles[role] = sources[target.source], target
    return roles


def _versions(request: Request) -> dict[str, str]:
    return request.reproducers[0].script.slurm.versions_in(only_row(request))


def _candidates(
    request: Request, offered: Collection[Target], unbuilt: Collection[Target]
) -> tuple[list[Target], list[Target]]:
    """Returns the subject's targets, and those of them that the request names."""
    [reproducer] = request.reproducers
    own = [target for target in offered if target.subject == reproducer.script.subject]
    return own, select(sparing(request.on or own_selectors(reproducer), request.on_demand), own, unbuilt=unbuilt)


def _listed(targets: Collection[Target], among: Collection[Target]) -> str:
    return ", ".join(selectors_for(targets, among).values())
