"""README.md and docs/: their links lead somewhere, and their commands, options and limits are the code's."""

import re
import shlex
import textwrap
from datetime import timedelta
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from crossver.app.queries import repeating, search
from crossver.app.runs import flakiness
from crossver.cli import root
from crossver.config import read_config
from crossver.domain.events import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from crossver.domain.flakiness import suggest_masks
from crossver.domain.text.large_texts import MAX_PICKED_LINES
from crossver.render.reports import ci_summary, junit
from crossver.render.text import markdown
from crossver.settings import read_settings

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
INDEX = ROOT / "docs/README.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline(page):
    return [token for block in blocks(page) for token in block.children or []]


def examples(guide, language):
    page = ROOT / f"docs/guides/{guide}.md"
    return [block.content for block in blocks(page) if block.type == "fence" and block.info == language]


def anchors(page):
    """As GitHub names them."""
    seen = []
    for opening, heading in zip(blocks(page), blocks(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(token.content for token in heading.children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen.count(slug)}" if slug in seen else slug
            seen.append(slug)


def links(page):
    for token in inline(page):
        address = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
        if token.type in ("link_open", "image") and not address.scheme:
            yield (page.parent / unquote(address.path)).resolve() if address.path else page, unquote(address.fragment)


def broken_links(page):
    return [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def calls(page):
    """The words after each `crossver` that a shell would run, in code blocks and in code within a line."""
    lines = [token.content for token in inline(page) if token.type == "code_inline"]
    for block in blocks(page):
        if block.type == "fence" and block.info in ("", "sh", "console"):
            prompt = r"\$ " if block.info == "console" else ""
            lines += re.findall(rf"(?m)^{prompt}(.*)", block.content.replace("\\\n", ""))
    before = r"^|[|;&] |\$\(|bin/|\b[A-Z_]+=\S+ |\bexec (?:web|beat|worker) "
    for line in lines:
        for found in re.finditer(rf"(?:{before})crossver (?=[-a-z])", line):
            yield shlex.split(line[found.end() :], comments=True)


def subcommands(command):
    context = click.Context(command)
    names = command.list_commands(context) if isinstance(command, click.Group) else []
    return {name: command.get_command(context, name) for name in names}


def options(command):
    return {
        name for each in command.params if isinstance(each, click.Option) for name in each.opts + each.secondary_opts
    }


def unknown_words(words, command=root.crossver):
    """Takes a synopsis too: `[--on SEL]`, `list|build`."""
    for at, word in enumerate(word.strip("[]…)") for word in words):
        if word in ("|", "--", "&&", ";"):
            return
        if re.match(r"--?[a-z]", word):
            if word.partition("=")[0] not in {"--help", *options(command)}:
                yield word
        elif known := subcommands(command):
            for name in word.split("|"):
                yield from unknown_words(words[at + 1 :], known[name]) if name in known else [name]
            return


def leaves(group):
    for name, command in subcommands(group).items():
        yield from [(f"{name} {below}", each) for below, each in leaves(command)] or [(name, command)]


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


@each_page
def test_every_call_names_a_real_command_and_real_options(page):
    assert [(word, shlex.join(words)) for words in calls(page) for word in unknown_words(words)] == []


def test_the_readme_leads_to_the_index_and_the_index_to_every_page():
    assert INDEX in {path for path, _ in links(PAGES[0])}
    assert set(PAGES[1:]) - {path for path, _ in links(INDEX)} == {INDEX}


def test_the_nightly_guides_configuration_is_read_as_it_says(tmp_path):
    (tmp_path / "crossver.toml").write_text(examples("run-it-every-night", "toml")[0])
    environ = {"CROSSVER_HOME": str(tmp_path), "TEAM_HOOK": "json://127.0.0.1/a"}
    config = read_config(read_settings(environ), environ)
    [nightly] = config.schedules
    assert (nightly.timing, nightly.reproducers) == ("30 2 * * * Europe/Berlin", ("catalogue", "site"))
    assert (nightly.refresh, config.notify.urls) == (timedelta(days=7), ("json://127.0.0.1/a",))


@pytest.mark.real
def test_the_first_reproducer_prints_and_accepts_what_its_guide_shows(crossver):
    script, *_, accept = examples("write-a-reproducer", "sh")
    run, _, answer = examples("write-a-reproducer", "console")[0].partition("\n")
    path = crossver.folder / "cases/epilog.sh"
    path.parent.mkdir(exist_ok=True)
    path.write_text(script)
    assert crossver(*shlex.split(run.removeprefix("$ crossver"))).stdout == answer
    crossver(*shlex.split(accept.removeprefix("crossver")))
    assert textwrap.indent(examples("write-a-reproducer", "toml")[0], "# ") in path.read_text()


@pytest.mark.real
def test_a_projects_suite_prints_and_blames_what_its_guide_shows(crossver):
    new, header, *_ = examples("test-your-project", "sh")
    (crossver.folder / ".gitignore").write_text("/home\n")
    (crossver.folder / "words.bats").write_text(*examples("test-your-project", "bash"))
    crossver(*shlex.split(new.removeprefix("crossver"), comments=True))
    written = (crossver.folder / "versions.sh").read_text()
    assert all(f"\n{line}" in written for line in header.splitlines())
    for shown in examples("test-your-project", "console"):
        command, _, answer = shown.partition("\n")
        assert answer.replace("…\n", "") in crossver(*shlex.split(command.removeprefix("$ crossver"))).stdout


def test_the_page_of_commands_has_every_command_with_all_its_options():
    rows = re.findall(
        r"(?m)^\| `crossver ([a-z]+)((?: [a-z\\|]+)?)[^`]*` \|(.*?)\|", (ROOT / "docs/commands.md").read_text()
    )
    stated = {
        f"{first} {second}".strip(): set(re.findall(r"--[a-z-]+", listed))
        for first, seconds, listed in rows
        for second in seconds.strip().split("\\|")
    }
    assert stated == {name: options(command) - {"-j"} for name, command in leaves(root.crossver)}


def test_the_limits_of_answers_and_reports_are_those_of_the_code():
    table = (ROOT / "docs/limits.md").read_text().partition("## Answers and reports")[2]
    stated = [
        int(number.replace(",", "")) << (10 if unit else 0) for number, unit in re.findall(r"(\d[\d,]*)( KiB)?", table)
    ]
    assert stated == [
        *(ci_summary.MAX_BYTES, ci_summary._LISTED, markdown.OUTPUT_LINES, markdown.OUTPUT_WIDTH),
        *(repeating.MAX_REPEATED_BYTES, repeating.MAX_REPEATED_SCRIPTS),
        *(junit._MESSAGE_WIDTH, junit._MAX_DETAIL_CHARACTERS),
        *(flakiness.MAX_CELLS, suggest_masks.MAX_BYTES, suggest_masks.MAX_MASKS),
        *(search.LONGEST_QUERY, MAX_PICKED_LINES, MAX_TITLE_LENGTH, MAX_TEXT_LENGTH),
    ]


def test_a_page_with_faults_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `head`, too\n\n[a](#a-head-too) [b](#tail) ![c](gone.png) `crossver runs list|stop`\n\n"
        "```sh\nid=$(crossver run a.sh --detach --quick)\nX=1 crossver ask 'ls --garbage' | wc -l  # --no\n```\n"
        "```console\n$ crossver walk\ncrossver says this\n```\n"
    )
    assert broken_links(page) == ["page.md#tail", "gone.png#"]
    assert [word for words in calls(page) for word in unknown_words(words)] == ["stop", "--quick", "walk"]
