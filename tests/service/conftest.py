import pytest

from tests.service.deployment import opened
from tests.support.commands import Crossver


@pytest.fixture(scope="session", autouse=True)
def images(tmp_path_factory):
    """Built first, so that no test's patience goes on a build."""
    Crossver(tmp_path_factory.mktemp("images"))("targets", "build")


@pytest.fixture
def site(tmp_path, postgres):
    with opened(tmp_path, postgres) as site:
        yield site
