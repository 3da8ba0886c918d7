import pytest

from crossver.app.reproducers.loading import one_off
from crossver.app.targets.commit_bisecting import CommitQuestion
from crossver.app.targets.images import Offer
from crossver.domain.errors import InputError
from crossver.domain.targets.sources import Source

MIXED = one_off('# /// crossver\n# slurm.versions.nodes = "slurm@24.11"\n# ///\nsinfo\n', None)


def search_beside(other, version, *, on_demand):
    searched = Source("mine", git="/repository", series={"slurm": version}, on_demand=on_demand)
    return CommitQuestion(MIXED, {}, "slurm", searched, [other]), Offer([searched, other], {})


def test_a_role_may_not_mean_the_commit_under_test_even_if_an_on_demand_source_is_newer():
    spare = Source("spare", "trixie", series={"slurm": "24.11.9"}, on_demand=True)
    question, offer = search_beside(spare, "24.11.7", on_demand=False)
    with pytest.raises(InputError, match="would mean the commit under test"):
        question.check_roles(offer)


def test_a_search_of_an_on_demand_source_builds_the_ordinary_one_for_a_role():
    usual = Source("usual", "trixie", series={"slurm": "24.11.5"})
    question, offer = search_beside(usual, "24.11.7", on_demand=True)
    question.check_roles(offer)
    assert {each.source for each in question.request().all_targets(offer.targets, offer.unbuilt)} == {"mine", "usual"}
