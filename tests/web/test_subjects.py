"""A user's subject, known from a source or only from the store. The records are made up."""

import pytest

from crossver.domain.targets.sources import Source, Subject
from crossver.web.app import create_app
from crossver.web.policy import Policy
from tests.support import samples
from tests.support.measured_site import TOKEN
from tests.support.samples import prints

LMOD = Source("lmod", "trixie", series={"lmod": "?"}, subjects=(Subject("lmod", "lmod --version"),))


@pytest.fixture
def client(filled):
    of = samples.reproducer(id="sample/shell", subject="bash")
    samples.run(filled, {"bash@5.1.4": prints("old"), "bash@5.2.15": prints("new")}, of=of)
    return create_app(filled, policy=Policy(token=TOKEN), sources=lambda: [LMOD]).test_client()


def submit(client, **body):
    return client.post("/api/v1/runs", json=body, headers={"Authorization": f"Bearer {TOKEN}"})


def test_a_subject_on_record_is_in_every_answer_with_no_source(client):
    assert [row["subject"] for row in client.get("/api/v1/matrix").json["rows"]] == ["slurm", "coreutils", "bash"]
    assert client.get("/api/v1/matrix?subject=bash").json["targets"] == ["bash@5.1.4", "bash@5.2.15"]
    assert len(client.get("/api/v1/diff?from=bash-5.1&to=bash@latest").json["differences"]) == 1
    assert "<option>bash</option>" in client.get("/").text
    assert "bash@5.1.4 → bash@5.2.15" in client.get("/targets/bash@5.1").text


def test_a_subject_that_is_only_declared_is_not_measured_and_can_be_asked_for(client):
    assert client.get("/api/v1/cells?on=lmod@8").json["gaps"][0]["reason"] == "not measured"
    run = submit(client, script="true", on=["lmod@8"]).json["run"]
    assert client.get(f"/api/v1/runs/{run}").json["total"] == 1


def test_a_subject_that_is_queued_is_known_with_no_source(client, filled):
    bare = create_app(filled).test_client()
    assert bare.get("/api/v1/targets?on=lmod").status_code == 404
    submit(client, script="true", on=["lmod"])
    assert bare.get("/api/v1/targets?on=lmod").status_code == 200


@pytest.mark.parametrize(
    "address",
    [
        *("/?subject=bsah", "/targets/bsah@5", "/diff?from=bash&to=bsah", "/badges/shell.svg?on=bsah"),
        *("/api/v1/matrix?on=gnu&on=bsah", "/api/v1/differences/shell?against=bsah", "/api/v1/search?q=a&on=bsah"),
    ],
)
def test_a_typo_in_a_question_is_refused(client, address):
    response = client.get(address)
    assert response.status_code == 404
    assert "did you mean" in response.text


def test_a_typo_in_a_submission_is_refused_with_its_line(client):
    assert 'did you mean "lmod"?' in submit(client, script="true", on=["lmdo"]).json["error"]["message"]
    file = {"id": "site/job", "text": '# /// crossver\n# subject = "zsh"\n# ///\ntrue'}
    message = submit(client, files=[file]).json["error"]["message"]
    assert message.startswith("site/job:2: unknown subject")
    assert "declare a [[subject]]" in message


def test_an_implementation_is_no_subject(client):
    assert 'its subject is "coreutils"' in client.get("/api/v1/matrix?subject=gnu").json["error"]["message"]


@pytest.mark.parametrize(
    "route",
    [
        *("matrix?subject=bash&", "matches/shell?pattern=old&"),
        *(f"{name}/shell?" for name in ("reproducers", "tables", "differences", "evidence")),
    ],
)
def test_an_answer_names_the_selector_of_another_subject_that_it_left_out(client, route):
    answer = client.get(f"/api/v1/{route}on=bash&on=gnu@9.1")
    [warning] = answer.json["warnings"]
    assert warning.startswith('"gnu@9.1" names no target of bash')
    assert warning.endswith("it belongs to coreutils, and is left out")
    assert "is left out" in answer.headers["Crossver-Warnings"]
    assert "warnings" not in client.get(f"/api/v1/{route}on=bash").json


@pytest.mark.parametrize("address", ["/?subject=bash&", "/reproducers/shell?", "/tables/shell?"])
def test_a_page_says_so_too(client, address):
    assert "it belongs to coreutils, and is left out" in client.get(f"{address}on=bash&on=gnu@9.1").text
