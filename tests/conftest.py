import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

from crossver.store.schema import open_store
from tests.support.commands import Crossver
from tests.support.docker_engine import PROGRAMS
from tests.support.measured_site import measured_site
from tests.support.servers import Postgres
from tests.support.stores import new_store, open_copy

pytest_plugins = ["tests.support.images"]

# The tests use this machine's docker client, or else the one that docker-programs.sh unpacks.
os.environ["PATH"] += f":{PROGRAMS}"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# This holds for the whole process. In a test's file it would make the others' patience depend on what was collected.
expect.set_options(timeout=60_000)

STARTED_FIRST = (
    "tests/workers/images/test_default_images.py",
    "tests/project/test_compose.py",
    "site",
    "podman",
    "tests/workers/images/cache/test_rebuilds.py",
    "tests/workers/images/building/test_building.py",
    "tests/workers/images/additions/test_additions.py",
    "tests/web/test_api.py",
)
"""The first group builds the images. Each of the others takes minutes, and would finish alone if it began late."""

ON_THE_MACHINES_PODMAN = ("tests/workers/sandbox/", "tests/cli/commands/test_doctor.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # No case on Docker's own engine is a smoke test, because starting the engine and filling it is slow.
        if item.get_closest_marker("real") and (not item.get_closest_marker("smoke") or "dockerd" in item.name):
            item.add_marker(pytest.mark.long)

    groups = groups_of(items)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item.path]))

    # On a fresh machine, groups with no smoke test can run while the images are built.
    with_smoke_tests = {groups[item.path] for item in items if item.get_closest_marker("smoke")}
    rank = {group: number for number, group in enumerate(STARTED_FIRST)}
    items.sort(key=lambda item: (rank.get(groups[item.path], len(rank)), groups[item.path] in with_smoke_tests))


def groups_of(items):
    """A file's tests go to one process, as they share servers and images. So do all that share the measured site."""
    on_the_site = {
        item.path: "site"
        for item in items
        if "site" in item.fixturenames and item.nodeid.startswith(("tests/web/", "tests/cli/"))
    }
    # podman 4.3 can deadlock if its service gives a container ids of its own while another process reads its store.
    on_podman = {item.path: "podman" for item in items if item.nodeid.startswith(ON_THE_MACHINES_PODMAN)}
    return {item.path: item.nodeid.partition(":")[0] for item in items} | on_the_site | on_podman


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
