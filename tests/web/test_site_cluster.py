"""What the pages say of a site's cluster."""

from tests.support import samples, sites


def test_every_page_of_a_site_lists_its_replacements_as_text(client_of, filled):
    site = sites.reproducer(f"{sites.HEAD}{sites.NODES}Epilog=/<b>x</b>")
    run, client = samples.run(filled, {"slurm@24.11": samples.cluster()}, of=site), client_of()
    [cell] = client.get(f"/api/v1/runs/{run}/answer").json["cells"]
    for path in (f"/reproducers/{site.id}", f"/runs/{run}", f"/outcomes/{cell['outcome']}"):
        page = client.get(path).text
        assert "with 2 of its 40 nodes (cn01, cn02)" in page
        assert "slurm.conf:5: Epilog /&lt;b&gt;x&lt;/b&gt; → /bin/true" in page
