"""One real cluster whose node bounces, as the JSON, the terminal and the page show it."""

import pytest

from tests.support.commands import Crossver

pytestmark = pytest.mark.real

# A node that is resumed while it has no slurmd is idle*.
BOUNCE = """
seen() { until tail -n 1 /run/crossver/reports/timeline | grep -qF "n1=$1 "; do sleep .1; done; }
seen idle
cluster stop n1
scontrol update NodeName=n1 State=DOWN Reason=test
seen down
scontrol update NodeName=n1 State=RESUME
seen 'idle*'
cluster start n1
"""


@pytest.fixture(scope="module")
def bounced(tmp_path_factory):
    crossver = Crossver(tmp_path_factory.mktemp("timeline"))
    crossver("run", crossver.write("bounce.sh", BOUNCE, "user = 'root'\n[slurm]\nnodes = 2"), "--on", "slurm@24.11")
    return crossver


def test_each_nodes_changes_are_kept_with_their_times(bounced):
    [cell] = bounced.json("show", "bounce", "--raw")["cells"]
    nodes = cell["timeline"]["nodes"]
    states = [change["state"] for change in nodes["n1"]]
    assert (states[:2], states[-2:]) == (["idle", "down"], ["idle*", "idle"])
    assert [change["state"] for change in nodes["n2"]] == ["idle"]
    times = [change["seconds"] for change in nodes["n1"]]
    assert times == sorted(set(times))
    assert times[-1] <= cell["timeline"]["seconds"] < cell["seconds"]
    assert f"{times[-2]:.1f} s idle* → {times[-1]:.1f} s idle\n" in bounced("show", "bounce", "--raw").stdout


def test_the_page_draws_a_bar_for_each_node_and_says_it_in_words(bounced, browser):
    [cell] = bounced.json("show", "bounce", "--raw")["cells"]
    with bounced.serving() as address, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}outcomes/{cell['history'][0]['outcome']}")
        first, second = page.locator(".timeline dd").all()
        assert first.locator("b").all_inner_texts()[-2:] == ["idle*", "idle"]
        assert (first.locator("line").count() > 0, second.locator("line").count()) == (True, 0)
        idle, down, *_ = first.locator("rect").all()
        assert 0 < idle.bounding_box()["width"] < second.locator("rect").bounding_box()["width"]
        assert len({part.evaluate("part => getComputedStyle(part).fill") for part in (idle, down)}) == 2
