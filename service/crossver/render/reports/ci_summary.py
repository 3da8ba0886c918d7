"""Renders a run as Markdown for a CI job's summary or a bug report, with the failures first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from crossver.app.queries.results import qualifier_of
from crossver.app.runs.junit_cases import Case, CaseState, cases_of
from crossver.app.runs.reports import Report
from crossver.domain.text.quoting import one_line, shortened
from crossver.render.text import markdown
from crossver.render.text.blocks import Block, Heading, Span, Styled, Table, more_line

MAX_BYTES = 1_000_000
"""GitHub drops a step's summary if it is over 1 MiB."""
_LISTED = 50
_WIDTH = 300
_TRUNCATION_NOTE = "… The rest is left out, to keep this under 1 MiB; `--format json` has every cell.\n"


def report_markdown(report: Report, body: Iterable[Block]) -> str:
    paragraphs = markdown.paragraphs(chain(_verdict(report), body))
    kept, room = list[str](), MAX_BYTES - len(_TRUNCATION_NOTE.encode())
    for paragraph in paragraphs:
        room -= len(paragraph.encode()) + 2
        if room < 0:
            return "\n\n".join([*kept, _TRUNCATION_NOTE])
        kept.append(paragraph)
    return "\n\n".join(kept) + "\n"


def _verdict(report: Report) -> Iterator[Block]:
    """Counts what passed and failed. It yields nothing if nothing was checked, since then nothing has passed."""
    if not (report.fail_on.conditions or any(result.judgement for result in report.answer.results)):
        return
    cases = list(cases_of(report))
    states = Counter(case.state for case in cases)
    yield Heading(f"crossver: {', '.join(f'{states[state]:,} {state}' for state in CaseState if states[state])}", 0)
    wrong = [case for state in CaseState if state is not CaseState.PASSED for case in cases if case.state is state]
    if wrong:
        yield Table(("result", "reproducer", "cell", "why"), list(map(_row, wrong[:_LISTED])))
    yield from more_line(len(wrong) - _LISTED, "cell")


def _row(case: Case) -> list[Span]:
    name, why = (shortened(one_line(words), _WIDTH) for words in (case.name, "; ".join(case.reasons)))
    state = case.state + qualifier_of([case.result] if case.result else [])
    return [Styled(state, bold=True), case.suite if case.result else "", Styled(name, code=True), why]
