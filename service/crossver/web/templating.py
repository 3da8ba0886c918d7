"""The filters and functions that templates can call."""

import re
from collections.abc import Collection, Iterable
from itertools import combinations, groupby, pairwise, product

from flask import Flask, g, request, session
from jinja2 import StrictUndefined

from crossver.app.queries.changes import by_run, with_edits
from crossver.app.queries.measurements import incomplete_builds
from crossver.app.queries.repeating import MAX_REPEATED_SCRIPTS, commands_for
from crossver.app.queries.results import Result, qualifier_of
from crossver.app.queries.show import known_targets
from crossver.app.queries.views import Answer, letter_of
from crossver.app.runs.duplicates import log_position
from crossver.domain.outcomes.cluster_text import describe_job, describe_node
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.reproducers.script_warnings import script_warnings
from crossver.domain.sites import site_of
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import column_names, listed, selector_among, version_names
from crossver.domain.text.excerpts import lines_of, more_lines
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import shortened, visible_lines
from crossver.domain.text.times import format_iso, format_readable, format_time
from crossver.render.formats import answer_markdown
from crossver.render.reports.repeating import commands_of
from crossver.web import links, tiles
from crossver.web.access import READ_ONLY, signed_in
from crossver.web.context import service, store
from crossver.web.wrapping import unbroken

CONTENT_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'"
)
_EXCERPT_LINES, _EXCERPT_CHARACTERS = 200, 20_000


def install(app: Flask) -> None:
    app.jinja_options = {
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
        "finalize": _make_visible,
    }
    app.jinja_env.filters.update(
        as_text=as_text,
        by_implementation=by_implementation,
        by_run=by_run,
        script_warnings=script_warnings,
        column_names=lambda targets: column_names(targets, _known()),
        counted=counted,
        describe_job=describe_job,
        describe_node=describe_node,
        excerpt=excerpt,
        first_lines=first_lines,
        exact_time=format_iso,
        heading_lines=heading_lines,
        letter=letter_of,
        listed=lambda targets: listed(targets, _known()),
        timestamp=format_time,
        named=lambda target: selector_among(target, _known()),
        qualifier=lambda result: qualifier_of([result]),
        shortened=shortened,
        site_of=site_of,
        unbroken=unbroken,
        version_names=lambda targets: version_names(targets, _known()),
        with_edits=with_edits,
        readable_time=format_readable,
    )
    app.jinja_env.globals.update(
        CONTENT_POLICY=CONTENT_POLICY,
        MAX_CHECK_CHANGES=50,
        MAX_CHECK_LINES=500,
        MAX_CHECK_MESSAGES=100,
        MAX_REPEATED_SCRIPTS=MAX_REPEATED_SCRIPTS,
        READ_ONLY=READ_ONLY,
        TONES=tiles.TONES,
        accepted_args=links.accepted_args,
        as_markdown=as_markdown,
        commands_for=commands_for,
        commands_of=commands_of,
        csrf=lambda: session.get("csrf", ""),
        frozen_at=lambda: service().frozen_at,
        key_line=tiles.key_line,
        letter_tiles=tiles.letter_tiles,
        link=links.link,
        live=lambda: not service().frozen_at,
        looking_back=links.looking_back,
        may_write=lambda: signed_in() and not links.typed_as_of(),
        tiles=tiles.tiles,
        read_only=lambda: not service().policy.token,
        reproducer_link=links.reproducer_link,
        shown_at=lambda: log_position(store()),
        signed_in=signed_in,
        typed_as_of=links.typed_as_of,
        upgrades=lambda targets: upgrades(targets, incomplete_builds(store())),
        with_args=links.with_args,
    )


def _make_visible(value: object) -> object:
    """Spells out the characters that hide or reorder text, or that XML cannot hold. Jinja escapes only markup."""
    return visible_lines(value) if type(value) is str and not value.isprintable() else value


def excerpt(output: str) -> str:
    lines = lines_of(output)
    shown = shortened("\n".join(lines[:_EXCERPT_LINES]), _EXCERPT_CHARACTERS)
    return shown + (f"\n{more_lines(len(more))}" if (more := lines[_EXCERPT_LINES:]) else "")


def first_lines(result: Result) -> str:
    seen = result.behaviour
    streams = [text.strip().split("\n") for text in seen.streams.values() if text.strip()] if seen else []
    return "\n".join(shortened(line, 120) for lines in streams for line in ([*lines[:3], "…"] if lines[4:] else lines))


def as_markdown(answer: Answer) -> str:
    where = "" if service().frozen_at else f"\nMeasured by crossver: <{request.url.replace('>', '%3E')}>\n"
    return answer_markdown(answer) + where


def heading_lines(name: str) -> list[str]:
    """Splits a column's name before a suffix, a commit and a source, so that it fits a narrow column."""
    version, plus, source = name.partition("+")
    return [*re.split(r"(?=-|\.r[0-9]|\.g[0-9a-f]{7})", version), *([plus + source] if plus else [])]


def by_implementation(targets: Iterable[Target]) -> list[tuple[str, list[Target]]]:
    return [(name, list(same)) for name, same in groupby(targets, key=lambda target: target.implementation)]


def _known() -> frozenset[Target]:
    """Returns all recorded targets. Naming a target among these gives it the same unambiguous name on every page."""
    if "known" not in g:
        g.known = frozenset(known_targets(store(), service().frozen_at or links.looking_back()))
    known: frozenset[Target] = g.known
    return known


def upgrades(targets: list[Target], incomplete: Collection[Target]) -> list[tuple[Target, Target]]:
    """Pairs each target with its next version and its other builds, and pairs the newest of each implementation.

    If an implementation's newest build is incomplete, its newest complete build is paired too, and comes first.
    """
    kinds = [same for _, same in by_implementation(targets)]
    newest = [dict.fromkeys([*[t for t in same if t not in incomplete][-1:], same[-1]]) for same in kinds]
    swaps = [(a, b) for ours, theirs in combinations(newest, 2) for a in ours for b in theirs if a.subject == b.subject]
    versions = [[list(builds) for _, builds in groupby(same, key=lambda target: target.version)] for same in kinds]
    steps = [pair for each in versions for old, new in pairwise(each) for pair in product(old, new)]
    rebuilds = [pair for each in versions for builds in each for pair in combinations(builds, 2)]
    return [*sorted([*steps, *rebuilds]), *swaps]
