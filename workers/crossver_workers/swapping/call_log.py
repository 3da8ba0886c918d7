"""Reads the log that change.pl and trace.pl write. Its rows have these fields, with a comma between them:

    tools  NAME...                              the target has these
    start  PID TOOL ARGUMENT...
    end    PID EXIT_CODE STDOUT STDERR CHECKSUM a stream that was not read is `-`
    cut                                         the log is full

Arguments and streams are in hexadecimal.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from crossver.domain.blame.calls import Call, Trace
from crossver.domain.outcomes.normalise import as_text
from crossver_workers.sandbox.interface import MIB

LOG_CAP = 16 * MIB
"""trace.pl stops a little short of this."""


def read_trace(logs: Iterable[bytes]) -> Trace:
    calls, tools, cut = list[Call](), set[str](), False
    for log in logs:
        running: dict[str, Call] = {}
        for line in as_text(log).splitlines():
            # The script can write to the log too, and the cell may end in the middle of a row.
            with suppress(ValueError, KeyError):
                match line.split(","):
                    case ["tools", *names]:
                        tools.update(names)
                    case ["start", pid, tool, *arguments] if tool in tools:
                        running[pid] = Call(tool, tuple(map(_text, arguments)))
                    case ["end", pid, code, out, err, checksum]:
                        stdout, stderr = (None if each == "-" else _text(each) for each in (out, err))
                        call = running.pop(pid)
                        calls.append(
                            replace(call, exit_code=int(code), stdout=stdout, stderr=stderr, checksum=checksum)
                        )
                    case ["cut"]:
                        cut = True
        calls += running.values()
    return Trace(calls, frozenset(tools), cut)


def _text(hexadecimal: str) -> str:
    return as_text(bytes.fromhex(hexadecimal))
