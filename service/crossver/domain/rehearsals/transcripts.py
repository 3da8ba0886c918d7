"""Reads what a rehearsal's scripts print: a line for each entry, followed by quoted lines that start with a bar."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    verdict: str
    stage: str
    name: str
    rest: str
    words: list[str]


def entries_of(output: str) -> list[Entry]:
    entries: list[Entry] = []
    for line in output.split("\n"):
        if not line.startswith("|"):
            verdict, stage, name, rest, *_ = (*line.split(" ", 3), "", "", "")
            entries.append(Entry(verdict, stage, name, rest, []))
        elif entries and (words := " ".join(line[1:].split())):
            entries[-1].words.append(words)
    return [entry for entry in entries if entry.verdict]


def is_complete(entries: list[Entry]) -> bool:
    return bool(entries) and entries[-1].verdict == "done"
