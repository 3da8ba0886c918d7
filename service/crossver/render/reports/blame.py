"""The report of `crossver blame`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from crossver.app.targets.blaming import Blame, BlameQuestion
from crossver.domain.blame.calls import Call, CallPair
from crossver.domain.blame.findings import Change, Conclusion, Finding, Side, Trial
from crossver.domain.checks.model import MISSING, results_of
from crossver.domain.outcomes.differences import contrast
from crossver.domain.targets.model import COREUTILS
from crossver.domain.text.excerpts import first_difference
from crossver.domain.text.plurals import counted
from crossver.render.json.documents import SCHEMA, behaviour_document
from crossver.render.json.shapes import Document, JsonObject
from crossver.render.text.blocks import BlankLine, Block, Heading, Item, ItemOutput, Line, Styled, Title, more_line

_MOST_CALLS, _MOST_CHECKS = 3, 10
_MOST_CALLS_IN_JSON = 200
"""The limits on calls are for each tool."""


class BlameDocument(Document):
    tools: list[str]
    conclusion: str
    reason: str | None
    reproducer: str
    params: Mapping[str, str]
    check: str | None
    on: JsonObject
    against: JsonObject
    findings: list[JsonObject]
    calls: list[JsonObject]
    notes: list[str]
    measurements: int


def describe_trial(question: BlameQuestion, trial: Trial) -> str:
    own, other = question.name(trial.side), question.name(trial.side.other)
    return {
        Change.NONE: own,
        Change.TRACED: f"{own}, traced",
        Change.SWAPPED: f"{own} with {counted(len(trial.tools), 'tool')} of {other}",
        Change.CONTROL: f"{own} with its own tools swapped in",
    }[trial.change]


def layout(found: Blame) -> Iterator[Block]:
    question = found.question
    row = question.reproducer.label_of(question.params)
    sides = f"{question.name(Side.ON)} against {question.name(Side.AGAINST)}"
    yield Title(question.reproducer.id, question.reproducer.id, ", ".join(filter(None, [row, sides])))
    if found.reason:
        yield Heading("Nothing is blamed, because the targets could not be compared.")
        yield from (Line([line], 1) for line in found.reason.splitlines())
        if shared := found.behaviours.get(Trial(Side.ON)) if found.caveats and not found.traces else None:
            yield from (ItemOutput(name, text) for name, text in shared.streams.items() if text)
    for finding, checks in found.findings.items():
        headline, explanation = _words(question, finding)
        yield Heading(headline)
        yield from _subject(found, finding, checks)
        if explanation:
            yield Line([explanation], 1)
    for tool in found.tools:
        yield from _calls(found, tool)
    yield BlankLine()
    for side, caveats in found.caveats.items():
        yield from (Line([Styled(f"{question.name(side)}: caveat: {each}", "yellow")]) for each in caveats)
    yield from (Line([Styled(note, "yellow")]) for note in _notes(found))
    yield Line([f"{counted(len(found.behaviours), 'measurement')}, of which none was recorded."])


def _words(question: BlameQuestion, finding: Finding) -> tuple[str, str]:
    own, other = question.name(finding.side), question.name(finding.side.other)
    *first, last = sorted(finding.tools) or [""]
    tools = f"{', '.join(first)} and {last}" if first else last
    swapped = f"With {tools} of {other} swapped in, {own}"
    match finding.conclusion:
        case Conclusion.FOUND:
            text = f"{swapped} behaves like {other}.{' It takes all of them.' if first else ''}"
            if finding.side is Side.ON:
                text += " The reverse does not hold, so something else in the image plays a part."
            return f"The difference comes from {tools}.", text
        case Conclusion.PARTLY:
            cause = "The rest comes from the base system, or the tools do not work outside their own image."
            return (
                f"Swapping {tools} explains only part of the difference.",
                f"{swapped} behaves like neither target, and no other tool changes that. {cause}",
            )
        case Conclusion.NO_TOOL:
            cause = "The cause is in the base system, such as its shell, its C library or another program."
            return "No tool makes the difference.", f"Each target behaves as before with all the other's tools. {cause}"
        case Conclusion.FLAKY:
            step = '"crossver run --repeat 5" shows what varies, and suggests masks.'
            return "Nothing is blamed, because the cell is flaky.", f"It did not do the same each time on {own}. {step}"
        case Conclusion.DISTURBED:
            cause = "The script may look at the tools' files, or at its own process."
            return (
                "Nothing is blamed, because swapping itself changes the behaviour.",
                f"{own} behaves differently even with its own tools swapped in. {cause}",
            )
        case _:
            return "Both targets behave alike, so there is nothing to blame.", ""


def _subject(found: Blame, finding: Finding, checks: Sequence[str]) -> Iterator[Block]:
    """Shows what the two real targets did. No swapped cell's behaviour is shown."""
    if finding.conclusion is Conclusion.FLAKY and not checks:
        return
    on, against = (found.behaviours[Trial(side)] for side in Side)
    targets = [found.question.name(side) for side in Side]
    results = results_of(on.checks), results_of(against.checks)
    for check in checks[:_MOST_CHECKS]:
        each = ", ".join(f"{of.get(check, MISSING)} on {target}" for of, target in zip(results, targets, strict=True))
        yield Line([Styled(check, code=True), "" if finding.conclusion is Conclusion.FLAKY else f": {each}"], 1)
    yield from more_line(len(checks) - _MOST_CHECKS, "check", "json")
    if not checks and on != against:
        for target, summary in zip(targets, contrast(on, against, COREUTILS), strict=True):
            yield Item(target, Styled(summary, code=True))


