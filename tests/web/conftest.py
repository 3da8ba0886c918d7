from threading import Thread

import pytest
from werkzeug.serving import make_server

from crossver.web.app import create_app
from crossver.web.policy import Policy
from tests.support import samples
from tests.support.measured_site import TOKEN
from tests.support.samples import cluster, prints
from tests.support.stores import new_store


@pytest.fixture
def filled(tmp_path):
    """Made-up records, for tests of the protocol."""
    store = new_store(tmp_path / "filled.db")
    samples.run(store, {f"gnu@9.{minor}": prints(f"unrecognized option {minor}") for minor in range(5)})
    samples.run(store, {"slurm@24.11": cluster(True)}, of=samples.reproducer(id="sample/drain", subject="slurm"))
    yield store
    store.close()


@pytest.fixture
def client_of(filled):
    return lambda **policy: create_app(filled, policy=Policy(**{"token": TOKEN} | policy)).test_client()


@pytest.fixture
def served(filled):
    """The address of the made-up records' pages, for tests of layout that need no image."""
    server = make_server("127.0.0.1", 0, create_app(filled, policy=Policy(token=TOKEN)), threaded=True)
    Thread(target=server.serve_forever).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()
