"""Defines how a backend changes the file trees of one build, in folders or in a container engine.

A build never looks into a tree from the host. It changes one by a step, and reads one by probing its root.
Each call passes the lines that its commands print to `on_line`. It raises StepError if a command failed, BuildError
for any other trouble, and StoppedError once the context's `stop` is set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers.image_roots import Root

OnLine: TypeAlias = Callable[[str], None]

MOUNT_POINT = "/.crossver-lent"
"""A step finds its mounted folder here. A source's `setup` can see this path, so changing it could change an image."""


class StepError(BuildError):
    """A command failed. The cause is in the lines that were passed to `on_line`."""

    def __init__(self, code: int) -> None:
        super().__init__(f"it ended with code {code}")


@dataclass(frozen=True, slots=True)
class Step:
    """A step is shell text that the tree's own /bin/sh runs as root, in /, with /proc and /dev and no input.

    It sets its own environment. Nothing that it started outlives it.
    """

    name: str
    text: str
    arguments: tuple[str, ...] = ()
    mount: Path | None = None
    """This world-readable folder, inside the build's folder, is mounted at MOUNT_POINT for the step.

    It may hold passwords, so none of it may stay in the tree or in a layer under it.
    """
    network: bool = False
    """Whether the step gets this machine's network, with resolver settings that are removed afterwards."""
    only_names: bool = False
    """Whether the step only adds and removes files.

    If it writes to no existing file, the tree can go on sharing them.
    """
    writes_mount: bool = False
    """Whether the step may write to those files in its mounted folder that any user may write to."""

    @property
    def argv(self) -> tuple[str, ...]:
        return ("/bin/sh", "-c", self.text, self.name, *self.arguments)


class Tree(Protocol):
    """A root file system that is being built. The builder manages /etc/hosts, /etc/hostname and /etc/resolv.conf."""

    @property
    def root(self) -> Root:
        """Returns the tree's current state, for `context.probe` or, after the last step, for the `Built`."""

    def run(self, step: Step, on_line: OnLine) -> None: ...

    def branch(self, name: str, on_line: OnLine) -> "Tree":
        """Returns a copy whose steps do not affect this tree. The name must be a plain word, unique in the build."""


class Builder(Protocol):
    """A builder serves one build, which gets its first tree from `bootstrap`, `unpack` or `adopt`."""

    def bootstrap(self, source: Source, on_line: OnLine) -> Tree | None:
        """Installs the source's suite and packages with mmdebstrap. Returns None if this machine cannot do that.

        A builder that keeps no folders can get the result as a tar from the folder backend's `bootstrap_to`.
        """

    def unpack(self, archive: Path, on_line: OnLine) -> Tree:
        """Starts a tree from a flat, sanitised tar in the build's folder. The caller removes the tar."""

    def adopt(self, whole: Root, on_line: OnLine) -> Tree:
        """Copies a base's root. The base must not change, and may be collected before the new image is."""

    def finish(self, on_line: OnLine) -> None:
        """Flushes every tree to disk after the last step, so that a power cut cannot lose one."""
