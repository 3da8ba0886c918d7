"""The keys that a header may have."""

from dataclasses import fields

from crossver.domain.reproducers.model import ClusterSpec, Expectation

TABLES = ("params", "exclude", "slurm", "mask", "expect", "documented")
KEYS = (
    *("name", "title", "label", "link", "tags", "subject", "targets", "timeout", "setup_timeout", "user", "include"),
    *("checkout", "packages", "conda", "pypi", "build", "setup", "checks", "terminal", "vm", "unordered", "race"),
    *("fit", *TABLES),
)
CLUSTER_KEYS = tuple(field.name for field in fields(ClusterSpec))
EXPECT_KEYS = tuple(field.name for field in fields(Expectation))
