"""A site's own Slurm configuration as a cell's cluster. The site's files are among the script's includes."""

from dataclasses import dataclass, field
from functools import lru_cache

from crossver.domain.digests import Digest
from crossver.domain.reproducers.model import ClusterSpec, Include, Script
from crossver.domain.sites.adapting import Configuration
from crossver.domain.sites.folder import Folder
from crossver.domain.sites.model import Site


@dataclass(frozen=True, slots=True)
class _Revision:
    digest: Digest
    script: Script = field(compare=False)


def site_of(script: Script, spec: ClusterSpec | None = None) -> Site | None:
    """Returns the script's site, if it has one. `spec` is the script's own, with a row's parameters filled in."""
    if not script.slurm.site:
        return None
    return _adapted(script, spec) if spec and spec != script.slurm else _of_revision(_Revision(script.revision, script))


@lru_cache(maxsize=16)
def _of_revision(revision: _Revision) -> Site:
    return _adapted(revision.script, revision.script.slurm)


def _adapted(script: Script, spec: ClusterSpec) -> Site:
    def read(name: str) -> list[Include]:
        return [file for file in script.includes if name in (".", file.path) or file.path.startswith(f"{name}/")]

    return Configuration(Folder(spec.site, read)).adapt(spec)
