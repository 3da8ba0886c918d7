"""Works out what an image's package list cannot say: which targets were compiled, and what their builds lack."""

from collections.abc import Mapping

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.targets.compiled import CODE, COMPILED, LACKS
from crossver.domain.targets.model import SLURM
from crossver.domain.targets.versions import Version
from crossver_workers.images.backends.builder import Tree
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps
from crossver_workers.images.compiling.source_code import SourceCode


def record(versions: Mapping[str, Version], code: SourceCode, trees: list[Tree], steps: Steps) -> dict[str, str]:
    """Writes the compiled targets' versions into the trees, where an export or a later source's build finds them.

    Returns them as entries of the package list.
    """
    suffix = f".{code.revision}" if code.revision else ""
    entries = {COMPILED + name: f"{version}{suffix}" for name, version in versions.items()}
    entries[CODE] = digest_of(canonical([code.digest, steps.context.source.configure]))[:16]
    for tree in trees:
        steps.run_script(tree, "compiling/record.sh", [f"{name} {version}" for name, version in entries.items()])
    return entries


def with_commit(name: str, reported: Version, packages: Mapping[str, str]) -> Version:
    """Adds the commit that the target was compiled from, unless another version has since taken its place."""
    if not (recorded := packages.get(COMPILED + name)):
        return reported
    try:
        return version if (version := Version(recorded)).within(reported) else reported
    except ValueError:
        raise BuildError(f"its version, with the commit, is too long to name a target: {recorded[:100]!r}") from None


def lacks_of(
    trees: Mapping[str, Tree], packages: Mapping[str, str], environment: Environment, steps: Steps
) -> dict[str, str]:
    """Returns entries for the package list. A Slurm is always examined, because a `setup` may have compiled it."""
    examined = [name for name in trees if name == SLURM or (name == "gnu" and COMPILED + name in packages)]
    found = {name: steps.ask(trees[name].root, environment, "compiling/lacks.sh", name) for name in examined}
    return {LACKS + name: " ".join(lines) for name, lines in found.items() if lines}
