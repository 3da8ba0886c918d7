"""Says how to get an answer for a version that is not measured. It looks only at the sources, never at a registry."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any, TypeVar

from crossver.app.targets.images import Offer, shared_offer
from crossver.domain.errors import InputError
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.targets.model import SLURM
from crossver.domain.targets.releases import free_name
from crossver.domain.targets.selectors import Selector, parse_selector
from crossver.domain.targets.sources import Source
from crossver.store.database import Database

View = TypeVar("View")

FROM_A_TREE = "with an archive or folder of its source code as PATH"


def advised(gap: Gap, offer: Offer) -> Gap:
    """Adds the next step to a gap whose selector no source offers, or none that a plain run would use."""
    selector = parse_selector(gap.selector)
    named, usable = offer.named_by(selector), offer.run_on(selector)
    if not named:
        return gap if offer.named_by(replace(selector, source=None)) else _with_add_command(gap, selector, offer)
    if all(target.source in offer.on_demand for target in usable):
        last = (usable or named)[-1]
        step = f"to measure it, run on {last.implementation}+{last.source}"
        return replace(gap, advice=f"The source {last.source} is kept out of default runs; {step}.")
    if (selector.names_versions or selector.source) and set(usable) <= set(offer.unbuilt):
        *others, last = usable
        source = "A source may have" if others or last.undeclared else f"The source {last.source} declares"
        return replace(gap, advice=f"{source} it, but has no build on record; a run on {selector} builds it.")
    return gap


def _with_add_command(gap: Gap, selector: Selector, offer: Offer) -> Gap:
    version = None if selector.strict else selector.low or selector.high
    name = free_name(f"{selector.name}-{version or 'new'}", {source.name for source in offer.sources})
    if selector.name == "busybox":  # Its Makefile needs a configuration that only its user can choose.
        how, options = "with an image that has it as REF", "--image REF"
    elif version and version.reported != str(version):
        how, options = "with its git repository as REPO", f"--git REPO --ref {version.commit or 'COMMIT'}"
    else:
        how, options = FROM_A_TREE, "--tree PATH"
        if selector.name != SLURM and gap.reason == NOT_MEASURED:
            how = f'see "crossver targets available", or {how}'
    return replace(gap, advice=f"To add it, {how}:", command=f"crossver targets add {name} {options}")


def _advised_gaps(gaps: Sequence[Gap], store: Database, sources: Callable[[], Sequence[Source]]) -> Sequence[Gap]:
    """Advises on the gaps that give no reason. The sources are read only if there is one."""
    if unexplained := [gap for gap in gaps if gap.reason == NOT_MEASURED and not gap.advice]:
        # An answer needs no crossver.toml, so a faulty one costs only the advice.
        with suppress(InputError):
            offer = shared_offer(store, sources())
            return [advised(gap, offer) if gap in unexplained else gap for gap in gaps]
    return gaps


def with_advice(view: View, store: Database, sources: Callable[[], Sequence[Source]]) -> View:
    """Advises on the gaps of any question's view, which holds them as `gaps`, or in its `answer`."""
    found: Any = view
    names = {each.name for each in fields(found)}
    if "answer" in names:
        found = replace(found, answer=with_advice(found.answer, store, sources))
    if "gaps" in names and found.gaps:
        found = replace(found, gaps=_advised_gaps(found.gaps, store, sources))
    advised_view: View = found
    return advised_view
