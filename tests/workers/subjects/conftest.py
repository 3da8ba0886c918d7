import math

import pytest

from crossver_workers.subjects import starvation


@pytest.fixture(autouse=True)
def timeouts_count_under_any_load(request, monkeypatch):
    """The real tests here boot clusters side by side, and have no worker to measure a starved cell again."""
    if request.node.get_closest_marker("real"):
        monkeypatch.setattr(starvation, "_LEAST_SECONDS", math.inf)
