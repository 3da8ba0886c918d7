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
    """Keeps the rows that have every word in their names and their script, or every word in one node's reason."""
    if not words:
        return section
    reproducer = section.reproducer
    names = " ".join([reproducer.id, reproducer.title, *reproducer.tags]).casefold()
    script = as_text(reproducer.script.body).casefold()
    missing = [word for word in words if word not in names and not _starts_a_word(word, script)]
    return section.where(lambda row: _in_values(missing, row) or _in_a_reason(words, row))


def _in_values(words: Sequence[str], row: Row) -> bool:
    values = " ".join([row.label, *row.params.values()]).casefold()
    return all(word in values for word in words)


def _in_a_reason(words: Sequence[str], row: Row) -> bool:
    seen = (behaviour for result in row.answered for behaviour in result.all_seen)
    reasons = {node.reason.casefold() for behaviour in seen for node in behaviour.nodes or () if node.reason}
    return any(all(word in reason for word in words) for reason in reasons)


def _starts_a_word(word: str, text: str) -> bool:
    """Without this, `ls` would find every script that has an `else`."""
    if word not in text:
        return False
    # The check of what comes before is put last, because a pattern that starts with plain text is searched far faster.
    return not word[0].isalnum() or bool(re.search(rf"{re.escape(word)}(?<![^\W_].{{{len(word)}}})", text))
