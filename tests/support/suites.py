"""Made-up reports of a suite, for tests of what reads and shows checks."""

from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import STDOUT_REPORT, Observation, Status
from tests.support import samples

_LINES = {"pass": "ok - {}", "fail": "not ok - {}", "skip": "ok - {} # SKIP"}


def observed(reports, exit_code=0, status=Status.COMPLETED, **fields):
    """`reports` is what stdout had, or else maps each file to its content."""
    files = reports if isinstance(reports, dict) else {STDOUT_REPORT: reports}
    files = {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}
    return Observation(status, exit_code, files.get(STDOUT_REPORT, b""), b"", check_reports=files, **fields)


def suite(planned=None, **results):
    lines = [f"1..{planned or len(results)}", *(_LINES[result].format(name) for name, result in results.items())]
    return normalise(observed("\n".join(lines))).behaviour


def reproducer(*header):
    lines = ["/// crossver", 'checks = "tap"', *header, "///"]
    return samples.reproducer("".join(f"# {line}\n" for line in lines) + "ls")
