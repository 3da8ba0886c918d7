"""Takes the prologs, epilogs and Lua plugins that are in a site's folder, and replaces those that are not."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from crossver.domain.reproducers.cluster_layout import FOLDER
from crossver.domain.sites.edits import Edits
from crossver.domain.sites.folder import Folder
from crossver.domain.sites.model import NOT_IN_FOLDER, Replacement, Setting
from crossver.domain.sites.secrets import REDACTED
from crossver.domain.sites.syntax import items_of

_PROGRAM_KEY = re.compile(
    r"(?:task|srun|resv)?(?:pro|epi)log(?:slurmctld)?|(?:healthcheck|unkillablestep)program|slurmctldprimary\w+prog"
)
_LUA_PLUGINS = {"jobsubmitplugins": "job_submit.lua", "clifilterplugins": "cli_filter.lua"}
_IN_EVERY_IMAGE = re.compile(r"(?:/usr)?/bin/(?:true|false)")
_SCRIPT_PATH = re.compile(r"(?<![\w$})./-])/[\w./-]{1,200}\.(?:sh|bash|lua|py|pl|d)(?![\w.-])")
_SCRIPT_BESIDE = re.compile(
    r"""(?:\./|[)}]"?/|\$\w{1,50}"?/)([\w-][\w./-]{0,200}\.(?:sh|bash|lua|py|pl|d))(?![\w.-])"""
)
"""This finds `./lib.sh`, `$HERE/lib.sh` and `$(dirname "$0")/prolog.d`."""
_TAKEN = "the script is taken from the site's folder"
_LUA_MODULE = re.compile(r"""\brequire[ (]*["']([\w.-]{1,200})["']""")


def adapt_programs(folder: Folder, edits: Edits, settings: Sequence[Setting]) -> dict[str, bytes]:
    """Returns the scripts that the cell runs, by their names in the site's folder."""
    names: list[str] = []
    for setting in settings:
        if _PROGRAM_KEY.fullmatch(setting.name) and not _IN_EVERY_IMAGE.fullmatch(setting.value):
            names += _program(folder, edits, setting)
        elif setting.name in _LUA_PLUGINS:
            names += _lua_plugin(folder, edits, setting)
    scripts: dict[str, bytes] = {}
    while names:
        name = names.pop(0)
        if name not in scripts:
            scripts[name] = "\n".join(_lines(folder, edits, name, names)).encode()
    return scripts


def _program(folder: Folder, edits: Edits, setting: Setting) -> list[str]:
    if not (names := folder.find_programs(setting.value)):
        edits.replace(setting, "/bin/true", NOT_IN_FOLDER)
        return []
    place = posixpath.join(FOLDER, posixpath.dirname(names[0]), posixpath.basename(setting.value))
    edits.replace(setting, place, _TAKEN)
    return names


def _lua_plugin(folder: Folder, edits: Edits, setting: Setting) -> list[str]:
    script, plugins = _LUA_PLUGINS[setting.name], items_of(edits.value_of(setting))
    others = [plugin for plugin in plugins if posixpath.basename(plugin) != "lua"]
    if others == plugins:
        return []
    if not (names := folder.find_programs(script)):
        edits.replace(setting, ",".join(others), NOT_IN_FOLDER)
    return names


def _lines(folder: Folder, edits: Edits, name: str, waiting: list[str]) -> Iterator[str]:
    """Yields a script's lines for the cell, and adds the other scripts of the folder that it names to `waiting`."""
    for number, line in enumerate(folder.text_of(name).split("\n"), 1):
        if line.lstrip().startswith(("#", "--")):
            yield line
            continue
        if REDACTED in line:
            edits.note(Replacement("secret", name, number, "a secret", REDACTED, "secrets are never recorded"))
        for module in _LUA_MODULE.findall(line):
            waiting += folder.find_programs(f"{module.replace('.', '/')}.lua")
        for path in _SCRIPT_BESIDE.findall(line):
            waiting += _scripts_at(folder, posixpath.join(posixpath.dirname(name), path))
        for path in dict.fromkeys(_SCRIPT_PATH.findall(line)):
            # A script elsewhere that only has the name of this one is another script.
            if found := [each for each in _scripts_at(folder, path) if each != name]:
                waiting += found
                place = f"{FOLDER}/{posixpath.dirname(found[0]) if path.endswith('.d') else found[0]}"
                if place != path:
                    edits.note(Replacement("path", name, number, path, place, _TAKEN))
                    line = line.replace(path, place)
        yield line


def _scripts_at(folder: Folder, path: str) -> list[str]:
    return folder.find_programs(f"{path}/*" if path.endswith(".d") else path)
