from contextlib import closing
from datetime import timedelta

from crossver.store import tables
from crossver.store.schema import open_store
from crossver.store.work import sessions
from crossver.web.app import create_app
from crossver.web.policy import Policy
from tests.support.measured_site import TOKEN
from tests.web.test_access import sign_in


def process_on(store):
    return create_app(store, policy=Policy(TOKEN, private=True)).test_client()


def test_signing_out_ends_a_copied_cookie_in_every_process_and_no_other_session(store, database_url):
    owner, colleague = process_on(store), process_on(store)
    csrf, _ = sign_in(owner), sign_in(colleague)
    name = owner.application.config["SESSION_COOKIE_NAME"]
    cookie = owner.get_cookie(name).value

    def with_the_copy():
        with closing(open_store(database_url)) as reopened:
            other = process_on(reopened)
            other.set_cookie(name, cookie)
            return other.get("/").status_code, other.post("/ask", data={"script": "ls", "csrf": csrf}).status_code

    assert with_the_copy() == (200, 303)
    assert [owner.post("/sign-out", data={"csrf": csrf}).status_code for _ in range(2)] == [303, 303]
    sign_in(owner)
    assert with_the_copy() == (302, 401)
    assert colleague.get("/").status_code == 200


def test_a_session_expires_and_the_next_sign_in_deletes_it(store):
    with store.write() as tx:
        sessions.start(tx, "old", timedelta(seconds=-1))
        assert not sessions.is_open(tx, "old")
        sessions.start(tx, "new", timedelta(days=1))
        assert sessions.is_open(tx, "new")
        assert len(tx.execute(tables.sessions.select()).all()) == 1
