"""Which lost time counts against which time limit, tried on made-up captures."""

from contextlib import suppress
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import pytest

from crossver.domain.errors import SandboxError, StarvedError
from crossver.domain.outcomes.observations import Limit
from crossver_workers import subjects
from crossver_workers.sandbox.interface import Capture
from tests.support.samples import reproducer

STAGES = ("", "setup.passed", "booted", "exit")


def capture(exit_code, reports):
    hit = (Limit.TIME,) if exit_code is None else ()
    return Capture(exit_code, b"", b"", dict.fromkeys(reports.split(), b"0"), hit)


@pytest.mark.parametrize(
    ("body", "seen", "stages"),
    [
        ("ls", capture(0, "setup.passed started"), []),
        ("ls", capture(None, "setup.passed started"), ["setup.passed"]),
        ("ls", capture(1, "setup.stderr"), []),
        ("ls", capture(None, "setup.stderr"), [""]),
        ("sinfo", capture(None, "setup.stderr"), [""]),
        ("sinfo", capture(0, "setup.passed failed"), ["setup.passed"]),
        ("sinfo", capture(0, "setup.passed booted started exit timed-out"), ["booted"]),
        ("sinfo", capture(0, "setup.passed booted started exit"), ["exit"]),
        ("sinfo", capture(0, "setup.passed booted started exit settled"), []),
    ],
)
def test_only_much_time_lost_in_the_stage_that_ran_out_counts(body, seen, stages, tmp_path):
    script = reproducer(f"# /// crossver\n# timeout = 40\n# setup = 'true'\n# ///\n{body}").script

    def is_starved(lost):
        sandbox = SimpleNamespace(run=lambda *_: replace(seen, lost=lost))
        with suppress(SandboxError):
            try:
                subjects.measure(sandbox, tmp_path, None, script, {}, setup_timeout=40, stop=Event())
            except StarvedError:
                return True
        return False

    assert [stage for stage in STAGES if is_starved({stage: 11})] == stages
    assert not is_starved(dict.fromkeys(STAGES, 7))
