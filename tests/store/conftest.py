import pytest

from tests.support.stores import new_store


@pytest.fixture
def sites(tmp_path):
    """Opens a SQLite store by its name."""
    opened = []

    def site(name):
        opened.append(new_store(tmp_path / f"{name}.db"))
        return opened[-1]

    yield site
    for store in opened:
        store.close()
