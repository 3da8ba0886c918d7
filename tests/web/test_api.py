import base64
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support import samples
from tests.support.commands import Crossver
from tests.support.measured_site import TOKEN
from tests.support.samples import prints

BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def client(client_of):
    return client_of()


def pages(client, address, between=lambda: None):
    while address:
        yield (page := client.get(address).json)
        address = page["next"]
        between()


def test_pages_make_the_whole_answer_though_the_record_grows_between_them(client, filled):
    whole = client.get("/api/v1/reproducers/one").json["cells"]
    found = list(pages(client, "/api/v1/reproducers/one?limit=2", lambda: samples.run(filled, {"gnu@8.0": prints("")})))
    assert [len(page["cells"]) for page in found] == [2, 2, 1]
    assert [cell for page in found for cell in page["cells"]] == whole


def test_runs_come_in_pages_newest_first(client):
    whole = client.get("/api/v1/runs").json["runs"]
    assert [page["runs"] for page in pages(client, "/api/v1/runs?limit=1")] == [whole[:1], whole[1:]]


def test_the_log_can_be_followed_without_a_hole(client, filled):
    found = list(pages(client, "/api/v1/events?limit=7"))
    samples.run(filled, {"gnu@9.0": prints("new")})
    found += pages(client, f"/api/v1/events?after={found[-1]['after']}")
    events = [event for page in found for event in page["events"]]
    assert [event["position"] for event in events] == list(range(1, len(events) + 1))
    assert [event["type"] for event in events].count("RunEnded") == 3
    assert client.get(f"/api/v1/events?after={len(events)}").json["events"] == []


def test_an_etag_holds_until_the_answer_changes(client, filled):
    known = {"If-None-Match": client.get("/api/v1/matrix").headers["ETag"]}
    assert client.get("/api/v1/matrix", headers=known).status_code == 304
    samples.run(filled, {"gnu@9.0": prints("new")})
    assert client.get("/api/v1/matrix", headers=known).status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "nothing", 404, "not found"),
        ("GET", "reproducers/onw", 404, 'did you mean "one"'),
        ("GET", "runs/%00", 404, "no run"),
        ("GET", "diff?from=gnu", 400, '"to" is missing'),
        ("GET", "matrix?as_of=March", 400, "is not a time"),
        ("GET", "matrix?asof=2020-01", 400, 'did you mean "as_of"'),
        ("GET", "matrix?limit=0", 400, "from 1 to"),
        ("DELETE", "matrix", 405, "not allowed"),
        ("POST", "runs", 400, "body is wrong"),
    ],
)
def test_every_error_has_one_shape(client, method, path, status, cause):
    response = client.open(f"/api/v1/{path}", method=method, headers=BEARER)
    error = response.json["error"]
    assert (response.status_code, error["status"], sorted(error)) == (status, status, ["code", "message", "status"])
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [*((path, "not a plain, relative one") for path in ("../x", "/etc/passwd", "a//b")), ("a/\n", "cannot be printed")],
)
def test_a_file_that_is_sent_cannot_name_a_place_outside_its_cell(client, path, cause):
    text = "# /// crossver\n# include = ['.']\n# ///\nls"
    file = {"id": "a/b", "text": text, "includes": [{"path": path, "content": base64.b64encode(b"x").decode()}]}
    refusal = client.post("/api/v1/runs", json={"files": [file]}, headers=BEARER)
    assert cause in refusal.json["error"]["message"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"files": [{"path": "../slurm.conf", "content": ""}]}, "not a plain, relative one"),
        ({"files": []}, "there is no slurm.conf"),
        ({"jobs": [{"path": "a/b", "content": ""}]}, "has a folder in its name"),
        ({"jobs": [{"path": "a", "content": ""}] * 2}, "two jobs are called"),
        ({"jobs": [{"path": "a", "content": ""}] * 21}, "a rehearsal takes 20"),
        ({"to": "gnu@9.1"}, "not one version of Slurm"),
    ],
)
def test_a_faulty_rehearsal_is_refused_with_its_cause(client, more, cause):
    conf = {"path": "slurm.conf", "content": base64.b64encode(b"ClusterName=a\nNodeName=n1\n").decode()}
    rehearsal = {"from": "slurm@22.05", "to": "slurm@24.11", "files": [conf], **more}
    refusal = client.post("/api/v1/runs", json={"rehearsal": rehearsal}, headers=BEARER)
    assert (refusal.status_code, cause in refusal.json["error"]["message"]) == (400, True)


def test_a_name_is_never_looked_for_among_the_servers_files(client, tmp_path):
    (script := tmp_path / "secret.sh").write_text("ls")
    for key in ("catalogue", "recorded"):
        assert client.post("/api/v1/runs", json={key: [str(script)]}, headers=BEARER).status_code == 404


def test_the_document_describes_every_route(client):
    described = client.get("/api/v1/openapi.json").json["paths"]
    rules = [rule for rule in client.application.url_map.iter_rules() if rule.endpoint.startswith("api.")]
    assert {(path, method.upper()) for path in described for method in described[path]} == {
        (re.sub(r"<(?:path:)?(\w+)>", r"{\1}", rule.rule), method)
        for rule in rules
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }


@pytest.mark.real
@pytest.mark.parametrize("phases", ["examples,fuzzing", "coverage"])
def test_schemathesis_finds_no_500_and_no_answer_unlike_its_schema(tmp_path, postgres_url, phases):
    """On PostgreSQL, which refuses more than SQLite does. Nothing that it submits has room in the queue."""
    crossver = Crossver(tmp_path, CROSSVER_DATABASE_URL=postgres_url, CROSSVER_TOKEN=TOKEN, CROSSVER_QUEUE_LIMIT="0")
    [cell, *_] = crossver.json("run", "ls-garbage")["cells"]
    crossver("run", "spank-missing-image", "--param", "HOOK=init_post_opt", "--on", "slurm@24.11")
    known = {"path.run": cell["run"], "path.key": cell["key"], "path.outcome": cell["outcome"]}
    (tmp_path / "known.toml").write_text("[parameters]\n" + "".join(f'"{k}" = "{v}"\n' for k, v in known.items()))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with crossver.serving() as url:
        for options in ([], ["--config-file", "known.toml"]):
            command = [Path(sys.executable).with_name("schemathesis"), *options, "run", f"{url}api/v1/openapi.json"]
            command += ["--checks", checks, "--header", f"Authorization: Bearer {TOKEN}", "--seed", "1"]
            command += ["--max-examples", "8", "--phases", phases, "--request-timeout", "60"]
            command += [
                "--suppress-health-check",
                "all",
                *(["--include-path-regex", "run}|key}|outcome}"] if options else []),
            ]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
        assert requests.get(f"{url}readyz", timeout=60).ok
    crossver("events", "verify")


@pytest.mark.parametrize(
    ("query", "message"),
    [("?on=gnu@9.1&on=gnu@8", "not all measured"), ("?on=gnu@8", "not measured"), ("", "differs among 5 versions")],
)
def test_a_badge_never_hides_a_gap(client, query, message):
    assert f"<title>one: {message}</title>" in client.get(f"/badges/one.svg{query}").text


def test_the_past_does_not_know_a_later_script(client):
    assert (client.get("/scripts/one.sh").text, client.get("/scripts/one.sh?as_of=2020-01").text) == ("ls\n", "\n")
