import pytest

from crossver.domain.text.quoting import is_plain


@pytest.mark.parametrize("text", ["", "é 🙂", "\U0001fa77", "\U0001fafe"])
def test_text_is_plain_whichever_unicode_this_python_has(text):
    assert is_plain(text)


@pytest.mark.parametrize("text", ["\n", "\x1b", "\u202e", "\ufffe", "\ufdd0", "\udc80"])
def test_controls_and_what_will_never_be_a_character_are_not(text):
    assert not is_plain(f"a{text}")
