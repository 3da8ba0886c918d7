"""Two builds of one version, and retired ones, in every answer. The records are made up."""

import html
import re

import pytest

from crossver.store.schema import open_store
from crossver.web.app import create_app
from crossver.web.static_site import write_site
from tests.support import samples
from tests.support.samples import cluster, prints

OLD, DEBIAN, SITE, NEW = "slurm@22.05.8", "slurm@24.11.5+trixie", "slurm@24.11.5+site", "slurm@26.05.5"
ASKED = SITE.replace("+", "%2B")


@pytest.fixture(scope="module")
def built_twice(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("builds") / "store.db")

    def measure(name, behaviours, **options):
        samples.run(store, behaviours, of=samples.reproducer(id=f"sample/{name}", subject="slurm"), **options)

    measure("apart", dict.fromkeys([OLD, DEBIAN, NEW], cluster()))
    measure("apart", {SITE: cluster(True)})
    measure("alike", dict.fromkeys([DEBIAN, SITE], prints("alike")))
    measure("only-debian", {DEBIAN: prints("")})
    measure("chance", {DEBIAN: [cluster(True), cluster()], SITE: [cluster(), cluster(True)]}, repeat=2)
    yield store
    store.close()


@pytest.fixture
def get(built_twice):
    client = create_app(built_twice).test_client()

    def get(address):
        response = client.get(address)
        assert response.status_code == 200, response.text
        return response

    return get


QUESTIONS = [
    *("matrix?", "drains?", "reproducers/apart?", "reproducers/alike?", "reproducers/chance?", "tables/apart?"),
    *("differences/apart?", "matches/alike?pattern=a&", "evidence/apart?", "search?q=made up&", "cells?"),
]


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize("question", QUESTIONS)
def test_no_answer_names_the_version_without_its_source(get, question, format):
    for on in ("slurm", ASKED):
        text = get(f"/api/v1/{question}on={on}&format={format}").text
        assert "24.11.5+site" in text
        assert not re.search(r"24\.11\.5(?!\+)", text), text


def test_no_page_names_the_version_without_its_source_and_every_link_leads_somewhere(built_twice, tmp_path):
    write_site(built_twice, tmp_path / "site", None)
    pages = {path: path.read_text() for path in (tmp_path / "site").rglob("*") if path.suffix in (".html", ".atom")}
    assert any(path.name == f"{SITE}.html" for path in pages)
    for path, page in pages.items():
        named = re.sub(r'href="[^"]*"|<b>24.11.5</b> <small class="quiet">\w+', "", page)
        named = named.replace('<small class="source">', "")
        assert not re.search(r"24\.11\.5(?!\+)", named), path
        assert not re.search(r"<a>(?:<b>)?(?:slurm@)?\d\d\.\d\d", page), path


def test_each_build_can_be_compared_with_the_other_and_with_both_neighbours(get):
    page = get(f"/targets/{SITE}").text
    links = dict(re.findall(r'<a href="(/diff\?[^"]*)">([^<]*)', page))
    assert list(links.values()) == [f"{OLD} → {SITE}", f"{SITE} → {DEBIAN}", f"{SITE} → {NEW}"]
    for address, words in links.items():
        assert f"<title>{words}" in get(html.unescape(address)).text


def test_a_diff_names_a_build_even_where_the_other_is_not_in_it(get):
    found = get(f"/api/v1/diff?from={OLD}&to={ASKED}").json
    assert (found["after"], [each["kind"] for each in found["differences"]]) == (SITE, ["new-drain"])


@pytest.mark.parametrize("on", ["slurm@24.11", ASKED])
def test_a_build_that_is_not_measured_is_a_gap_whose_neighbour_is_the_other(get, on):
    [gap] = get(f"/api/v1/reproducers/only-debian?on={on}").json["gaps"]
    assert (gap["selector"], gap["neighbours"]) == (SITE, [DEBIAN])


def test_both_builds_are_neighbours_of_a_version_that_is_not_measured(get):
    assert get("/api/v1/cells?on=slurm@25.05").json["gaps"][0]["neighbours"] == [SITE, DEBIAN, NEW]


def test_a_change_says_which_build_each_side_is(get):
    [change] = get("/api/v1/changes").json["changes"]
    assert (change["cause"], change["before"]["source"], change["after"]["source"]) == ("new-build", "trixie", "site")


def test_a_badge_counts_builds_where_they_are_not_all_versions(get):
    assert "the same on 2 builds" in get("/badges/alike.svg").text


def test_a_table_names_each_build_and_shows_a_drain_whichever_came_last(get):
    [table] = get("/api/v1/tables/chance").json["tables"]
    cells = table["rows"][0]["cells"]
    assert [cell["target"] for cell in cells] == table["targets"] == [SITE, DEBIAN]
    for cell in cells:
        assert (cell["headline"], cell["drained"], cell["cautions"]) == ("sometimes DRAINS", True, ["flaky"])
        assert "n1 drained: made up" in cell["facts"]


def test_a_target_whose_source_moved_on_is_retired_and_stays_in_answers(filled):
    for version in ("9.10", "9.11"):
        samples.run(filled, {f"gnu@{version}+rolling": prints(version)})
    get = create_app(filled).test_client().get
    found = get("/api/v1/targets?on=gnu@9.10..").json["targets"]
    assert [(each["target"], each["retired"]) for each in found] == [("gnu@9.10", True), ("gnu@9.11", False)]
    for address in ("/api/v1/targets?format=text&on=", "/api/v1/targets?format=markdown&on=", "/targets/"):
        assert ["retired" in get(f"{address}gnu@{version}").text for version in ("9.10", "9.11")] == [True, False]
    assert re.findall(r"<b>([^<]*)</b> <small[^>]*>rolling</small> <span[^>]*>retired", get("/targets").text) == [
        "9.10"
    ]
    assert get("/api/v1/cells?on=gnu@9.10").json["cells"][0]["stdout"] == "9.10"
