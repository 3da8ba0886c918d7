"""Runs a header's `build` in a sandbox, and hands what it left in the work directory to the cells."""

import io
import tarfile
from dataclasses import dataclass, replace
from threading import Event

from crossver.domain.errors import BuildError, SandboxError
from crossver.domain.outcomes.observations import OUTPUT_CAP, Limit, Observation, Status
from crossver.domain.reproducers.model import Script, User
from crossver_workers.id_mapping import TESTER
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.adjusted import with_files
from crossver_workers.sandbox.interface import MIB, Caps, File, Sandbox, SandboxSpec
from crossver_workers.sandbox.lost_time import FIRST_STAGE
from crossver_workers.subjects import scripts
from crossver_workers.subjects.starvation import raise_if_starved

_ARCHIVE = f"{scripts.HOME}/work.tar"
"""`run_setup` unpacks this into the work directory."""
_RUNNER = f"{scripts.HOME}/build.sh"
_PACKING_SECONDS = 120


@dataclass(frozen=True, slots=True)
class BuildResult:
    archive: bytes | None
    """This is the work directory as a tar, or None if the build failed."""
    stdout: bytes
    stderr: bytes
    exit_code: int | None = 0
    limits_hit: tuple[Limit, ...] = ()

    @property
    def failure(self) -> Observation:
        return Observation(Status.SETUP_FAILED, self.exit_code, self.stdout, self.stderr, self.limits_hit)

    @property
    def evidence(self) -> dict[str, bytes]:
        return {name: text for name, text in {"build.stdout": self.stdout, "build.stderr": self.stderr}.items() if text}


def run_build(sandbox: Sandbox, root: Root, script: Script, seconds: int, disk: int, stop: Event) -> BuildResult:
    as_script = replace(script, body=script.build.encode(), build="", setup="", checks="", terminal=False)
    files = (*scripts.files_of(as_script, {}), File(_RUNNER, scripts.shipped("build.sh")))
    files += (File(_ARCHIVE, _links_of(script)),) if _has_links(script) else ()
    argv, caps = ("/bin/sh", _RUNNER, script.user.value), Caps(output=disk // 2)
    spec = SandboxSpec(root, argv, User.ROOT, seconds, scripts.ENVIRONMENT, files, caps=caps)
    capture = sandbox.run(replace(spec, stages={"build.status": _PACKING_SECONDS}), stop)

    stdout, stderr = (capture.reports.get(f"build.{name}", b"")[:OUTPUT_CAP] for name in ("stdout", "stderr"))
    recorded = capture.reports.get("build.status", b"").strip()
    exit_code = int(recorded) if recorded.isdigit() and len(recorded) <= 3 else scripts.exit_code_of(capture)
    if exit_code is None:
        raise_if_starved(capture, FIRST_STAGE, seconds, "build timed out")
    scripts.require_start(as_script, replace(capture, stderr=stderr + capture.stderr), after_steps=True)
    if exit_code != 0:
        return BuildResult(None, stdout, stderr, exit_code, capture.limits_hit)
    require_room(capture.stdout, disk)
    if capture.exit_code != 0:
        cause = capture.stderr[-300:].decode(errors="replace").strip() or "it was cut short"
        raise SandboxError(f'the image\'s tar could not pack what "build" left: {cause}')
    return BuildResult(capture.stdout, stdout, stderr)


def require_room(archive: bytes, disk: int) -> None:
    """`disk` is the cells' cap. They hold the archive beside its files for a moment, so it may take half of that."""
    if len(archive) >= disk // 2:
        remedy = "have it delete what the script does not need, or raise the cap on disk in CROSSVER_CAPS"
        raise BuildError(f'"build" left over {disk // 2 // MIB} MiB in the work directory; {remedy}')


def with_work_directory(sandbox: Sandbox, script: Script, built: BuildResult | None) -> tuple[Sandbox, Script]:
    """Adds what a spec's files cannot be: a build's result, or a checkout's links. That needs a `setup` to run."""
    archive = built.archive if built else _links_of(script) if _has_links(script) else None
    if archive is None:
        return sandbox, script
    return with_files(sandbox, File(_ARCHIVE, archive)), replace(script, setup=script.setup or ":")


def _has_links(script: Script) -> bool:
    return any(each.link for each in script.includes)


def _links_of(script: Script) -> bytes:
    packed = io.BytesIO()
    links = [each for each in script.includes if each.link]
    folders = {each.path[:end] for each in links for end, sign in enumerate(each.path) if sign == "/"}
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar:
        for path, link in (*((path, None) for path in sorted(folders)), *((each.path, each) for each in links)):
            entry = tarfile.TarInfo(path)
            entry.type, entry.mode = tarfile.SYMTYPE if link else tarfile.DIRTYPE, 0o755
            entry.linkname = link.content.decode(errors="surrogateescape") if link else ""
            entry.uid = entry.gid = TESTER
            tar.addfile(entry)
    return packed.getvalue()
