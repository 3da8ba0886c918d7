import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.errors import InputError
from crossver.domain.targets.selectors import parse_selector, select
from crossver.domain.targets.spans import listed
from crossver.domain.targets.typed_selectors import MAX_LIST_LENGTH, read_selector, read_selectors
from tests.support.samples import target

GNU = "ls (GNU coreutils) 9.7\nPackaged by Debian (9.7-3)\nCopyright (C) 2025 Free Software Foundation, Inc.\n"
TARGETS = [
    target(name)
    for name in ("slurm@24.11.5+a", "slurm@24.11.5+b", "gnu@9.1", "gnu@9.7", "uutils@0.0.30", "py3@3.11", "py3@4")
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((f"uutils{gap}gnu@latest", "uutils gnu@latest") for gap in (", ", ",", "; ", " ", " and ", ",\n")),
        *((f"gnu 9.1{gap}9.7,", "gnu@9.1 gnu@9.7") for gap in (", ", ",", " ", " gnu ")),
        *((text, "slurm@24.11.5") for text in ("slurm 24.11.5", "slurm-wlm 24.11.5\n", "Slurm\u00a024.11.5")),
        *((text, "gnu@9.7") for text in (GNU, GNU.replace("\n", " "), GNU.replace("\n", ""), "GNU coreutils 9.7")),
        *((text, "uutils@0.0.30") for text in ("ls 0.0.30", "ls (uutils coreutils) 0.0.30")),
        ("BusyBox v1.37.0 (Debian 1:1.37.0-6+b3) multi-call binary.\nBusyBox is copyrighted, and", "busybox@1.37.0"),
        ("gnu 9.1 - 9.7, slurm 24.11+", "gnu@9.1..9.7 slurm@24.11.."),
        ("slurm 22, 24", "slurm@22 slurm@24"),
        ("gnu >= 9.1, gnu>=9.1", "gnu>=9.1"),
    ],
)
def test_what_people_type_is_read_as_the_selectors_that_they_mean(typed, meant):
    assert read_selectors(typed) == list(map(parse_selector, meant.split()))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("slurm 24,11", 'write "24.11" or "24, 11"'),
        ("coreutils 9.7", "belongs to one of gnu, uutils, busybox"),
        ("uutils, 9.7", "does not say what it is a version of"),
        ("slurm>=22.05,<25", '"<25" is not a selector'),
        ("slurm~=24.11", 'did you mean "slurm@24.11"'),
        ("slurm@24.11 trixie", "%2B"),
        (" , ", "is not a selector"),
        ("gnu," * MAX_LIST_LENGTH, "is over 2,000 characters"),
    ],
)
def test_what_may_mean_two_things_or_nothing_gets_its_cause(typed, cause):
    with pytest.raises(InputError) as caught:
        read_selectors(typed)
    assert cause in str(caught.value)


def test_a_list_is_refused_where_one_version_is_needed():
    with pytest.raises(InputError, match="only one selector fits here"):
        read_selector("gnu 9.1, 9.7")


@given(st.sets(st.sampled_from(TARGETS), min_size=1))
def test_a_list_that_an_answer_prints_names_the_same_targets(chosen):
    assert select(read_selectors(listed(chosen, TARGETS)), TARGETS) == sorted(chosen)


PIECES = ["slurm", "gnu", "latest", "..", "24", "9.1", " and ", "(", *"@.+-<>=v ,;\n"]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: "gnu" + "".join(pieces)))
def test_a_selector_keeps_its_meaning_and_what_is_read_can_be_stored(text):
    try:
        before = [parse_selector(text)]
    except InputError:
        before = None
    try:
        found = read_selectors(text)
    except InputError:
        assert before is None
        return
    assert found == (before or [parse_selector(selector.text) for selector in found])
