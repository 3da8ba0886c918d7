import shutil

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from crossver.store.schema import open_store
from tests.support.commands import Crossver
from tests.support.measured_site import measured_site
from tests.support.servers import Postgres
from tests.support.stores import new_store, open_copy

pytest_plugins = ["tests.support.images"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

MANY_CASES_OF_FEW_QUERIES = ("test_questions.py", "test_detect_changes.py", "test_notifications.py")
"""The tests of the API and the service also put these queries to PostgreSQL."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one process, as they share servers and images. So do all that share the measured site."""
    on_the_site = {
        item.path
        for item in items
        if "site" in item.fixturenames and item.nodeid.startswith(("tests/web/", "tests/cli/"))
    }
    for item in items:
        item.add_marker(pytest.mark.xdist_group("site" if item.path in on_the_site else item.nodeid.partition(":")[0]))
        if item.path.name in MANY_CASES_OF_FEW_QUERIES and "[postgres" in item.name:
            item.add_marker(pytest.mark.long)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    with postgres.database() as url:
        yield url


@pytest.fixture(scope="session")
def postgres_template(postgres):
    """A database whose migrations have run."""
    url = postgres.new_database()
    open_store(url).close()
    return url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.real)])
def database_url(request, tmp_path):
    """An empty database, or an empty store if the test also asks for `store`."""
    migrated = "store" in request.fixturenames
    if request.param == "sqlite":
        if migrated:
            new_store(tmp_path / "store.db").close()
        yield f"sqlite:///{tmp_path}/store.db"
    else:
        template = request.getfixturevalue("postgres_template") if migrated else None
        with request.getfixturevalue("postgres").database(template) as url:
            if migrated:
                open_copy(url).close()
            yield url


@pytest.fixture
def store(database_url):
    """Each test that asks for this runs on SQLite and on PostgreSQL."""
    opened = open_store(database_url)
    yield opened
    opened.close()


@pytest.fixture
def crossver(tmp_path):
    """The command, with a store of its own and this machine's images."""
    return Crossver(tmp_path)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Chromium is not installed; `make test` installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Shared: a test that writes to it brings a reproducer of its own."""
    with measured_site(tmp_path_factory.mktemp("site")) as measured:
        yield measured


@pytest.fixture
def page(browser):
    """It fails the test on a script's error, or on anything that the content policy had to block."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield opened
    assert faults == []
