"""What the form for asking holds: where its text comes from, and whether its versions suit its script."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from crossver.app.queries import questions
from crossver.app.reproducers.loading import content_of
from crossver.app.targets.images import Offer
from crossver.domain.errors import InputError
from crossver.domain.plans import Plan, Request, own_selectors
from crossver.domain.reproducers.header import default_subject, was_left_unfitted
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import COREUTILS, SLURM, Target
from crossver.domain.targets.selectors import Selector, parse_selector
from crossver.domain.targets.spans import listed
from crossver.domain.targets.typed_selectors import read_selectors
from crossver.store import blobs
from crossver.store.database import Database
from crossver.store.reads import records


@dataclass(frozen=True, slots=True)
class Draft:
    script: str = ""
    on: Sequence[str] = ()
    """These selectors name the ticked versions."""
    fit: bool = True

    def ticked(self, offer: Offer) -> Iterator[Target | str]:
        """Yields the ticked targets. A selector that names none is yielded as it is, so that the form can keep it."""
        for text in dict.fromkeys(self.on):
            try:
                selectors = read_selectors(text)
            except InputError:
                yield text
                continue
            for selector in selectors:
                yield from (named := offer.run_on(selector))
                if not named:
                    yield str(selector)


def draft_of_run(store: Database, run: str) -> Draft:
    """Returns the script as the run had it, with the versions that were asked for."""
    with store.read() as tx:
        request = records.run(tx, run).request
        if len(request.definitions) != 1:
            raise InputError(f"run {run} does not have exactly one script to edit; start from a reproducer's page")
        return _draft(blobs.get(tx, request.definitions[0], Reproducer), blobs.get(tx, request.plan, Plan).on)


def draft_of_reproducer(store: Database, name: str, offer: Offer) -> Draft:
    """The versions that were measured are ticked, unless they are all that the script would run on anyway."""
    [section] = questions.Show(name=name).answer(store).sections
    usual = Request([]).among(offer.sources).targets_of(section.reproducer, offer.targets, offer.unbuilt)
    measured = [target for target in usual if target in section.targets]
    return _draft(section.reproducer, [] if measured == usual else [target.selector for target in measured])


def _draft(reproducer: Reproducer, on: Sequence[str]) -> Draft:
    if reproducer.redacted:
        raise InputError(f"{reproducer.id} was redacted, so the record has no script to edit")
    subject = reproducer.script.subject
    on = [text for text in on if parse_selector(text).subject == subject]
    # If the script alone does not imply its subject, that subject's versions are ticked so that it is not lost.
    if not on and default_subject(content_of(reproducer.text)) != subject:
        on = reproducer.targets or [subject]
    return Draft(reproducer.text, on, fit=not was_left_unfitted(reproducer))


def check_versions(request: Request, offer: Offer) -> None:
    """Refuses a question that would leave out a ticked version, or that would measure nothing."""
    [reproducer] = request.reproducers
    if unknown := [each for each in request.on if not offer.named_by(each)]:
        raise InputError(f"{_not_on_offer(unknown, offer)}; tick another version in its place")

    def named(selectors: Collection[Selector]) -> str:
        return listed(offer.named_by(*selectors), offer.targets)

    subject, implied = reproducer.script.subject, default_subject(content_of(reproducer.text))
    if (subject, implied) == (COREUTILS, SLURM):
        subject = SLURM
    if foreign := [each for each in request.on if each.subject != subject]:
        raise InputError(f"this script's subject is {subject}, and a question has only one; untick {named(foreign)}")
    if not offer.named_by(*(own := own_selectors(reproducer))):
        step = 'change or remove "targets" in the header' if reproducer.targets else "tick some of those below"
        raise InputError(f"{_not_on_offer(own, offer)}; {step}")
    wanted = request.among(offer.sources).targets_of(reproducer, offer.targets, offer.unbuilt)
    if left_out := [each for each in request.on if not each.select(wanted, unbuilt=offer.unbuilt)]:
        raise InputError(f'the header\'s "targets" leaves out {named(left_out)}; untick that, or remove "targets"')


def _not_on_offer(selectors: Collection[Selector], offer: Offer) -> str:
    nearest = sorted({target for each in selectors for target in each.neighbours(offer.targets)})
    missing = f"this service has no version {' or '.join(map(str, selectors))}"
    return f"{missing} (nearest: {listed(nearest, offer.targets)})" if nearest else missing
