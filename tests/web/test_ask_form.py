"""The form for asking, and the other forms, as a browser without JavaScript uses them."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from crossver.app.runs import duplicates
from crossver.app.runs.request import newest_runs
from crossver.domain.errors import StoreUnavailableError
from crossver.store.reads import retractions
from crossver.store.schema import open_store
from crossver.web.app import create_app
from crossver.web.policy import Policy
from tests.support import samples
from tests.support.measured_site import TOKEN
from tests.web.forms import Page
from tests.web.test_access import sign_in

SCRIPT = "\r\necho '</textarea>\t\"é&amp;'\r\nls"
GNU, SLURM = "gnu@9.1+bookworm", "slurm@24.11+trixie"


@pytest.fixture
def client(client_of):
    signed_in = client_of()
    sign_in(signed_in)
    return signed_in


@pytest.fixture
def outcome(client):
    return "/outcomes/" + client.get("/api/v1/reproducers/sample/drain").json["cells"][0]["outcome"]


def form_at(client, address="/ask", button="Measure"):
    return Page(client.get(address)).form(button)


def asked(client, response):
    """Returns the script and the ticks that "Edit and ask" offers on the page that a response leads to."""
    assert response.status_code == 303, Page(response).alert
    fields = form_at(client, Page(client.get(response.location)).links["Edit and ask"]).fields
    return fields["script"], fields.getlist("on")


def runs_in(store):
    return len(newest_runs(store, 100))


def test_every_example_is_accepted_as_it_is_offered(client):
    links = [address for address in Page(client.get("/ask")).links.values() if address.startswith("/ask?")]
    assert len(links) == 5
    for address in links:
        form = form_at(client, address)
        assert not re.search(r"crossver run|include =", form.fields["script"])
        assert asked(client, form.send(client))[0] == form.fields["script"]


def test_the_header_that_the_help_shows_keeps_a_batch_script_fitted(client):
    header = re.search(r"# /// crossver.*?# ///\n", client.get("/ask").text, re.DOTALL)[0]
    form = form_at(client, "/ask?example=batch")
    run = form.send(client, script=header + form.fields["script"]).location
    assert "fitted to the script: 2 nodes" in Page(client.get(run)).prose


@pytest.mark.parametrize(
    ("script", "on", "message"),
    [
        ("srun true", [GNU], "subject is slurm, and a question has only one; untick gnu 9.1"),
        ("#SBATCH -N1\nls", [SLURM, GNU], "untick gnu 9.1"),
        ("ls", [SLURM, GNU], "untick slurm 24.11"),
        ("srun true", [SLURM, "slurm@23.02"], "no version slurm@23.02 (nearest: slurm 22.05, 24.11); tick another"),
        ("ls", ["gun"], "unknown subject"),
        ('# /// crossver\n# targets = ["slurm@23.02"]\n# ///\nsrun true', [], 'change or remove "targets"'),
        ('# /// crossver\n# targets = ["uutils"]\n# ///\nls', [GNU], "leaves out gnu 9.1; untick that"),
        ("# /// crossver\r\n# timout = 1\r\n# ///\r\nls", [GNU], 'did you mean "timeout"?\n# timout = 1'),
    ],
)
def test_a_refused_question_comes_back_whole_and_makes_no_run(client, filled, script, on, message):
    before = runs_in(filled)
    page = Page(form_at(client).send(client, script=script, on=on, no_fit="on"))
    assert message in page.alert
    fields = page.form("Measure").fields
    assert (fields["script"], fields.getlist("on"), fields["no_fit"], runs_in(filled)) == (script, on, "on", before)


@pytest.mark.parametrize(
    ("targets", "on"),
    [("slurm@23.02", []), ("slurm@22.05", [SLURM])],
)
def test_removing_targets_works_where_a_hint_says_so(client, targets, on):
    line = f'# targets = ["{targets}"]\n'
    page = Page(form_at(client).send(client, script=f"# /// crossver\n{line}# ///\nsrun true", on=on))
    assert 'remove "targets"' in page.alert
    form = page.form("Measure")
    assert asked(client, form.send(client, script=form.fields["script"].replace(line, "")))[1] == on


def test_edit_and_ask_keeps_the_ticks_and_stays_after_keep(client, filled):
    for on in ([], [GNU], [SLURM]):
        assert asked(client, form_at(client).send(client, script="ls", on=on)) == ("ls\n", on)
    sent = form_at(client).send(client, script="pwd", on=[GNU])
    samples.record(filled, samples.claim(filled, sent.location.rpartition("/")[2]), samples.prints("a"))
    kept = form_at(client, sent.location, "Keep").send(client)
    assert asked(client, sent) == asked(client, kept) == ("pwd\n", [GNU])


def test_an_address_ticks_the_versions_that_it_names_and_keeps_the_others(client):
    form = form_at(client, "/ask?on=slurm 24.11, slurm@23.02&on=?")
    assert form.fields.getlist("on") == [SLURM, "slurm@23.02", "?"]


def test_a_visitor_types_first_and_signs_in_with_the_same_click(client_of):
    visitor = client_of()
    form = Page(visitor.get("/ask", query_string={"script": SCRIPT, "on": "gnu@9.1"})).form("Sign in and measure")
    refused = Page(form.send(visitor, token="a wrong one"))
    assert "not the token" in refused.alert
    assert "a wrong one" not in str(refused.forms)
    sent = refused.form("Sign in and send").send(visitor, token=TOKEN)
    assert asked(visitor, sent) == (SCRIPT.replace("\r", "") + "\n", [GNU])


def test_a_visitor_who_signs_in_in_another_tab_needs_no_token(client_of):
    visitor = client_of()
    form = form_at(visitor, "/ask?script=ls", "Sign in and measure")
    sign_in(visitor)
    assert asked(visitor, Page(form.send(visitor)).form("Send it again").send(visitor)) == ("ls\n", [])


def test_a_private_service_keeps_a_linked_script_through_signing_in(client_of):
    visitor = client_of(private=True)
    page = Page(visitor.get("/ask", query_string={"script": SCRIPT}, follow_redirects=True))
    kept = form_at(visitor, page.form("Sign in").send(visitor, token=TOKEN).location).fields["script"]
    assert kept == SCRIPT.replace("\r", "")


@pytest.mark.parametrize("mishap", ["lapsed", "stale", "down"])
@pytest.mark.parametrize(
    ("button", "name", "last"),
    [("Measure", "script", None), ("Add note", "text", None), ("Retract", "reason", "Yes, retract it")],
)
def test_typed_text_survives(client, filled, outcome, monkeypatch, mishap, button, name, last):
    form = form_at(client, "/ask" if name == "script" else outcome, button)
    if mishap != "down":
        form_at(client, button="Sign out").send(client)
    if mishap == "stale":
        sign_in(client)
    with monkeypatch.context() as patched:
        if mishap == "down":
            patched.setattr(filled, "connect", unavailable)
        page = Page(form.send(client, **{name: "echo 'precious <b>'"}))
    assert "Sign in" not in page.links
    if mishap == "lapsed":
        sent = page.form("Sign in and send it").send(client, token=TOKEN)
    else:
        sent = page.form("Send it again").send(client)
    sent = Page(sent).form(last).send(client) if last else sent
    assert "echo &#39;precious &lt;b&gt;&#39;" in client.get(sent.location).text


def unavailable():
    raise StoreUnavailableError("made up")


def test_a_busy_service_gives_the_form_back(client_of):
    client = client_of(queue_limit=1)
    sign_in(client)
    form_at(client).send(client, script="ls", on=[GNU])
    refused = form_at(client).send(client, script=SCRIPT, on=[GNU])
    assert (refused.status_code, Page(refused).form("Measure").fields["script"]) == (429, SCRIPT)


def test_a_form_from_another_site_is_not_offered_for_sending_again(client):
    page = Page(client.post("/ask", data={"script": "ls", "token": TOKEN}, headers={"Sec-Fetch-Site": "cross-site"}))
    assert [form.words for form in page.forms] == ["Sign out"]


def test_clicks_that_reach_several_processes_at_once_make_one_run(store, database_url):
    others = [open_store(database_url) for _ in range(4)]
    clients = [create_app(each, policy=Policy(TOKEN)).test_client() for each in others]
    form = form_at(clients[0], "/ask?script=ls", "Sign in and measure")
    with ThreadPoolExecutor(4) as pool:
        runs = set(pool.map(lambda client: form.send(client, token=TOKEN).location, clients))
    assert (len(runs), runs_in(store)) == (1, 1)
    for each in others:
        each.close()


def test_measure_again_and_retry_also_make_one_run(client, filled):
    erred = samples.run(filled, {GNU: None})
    for address, button in ((f"/runs/{erred}", "Retry"), ("/reproducers/sample/one", "Measure again")):
        form, before = form_at(client, address, button), runs_in(filled)
        assert form.send(client).location == form.send(client).location
        assert runs_in(filled) == before + 1


def test_asking_again_on_purpose_makes_another_run(client, filled, monkeypatch):
    form = form_at(client, f"/ask?script=ls&on={GNU.partition('+')[0]}")
    first = form.send(client).location
    edited, reloaded = form.send(client, script="pwd"), form_at(client).send(client, script="ls", on=[GNU])
    form_at(client, first, "Cancel").send(client)
    after_cancel = form.send(client).location
    assert form.send(client).location == after_cancel
    samples.record(filled, samples.claim(filled, after_cancel.rpartition("/")[2]), samples.prints("a"))
    monkeypatch.setattr(duplicates, "_SAME_CLICK", timedelta(minutes=-1))
    assert len({first, edited.location, reloaded.location, after_cancel, form.send(client).location}) == 5


def test_retract_asks_first(client, filled, outcome):
    def retracted():
        with filled.read() as tx:
            return [each.event.reason for each in retractions.by_outcome(tx).values()]

    confirm = Page(form_at(client, outcome, "Retract").send(client, reason="a full disk")).form("Yes")
    refused = Page(confirm.send(client, reason="a\x07"))
    assert (refused.form("Yes").fields["reason"], retracted()) == ("a\x07", [])
    assert [confirm.send(client).location for _ in range(2)] == [outcome] * 2
    assert retracted() == ["a full disk"]
    assert "already retracted" in Page(confirm.send(client, reason="another reason")).alert


@pytest.mark.parametrize(
    "address",
    [
        *("/reproducers/sample/one?on=slurm", "/tables/sample/one?on=slurm", "/reproducers/sample/one?on=gnu@8"),
        *("/runs/none", f"/outcomes/{'0' * 32}", "/targets/slurm@23.02", "/?on=gun", "/?on=gnu@9.1,gnu@9.2,?"),
        *("/ask?run=none", "/ask?example=none", "/changes", "/keep", "/diff?from=gnu@1&to=gnu@2"),
    ],
)
def test_a_page_advises_a_visitor_no_option_and_no_command(client, address):
    prose = re.sub(r"For whoever runs this site: .*? --tree PATH", "", Page(client.get(address)).prose)
    assert re.findall(r'--[a-z]+|crossver\.toml|"crossver \w+|crossver (?:run|targets)', prose) == []
