import pytest


@pytest.fixture
def crossver(crossver, forky_has_moved):
    """Offers only versions that the catalogue has expectations for."""
    if forky_has_moved:
        crossver.retire_forky()
    return crossver
