"""Lists an image's architecture and packages, as its own package managers report them."""

from collections.abc import Mapping
from dataclasses import dataclass

from crossver.domain.errors import BuildError
from crossver_workers.image_roots import Root
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}


@dataclass(frozen=True, slots=True)
class Inventory:
    architecture: str
    """The architecture has Debian's name for it."""
    glibc: str
    """This is glibc's version, or "" if the image has another C library or none."""
    packages: Mapping[str, str]
    empty_prefixes: tuple[str, ...]


def inventory_of(root: Root, environment: Environment, steps: Steps) -> Inventory:
    lines = steps.ask(root, environment, "shell/inventory.sh", *environment.prefixes)
    if "listed" not in lines:
        raise BuildError(f"the image cannot be read in a sandbox: {' '.join(lines[-3:])[:300]!r}")
    told: dict[str, list[str]] = {}
    for kind, _, rest in (line.partition(" ") for line in lines):
        told.setdefault(kind, []).append(rest)
    packages: dict[str, str] = {}
    for name, _, version in (line.partition(" ") for line in told.get("installed", ())):
        packages.setdefault(name, version)
    machine = told["architecture"][0] or "unknown"
    architecture = _ARCHITECTURES.get(machine, machine)
    return Inventory(architecture, told["glibc"][0], dict(sorted(packages.items())), tuple(told.get("empty", ())))
