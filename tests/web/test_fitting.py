"""What the browser and the API say of a fitted cluster, and how they ask for the plain one."""

import re

from tests.support import samples
from tests.web.test_access import sign_in

SUMMARY = "fitted to the script: 2 nodes"
TICKED = 'name="no_fit" checked'


def test_every_page_of_a_fitted_reproducer_says_what_was_fitted(client_of, filled):
    fitted = samples.reproducer("srun -N2 true", "sample/fitted")
    run, client = samples.run(filled, {"slurm@24.11": samples.cluster()}, of=fitted), client_of()
    [cell] = client.get(f"/api/v1/runs/{run}/answer").json["cells"]
    assert cell["fitting"] == {"summary": SUMMARY, "header": fitted.fitting.header, "unmet": []}
    for path in ("/reproducers/sample/fitted", f"/runs/{run}", f"/outcomes/{cell['outcome']}"):
        assert f">{SUMMARY}</p>" in client.get(path).text
    markdown = client.get(f"/api/v1/runs/{run}/answer?format=markdown").text
    assert SUMMARY in markdown
    assert fitted.fitting.header in markdown


def test_the_box_gives_the_plain_cluster_and_stays_ticked_for_the_next_question(client_of):
    client = client_of()
    form = {"script": "srun -N2 true", "on": ["slurm@24.11"], "csrf": sign_in(client)}
    for box, is_plain in (({}, False), ({"no_fit": "on"}, True)):
        page = client.post("/ask", data=form | box, follow_redirects=True).text
        again = client.get(re.search(r'href="(/ask\?run=[^"]+)"', page)[1]).text
        assert (SUMMARY not in page, TICKED in again) == (is_plain, is_plain)
