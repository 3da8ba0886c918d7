"""Finds the targets on offer, builds the images that are asked for, and records them."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import TypeAlias

from crossver.app.queries.scope import scope_of
from crossver.app.runner import Runner
from crossver.domain.digests import Digest
from crossver.domain.errors import BuildError
from crossver.domain.events import ImageRecorded
from crossver.domain.targets import roles
from crossver.domain.targets.compiled import CODE
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, select, sparing, with_fixed_latest
from crossver.domain.targets.sources import Image, Leftover, Source, on_demand_among
from crossver.domain.text.plurals import counted
from crossver.store import blobs
from crossver.store.database import Database
from crossver.store.events.log import Log, appending
from crossver.store.reads import records

BuildReport: TypeAlias = Callable[[str, str | None], None]
"""It is called with a source's name and the build's current step, or None once the build has ended."""

Choice: TypeAlias = Callable[[Collection[Target], Collection[Target]], Iterable[Target]]
"""It picks from the targets on offer. Its second argument holds those that are not built yet."""

_BUILDS_AT_ONCE = 4


@dataclass(slots=True)
class Offer:
    sources: Sequence[Source]
    images: dict[str, Image]
    failures: dict[str, str] = field(default_factory=dict)
    """For each source that could not be built, this says why."""

    @property
    def pairs(self) -> list[tuple[Source, Image]]:
        return [(source, self.images[source.name]) for source in self.sources if source.name in self.images]

    @property
    def on_demand(self) -> frozenset[str]:
        return on_demand_among(self.sources)

    @property
    def built(self) -> list[Target]:
        return sorted(target for image in self.images.values() for target in image.targets)

    @property
    def unbuilt(self) -> list[Target]:
        """The version of an unbuilt target is the series that its source expects."""
        return sorted(target for source in self.sources if source.name not in self.images for target in source.expected)

    @property
    def targets(self) -> list[Target]:
        return sorted([*self.built, *self.unbuilt])

    def named_by(self, *selectors: Selector) -> list[Target]:
        return select(selectors, self.targets, unbuilt=self.unbuilt)

    def run_on(self, selector: Selector) -> list[Target]:
        """Works like `named_by`, but leaves out the sources that are on demand unless it asks for them by name."""
        return self.named_by(*sparing([selector], self.on_demand))

    def resolve(self, selectors: Iterable[str]) -> dict[str, Target]:
        return roles.resolve(selectors, self.targets, self.unbuilt, self.on_demand)


@dataclass(frozen=True, slots=True)
class Listing:
    images: Mapping[Target, Digest | None]
    """The targets are in order. One that has no image is only the series that its source expects."""
    retired: Collection[Target] = ()
    """Their sources no longer offer these targets. They stay in answers, but default runs leave them out."""
    on_demand: Collection[str] = ()
    """These are the names of the sources that are kept out of default runs."""
    earlier_commits: int = 0
    """This counts the retired commits that are left out, because no selector names a version of theirs."""

    @property
    def notes(self) -> Iterator[str]:
        if any(target in self.retired for target in self.images):
            yield "A retired target stays in answers, but no source offers it now, so runs leave it out."
        if any(target.source in self.on_demand for target in self.images):
            yield "A target that is on demand joins a run only by its source's name, or by a version that it alone has."
        if self.earlier_commits:
            yield f"This leaves out {counted(self.earlier_commits, 'earlier commit')}; name a version to see them."


def listing_of(offer: Offer, chosen: Iterable[Target]) -> Listing:
    images = {t: offer.images[t.source].digest if t.source in offer.images else None for t in chosen}
    return Listing(images, on_demand=offer.on_demand)


def recorded_listing(store: Database, on: Sequence[Selector] = (), as_of: datetime | None = None) -> Listing:
    """Lists every recorded target with its newest image, preferring this site's images to imported ones."""
    with store.read() as tx:
        images = {target: each.event.image for each in records.last_images(tx, as_of) for target in each.event.targets}
        retired, scope = records.retired_targets(tx, as_of), scope_of(tx, on, as_of)
    chosen = select(scope.on, images) if on else sorted(images)
    shown = {target: images[target] for target in chosen if target not in scope.hidden}
    return Listing(shown, retired, scope.on_demand, len(chosen) - len(shown))


def full_listing(store: Database, offer: Offer, on: Sequence[Selector]) -> Listing:
    """Lists the targets on offer and the retired ones. A target is not retired just because it is unbuilt here."""
    recorded, unbuilt = recorded_listing(store, on), {(each.source, each.implementation) for each in offer.unbuilt}
    with store.read() as tx:
        own = records.own_targets(tx)
    retired = {
        target: image
        for target, image in recorded.images.items()
        if target not in offer.targets
        and (target in recorded.retired or (target in own and (target.source, target.implementation) not in unbuilt))
    }
    on = with_fixed_latest(on, offer.on_demand)
    offered = listing_of(offer, offer.named_by(*on) if on else offer.targets)
    images = dict(sorted({**offered.images, **retired}.items()))
    return Listing(images, retired.keys(), offer.on_demand, recorded.earlier_commits)


