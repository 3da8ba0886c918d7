"""The matrix's text filter. It never reads an output, so its cost does not depend on what the scripts print."""

import re
from collections.abc import Sequence

from crossver.app.queries.views import Row, Section
from crossver.domain.errors import InputError
from crossver.domain.outcomes.normalise import as_text

MAX_FILTER_LENGTH = 2000


def words_to_find(text: str) -> list[str]:
    if len(text) > MAX_FILTER_LENGTH:
        raise InputError(f"the text is over {MAX_FILTER_LENGTH:,} characters; give a few words of it", parameter="q")
    return list(dict.fromkeys(text.casefold().split()))


def rows_with(words: Sequence[str], section: Section) -> Section:
    """Keeps the rows that have every word in their names, their script or a node's reason."""
    if not words:
        return section
    reproducer = section.reproducer
    names = " ".join([reproducer.id, reproducer.title, *reproducer.tags]).casefold()
    script = as_text(reproducer.script.body).casefold()
    missing = [word for word in words if word not in names and not _starts_a_word(word, script)]
    return section.where(lambda row: _has_all(row, missing)) if missing else section


def _has_all(row: Row, words: Sequence[str]) -> bool:
    names = " ".join([row.label, *row.params.values()]).casefold()
    seen = (behaviour for result in row.answered for behaviour in result.all_seen)
    reasons = "\n".join({node.reason or "" for behaviour in seen for node in behaviour.nodes or ()}).casefold()
    return all(word in names or _starts_a_word(word, reasons) for word in words)


def _starts_a_word(word: str, text: str) -> bool:
    """Without this, `ls` would find every script that has an `else`."""
    if word not in text:
        return False
    # The check of what comes before is put last, because a pattern that starts with plain text is searched far faster.
    return not word[0].isalnum() or bool(re.search(rf"{re.escape(word)}(?<![^\W_].{{{len(word)}}})", text))
