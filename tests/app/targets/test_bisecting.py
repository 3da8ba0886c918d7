"""The search against a real store. The versions and what they do are made up."""

from dataclasses import replace
from itertools import count

import pytest

from crossver.app.queries.changes import changes_since
from crossver.app.runs.request import RunOptions, request_run
from crossver.app.targets import bisecting
from crossver.app.targets.images import Offer
from crossver.domain.digests import digest_of
from crossver.domain.errors import InputError, RegistryError
from crossver.domain.events import Trigger
from crossver.domain.outcomes.normalise import rules_digest
from crossver.domain.plans import Request
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import Image, Source
from crossver.render.reports.bisect import layout
from crossver.render.text import markdown
from tests.support import samples, suites
from tests.support.stores import new_store

UNBUILDABLE, ERRS, FLAKY = "#", "!", "~"


class World:
    """GNU 1, 2, … as conda-forge's, doing what a letter each says: one word for each row."""

    def __init__(self, store, *words):
        self.store, self.words, self.sources, self.images, self.builds = store, words, [], {}, []
        rows = ", ".join(f'"{row}"' for row in range(len(words)))
        self.reproducer = samples.reproducer(f"# /// crossver\n# [params]\n# ROW = [{rows}]\n# ///\nls")
        self._turns = count()

    def labels(self, package):
        return [str(place + 1) for place in range(len(self.words[0]))]

    def offer_of(self, sources):
        return Offer(
            sources, {source.name: self.images[source.name] for source in sources if source.name in self.images}
        )

    def build(self, source, generation=""):
        digest = digest_of(f"{source.name}{generation}".encode())
        self.images[source.name] = Image(digest, source.name, "amd64", source.expected, {})

    def does(self, target, row=0):
        return self.words[int(row)][int(str(target.version)) - 1]

    def behaviour_for(self, does):
        return samples.prints(str(next(self._turns)) if does == FLAKY else does)

    def measure(self, request, sources, trigger=Trigger.BISECT):
        failures = {}
        for source in (source for source in sources if source.name not in self.images):
            self.builds.append(source.series["gnu"])
            if self.does(source.expected[0]) == UNBUILDABLE:
                failures[source.name] = f"cannot build {source.name}: made up"
            else:
                self.build(source)
        offer = replace(self.offer_of(sources), failures=failures)
        run = request_run(self.store, request, offer, RunOptions(trigger))
        while ticket := samples.claim(self.store, run):
            target = ticket.cell.target
            does = self.does(target, ticket.cell.params["ROW"])
            behaviour = self.behaviour_for(does)
            image = self.images[target.source].digest
            samples.record(self.store, ticket, None if does == ERRS else behaviour, rules=rules_digest(), image=image)
        return run

    def bisect(self, on="gnu", every=False, check=None, **params):
        request = Request([self.reproducer], [parse_selector(on)], params, repeat=2)
        return bisecting.bisect(
            self.store, request, self.sources, self.offer_of, self.labels, self.measure, every=every, check=check
        )

    def declare(self, *versions, name="own"):
        self.sources += (Source(f"{name}-{version}", "sample", series={"gnu": str(version)}) for version in versions)

    def run(self):
        self.measure(Request([self.reproducer]), self.sources, Trigger.COMMAND)


@pytest.fixture
def store(tmp_path):
    opened = new_store(tmp_path / "store.db")
    yield opened
    opened.close()


def numbers(targets):
    return [int(str(target.version)) for target in targets]


def sides(bisected):
    return [numbers([found.before.target, found.after.target]) for found in bisected.boundaries]


def test_each_row_has_its_own_boundaries_and_the_untried_are_exactly_the_rest(store):
    world = World(store, "AAAAAAAAAAAAAAAB", "AABBBBBBBBBBBBBB")
    found = world.bisect()
    assert list(map(sides, found.bisected)) == [[[15, 16]], [[2, 3]]]
    assert len(world.builds) == len(set(world.builds)) <= 10
    for bisected in found.bisected:
        assert sorted([*numbers(bisected.untried), *map(int, world.builds)]) == list(range(1, 17))
    assert not found.incomplete
    assert changes_since(store, None) == []
    assert [sides(bisected) for bisected in world.bisect(ROW=("1",)).bisected] == [[[2, 3]]]


def test_the_record_answers_again_even_without_the_images(store):
    world = World(store, "AAABBBBB")
    world.bisect()
    world.images.clear()
    again = world.bisect()
    assert (again.runs, sides(again.bisected[0])) == ([], [[3, 4]])