def _calls(found: Blame, tool: str) -> Iterator[Block]:
    pairs, lacking = found.calls_of(tool), found.lacking(tool)
    if lacking:
        yield Heading(f"{found.question.name(lacking)} has no {tool}.", 2)
    elif not pairs:
        unseen = "It may differ in the files that it leaves, or in output that was not read."
        yield Heading(f"No call of {tool} was seen to differ in exit code or output. {unseen}", 2)
    else:
        yield Heading(f"Calls of {tool} that differ:", 2)
    # A call that is made again and again is shown once.
    distinct: dict[object, CallPair] = {}
    for pair in pairs:
        distinct.setdefault(tuple(call and call.arguments for call in (pair.on, pair.against)), pair)
    shown = list(distinct.values())[:_MOST_CALLS]
    for number, pair in enumerate(shown):
        if number:
            yield BlankLine()
        yield from _pair(found.question, pair)
    yield from more_line(len(pairs) - len(shown), "call", "json" if len(pairs) <= _MOST_CALLS_IN_JSON else "")


def _pair(question: BlameQuestion, pair: CallPair) -> Iterator[Block]:
    shown = None
    for side, call, other in ((Side.ON, pair.on, pair.against), (Side.AGAINST, pair.against, pair.on)):
        command = call or other
        if command and command.arguments != shown:
            shown = command.arguments
            yield Line([Styled(f"$ {shlex.join([pair.tool, *shown])}", bold=True, code=True)], 1)
        target = question.name(side)
        if not call:
            yield Item(target, Styled("no such call"))
            continue
        ending = "did not end" if call.exit_code is None else f"exit {call.exit_code}"
        unread = call.stdout is None and call.exit_code is not None
        detail = "only the start of its output was kept" if call.checksum else "stdout was not read" if unread else ""
        yield Item(target, Styled(ending), detail)
        yield from _output("stdout", call.stdout, other.stdout if other else None)
        yield from _output("stderr", call.stderr, other.stderr if other else None)


def _output(name: str, own: str | None, other: str | None) -> Iterator[Block]:
    if own:
        unended = other and other.endswith("\n") and not own.endswith("\n")
        yield ItemOutput(name, own, [first_difference(own, other or "")], "no newline at the end" if unended else "")


def _notes(found: Blame) -> Iterator[str]:
    if not found.tools:
        return
    question = found.question
    if question.target(Side.ON).source != question.target(Side.AGAINST).source:
        yield "A swapped tool keeps the libraries of its own image, so a difference in those counts as the tool's."
    for side in found.changed_by_tracing:
        target = question.name(side)
        yield f"On {target} the traced cell behaved differently, so its calls may be off. No swapped cell was traced."
    if any(trace.cut for trace in found.traces.values()):
        yield "The script made more calls than the trace holds, so the later ones were not compared."
    if question.reproducer.script.checks and found.calls:
        yield "The calls are those of the whole suite."


def document(found: Blame) -> BlameDocument:
    question = found.question
    return {
        "schema": SCHEMA,
        "tools": found.tools,
        "conclusion": found.conclusion,
        "reason": found.reason,
        "reproducer": question.reproducer.id,
        "params": dict(question.params),
        "check": question.check,
        "on": _side(found, Side.ON),
        "against": _side(found, Side.AGAINST),
        "findings": [
            {"conclusion": each.conclusion, "tools": sorted(each.tools), "side": each.side, "checks": list(checks)}
            for each, checks in found.findings.items()
        ],
        "calls": [
            {"tool": tool, "on": _call(pair.on), "against": _call(pair.against)}
            for tool in found.tools
            for pair in found.calls_of(tool)[:_MOST_CALLS_IN_JSON]
        ],
        "notes": list(_notes(found)),
        "measurements": len(found.behaviours),
    }


def _side(found: Blame, side: Side) -> JsonObject:
    target, seen = found.question.target(side), found.behaviours.get(Trial(side))
    return {
        "target": str(target),
        "source": target.source,
        "status": seen.status if seen else None,
        **behaviour_document(seen),
        "caveats": [asdict(each) for each in found.caveats.get(side, ())],
        "lacks": [tool for tool in found.tools if found.lacking(tool) is side],
    }


def _call(call: Call | None) -> JsonObject | None:
    if not call:
        return None
    streams = {"stdout": call.stdout, "stderr": call.stderr, "cut": bool(call.checksum)}
    return {"arguments": list(call.arguments), "exit_code": call.exit_code, **streams}
