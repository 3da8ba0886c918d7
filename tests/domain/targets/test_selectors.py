import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.domain.errors import InputError
from crossver.domain.targets.model import Target, subject_name_fault
from crossver.domain.targets.selectors import parse_selector, select
from crossver.domain.targets.versions import Version


def targets(implementation, versions, source="debian"):
    return [Target(implementation, Version(text), source) for text in versions.split()]


ALL = [
    *targets("slurm", "26.05.5 20.11.4 24.11.5 22.05.8"),
    *targets("gnu", "9.10 8.32 9.1 9.7"),
    *targets("uutils", "0.0.30 0.12.0"),
]


def versions(found):
    return " ".join(str(target.version) for target in found)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("slurm", "20.11.4 22.05.8 24.11.5 26.05.5"),
        ("coreutils", "8.32 9.1 9.7 9.10 0.0.30 0.12.0"),
        ("gnu@9.1", "9.1"),
        ("gnu@9", "9.1 9.7 9.10"),
        ("gnu@9.2..9.10", "9.7 9.10"),
        ("gnu@9.7..9", "9.7 9.10"),
        ("gnu@v9.7", "9.7"),
        ("slurm@..24.11", "20.11.4 22.05.8 24.11.5"),
        ("slurm@22.05", "22.05.8"),
        ("slurm@25.05..", "26.05.5"),
        ("slurm>=25.05", "26.05.5"),
        ("slurm > 24.11", "26.05.5"),
        ("slurm<24.11", "20.11.4 22.05.8"),
        (" Slurm@24.11 ", "24.11.5"),
        ("slurm-24.11", "24.11.5"),
        ("slurm==24.11", "24.11.5"),
        ("slurm@24.11.4", ""),
        ("uutils@latest", "0.12.0"),
        ("coreutils@latest", "9.10 0.12.0"),
    ],
)
def test_a_selector_names_its_targets_in_order(text, named):
    assert versions(parse_selector(text).select(ALL)) == named


def test_a_source_narrows_to_one_build():
    site = targets("slurm", "24.11.5", "Site")
    assert parse_selector("slurm@24.11+Site").select(ALL + site) == site
    assert parse_selector("slurm@latest+site").select(ALL + site) == site
    assert len(parse_selector("slurm@24.11").select(ALL + site)) == 2


def test_a_union_names_each_target_once():
    assert versions(select(map(parse_selector, ["gnu@9.7..", "gnu@9.1..9.7"]), ALL)) == "9.1 9.7 9.10"


@pytest.mark.parametrize(
    ("text", "may_fit"),
    [
        ("slurm@24.11.5", True),
        ("slurm>24.11.2", True),
        ("slurm@24", True),
        ("slurm>24.11", False),
        ("slurm@24.1", False),
    ],
)
def test_an_unbuilt_series_is_taken_if_its_version_may_fit(text, may_fit):
    series = targets("slurm", "24.11")
    assert parse_selector(text).select(series, unbuilt=series) == (series if may_fit else [])


