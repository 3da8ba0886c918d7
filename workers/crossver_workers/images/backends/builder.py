"""Where the trees of one build are worked on: in folders, or in a container engine.

A build never looks into a tree from the host. It changes one by a step, and reads one by probing its root.
Each call tells `on_line` the lines that its commands print. It raises StepError if a command failed, BuildError for any
other trouble, and StoppedError once the job's `stop` is set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers.roots import Root

OnLine: TypeAlias = Callable[[str], None]

LENT = "/.crossver-lent"
"""Where a step finds the folder that it is lent."""


class StepError(BuildError):
    """A command failed. The cause is in what `on_line` was told."""

    def __init__(self, code: int) -> None:
        super().__init__(f"it ended with code {code}")


@dataclass(frozen=True, slots=True)
class Step:
    """Shell text, which the tree's own /bin/sh runs as its root: in /, with /proc and /dev, and with no input.

    It sets its own environment. Nothing that it started outlives it.
    """

    name: str
    text: str
    arguments: tuple[str, ...] = ()
    lent: Path | None = None
    """A folder in the job's, which anyone may read. It is at LENT for this step, and may hold passwords: nothing of
    it may stay in the tree, or in a layer under it. The step does not write there."""
    network: bool = False
    """Whether it has this machine's network, and a resolver that does not stay."""
    only_names: bool = False
    """It adds and removes names, and writes to no file that was there. So the tree may go on sharing its files."""

    @property
    def argv(self) -> tuple[str, ...]:
        return ("/bin/sh", "-c", self.text, self.name, *self.arguments)


class Tree(Protocol):
    """A root file system in the making. /etc/hosts, /etc/hostname and /etc/resolv.conf are the builder's affair."""

    @property
    def root(self) -> Root:
        """As it is now: for `job.probe`, or after its last step, for the `Built`."""

    def run(self, step: Step, on_line: OnLine) -> None: ...

    def branch(self, name: str, on_line: OnLine) -> "Tree":
        """A copy, whose steps leave this one as it is. The name is a plain word that no other branch has."""


class Builder(Protocol):
    """It serves one job, which starts one tree in one of three ways."""

    def bootstrap(self, source: Source, on_line: OnLine) -> Tree | None:
        """The source's suite with its packages, by mmdebstrap. None where this machine cannot do that.

        For a builder that keeps no folders, `folder_builder.bootstrap_to(archive, job, on_line) -> bool` makes a tar.
        """

    def unpack(self, archive: Path, on_line: OnLine) -> Tree:
        """From a flat, sanitised tar in the job's folder. The caller removes that."""

    def adopt(self, whole: Root, on_line: OnLine) -> Tree:
        """A copy of a base's root, which must stay as it is, and which may be collected before the new image is."""

    def finish(self, on_line: OnLine) -> None:
        """After the last step: sees that a power cut would lose no tree."""
