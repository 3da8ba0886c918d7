"""A site's own Slurm configuration as a cell's cluster. The site's files are among the script's includes."""

from crossver.domain.reproducers.model import ClusterSpec, Include, Script
from crossver.domain.sites.adapting import Configuration
from crossver.domain.sites.folder import Folder
from crossver.domain.sites.model import Site


def site_of(script: Script, spec: ClusterSpec | None = None) -> Site | None:
    """Returns the script's site, if it has one. `spec` is the script's own, with a row's parameters filled in."""
    if not script.slurm.site:
        return None
    spec = spec or script.slurm

    def read(name: str) -> list[Include]:
        return [file for file in script.includes if name in (".", file.path) or file.path.startswith(f"{name}/")]

    return Configuration(Folder(spec.site, read)).adapt(spec)
