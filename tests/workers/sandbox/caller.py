"""caller.py RUNTIME ROOT USER CODE: a process of its own that runs one cell, and prints what that printed."""

import sys
import threading
from pathlib import Path

from crossver.domain.reproducers.model import User
from crossver_workers import runtimes
from crossver_workers.image_roots import EngineRoot
from crossver_workers.sandbox.interface import MIB, Caps, SandboxSpec

runtime, place, user, code = sys.argv[1:]
sandbox = runtimes.named(runtime).sandbox
if runtime == "bwrap":
    sandbox.check()
root = Path(place) if runtime in ("bwrap", "vm") else EngineRoot(place)
plan = SandboxSpec(root, ("/bin/sh", "-c", code), User(user), 120, {"PATH": "/usr/bin"}, caps=Caps(memory=256 * MIB))
capture = sandbox.run(plan, threading.Event())
print((capture.stdout + capture.stderr).decode(), *capture.limits_hit, sep="", end="")
