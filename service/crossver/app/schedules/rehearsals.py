"""A schedule that repeats a rehearsal: what it requests, and what its receivers hear."""

from collections.abc import Sequence

from crossver.app.queries.changes import News
from crossver.app.rehearsals import generating
from crossver.app.rehearsals.report import RehearsalReport, rehearsal_report
from crossver.app.rehearsals.verdicts import Remark
from crossver.app.schedules.message import Message, Section, fitted
from crossver.domain.plans import Request
from crossver.domain.schedules import ScheduledRehearsal
from crossver.domain.text.chat_escape import chat_escape
from crossver.domain.text.plurals import counted
from crossver.store.database import Database
from crossver.store.reads import records
from crossver.store.work.schedules import ended_before

_TEXT, _WORDS = 240, 200
_RUNS_SEARCHED = 30


def request_of(wanted: ScheduledRehearsal) -> Request:
    """Reads the folder and the jobs as they are now."""
    site = generating.read_site(wanted.site, wanted.jobs, vm=wanted.vm)
    return generating.request_of(site, wanted.old, wanted.new)


def message_of(store: Database, news: News, site: str) -> Message | None:
    """Returns None unless the rehearsal was cut short, or its verdict has something that the one before did not."""
    run = news.run.id
    now, before = rehearsal_report(store, run), _previous(store, run)
    known = {each.cause for each in before.blockers} if before else set()
    new = [each for each in now.blockers if each.cause not in known]
    said = {each.text for each in before.untried} if before else set()
    untried = [each for each in now.untried if news.unfinished or each.text not in said]
    every = (
        Section("New blockers:", counted(len(new), "new blocker"), _items(new)),
        Section("Could not be tried:", f"{len(untried)} not tried", _items(untried)),
    )
    sections = [section for section in every if section.items]
    if not sections and not (known and not now.blockers):
        return None
    counts = ", ".join(section.count for section in sections) or "no blocker is left"
    where = f"{site}/rehearsals/{run}" if site else f'"crossver rehearse --report {run}" prints the report.'
    footer = f"{chat_escape(now.title, _TEXT)}\n{now.verdict}\n{where}"
    return Message(f"crossver {news.run.request.schedule}: {counts}", fitted(sections, footer), severe=bool(new))


def _previous(store: Database, run: str) -> RehearsalReport | None:
    """A night on which the folder could not be read is passed over, so that old blockers do not look new."""
    with store.read() as tx:
        earlier = (records.run(tx, id) for id in ended_before(tx, run, _RUNS_SEARCHED))
        last = next((each.id for each in earlier if each.request.rehearsal), None)
    return rehearsal_report(store, last) if last else None


def _items(remarks: Sequence[Remark]) -> list[str]:
    return [
        "\n  ".join([f"- {chat_escape(each.text, _TEXT)}", *(chat_escape(line, _WORDS) for line in each.words[-2:])])
        for each in remarks
    ]
