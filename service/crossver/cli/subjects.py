"""Checking the subjects that a command names, here or with the service that CROSSVER_URL names."""

from functools import cache

from crossver.app.queries.questions import ListTargets
from crossver.app.targets.subjects import check_known
from crossver.cli.parts import Parts
from crossver.domain.targets.selectors import Selector, parse_selector
from crossver.domain.targets.subjects import BUILT_IN, NameCheck


def name_check(parts: Parts) -> NameCheck:
    @cache
    def check(name: str) -> None:
        if name in BUILT_IN:
            return
        if parts.settings.url:
            parts.remote.answer(ListTargets(on=[Selector(name, name)]), "text", full=False)
        else:
            check_known(parts.store, lambda: parts.sources, name)

    return check


def known_selector(parts: Parts, text: str) -> Selector:
    selector = parse_selector(text)
    name_check(parts)(selector.name)
    return selector