def test_an_image_that_is_built_shows_what_halving_would_miss_and_so_does_all(store):
    world = World(store, "ABAAAAAAAAAAAACA")
    [bisected] = world.bisect().bisected
    assert sides(bisected) == []
    assert {2, 15} <= set(numbers(bisected.untried))
    world.declare(2)
    world.build(world.sources[0])
    assert sides(world.bisect().bisected[0]) == [[1, 2], [2, 3]]
    [bisected] = world.bisect(every=True).bisected
    assert (sides(bisected), bisected.untried) == ([[1, 2], [2, 3], [14, 15], [15, 16]], [])


def test_what_cannot_be_built_or_errs_is_stepped_over_and_named(store):
    found = World(store, "#AA#!BB").bisect()
    [bisected] = found.bisected
    assert sides(bisected) == [[3, 6]]
    assert numbers(bisected.boundaries[0].between) == [4, 5]
    assert found.incomplete
    printed = markdown.render(layout(found))
    assert "(or at gnu 4, 5)" in printed
    assert "gnu 4: stepped over: not measured: cannot build conda-gnu-4: made up" in printed
    assert "gnu 5: stepped over: error: made up" in printed


def test_a_flaky_cell_is_no_boundary_though_the_record_saw_it_only_once(store):
    world = World(store, "AA~AA")
    world.declare(1, 2, 3, 4, 5)
    world.run()
    world.labels = lambda package: []
    found = world.bisect()
    assert sides(found.bisected[0]) == []
    assert numbers(found.bisected[0].stepped_over) == [3]
    assert not found.incomplete


def test_one_build_stands_for_a_version(store):
    world = World(store, "AB")
    world.declare(1)
    [bisected] = world.bisect().bisected
    assert [target.source for target in bisected.versions] == ["own-1", "conda-gnu-2"]
    assert [target.source for target in bisected.other_builds] == ["conda-gnu-1"]


def test_an_outcome_of_an_older_image_is_measured_again_and_a_real_change_is_still_news(store):
    world = World(store, "AA")
    world.declare(1, 2)
    world.run()
    world.words = ("AB",)
    world.build(world.sources[1], "rebuilt")
    assert sides(world.bisect().bisected[0]) == [[1, 2]]
    assert [numbers(change.targets) for change in changes_since(store, None)] == [[2]]


def test_a_registry_that_is_down_is_a_gap_beside_the_declared_versions(store):
    def down(package):
        raise RegistryError("made up")

    world = World(store, "AAB")
    world.declare(1, 3)
    world.labels = down
    found = world.bisect()
    assert sides(found.bisected[0]) == [[1, 3]]
    assert [gap.reason for gap in found.gaps] == ["not measured: the versions of conda-forge's coreutils (made up)"]
    assert found.incomplete


def test_a_selector_that_names_no_version_is_a_gap(store):
    found = World(store, "AB").bisect("gnu@7..")
    assert (found.bisected, found.runs) == ([], [])
    assert [(gap.selector, numbers(gap.neighbours)) for gap in found.gaps] == [("gnu@7..", [2])]


class Suites(World):
    """One check passes, fails, is missing, or is never reached. Another is flaky on every version."""

    def __init__(self, store, word):
        super().__init__(store, word)
        self.reproducer = suites.reproducer("[params]", 'ROW = ["0"]')
        self._coins = {}

    def measure(self, request, sources):
        self._coins.clear()
        return super().measure(request, sources)

    def does(self, target, row=0):
        self._coin = self._coins[target] = "pass" if self._coins.get(target) == "fail" else "fail"
        return super().does(target, row)

    def behaviour_for(self, does):
        followed = {"p": {"followed": "pass"}, "f": {"followed": "fail"}}.get(does, {})
        return suites.suite(9 if does == "d" else None, coin=self._coin, **followed)


def test_a_search_for_one_check_is_not_held_up_by_a_flaky_one(tmp_path):
    world = Suites(new_store(tmp_path / "store.db"), "mpppdfff")
    [bisected] = world.bisect(check="followed").bisected
    assert [(each.summary, list(map(str, each.between))) for each in bisected.boundaries] == [
        ("followed: missing → pass", []),
        ("followed: pass → fail", ["gnu@5"]),
    ]
    assert list(bisected.stepped_over.values()) == ["the suite did not get as far as this check"]
    [whole] = world.bisect().bisected
    assert all('in the check "coin"; --check NAME' in why for why in whole.stepped_over.values())
    with pytest.raises(InputError, match='has the check "follow"; did you mean "followed"'):
        world.bisect(check="follow")
