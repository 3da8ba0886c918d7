"""The table of rules. A rule reads what was observed, the script and the image's packages, and never a version.

A rule must stay silent about a real finding, so most have a condition that rules one out.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from crossver.domain.outcomes.caveats import builds, caps, cluster, host_limits, image, sandbox, site, virtual_machine
from crossver.domain.outcomes.caveats.model import Caveat, Measurement, Row
from crossver.domain.targets.model import COREUTILS, SLURM

_Rule: TypeAlias = Callable[[Measurement, Row], Iterable[tuple[str, str]]]
"""A rule takes a measurement and its row, and yields a text and a remedy for each caveat that applies."""

LINE_ORDER = "line-order"

RULES: Mapping[str, tuple[str | None, _Rule]] = {
    "mount": (None, sandbox.mounts),
    "privilege": (None, sandbox.privileges),
    "cgroups": (None, sandbox.cgroups),
    "vm": (None, virtual_machine.differences),
    "network": (None, sandbox.network),
    "terminal": (None, sandbox.terminal),
    "host-limit": (None, host_limits.inherited),
    "cap": (None, caps.suite_caps),
    "cut-output": (None, sandbox.cut_output),
    "program": (None, image.programs),
    "folder": (SLURM, image.folders),
    "library": (None, image.libraries),
    "locale": (None, image.locales),
    "time-zone": (None, image.time_zones),
    "plugin": (SLURM, builds.slurm_plugins),
    "build": (SLURM, builds.missing_parts),
    "applet": (COREUTILS, builds.omitted_tools),
    "acl": (COREUTILS, builds.acl_support),
    "compiler": (None, builds.compiler),
    "base-system": (None, image.base_system),
    "accounting": (SLURM, cluster.accounting),
    "late-record": (SLURM, cluster.late_records),
    "token": (SLURM, cluster.token),
    "cpu-binding": (SLURM, cluster.cpu_binding),
    "cluster-size": (SLURM, cluster.size),
    "site": (SLURM, site.differences),
    "unknown-name": (SLURM, cluster.unknown_names),
    LINE_ORDER: (SLURM, cluster.line_order),
}
"""Each kind of caveat has the only subject that it can apply to, or None, and its rule. The kinds appear in JSON."""


def caveats_of(measurement: Measurement, row: Row = ()) -> tuple[Caveat, ...]:
    return tuple(
        Caveat(kind, text, _keeping_the_cluster(measurement, remedy))
        for kind, (subject, rule) in RULES.items()
        if subject in (None, measurement.script.subject)
        for text, remedy in rule(measurement, row)
    )


def _keeping_the_cluster(measurement: Measurement, remedy: str) -> str:
    """A script that gains a header is no longer fitted, so following the remedy alone would lose its cluster."""
    fitting = measurement.reproducer.fitting
    if fitting and fitting.fitted and "header" in remedy:
        return f"{remedy}. A header needs fit = true to keep the fitted cluster"
    return remedy
