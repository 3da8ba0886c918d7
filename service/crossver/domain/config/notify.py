"""Reads the `[notify]` table of crossver.toml."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from crossver.domain.toml.values import Value

MAX_SITE_LENGTH = 200

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


@dataclass(frozen=True, slots=True)
class Notify:
    urls: tuple[str, ...] = field(default=(), repr=False)
    """The Apprise URLs to which messages are sent. They may hold secrets."""
    site: str = ""
    """The public address of the pages, with no slash at its end."""


def read_notify(document: Value, environ: Mapping[str, str], usable: Callable[[str], bool]) -> Notify:
    table = document["notify"]
    table.allow(("urls", "site"))
    urls = [_url(item, number, environ, usable) for number, item in enumerate(table["urls"].items(), 1)]
    return Notify(tuple(dict.fromkeys(urls)), _site(table["site"], environ))


def _url(item: Value, number: int, environ: Mapping[str, str], usable: Callable[[str], bool]) -> str:
    url = _expanded(item, environ)
    if re.search(r"[\s,]\w+://", url):
        item.refuse(f'item {number} of "urls" holds several URLs; give each an item of its own')
    if not usable(url):
        item.refuse(
            f'item {number} of "urls" is not a URL that Apprise can use (not shown, as it may hold a secret); '
            '"apprise --details" lists the forms, and the packages that some need'
        )
    return url


def _site(value: Value, environ: Mapping[str, str]) -> str:
    site = _expanded(value, environ)
    # Every message links to this address, so it must not hold a password.
    plain = re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", site, re.IGNORECASE) and site.isprintable()
    if value and not (plain and len(site) <= MAX_SITE_LENGTH):
        value.refuse(
            '"site" is not a plain web address; start it with https:// or http:// and give no password, '
            f"no query, and at most {MAX_SITE_LENGTH} characters"
        )
    return site.rstrip("/")


def _expanded(value: Value, environ: Mapping[str, str]) -> str:
    def content(variable: re.Match[str]) -> str:
        if not (found := environ.get(variable[1], "").strip()):
            value.refuse(f"the environment variable {variable[1]} is empty or not set; set it where schedules run")
        return found

    if "${" in _VARIABLE.sub("", value.string()):
        value.refuse(f'"{value.key}" has a "${{" that opens no variable; write ${{NAME}}, or %24 for a dollar sign')
    return _VARIABLE.sub(content, value.string()).strip()
