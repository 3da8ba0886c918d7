"""Works out what an image adds to its cells' environment, from its own ENV and the prefixes of its programs."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from crossver_workers.images.building.host import PATH

VENV = "/opt/crossver/venv"

_FILE = "environment.json"
_SET_BY_CELL = re.compile(r"HOME|HOSTNAME|USER|LOGNAME|PWD|IFS|TERM|TZ|LANG(UAGE)?|LC_.*|SLURM_CONF|(?i:.*_proxy)")
_SET_BY_SHELL = re.compile(r"UID|EUID|PPID|SHELLOPTS|BASHOPTS|BASH_VERSINFO|KSH_VERSION|PIPESTATUS|OPTIND")
"""Setting one of these variables can make bash, mksh or dash exit."""
_FOR_COMPILERS = {
    "C_INCLUDE_PATH": "include",
    "CPLUS_INCLUDE_PATH": "include",
    "LIBRARY_PATH": "lib",
    # This path is stored in what gets linked. LD_LIBRARY_PATH would affect all of the image's programs.
    "LD_RUN_PATH": "lib",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
}
_SEARCHED_ANYWAY = ("", "/usr")


@dataclass(frozen=True, slots=True)
class Environment:
    variables: Mapping[str, str] = field(default_factory=dict)
    prefixes: tuple[str, ...] = ()
    """The prefix that was added last comes first."""
    last: tuple[str, ...] = ()
    """These folders go at the end of PATH."""

    def with_prefix(self, prefix: str) -> "Environment":
        prefix = prefix.rstrip("/")
        return self if prefix in self.prefixes else replace(self, prefixes=(prefix, *self.prefixes))

    @property
    def path(self) -> tuple[str, ...]:
        first = [f"{prefix}/{folder}" for prefix in self.prefixes for folder in ("bin", "sbin")]
        own = [folder for folder in self.variables.get("PATH", "").split(":") if folder.startswith("/")]
        return tuple(dict.fromkeys([*first, *own, *PATH.split(":"), *self.last]))

    @property
    def compiler_prefixes(self) -> tuple[str, ...]:
        """Returns the prefixes whose headers and libraries a compiler must be told about."""
        return tuple(prefix for prefix in self.prefixes if prefix not in (VENV, *_SEARCHED_ANYWAY))

    @property
    def text(self) -> str:
        """Returns the environment as sh code, which is empty if it changes nothing."""
        values = {**self.variables, "PATH": ":".join(self.path)}
        for name, folder in _FOR_COMPILERS.items() if self.compiler_prefixes else ():
            folders = [*(f"{prefix}/{folder}" for prefix in self.compiler_prefixes), self.variables.get(name)]
            values[name] = ":".join(filter(None, folders))
        return exports(pair for pair in values.items() if pair != ("PATH", PATH))


def exports(pairs: Iterable[tuple[str, str]]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in pairs)


def of_image(variables: Mapping[str, str]) -> Environment:
    usable = [
        name for name in variables if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and "\0" not in variables[name]
    ]
    free = [name for name in usable if not _SET_BY_CELL.fullmatch(name) and not _SET_BY_SHELL.fullmatch(name)]
    return Environment({name: variables[name] for name in free})


def save(environment: Environment, generation: Path) -> None:
    """Saves the environment for the sources that will build on this generation."""
    (generation / _FILE).write_text(json.dumps(asdict(environment)), encoding="utf-8")


def load(generation: Path) -> Environment:
    saved = json.loads((generation / _FILE).read_bytes())
    return Environment(saved["variables"], tuple(saved["prefixes"]))
