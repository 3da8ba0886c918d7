"""Lets an image build run commands in a sandbox, without either package importing the other."""

import threading

from crossver.domain.reproducers.model import User
from crossver_workers.image_roots import ENVIRONMENT, Root
from crossver_workers.images.inspection.versions import Probe
from crossver_workers.sandbox.interface import WORK, Sandbox, SandboxSpec

_ENV = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": WORK, "LANG": "C.UTF-8"}
_SECONDS = 60


def probe_in(sandbox: Sandbox) -> Probe:
    def probe(root: Root, argv: tuple[str, ...]) -> str:
        # Through the shell, a missing program becomes output, and does not look like a sandbox that cannot start.
        command = ("/bin/sh", "-c", f'[ ! -e {ENVIRONMENT} ] || . {ENVIRONMENT}; exec "$@"', "sh", *argv)
        capture = sandbox.run(SandboxSpec(root, command, User.TESTER, _SECONDS, _ENV), threading.Event())
        return (capture.stdout + capture.stderr).decode(errors="replace")

    return probe