@pytest.mark.parametrize(
    ("text", "nearest"),
    [("slurm@25.05", "24.11.5 26.05.5"), ("slurm@27..", "26.05.5"), ("gnu@7", "8.32"), ("busybox@1", ""), ("gnu", "")],
)
def test_a_gap_has_its_nearest_neighbours(text, nearest):
    assert versions(parse_selector(text).neighbours(ALL)) == nearest


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("slurm@24.11 site", "%2B"),
        ("bash@?", "is not a version"),
        ("bash@v?..5", "is not a version"),
        ("v9.7", "does not say what it is a version of"),
        ("24.11", "does not say what it is a version of"),
        ("gnu@9.1-9.7+site", "names no version"),
        ("", "is not a selector"),
        ("slurm@..", "is not a version"),
        ("gnu@9.10..9.2", "9.10 is above 9.2"),
        ("coreutils@9.1", "belongs to one of gnu, uutils, busybox"),
        ("gnu@9.1,gnu@9.7", "TOML array"),
    ],
)
def test_a_bad_selector_names_its_cause(text, cause):
    with pytest.raises(InputError) as caught:
        parse_selector(text)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((f"Slurm{sign}24.11", "slurm@24.11") for sign in ("", " ", "/", ":", "_", " @ ", "~=")),
        *((f"slurm@24.11{tail}", "slurm@24.11") for tail in (".x", ".*", ".")),
        *((f"gnu@9.1{dots}9.7", "gnu@9.1..9.7") for dots in ("-", "...", " .. ", "\u2013", "..gnu@")),
        ("slurm@24.11+", "slurm@24.11.."),
        ("slurm@24.11..latest", "slurm@24.11.."),
        ("slurm\u226525.05", "slurm>=25.05"),
        ("GNU coreutils 9.7", "gnu@9.7"),
        ("'gnu@9.7'", "gnu@9.7"),
    ],
)
def test_another_tools_spelling_is_refused_with_ours(typed, meant):
    with pytest.raises(InputError) as caught:
        parse_selector(typed)
    assert str(caught.value).endswith(f'did you mean "{meant}"?')


def test_a_users_subject_may_have_any_version():
    odd = targets("tool", "1.x 1.2-3.4")
    assert [parse_selector(target.selector).select(odd) for target in odd] == [[target] for target in odd]


VERSIONS = st.lists(st.integers(0, 11).map(str), min_size=1, max_size=3).map(".".join)


@given(st.lists(VERSIONS, max_size=12), VERSIONS)
def test_below_within_and_above_a_series_split_the_targets_in_order(texts, series):
    known = sorted(set(targets("gnu", " ".join(texts))))
    below, within, above, up_to = (
        parse_selector(f"gnu{sign}{series}").select(known) for sign in ("<", "@", ">", "@..")
    )
    assert below + within + above == known
    assert up_to == below + within
    assert parse_selector(f"gnu@{series}").neighbours(known) == below[-1:] + above[:1]


PIECES = ["slurm", "gnu", "coreutils", "latest", "..", "24", "rc", *"@.+-<>=v0x*/ ,\n\x1b²"]


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: "gnu" + "".join(pieces)))
def test_any_text_is_a_selector_or_is_refused(text):
    try:
        selector = parse_selector(text)
    except InputError as error:
        message = str(error)
    else:
        assert parse_selector(str(selector)).select(ALL) == selector.select(ALL)
        return
    assert message.isprintable()
    if suggested := re.search(r'; did you mean "(.*)"\?$', message):
        parse_selector(suggested[1])


@pytest.mark.parametrize("text", ["bash@5.1", "bash@..4", "bash>5.2", "bash@latest", "bash@latest+new"])
def test_a_target_whose_series_was_not_declared_may_fit_anything(text):
    unbuilt = targets("bash", "?", "new")
    assert unbuilt[0] in parse_selector(text).select(targets("bash", "5.2.15") + unbuilt, unbuilt=unbuilt)


def test_a_series_that_holds_the_latest_version_may_have_a_later_one():
    unbuilt = targets("slurm", "22.05 26.05", "site")
    assert versions(parse_selector("slurm@latest").select(ALL + unbuilt, unbuilt=unbuilt)) == "26.05 26.05.5"


def test_a_target_whose_series_was_not_declared_is_no_neighbour():
    assert versions(parse_selector("bash@4").neighbours(targets("bash", "? 5.2.15"))) == "5.2.15"


@given(st.text("av1_-.A", min_size=1, max_size=6))
def test_a_name_is_allowed_exactly_where_a_selector_reads_it_whole(name):
    try:
        whole = all(parse_selector(name + tail).name == name for tail in ("", "-2.1", "@2+site"))
    except InputError:
        whole = False
    assert whole == (subject_name_fault(name) is None)


@pytest.mark.parametrize(
    ("name", "fault"), [("gnu", "built in"), ("coreutils", "built in"), ("lua-5", "version"), ("a" * 41, "shorten")]
)
def test_a_bad_name_for_a_subject_has_its_cause(name, fault):
    assert fault in subject_name_fault(name)
