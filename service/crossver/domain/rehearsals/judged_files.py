"""Writes the files from which the settings script works: a site's settings as written, and as a cell runs them."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from crossver.domain.reproducers.model import Include
from crossver.domain.sites.model import Line, Setting, Site
from crossver.domain.sites.syntax import items_of, parse

FOLDER = "judged"

_NO_LOG = "/nonexistent/settings-are-read"
_READ_AS_WRITTEN = ("slurm.conf", "slurmdbd.conf")
_MOST_KINDS = 8
_MOST_PLUGINS = 30
_PLUGIN_KEY = re.compile(r"(?i)\w+(?:type|plugins?)")


def judged_files(site: Site) -> list[Include]:
    confs = list(dict.fromkeys([*site.lines, *(line.file for lines in site.lines.values() for line in lines)]))
    confs = [name for name in confs if name in site.files]
    tabbed = {name: _content(parse(name, site.files[name].decode()), {}) for name in confs}
    adapted = {**site.files, **tabbed}
    # An included file without a setting has no line, and yet must be there.
    written = {name: content for name, content in adapted.items() if name != "slurmdbd.conf"} | _as_written(site)
    files = [
        Include(f"{FOLDER}/{stage}/{name}", content, name in site.scripts)
        for stage, contents in (("adapted", adapted), ("written", written))
        for name, content in contents.items()
    ]
    return [*files, Include(f"{FOLDER}/site.sh", "".join(f"{line}\n" for line in _variables(site, confs)).encode())]


def _as_written(site: Site) -> dict[str, bytes]:
    """Only the daemons' users, and the paths of included files and of slurmdbd's log, are not the site's own."""
    moved = {(each.file, each.line): each.now for each in site.replacements if each.key.lower() == "include"}
    by_file: dict[str, dict[int, Line]] = defaultdict(dict)
    others: dict[Setting, str] = {}
    for name in _READ_AS_WRITTEN:
        for line in site.lines.get(name, ()):
            by_file[line.file][line.number] = line
            for setting in line.settings:
                if setting.name == "include" and (path := moved.get((line.file, line.number))):
                    others[setting] = f"Include {path}"
                elif setting.name in ("slurmuser", "slurmduser"):
                    others[setting] = f"{setting.key}=root"
                elif setting.name == "logfile" and name == "slurmdbd.conf":
                    others[setting] = ""
    contents = {name: _content(lines.values(), others) for name, lines in by_file.items()}
    if "slurmdbd.conf" in contents:
        contents["slurmdbd.conf"] += f"LogFile={_NO_LOG}\n".encode()
    return contents


def _content(lines: Iterable[Line], others: Mapping[Setting, str]) -> bytes:
    """Each line keeps its number. What follows the last setting that Slurm could parse is a field of its own."""
    texts: list[str] = []
    for line in lines:
        texts += [""] * (line.number - 1 - len(texts))
        fields = [others.get(setting, line.text[setting.start : setting.end]) for setting in line.settings]
        fields.append(line.text[line.settings[-1].end if line.settings else 0 :])
        texts.append("\t".join(filter(None, (field.replace("\t", " ").strip() for field in fields))))
    return "".join(f"{text}\n" for text in texts).encode()


def _replaced_plugins(site: Site) -> Iterator[str]:
    """Yields `FILE<tab>Key=plugin` for each plugin of slurm.conf that the cell does without."""
    files = {line.file for line in site.lines["slurm.conf"]}
    for each in site.replacements:
        if each.file in files and _PLUGIN_KEY.fullmatch(each.key):
            gone = (name for name in items_of(each.was) if name not in items_of(each.now))
            yield from (f"{each.file}\t{each.key}={name}" for name in gone if re.fullmatch(r"[\w/]+", name))


def _variables(site: Site, confs: list[str]) -> Iterator[str]:
    settings = site.settings
    folders = (path for each in settings if each.name == "plugindir" for path in each.value.split(":"))
    arrays = {
        "CONFS": confs,
        "HOSTS": [node.name for node in site.nodes],
        "UNIX_GROUPS": site.groups,
        "FOLDERS": [path for path in folders if path.startswith("/")],
        "DEVICES": site.devices,
        "REPLACED_PLUGINS": list(_replaced_plugins(site))[:_MOST_PLUGINS],
    }
    yield from (f"{name}=({shlex.join(items)})" for name, items in arrays.items())
    yield f"QOS={shlex.quote(','.join(name for name in site.records.qos if name != 'normal'))}"
    if site.has_cgroups:
        yield "HAS_CGROUPS=yes"
    kinds = {(node.shape, node.options.get("gres")): node for node in reversed(site.nodes)}
    yield "declare -A HARDWARE_OF"
    for node in list(kinds.values())[:_MOST_KINDS]:
        yield "HARDWARE_OF[{}]='package:{} core:{} pu:{}'".format(shlex.quote(node.name), *node.shape)
