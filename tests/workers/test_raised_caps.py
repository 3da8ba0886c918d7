import pytest

from crossver.domain.errors import InputError
from crossver_workers.sandbox.raised_caps import read_caps


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", ""),
        ("memory=1G", ""),
        ("disk=2gb, memory = 4 GiB", "memory=4G,disk=2G"),
        ("Processes=2048 memory=1.5G", "memory=1536M,processes=2048"),
    ],
)
def test_caps_are_read_as_people_type_them(typed, meant):
    assert str(read_caps(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("memory=4096", "a size with its unit"),
        ("memory=64M", "from 1G, the usual cap, to 1T"),
        ("memroy=4G", 'did you mean "memory"'),
        ("time=60", "name memory, processes or disk"),
        ("processes=4G", "a whole number"),
        ("disk=1G,disk=2G", "twice"),
    ],
)
def test_a_wrong_cap_is_refused_with_the_next_step(typed, cause):
    with pytest.raises(InputError, match=cause):
        read_caps(typed)
