"""Reads a header's `[[documented]]` entries."""

from crossver.domain.reproducers.header.cluster import require_slurm
from crossver.domain.reproducers.header.expect import read_expectation
from crossver.domain.reproducers.header.keys import EXPECT_KEYS
from crossver.domain.reproducers.header.rows import Choices
from crossver.domain.reproducers.model import Claim, Script
from crossver.domain.targets.subjects import NameCheck
from crossver.domain.toml.values import Value

_OWN_KEYS = ("source", "says", "job_fails")
_CHECKS = ("job_fails", *(key for key in EXPECT_KEYS if key not in ("on", "params")))


def read_claim(entry: Value, script: Script, params: Choices, check: NameCheck) -> Claim:
    expectation = read_expectation(entry, script, params, check, other_keys=_OWN_KEYS)
    if not entry["source"].line().strip():
        entry.refuse('this [[documented]] entry names no manual; add one, as in source = "man spank"')
    require_slurm(entry["job_fails"], script.subject, '"job_fails"')
    return Claim(
        source=entry["source"].line().strip(),
        says=entry["says"].line().strip(),
        expectation=expectation,
        job_fails=entry["job_fails"].boolean() if entry["job_fails"] else None,
        silent=not any(entry[key] for key in _CHECKS),
    )
