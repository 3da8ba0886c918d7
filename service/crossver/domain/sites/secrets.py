"""Takes keys, passwords and tokens out of a site's files. Lines keep their numbers, and it is idempotent."""

import re

from crossver.domain.sites.syntax import without_comment

REDACTED = "REDACTED"

_KEY_FILE = re.compile(
    r"(?i)\.(?:key|pem|p12|pfx|jwks|keytab|env|cnf)\b|jwks|^id_[a-z]+sa|^id_ed|^\.?(?:netrc|pgpass)"
    r"|(?<![a-z])(?:secret|passw(?:or)?d|token|credential)s?(?:\.\w+)?\W*$"
)
_BACKUP = re.compile(r"(?i)~$|^[.#]|\.(?:bak|old|orig|save|sw[a-p]|rpm\w+|dpkg-\w+|ucf-\w+)(?![a-z])")

_WORDS = (
    r"pass(?:wd|word|phrase)|secret|token|credential|webhook|(?:api|access|private|auth|licen[cs]e|[a-z]_)key(?![a-z])"
    r"|(?<!by)pass(?![a-z])|(?<![a-z])(?:pw|jwt|auth)(?![a-z])|_pwd"
)
_NAME = rf"(?:{_WORDS})[\w-]{{0,40}}[\"']?\]?"
_QUOTED = r"""(?:"(?!\$)(?P<double>[^"\n]+)"|'(?P<single>[^'\n]+)'|\[\[(?P<long>[^\n\]]{1,500})\]\])"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>(?![$`(={{])[^\s"'`;&|)]+))"""

_ANYWHERE = (
    r"://[^\s/:@]{0,200}:(?P<password>(?!\$)[^\s\"']{1,200})@",
    r"://(?P<user>(?!\$)[^\s/:@\"']{16,200})@",
    r"[?&](?:key|sig|p|\w{0,20}(?:token|pass|secret|apikey)\w{0,20})=(?P<query>(?!\$)[^\s&\"']+)",
    r"(?P<jwt>(?<![\w-])eyJ[\w-]{8,}\.[\w.-]+)",
)
_IN_SETTINGS = (
    # Slurm's own pattern for a value, since a password may hold any sign. What follows a line's backslash is joined.
    r"(?:pass|passwd|password|passphrase|secret|token|(?:api|access|secret|licen[cs]e)[_-]?key)\s*="
    r"""(?:\s|\\\n)*(?:"(?P<double>[^"\n]+)"|(?P<bare>(?:\\\n|\S)+))""",
)
_IN_PROGRAMS = (
    rf"{_NAME}[ \t]*[=:][ \t]*{_QUOTED}",
    rf"(?:{_WORDS})\w{{0,40}}:?[-=](?<=[:=].)(?P<default>(?!\$)[^\s}}]{{1,500}})\}}",
    r"\b(?:Bearer|Basic|Authorization: *(?:Token|Splunk)|[\w-]{0,40}(?:token|key):) +(?P<header>(?!\$)[^\s\"']{6,})",
    rf"--[\w-]{{0,20}}(?:password|token|secret|key)[ =]{_VALUE}",
    r"\bcurl\b.{0,300}? (?:-u|--user)[ =]?[\"']?[^\s:]{0,100}:(?P<password>(?!\$)[^\s\"']+)",
    rf"(?-i:(?:\b(?:mysql|mariadb)\w*\b.{{0,300}}? -p|\bsshpass -p ?"
    r"|\b(?:ipmi\w+.{0,300}? -P|ldap\w+.{0,300}? -w) ?))"
    rf"{_VALUE}",
    r"(?:hooks\.slack\.com/\w+|/webhooks?\w*|/hooks)/(?P<hook>[^\s\"']+)",
    r"(?P<known>\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|sk-|hvs\.|(?-i:AKIA))[\w-]{16,})",
    # A long run of letters and digits, with several changes between the two, is not a word.
    r"(?<![a-z0-9+])(?P<random>(?=[a-z0-9+]{24})(?:[a-z+]*[0-9]+[a-z+]+){3}[a-z0-9+]*=*)",
)
_IN_SHELL = (rf"{_NAME}={_VALUE}",)
_IN_LUA = (rf"(?:{_WORDS})\w{{0,40}}=(?P<bare>[^\s\"'&.,()]{{1,200}})(?=[^\"'\n]{{0,200}}[\"'])",)
_COMMENT = (
    rf"(?:^|[ \t])(?:#+(?!!|SBATCH)|--(?=[ \t\[]))(?:(?!-- )[^\n#]){{0,200}}?"
    rf"(?:{_WORDS}|\bkey\b)\w{{0,40}}[ \t:=]+(?P<rest>\S.*)"
)
_PEM = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:.*?-----END [A-Z ]*-----|.*)", re.DOTALL)


def is_key_file(name: str) -> bool:
    return bool(_KEY_FILE.search(name.rpartition("/")[2]))


def is_backup(name: str) -> bool:
    return bool(_BACKUP.search(name.rpartition("/")[2]))


def redact_settings(text: str) -> str:
    """Every comment goes too, since no pattern could tell which of them holds an old password."""
    return _redact("\n".join(map(without_comment, text.split("\n"))), (*_IN_SETTINGS, *_ANYWHERE))


def redact_program(name: str, text: str) -> str:
    text = _PEM.sub(lambda found: REDACTED + "\n" * found[0].count("\n"), text)
    return _redact(text, (*_ANYWHERE, *_IN_PROGRAMS, *(_IN_LUA if name.endswith(".lua") else _IN_SHELL), _COMMENT))


def _redact(text: str, patterns: tuple[str, ...]) -> str:
    for pattern in patterns:
        text = re.sub(pattern, _without_secret, text, flags=re.IGNORECASE | re.MULTILINE)
    return text


def _without_secret(found: re.Match[str]) -> str:
    """The one named group that took part in the match is the secret."""
    name = next(name for name, secret in found.groupdict().items() if secret is not None)
    start, end = (position - found.start() for position in found.span(name))
    return found[0][:start] + REDACTED + "\n" * found[name].count("\n") + found[0][end:]
