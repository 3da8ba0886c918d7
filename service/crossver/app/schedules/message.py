"""The message that is sent about a run. It is plain text, short enough for a chat, with the worst news first."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from crossver.app.queries.changes import Change, News
from crossver.app.queries.results import Result, notices_of
from crossver.domain.events import RunState
from crossver.domain.outcomes.parts import Kind
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed
from crossver.domain.text.chat_escape import chat_escape
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import one_line

MAX_BODY = 1900
"""Discord, the strictest of the chats, takes 2,000 characters. The widths below let one item of each section fit."""

_PLACE, _TARGETS, _SUMMARY, _WHY, _FAULT, _NOTICE = 80, 50, 180, 120, 140, 130
_ROOM_FOR_A_NOTICE = 60
"""An item with a notice takes up to this much from each of its other texts."""


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    body: str
    severe: bool


@dataclass(slots=True)
class Section:
    heading: str
    count: str
    items: Sequence[str]
    shown: int = 1

    def __str__(self) -> str:
        left = len(self.items) - self.shown
        return "\n".join([self.heading, *self.items[: self.shown], *([f"… and {left:,} more"] if left else [])])


def message_of(news: News, site: str = "") -> Message:
    drains = [_change(change) for change in news.changes if change.kind is Kind.NEW_DRAIN]
    others = [_change(change) for change in news.changes if change.kind is not Kind.NEW_DRAIN]
    failed = _failures(news.newly_failed)
    missing = list(_missing(news)) if news.unfinished else []
    every = (
        Section("New drains:", counted(len(drains), "new drain"), drains),
        Section("Changes:", counted(len(others), "change"), others),
        Section("Newly failed expectations:", counted(len(failed), "newly failed expectation"), failed),
        Section(f"Did not finish{_ending(news.run.state)}:", "did not finish", missing),
    )
    sections = [section for section in every if section.items]
    name = chat_escape(news.run.request.schedule or f"run {news.run.id}", 64)
    title = f"crossver {name}: {', '.join(section.count for section in sections) or 'nothing new'}"
    return Message(title, fitted(sections, _footer(news, site)), severe=bool(drains or failed))


def fitted(sections: Sequence[Section], footer: str) -> str:
    """Each section shows its first item, and the remaining room goes to the worst sections first."""

    def body() -> str:
        return "\n\n".join([*map(str, sections), footer])

    for section in sections:
        while section.shown < len(section.items):
            section.shown += 1
            if len(body()) > MAX_BODY:
                section.shown -= 1
                return body()
    return body()


def _footer(news: News, site: str) -> str:
    if site:
        return f"{site}/runs/{news.run.id}"
    return f'Run {news.run.id}. For the rest, see "crossver changes" and "crossver runs list".'


def _place(id: str, label: str, targets: Sequence[Target], known: Collection[Target]) -> str:
    return (
        f"- {chat_escape(f'{id}, {label}' if label else id, _PLACE)} on {chat_escape(listed(targets, known), _TARGETS)}"
    )


def _change(change: Change) -> str:
    place = _place(change.reproducer.id, change.label, change.targets, change.known)
    given_up = _ROOM_FOR_A_NOTICE if change.notices else 0
    # Each side is shortened alone, and keeps room for the whole headline that sets it apart.
    summary = " → ".join(chat_escape(side, (_SUMMARY - given_up // 2) // 2 - 1) for side in change.sides)
    why = chat_escape(change.why, _WHY - given_up)
    return f"{place}\n  {summary}\n  cause: {why}{_notice(list(change.notices))}"


def _notice(notices: Sequence[str]) -> str:
    """Returns a line with the first notice, which is a caveat if there is one, and a count of the others."""
    if not notices:
        return ""
    first, more = min(notices, key=lambda notice: "caveat: " not in notice), len(notices) - 1
    return f"\n  {chat_escape(first, _NOTICE)}{f' (and {more} more)' if more else ''}"


def _failures(results: Sequence[Result]) -> list[str]:
    alike = defaultdict(list)
    for result in results:
        label = result.reproducer.label_of(result.record.event.cell.params)
        alike[result.reproducer.id, label, "; ".join(result.failures)].append(result)
    return [
        f"{_place(id, label, [result.target for result in same], same[0].known)}\n  "
        f"{chat_escape(what, _FAULT - _ROOM_FOR_A_NOTICE * bool(notices_of(same)))}{_notice(list(notices_of(same)))}"
        for (id, label, what), same in alike.items()
    ]


def _ending(state: RunState) -> str:
    return {RunState.CANCELLED: " (cancelled)", RunState.OVERDUE: " (past its deadline)"}.get(state, "")


def _missing(news: News) -> Iterator[str]:
    for cause, cells in sorted(news.errors.items(), key=lambda pair: -pair[1]):
        yield f"- {counted(cells, 'cell')} erred: {chat_escape(one_line(cause), _SUMMARY)}"
    for gap in news.run.request.gaps:
        yield f"- {chat_escape(gap.selector, _TARGETS)}: {chat_escape(one_line(gap.reason), _SUMMARY)}"
    if not news.errors and not news.run.request.gaps:
        yield "- it ended before every cell was measured"
