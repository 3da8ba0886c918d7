"""What accounting and REST add to an image. It is built on first use, as one layer for both."""

from crossver.domain.reproducers.model import ClusterSpec
from crossver.domain.targets.sources import Image, Layer
from crossver_workers.subjects import scripts

_MARIADB = [f"mariadb-{side}-core{series}?" for side in ("server", "client") for series in ("", "-10.5", "-10.6")]
"""bullseye and Ubuntu 22.04 have MariaDB's series in these names."""
_WITH_APT = (*_MARIADB, "libmariadb-dev", "openssl", "curl")
_ELSEWHERE = ("mariadb-server",)

_DEBIANS_SLURM = ("slurmdbd", "slurmrestd", "slurm-wlm-jwt-plugin?")
"""Older suites have no package for auth/jwt, and keep it among the basic plugins."""


def layer_for(spec: ClusterSpec, image: Image) -> Layer:
    if not (spec.accounting or spec.rest):
        return Layer()
    # A Slurm that a user built brings its own daemons, since the distribution's would be of another version.
    daemons = _DEBIANS_SLURM if "slurmctld" in image.packages else ()
    others = _WITH_APT if "apt" in image.packages else _ELSEWHERE
    return Layer((*daemons, *others), scripts.shipped("slurm/shell/layer.sh").decode())
