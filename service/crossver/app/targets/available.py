"""What the sources offer: their own targets, and the other versions in their registries."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeAlias

from crossver.app.targets.advice import advised
from crossver.app.targets.images import Listing, Offer, listing_of
from crossver.domain.errors import RegistryError
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.targets.releases import Package, Release, releases_of, templates_of
from crossver.domain.targets.selectors import Selector, select, with_fixed_latest
from crossver.domain.targets.sources import Source

Labels: TypeAlias = Callable[[Package], Collection[str]]
"""It returns the versions of a package that its registry has, or raises RegistryError."""


@dataclass(frozen=True, slots=True)
class Available:
    declared: Listing
    releases: Sequence[Release]
    gaps: Sequence[Gap]
    sources: Sequence[Source]


def available(offer: Offer, on: Sequence[Selector], labels: Labels, retired: Collection[str] = ()) -> Available:
    releases, gaps = releases_for(offer, on, labels, retired)
    if not on:
        return Available(listing_of(offer, offer.targets), releases, gaps, offer.sources)
    offered = [*offer.targets, *(release.target for release in releases)]
    chosen = select(with_fixed_latest(on, offer.on_demand), offered, unbuilt=offer.unbuilt)
    gaps += (
        advised(Gap(str(selector), f"{NOT_MEASURED}: no source offers it", tuple(selector.neighbours(offered))), offer)
        for selector in dict.fromkeys(on)
        if not selector.select(offered, unbuilt=offer.unbuilt)
    )
    declared = listing_of(offer, (target for target in offer.targets if target in chosen))
    return Available(declared, [release for release in releases if release.target in chosen], gaps, offer.sources)


def releases_for(
    offer: Offer, on: Sequence[Selector], labels: Labels, retired: Collection[str] = ()
) -> tuple[list[Release], list[Gap]]:
    """Returns the releases of the named implementations in order, and a gap for each registry that does not answer.

    A version is left out if its source would have the name of a `retired` one.
    """
    templates = templates_of(offer.sources, offer.targets)
    names, taken = {selector.name for selector in on}, {source.name.lower() for source in offer.sources}
    packages = [package for package in templates if not on or names & {package.implementation, package.subject}]
    releases, gaps = [], []
    with ThreadPoolExecutor() as pool:
        for package, future in [(package, pool.submit(labels, package)) for package in packages]:
            try:
                releases += releases_of(package, templates[package], future.result(), taken)
            except RegistryError as error:
                gaps.append(Gap(package.implementation, f"{NOT_MEASURED}: the versions of {package} ({error})"))
    releases = [release for release in releases if release.source.name not in retired]
    return sorted(releases, key=lambda release: release.target), gaps
