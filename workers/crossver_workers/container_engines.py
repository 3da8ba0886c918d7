"""Finds podman or docker, and the options with which its containers start on this machine."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from crossver.domain.errors import SandboxError

PROBE_IMAGE = "localhost/crossver-probe"
"""This image holds no program. The tag `latest` starts it, and another tag records the variant that worked."""
ABSENT = "/absent-from-the-probe"
"""A container that gets as far as missing this program has started."""

_TIMEOUT_SECONDS = 120
_LIMITS = ("--ulimit", "nofile=1024:4096", "--ulimit", "nproc=4096:4096")
# Each variant has options for every call and options for every container. The first that works is used.
_VARIANTS: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "plain": ((), ()),
    # An engine asks for a million open files, which a root without CAP_SYS_RESOURCE cannot grant.
    "limits": ((), _LIMITS),
    # crun refuses some layouts of cgroups, and the default manager of cgroups needs a running systemd.
    "runc": (("--runtime", "runc", "--cgroup-manager", "cgroupfs"), _LIMITS),
    "crun": (("--runtime", "crun", "--cgroup-manager", "cgroupfs"), _LIMITS),
}
_INSTALL = {
    "podman": "sudo apt-get install podman (or: sudo dnf install podman; brew install podman)",
    "docker": "sudo apt-get install docker.io (or Docker Desktop)",
}
_START_ADVICE = {
    "podman": "see what `podman info` says; on macOS, run: podman machine start",
    "docker": "start its daemon, or point DOCKER_HOST at one that this user may reach",
}


@dataclass(frozen=True, slots=True)
class Engine:
    name: str
    """This is `podman` or `docker`."""
    command: tuple[str, ...]
    """This is the program, followed by the options that every call needs on this machine."""
    run_options: tuple[str, ...] = ()
    """Every `run` and `create` needs these options on this machine."""

    def attempt(self, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Makes one short call, and returns its result even if it failed."""
        try:
            # Ctrl-C must reach only crossver, which then ends its containers cleanly.
            return subprocess.run(
                [*self.command, *words],
                input=given,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                start_new_session=True,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise SandboxError(f"`{self.name} {words[0]}` did not answer within {_TIMEOUT_SECONDS} s") from None
        except OSError as error:
            raise SandboxError(f"{self.name} cannot be run: {error}") from error

    def ask(self, *words: str, given: bytes = b"") -> str:
        """Returns the output of one short call. Raises SandboxError if it fails."""
        done = self.attempt(*words, given=given)
        if done.returncode:
            raise SandboxError(f"`{self.name} {words[0]}` failed: {error_message(done.stderr)}")
        return done.stdout.decode(errors="replace").strip()


def error_message(stderr: bytes) -> str:
    """Returns an engine's error message on one line, without its pointer to --help."""
    lines = [line.strip() for line in stderr[-2000:].decode(errors="replace").splitlines()]
    return "; ".join(line for line in lines if line and "--help'" not in line) or "it did not say why"


def find_engine(name: str) -> Engine:
    """Raises SandboxError, with a remedy, if the engine is unusable. Only a machine's first call starts containers."""
    program = shutil.which(name)
    if not program:
        raise SandboxError(f"{name} is not on PATH; install it: {_INSTALL[name]}")
    variants = {
        f"{name}-{variant}": Engine(name, (os.path.abspath(program), *always), each)
        for variant, (always, each) in _VARIANTS.items()
        if name == "podman" or not always
    }
    plain = variants[f"{name}-plain"]
    try:
        tags = _tags(plain)
    except SandboxError as error:
        raise SandboxError(f"{error}; {_START_ADVICE[name]}") from None
    if "latest" not in tags:
        plain.ask("load", given=_probe_archive())
    return next((variants[tag] for tag in variants if tag in tags), None) or _first_that_starts(name, variants)


def forget_variant(engine: Engine) -> None:
    """Makes the next `find_engine` probe again."""
    with suppress(SandboxError):
        if tags := [f"{PROBE_IMAGE}:{tag}" for tag in _tags(engine) if tag.startswith(f"{engine.name}-")]:
            engine.attempt("rmi", *tags)


def why_not_started(engine: Engine, *options: str) -> str | None:
    """Starts a container that has no program, and returns the error if it failed before the final exec."""
    made = engine.attempt("create", "--rm", "--pull=never", *engine.run_options, *options, PROBE_IMAGE, ABSENT)
    if made.returncode:
        return error_message(made.stderr)
    container = made.stdout.decode().strip()
    try:
        # `run` is not used because it attaches first, and podman's API does not say why attaching failed.
        output = engine.attempt("start", container).stderr
    finally:
        engine.attempt("rm", "--force", container)
    return None if ABSENT.encode() in output else error_message(output)


def build_network(engine: Engine) -> list[str]:
    """Prefers the host's network, so that proxies on the loopback work. A daemon that remaps ids refuses it."""
    return [] if engine.name == "docker" and why_not_started(engine, "--network=host") else ["--network=host"]


def _tags(engine: Engine) -> set[str]:
    return set(engine.ask("images", "--format", "{{.Tag}}", PROBE_IMAGE).split())


def _first_that_starts(name: str, variants: Mapping[str, Engine]) -> Engine:
    causes = []
    for tag, engine in variants.items():
        if not (cause := why_not_started(engine, "--network=none")):
            engine.ask("tag", PROBE_IMAGE, f"{PROBE_IMAGE}:{tag}")
            return engine
        causes.append(cause)
    raise SandboxError(
        f"{name} cannot start a container here: {causes[0]}; "
        f"once that is fixed, `{name} run --rm --network=none {PROBE_IMAGE} /x` will fail only because /x is missing"
    )


def _probe_archive() -> bytes:
    """Always returns the same bytes, so that two processes that load it at once create one image."""
    layer = _tar({"made-by-crossver": b""})
    machine = os.uname().machine
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
        "os": "linux",
        "created": "2000-01-01T00:00:00Z",
        "config": {},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [f"{PROBE_IMAGE}:latest"], "Layers": ["layer.tar"]}]
    return _tar(
        {"layer.tar": layer, "config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    )


def _tar(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
