from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.spans import listed, selectors_for, spans
from crossver.domain.targets.versions import Version
from tests.support.samples import target

versions = st.lists(st.integers(0, 12), min_size=1, max_size=3).map(lambda parts: Version(".".join(map(str, parts))))
targets = st.builds(Target, st.sampled_from(["gnu", "uutils"]), versions, st.sampled_from(["trixie", "site"]))
measurements = st.dictionaries(targets, st.sampled_from("ABC"))


@given(measurements)
def test_ranges_cover_exactly_the_measured_versions_once(measured):
    covered = [(target, span.behaviour) for span in spans(measured) for target in span.targets]
    assert sorted(covered) == sorted(measured.items())


@given(measurements)
def test_a_range_is_as_long_as_it_can_be_within_one_implementation(measured):
    found = spans(measured)
    assert all(len({target.implementation for target in span.targets}) == 1 for span in found)
    versions = sorted({(target.implementation, target.version) for target in measured})
    place = {target: versions.index((target.implementation, target.version)) for target in measured}
    assert all(0 <= place[b] - place[a] <= 1 for span in found for a, b in pairwise(span.targets))
    for one, later in combinations(found, 2):
        if (one.targets[0].implementation, one.behaviour) == (later.targets[0].implementation, later.behaviour):
            assert place[later.targets[0]] - place[one.targets[-1]] > 1


def test_a_behaviour_that_returns_makes_three_ranges():
    measured = {target("gnu@9.10"): "A", target("gnu@9.1"): "A", target("gnu@9.4"): "B", target("gnu@8.32"): "A"}
    assert [listed(span.targets) for span in spans(measured)] == ["gnu 8.32, 9.1", "gnu 9.4", "gnu 9.10"]


def test_a_source_is_named_only_where_two_built_one_version():
    builds = [Target("slurm", Version("24.11.5"), source) for source in ("trixie", "site")]
    assert listed([*builds, target("slurm@22.05.8")]) == "slurm 22.05.8, 24.11.5+site, 24.11.5+trixie"


@pytest.mark.parametrize("odd", ["acme", "zenith"])
def test_one_odd_build_does_not_break_the_range_of_the_others(odd):
    measured = dict.fromkeys(map(target, ["gnu@9.1", "gnu@9.7+trixie", "gnu@9.10"]), "A") | {
        target(f"gnu@9.7+{odd}"): "B"
    }
    ranges = [listed(span.targets, measured) for span in spans(measured)]
    assert ranges == ["gnu 9.1, 9.7+trixie, 9.10", f"gnu 9.7+{odd}"]


@given(st.sets(targets))
def test_a_name_leads_to_its_target_and_to_no_other_sources_build(known):
    for one, name in selectors_for(known).items():
        found = parse_selector(name).select(known)
        assert one in found
        assert {each.source for each in found} == {one.source}


def test_a_target_with_no_version_yet_is_named_by_its_source():
    assert list(selectors_for([target("bash@?+old")]).values()) == ["bash+old"]