def offer_of(runner: Runner, sources: Sequence[Source]) -> Offer:
    return Offer(sources, {source.name: image for source in sources if (image := runner.find(source))})


def shared_offer(store: Database, sources: Sequence[Source]) -> Offer:
    """Returns what the workers probably have, which is each source's newest image on record. It builds nothing."""
    with store.read() as tx:
        newest = records.newest_images(tx)
        known = [newest[source.name].description for source in sources if _is_of(newest.get(source.name), source)]
        return Offer(sources, {image.source: image for image in blobs.get_all(tx, known, Image).values()})


def _is_of(image: ImageRecorded | None, source: Source) -> bool:
    return bool(image and image.declaration == source.declaration)


def build_for(
    choose: Choice,
    runner: Runner,
    sources: Sequence[Source],
    report: BuildReport,
    stop: threading.Event,
    since: datetime | None = None,
) -> Offer:
    """Builds the images of the chosen targets. A source that fails is noted, and does not hold up the others."""
    offer = offer_of(runner, sources)
    # It chooses again after each round, since an image may hold an unexpected version, which moves `@latest`.
    while (
        needed := {t.source for t in choose(offer.targets, offer.unbuilt)} - offer.images.keys() - offer.failures.keys()
    ):
        build_into(offer, needed, runner, report, stop, since)
    return offer


def needed_for_one(on: Sequence[Selector], named: Sequence[Target], only: Callable[[], Target]) -> list[Target]:
    """Chooses what to build for a command that works on one target, which `only` picks from those that `on` names.

    If sources do not declare their versions, they must all be built to find the version that is asked for.
    """
    undeclared = [target for target in named if target.undeclared]
    return undeclared if undeclared and on and all(each.names_versions or each.latest for each in on) else [only()]


def build_into(
    offer: Offer,
    names: Collection[str],
    runner: Runner,
    report: BuildReport,
    stop: threading.Event,
    since: datetime | None = None,
) -> None:
    """Builds these sources and adds their images to the offer.

    With `since`, an older image is rebuilt, and stays on offer if the rebuild fails.
    """
    get = partial(runner.refresh, since=since) if since else runner.ensure

    def build(source: Source) -> None:
        try:
            offer.images[source.name] = get(source, partial(report, source.name), stop)
        except BuildError as error:
            offer.failures[source.name] = str(error)
        finally:
            report(source.name, None)

    with ThreadPoolExecutor(_BUILDS_AT_ONCE) as builders:
        list(builders.map(build, [source for source in offer.sources if source.name in names]))


def record_offer(store: Database, offer: Offer) -> None:
    """Makes each image the newest of its source on record, even if it was recorded before."""
    with appending(store) as log:
        record_images(log, offer.pairs, make_newest=True)


def record_images(
    log: Log, pairs: Collection[tuple[Source, Image]], *, make_newest: bool = False, run: str = ""
) -> None:
    """Records the images that the log does not yet have for their sources, or that must become their newest.

    Unless `make_newest` is set, an older image stays older, since a run may still use one after a rebuild.
    """
    newest = records.newest_images(log.tx) if any(not image.layer for _, image in pairs) else {}
    for source, image in pairs:
        last = None if image.layer else newest.get(source.name)
        if last and _is_of(last, source) and (last.image, last.targets) == (image.digest, image.targets):
            is_needed = last.on_demand != source.on_demand
        else:
            is_needed = (
                make_newest or _was_edited(log, last, source, image, run) or not _is_recorded(log, source, image)
            )
        if is_needed:
            description = blobs.Blob(image)
            blobs.put(log.tx, description)
            facts = image.layer, source.declaration, source.on_demand, image.packages.get(CODE, "")
            event = ImageRecorded(image.digest, image.targets, description.digest, *facts)
            log.append(event)
            if not image.layer:
                newest[source.name] = event


def _was_edited(log: Log, last: ImageRecorded | None, source: Source, image: Image, run: str) -> bool:
    """Tells whether the newest record has another declaration, or other source code from before this run.

    An image that was recorded earlier must then be recorded again, as when an edit is undone.
    """
    if not last:
        return False
    return not _is_of(last, source) or (last.code != image.packages.get(CODE, "") and _predates(log, last, run))


def _predates(log: Log, event: ImageRecorded, run: str) -> bool:
    return not run or any(
        each.event == event for each in records.last_images(log.tx, records.run(log.tx, run).requested_at)
    )


def _is_recorded(log: Log, source: Source, image: Image) -> bool:
    # The targets are compared too, because a source of another name may have built the same image.
    known = records.own_records_of(log.tx, image.digest)
    return any(_is_of(each, source) and each.targets == image.targets for each in known)


def collect(
    store: Database, runner: Runner, sources: Sequence[Source], grace: timedelta, *, dry_run: bool
) -> Iterator[Leftover]:
    def has_ended(run: str) -> bool:
        with store.read() as tx:
            return records.ending(tx, run) is not None

    return runner.collect(sources, grace, has_ended, dry_run=dry_run)
