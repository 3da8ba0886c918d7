"""Takes the TAP or JUnit reports of a script with `checks` out of its sandbox. Normalising parses them."""

import io
import shlex
import tarfile
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import (
    CHECK_REPORTS_CAP,
    OUTPUT_CAP,
    STDOUT_REPORT,
    Limit,
    Observation,
)
from crossver.domain.reproducers.model import TAP_ON_STDOUT, Script
from crossver_workers.sandbox.adjusted import AdjustedSandbox
from crossver_workers.sandbox.interface import Capture, File, Sandbox, SandboxSpec

_ARGUMENTS = "/run/crossver/checks"
"""`keep_check_reports` in steps.sh sources this file."""


def writes_files(script: Script) -> bool:
    return script.checks not in ("", TAP_ON_STDOUT)


def with_room_for_reports(sandbox: Sandbox, script: Script) -> Sandbox:
    def adjust(spec: SandboxSpec) -> SandboxSpec:
        own = [File(_ARGUMENTS, f"set -- {shlex.join(_finding(script.checks))}\n".encode())] * writes_files(script)
        return replace(spec, files=(*spec.files, *own), caps=replace(spec.caps, output=CHECK_REPORTS_CAP))

    return AdjustedSandbox(sandbox, adjust) if script.checks else sandbox


def with_reports(observation: Observation, script: Script, capture: Capture) -> Observation:
    """Also cuts every other text to its usual cap, which was raised for the reports alone."""
    if not script.checks:
        return observation
    observation = replace(
        observation,
        stdout=observation.stdout[:OUTPUT_CAP],
        stderr=observation.stderr[:OUTPUT_CAP],
        evidence={name: text[:OUTPUT_CAP] for name, text in observation.evidence.items()},
    )
    if not observation.status.script_ran:
        return observation
    packed = capture.reports.get("checks.tar", b"") if writes_files(script) else capture.stdout
    if writes_files(script) and not packed and (errors := capture.reports.get("checks.stderr", b"")):
        cause = errors[-300:].decode(errors="replace").strip()
        raise SandboxError(f'"checks" needs find and tar in the image to fetch a file, and they said: {cause}')
    hit = {*observation.limits_hit} - {Limit.OUTPUT} | ({Limit.OUTPUT} if len(packed) >= CHECK_REPORTS_CAP else set())
    reports = _unpacked(packed) if writes_files(script) else {STDOUT_REPORT: packed}
    return replace(observation, check_reports=reports, limits_hit=tuple(limit for limit in Limit if limit in hit))


def _finding(glob: str) -> list[str]:
    """Returns the arguments for find. Its `*` also matches a slash, so a depth is given unless the glob has `**`."""
    parts = PurePosixPath(glob).parts
    if "**" in glob:
        return [".", "(", "-path", f"./{glob}", "-o", "-path", f"./{glob.replace('**/', '')}", ")"]
    return [".", "-mindepth", str(len(parts)), "-maxdepth", str(len(parts)), "-path", f"./{glob.removeprefix('./')}"]


def _unpacked(packed: bytes) -> dict[str, bytes]:
    """Keeps what there is of an archive that was cut. find may have written several, one after another."""
    reports: dict[str, bytes] = {}
    with suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(packed), mode="r:", ignore_zeros=True) as tar:
        for entry in tar:
            if entry.type == tarfile.REGTYPE:
                name = entry.name.removeprefix("./").encode(errors="surrogateescape").decode(errors="backslashreplace")
                reports[name] = packed[entry.offset_data : entry.offset_data + entry.size]
    return dict(sorted(reports.items()))
