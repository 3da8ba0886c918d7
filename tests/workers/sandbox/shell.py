"""shell.py RUNTIME ROOT SUBJECT CONSOLE: opens a shell on this process's streams, and ends as that does."""

import sys
import threading
from pathlib import Path

from crossver.domain.reproducers.model import Reproducer, Script
from crossver.domain.targets.model import Target
from crossver.domain.targets.versions import Version
from crossver_workers import runtimes
from crossver_workers.image_roots import EngineRoot
from crossver_workers.sandbox.interface import Console
from crossver_workers.subjects.shells import open_shell

runtime, place, subject, console = sys.argv[1:]
root = Path(place) if runtime in ("bwrap", "vm") else EngineRoot(place)
target = Target("slurm" if subject == "slurm" else "gnu", Version("1"), "any")
reproducer = Reproducer("tests/shell", "", Script(b"", subject, setup="echo by setup > made"))
sandbox = runtimes.named(runtime).sandbox
sys.exit(open_shell(sandbox, root, target, reproducer, {}, Console[console], threading.Event(), {}).exit_code)
