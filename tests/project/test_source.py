import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python, 3.11.2, mismatches those. An atomic group does the same."""
    sources = [path for folder in ("service", "workers") for path in (PROJECT / folder).rglob("*.py")]
    assert sources
    assert [path.name for path in sources if re.search(r"[^\\]\)[*+?]\+", path.read_text())] == []
