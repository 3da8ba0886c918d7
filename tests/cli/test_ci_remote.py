"""A CI job that leaves the measuring to a service."""

import pytest
import requests
from junitparser import JUnitXml

from tests.support.commands import Crossver
from tests.support.measured_site import TOKEN


@pytest.mark.real
def test_a_job_gets_both_reports_from_a_service(crossver):
    crossver.env["CROSSVER_TOKEN"] = TOKEN
    path = crossver.write("red.sh", r"printf '\033[31mé\0'; exit 1", "[[expect]]\nexit_code = 0")
    with crossver.serving() as url:
        job = Crossver(crossver.folder, CROSSVER_URL=url, CROSSVER_TOKEN=TOKEN)
        xml = job("run", path, "--on", "gnu@9.7", "--format", "junit", "--summary", "summary.md", code=1).stdout
        refused = requests.get(f"{url}api/v1/drains?format=junit", timeout=60)
    [[case]] = JUnitXml.fromstring(xml.encode())
    assert case.is_failure
    assert case.result[0].text.endswith("stdout:\n\\x1b[31mé\\x00")
    summary = (crossver.folder / "summary.md").read_text()
    assert summary.startswith("# crossver: 1 failed\n")
    assert "\\x1b[31mé\\x00" in summary
    assert (refused.status_code, "only a run's answer" in refused.text) == (400, True)
