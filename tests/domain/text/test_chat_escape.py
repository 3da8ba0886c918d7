import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.text.chat_escape import chat_escape

LIVE = re.compile(r"[<>\[\]`*~|]|@\D|(?<![A-Za-z])@|://|&#|&\w+;|#\w|\b_|_\b")


@pytest.mark.parametrize(
    "text",
    [
        "@channel @here @everyone @room @**all** a@all @123",
        "<!here> <@U123> <@&42> <#C1> #general",
        "&lt;!channel&gt; &#64;here",
        "[click](https://example.org) ![](x) <a href='x'>",
        "**bold** _slanted_ ~~struck~~ ||hidden|| ```code```",
    ],
)
def test_mentions_markup_and_links_do_not_survive(text):
    assert LIVE.search(text)
    assert not LIVE.search(chat_escape(text, 200))


def test_what_crossver_usually_says_is_left_alone():
    text = 'catalogue/spank-missing-image, HOOK=task_init on slurm@24.11.5: no drain → DRAINS ("a & b")'
    assert chat_escape(text, 200) == text


@given(st.text("@<>[]`*~|&#;:/_w.a1 \n\r\x1b\u202e\0"), st.integers(2, 60))
def test_any_text_becomes_one_bounded_line(text, width):
    line = chat_escape(text, width)
    assert line.isprintable()
    assert len(line) <= width
    assert not LIVE.search(line.removesuffix("…"))
