import re
from dataclasses import replace

import pytest

from crossver.domain.errors import InputError
from crossver.settings import read_settings
from crossver.store.events.log import last_position
from crossver.web import access
from crossver.web.errors import LARGEST_BODY
from crossver.web.policy import read_policy
from tests.support.measured_site import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}
ASK = {"script": "ls", "on": ["gnu@9.1"]}


def routes(client, method):
    rules = [rule for rule in client.application.url_map.iter_rules() if method in rule.methods]
    found = [re.sub("<.*?>", "one", rule.rule) for rule in rules if rule.endpoint not in ("static", "access.sign_in")]
    assert len(found) > 10
    return found


def sign_in(client):
    assert client.post("/sign-in", data={"token": TOKEN}).status_code == 303
    return re.search(r'name="csrf" value="(.+?)"', client.get("/ask").text)[1]


def position(store):
    with store.read() as tx:
        return last_position(tx)


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}, {"Authorization": TOKEN}]
)
def test_every_write_needs_the_token(client_of, headers):
    client = client_of()
    writes = [path for path in routes(client, "POST") if path != "/sign-out"]
    assert {client.post(path, json=ASK, headers=headers).status_code for path in writes} == {401}


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer "}, BEARER])
def test_with_no_token_set_the_service_is_read_only(client_of, headers):
    client = client_of(token="")
    paths = [*routes(client, "POST"), "/sign-in"]
    assert {client.post(path, data={"token": ""}, headers=headers).status_code for path in paths} == {403}
    assert client.get("/").status_code == 200


def test_a_form_needs_its_sessions_secret_and_this_sites_origin(client_of, filled):
    client = client_of()
    csrf, before = sign_in(client), position(filled)
    forged = [
        client.post("/ask", data=ASK),
        client.post("/ask", data=ASK | {"csrf": sign_in(client_of())}),
        client.post("/ask", data=ASK | {"csrf": csrf}, headers={"Origin": "http://localhost:9"}),
        client.post("/ask", data=ASK | {"csrf": csrf}, headers={"Sec-Fetch-Site": "same-site"}),
        client.post("/api/v1/runs", json=ASK),
    ]
    assert ([each.status_code for each in forged], position(filled)) == ([403, 403, 403, 403, 401], before)
    assert client.post("/ask", data=ASK | {"csrf": csrf}, headers={"Origin": "http://localhost"}).status_code == 303


def test_a_new_token_signs_everybody_out(client_of):
    old, new = client_of(), client_of(token="another-token-of-some-length")
    csrf = sign_in(old)
    cookie = old.get_cookie(old.application.config["SESSION_COOKIE_NAME"])
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    new.set_cookie(new.application.config["SESSION_COOKIE_NAME"], cookie.value)
    assert new.post("/ask", data=ASK | {"csrf": csrf}).status_code == 401


@pytest.mark.parametrize("wanted", ["//example.org", "/\\example.org", "https://example.org", "/\t/example.org"])
def test_signing_in_never_leads_to_another_site(client_of, wanted):
    assert client_of().post("/sign-in", data={"token": TOKEN, "next": wanted}).location == "/"


def test_a_sign_in_link_signs_in_only_to_its_own_service_and_only_for_a_while(client_of, monkeypatch):
    client = client_of()
    link = "/" + access.sign_in_link(client.application)
    assert TOKEN not in link
    assert (client.get(link).status_code, client_of(token="other").get(link).status_code) == (303, 401)
    monkeypatch.setattr(access, "_SIGN_IN_LINK_LIFETIME", -access._SIGN_IN_LINK_LIFETIME)
    assert client_of().get(link).status_code == 401


def test_a_private_service_shows_nothing_without_the_token(client_of):
    client = client_of(private=True)
    shown = [path for path in routes(client, "GET") if client.get(path).status_code not in (302, 401)]
    assert sorted(shown) == ["/healthz", "/readyz", "/sign-in"]
    assert client.get("/metrics", headers=BEARER).status_code == 200
    sign_in(client)
    assert client.get("/").status_code == client.get("/api/v1/matrix").status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("127.0.0.1:8765", 200),
        ("[::1]:1", 200),
        ("CV.example.org", 200),
        ("evil.example.org", 400),
    ],
)
def test_only_known_names_are_answered(client_of, host, status):
    policy = read_policy(read_settings({"CROSSVER_HOSTS": "a.example.org, https://cv.example.org:1/"}), "::", "")
    client = client_of(hosts=policy.hosts)
    assert client.get("/", headers={"Host": host}).status_code == status
    assert client.get("/healthz", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"private": "1"}, "which is not set"),
        ({"private": "maybe"}, "write 1 or 0"),
        ({"queue_limit": "-1"}, "number of cells"),
    ],
)
def test_a_wrong_setting_stops_the_server(setting, cause):
    with pytest.raises(InputError, match=cause):
        read_policy(replace(read_settings({}), **setting), "127.0.0.1", "")


def test_a_large_body_is_refused(client_of):
    refusal = client_of().post("/api/v1/runs", json={"script": "#" * LARGEST_BODY}, headers=BEARER)
    assert (refusal.status_code, refusal.json["error"]["code"]) == (413, "too-large")


def test_the_queue_takes_only_so_many_cells(client_of):
    client = client_of(queue_limit=3)

    def submit(repeat):
        return client.post("/api/v1/runs", json=ASK | {"repeat": repeat}, headers=BEARER)

    too_large, taken, too_many = submit(4), submit(2), submit(2)
    assert [each.status_code for each in (too_large, taken, too_many)] == [400, 202, 429]
    client.post(f"/api/v1/runs/{taken.json['run']}/cancel", headers=BEARER)
    assert submit(3).status_code == 202


def test_every_response_forbids_inline_and_foreign_code(client_of):
    client = client_of()
    [policy] = {client.get(path).headers["Content-Security-Policy"] for path in routes(client, "GET")}
    assert set(re.findall(r" ([^ ;]+)(?:;|$)", policy)) == {"'none'", "'self'"}
    assert "default-src 'none'" in policy
