"""Defines the label by which an import recognises an exported image, and learns what its layers and ENV cannot say."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossver.domain.digests import Digest, canonical, digest_of
from crossver_workers.images.building.environments import Environment, of_image

NAME = "crossver.export"


@dataclass(frozen=True, slots=True)
class Label:
    """The first layer of a labelled image is a source's whole image. An import lays the target out in it again.

    So a header's `packages` are installed with the distribution's own tools, as they were before the export.
    """

    implementation: str
    environment: Environment
    """This is the environment of the first layer, in which the prefixes are still apart from PATH."""
    seal: Digest

    def __post_init__(self) -> None:
        """A label comes from another machine, and a variable's name becomes shell code."""
        variables, folders = self.environment.variables, (*self.environment.prefixes, *self.environment.last)
        if of_image(variables).variables != variables or any(each[:1] != "/" or "\0" in each for each in folders):
            raise ValueError("it has a variable or a prefix that no image may have")


def seal_of(diff_ids: Sequence[str], env: Sequence[str]) -> Digest:
    """Tells an exported image from one that a user derives from it, which inherits a label that no longer holds."""
    return digest_of(canonical([list(diff_ids), list(env)]))
