import os
import signal
import subprocess
from contextlib import closing

import pytest

from crossver.app.admin.doctor import examine
from crossver.app.admin.service_probes import sqlite_check
from crossver.domain.doctor import Check, CheckState, Probe
from crossver.domain.errors import SandboxError
from crossver.store.schema import open_store
from tests.support.commands import processes_with


def test_a_probe_that_hangs_dies_or_raises_hides_no_other():
    word = f"3600.{os.getpid()}"

    def hangs():
        yield Check("first", CheckState.OK, "")
        subprocess.run(["sleep", word], check=False)

    def raising(error):
        def run():
            raise error

        return run

    probes = {
        "hangs": hangs,
        "dies": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "explains": raising(SandboxError("the cause; the step")),
        "crashes": raising(ValueError("a password")),
        "works": lambda: [Check("works", CheckState.OK, "")],
    }
    found = examine([Probe(name, run, "remedy") for name, run in probes.items()], seconds=3)
    assert [(check.name, check.state, check.detail, check.remedy[:8]) for check in found] == [
        ("first", "ok", "", ""),
        ("hangs", "failed", "no answer in 3 s", "remedy; "),
        ("dies", "failed", "the probe's process died", "remedy"),
        ("explains", "failed", "the cause", "the step"),
        ("crashes", "failed", "the probe failed with ValueError", "remedy"),
        ("works", "ok", "", ""),
    ]
    assert processes_with(word) == []


@pytest.mark.parametrize(
    ("kind", "journal", "state"), [("nfs4", "WAL", "failed"), ("lustre", "DELETE", "unmeasured"), ("xfs", "WAL", "ok")]
)
def test_a_write_ahead_log_fails_on_a_network_file_system(tmp_path, kind, journal, state):
    with closing(open_store(tmp_path / "store.db")) as store:
        with store.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA journal_mode = {journal}")
        assert sqlite_check(store, kind).state == state
