"""Defines the root file system that an image provides and a sandbox starts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

ENVIRONMENT = "/etc/crossver/environment"
"""This file is sourced by sh. It exists in a root whose programs need more than the default environment."""


@dataclass(frozen=True, slots=True)
class EngineRoot:
    """A root file system that is stored as an image in podman or docker."""

    id: str
    """This is the engine's image id. Unlike a tag, it cannot be moved by a later build."""
    generation: Path | None = field(default=None, compare=False)
    """This is the folder that records the image, once it is published."""


Root: TypeAlias = Path | EngineRoot
