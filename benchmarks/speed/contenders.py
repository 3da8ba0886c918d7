"""Runs each contender once, and checks that it did all of the work."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.speed import cells
from crossver.settings import read_settings
from tests.service import deployment
from tests.support.commands import Crossver
from tests.support.servers import Postgres

CORES = len(os.sched_getaffinity(0))
# One for each cell. Two cells' lines may be interleaved, so it is a phrase that is written in one piece.
_COMPLAINT = re.compile("unrecognized option|unexpected argument|Found argument")


@dataclass(frozen=True, slots=True)
class Took:
    seconds: float
    megabytes: float
    """The peak of the command's largest process."""
    printed: str


def timed(command: Sequence[object], folder: Path, env: Mapping[str, str] = os.environ, code: int = 0) -> Took:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=env, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        printed = stdout.read().decode() + stderr.read().decode()
    if process.returncode != code:
        sys.exit(f"{command[0]} exited {process.returncode}:\n{printed[-2000:]}")
    return Took(seconds, usage.ru_maxrss / 1024, printed)


@contextmanager
def scratch() -> Iterator[Path]:
    """Yields a folder in /var/tmp, because /tmp may be a tmpfs, where a durable commit costs nothing."""
    with tempfile.TemporaryDirectory(prefix="crossver-bench-", dir="/var/tmp") as folder:
        yield Path(folder)


@contextmanager
def home() -> Iterator[Crossver]:
    """Yields a crossver whose store already exists, and is empty."""
    with scratch() as folder:
        crossver = Crossver(folder, CROSSVER_RUNTIME="bwrap")
        crossver("migrate")
        yield crossver


def command(crossver: Crossver, *arguments: str) -> Took:
    return timed([crossver.program, *arguments], crossver.folder, crossver.env)


def run_cells(crossver: Crossver, count: int) -> Took:
    (crossver.folder / "garbage.sh").write_text(cells.reproducer(count))
    took = command(crossver, "run", "garbage.sh")
    recorded = crossver.json("show", "garbage.sh")["cells"]
    _check("crossver", count, sum(cell["status"] == "completed" and "garbage" in cell["stderr"] for cell in recorded))
    return took


def threads(count: int) -> Took:
    with home() as crossver:
        return run_cells(crossver, count)


def celery(count: int) -> Took:
    """Times one worker at its default concurrency, after a first run has warmed it up."""
    with Postgres(fsync=True) as postgres, scratch() as folder, deployment.running(folder, postgres) as site:
        site.start("worker").says("is ready")
        site.crossver("ask", "ls", *(f"--on=coreutils+{suite}" for suite in cells.SUITES))
        return run_cells(site.crossver, count)


def bare(count: int, roots: list[Path]) -> Took:
    every = cells.bare_arguments(count, roots)
    with scratch() as folder:
        (folder / "cells").write_text("".join(f"{word}\0" for words in every for word in words))
        # 123 is xargs's code for commands that failed, as each of these is meant to.
        took = timed(["xargs", "-0", "-a", "cells", "-n", len(every[0]), "-P", CORES, "bwrap"], folder, code=123)
    _check("xargs", count, len(_COMPLAINT.findall(took.printed)))
    return took


def reframe(count: int, roots: list[Path]) -> Took:
    """Times ReFrame in its default configuration, which runs local jobs side by side."""
    with scratch() as folder:
        (folder / "cells.json").write_text(json.dumps(cells.bare_arguments(count, roots)))
        program, test = Path(sys.executable).with_name("reframe"), Path(__file__).with_name("reframe_cells.py")
        env = os.environ | {"CELLS": str(folder / "cells.json"), "HOME": str(folder), "TMPDIR": str(folder)}
        took = timed([program, "--checkpath", test, "--run", "--report-file", "report.json"], folder, env)
        (run,) = json.loads((folder / "report.json").read_text())["runs"]
    _check("ReFrame", count, sum(case["result"] == "pass" for case in run["testcases"]))
    return took


def _check(contender: str, count: int, done: int) -> None:
    if done != count:
        sys.exit(f"{contender} ran {done} of {count} cells")


def healthy_job(runtime: str, *, first: bool = False) -> Took:
    """The first cell finds no saved boot of its cluster. What is printed ends with the outcome's raw record."""
    if first:
        for checkpoint in read_settings().cache.glob("vm/*/checkpoints/*"):
            checkpoint.unlink()
    with scratch() as folder:
        crossver = Crossver(folder, CROSSVER_RUNTIME=runtime, CROSSVER_VM_ACCELERATOR="tcg")
        crossver("migrate")
        whole = command(crossver, "run", "healthy-job", "--on=slurm@24.11")
        return replace(whole, printed=whole.printed + crossver("show", "healthy-job", "--raw").stdout)
