"""The rules about what an image holds besides the subject: its programs, libraries, locales and other files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row
from crossver.domain.reproducers.shell_syntax import outline
from crossver.domain.targets.model import COREUTILS
from crossver.domain.text.quoting import shortened

_NAME = r"[\w./+\[-]{1,200}"
_NOT_FOUND = Pattern(
    rf"(?:^|: )({_NAME}): command not found",
    rf"(?:: (?:line )?\d+|\bsh|: exec): ({_NAME}): not found",
    rf"execve\(\): ({_NAME}): No such file",
    r"(?:failed to run command|can't execute|^\S{0,9}env:|^xargs:|^make(?:\[\d+\])?:) "
    rf"['‘]?({_NAME})['’]?: No such file",
    rf": ({_NAME}): bad interpreter: No such file",
)
_PATH_NOT_FOUND = Pattern(rf": line \d+: ({_NAME}): No such file", rf": \.: (?:cannot open|Can't open) ({_NAME})")
_MEANT_TO_BE_MISSING = Pattern(r"missing|no[-_]?such|non[-_]?exist|not[-_]?(?:exist|found|there|a[-_])|bogus|garbage")
_NO_FOLDER = Pattern(rf"(?:couldn't chdir to `|: cd: )(/(?!case/|tmp/){_NAME})'?: No such file")
_NO_INTERPRETER = Pattern(r"slurm_script: No such file|cannot execute: required file not found")

_COREUTILS = """
    [ arch b2sum b3sum base32 base64 basename basenc cat chcon chgrp chmod chown chroot cksum comm cp csplit cut date dd
    df dir dircolors dirname du echo env expand expr factor false fmt fold groups hashsum head hostid hostname id
    install join kill link ln logname ls md5sum mkdir mkfifo mknod mktemp more mv nice nl nohup nproc numfmt od paste
    pathchk pinky pr printenv printf ptx pwd readlink realpath relpath rm rmdir runcon seq sha1sum sha224sum sha256sum
    sha384sum sha3sum sha512sum shred shuf sleep sort split stat stdbuf stty sum sync tac tail tee test timeout touch tr
    true truncate tsort tty uname unexpand uniq unlink uptime users vdir wc who whoami yes busybox coreutils
"""
_OF_THE_SUBJECT = {COREUTILS: frozenset(_COREUTILS.split()), "slurm": frozenset({"scrontab", "scrun"})}
"""If one of these is missing, the version lacks it. `builds.py` has the exceptions."""

_ADD_PACKAGE = 'Name its package in the header\'s "packages"'
_NO_GPU = "A test node's GPUs are stand-ins, so print $CUDA_VISIBLE_DEVICES instead"
_BRING_FILE = 'Let the script write it first or, if the script is a file, bring it with the header\'s "include"'
_NO_MODULES = 'Leave out the line, and name what it loads in the header\'s "packages"'
_REMEDIES = {
    "module": _NO_MODULES,
    "ml": _NO_MODULES,
    "nvidia-smi": _NO_GPU,
    "rocm-smi": _NO_GPU,
    "sudo": 'Put user = "root" in the header instead',
    "slurmrestd": "Put rest = true under [slurm] in the header",
    "slurmdbd": "Put accounting = true under [slurm] in the header",
    "python": 'Put packages = ["python-is-python3"] in the header',
    "python3": 'Put packages = ["python3"] in the header',
    "mpirun": 'Put packages = ["openmpi-bin"] in the header',
    "mpiexec": 'Put packages = ["openmpi-bin"] in the header',
}
_MAX_READ, _MAX_NAMED = 20, 5

_NO_LIBRARY = Pattern(
    r"ModuleNotFoundError: No module named '([\w.]+)'",
    r"Can't locate ([\w/]+\.pm) in @INC",
    r"\b(lib(?!slurm)[\w+-]{1,80}\.so[\d.]*): cannot open shared object file",
    r"fatal error: (?!slurm/)([\w./+-]+): No such file",
    r"\bld: cannot find (-l(?!slurm)[\w+-]+)",
)

_LOCALE = Pattern(r"(?<![\w/])(?!xx)[a-z]{2}_[A-Z]{2}(?:\.[\w-]+)?(?:@\w+)?(?!\w)")
_SETS_LOCALE = Pattern(r"\b(?:LANG|LC_[A-Z]+)=")
_LOCALE_REFUSED = Pattern(r"cannot change locale \((?!xx)([\w.@-]+)\)")
_ZONE = Pattern(
    r"\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Canada|Brazil)/[A-Z][\w/-]+",
    r"\bEtc/GMT[+-]\d+",
    r"\bTZ=[\"']?:?(CET|EET|MET|WET|EST|MST|HST|GB|NZ|PRC|Japan|Israel|Singapore|Poland|Turkey)(?![\w+-])",
)

_SYSTEM_FILE = Pattern(
    r"(?<![\w.$}/!-])/(?:etc(?!/slurm|/hosts)|var(?!/tmp|/\w+/slurm)|lib(?:64)?|usr(?!/s?bin/))(?![\w-])[\w./*+-]*",
    # A program's path is usually there to be run, so it counts only if the script looks at the file.
    r"\b(?:ls|stat|wc|du|od|\w{2,6}sum|readlink|realpath)\b[^|;&\n]{0,80} "
    r"(/(?:(?:usr/)?s?bin[\w./*+-]*)?)(?![\w.$\"'-])",
    r"\b(?:bash|gcc|cc|g\+\+|make|perl|python3?|ldd|awk|sed|grep|tar) --version",
    r"\$BASH_VERSION|\bgetent (?:passwd|group)$",
)


def not_found(cell: Measurement) -> list[str]:
    """Lists the programs that something tried to run, and did not find."""
    names = list(_NOT_FOUND.all_in(cell.messages))
    if paths := _PATH_NOT_FOUND.all_in(cell.messages):
        # A shell says the same of a redirection that fails.
        names += (path for path in paths if path.endswith(_run_or_sourced(cell.code)))
    if _NO_INTERPRETER.first_in(cell.messages) and (line := re.match(r"#! ?(\S+)", cell.code)):
        names += [] if line[1].endswith(("/sh", "/bash", "/env")) else [line[1]]
    return [name for name in names[:_MAX_READ] if not name.endswith("slurm_script")]


@lru_cache(maxsize=256)
def _run_or_sourced(code: str) -> tuple[str, ...]:
    """Returns the paths that the script runs or sources. Of one with a variable, only the part after it is known."""
    calls = (command.words for command in outline(code).commands)
    paths = (words[1] if words[0] in (".", "source") and words[1:] else words[0] for words in calls if words)
    return tuple(end for path in paths if "/" in (end := re.sub(r"^.*\$\w*", "", path)))


def programs(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    by_remedy = defaultdict(list)
    for path in not_found(cell):
        name = path.rpartition("/")[2]
        if name in _OF_THE_SUBJECT.get(cell.script.subject, (cell.script.subject,)) or cell.expects(name):
            continue
        if _MEANT_TO_BE_MISSING.first_in(path):
            continue
        if "/" not in path or path.startswith(("/usr/", "/bin/", "/etc/")):
            by_remedy[_REMEDIES.get(name, _ADD_PACKAGE)].append(path)
        elif cell.script.subject != COREUTILS and not _made_by_the_reproducer(cell, name):
            by_remedy[_BRING_FILE].append(path.removeprefix("/case/"))
    for remedy, missing in by_remedy.items():
        yield f"the image has no {named(missing)}", remedy


def folders(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    folder = _NO_FOLDER.first_in(cell.output)
    if folder and not (_MEANT_TO_BE_MISSING.first_in(folder) or cell.expects("chdir") or cell.expects(folder)):
        yield f"the image has no folder {named([folder])}", 'Leave it out, or make it in the header\'s "setup"'


def _made_by_the_reproducer(cell: Measurement, name: str) -> bool:
    """Tells whether the file should have been there. Why it is not may then be the very finding."""
    written = rf"(?:-o|>|\b(?:cp|mv|ln|rm|install|sbcast|chmod)\b.{{0,200}} ) ?\S{{0,200}}{re.escape(name)}"
    included = any(include.path.endswith(name) for include in cell.script.includes)
    return included or bool(re.search(rf"{written}|--bcast", cell.all_code))


def libraries(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if missing := [name for name in _NO_LIBRARY.all_in(cell.messages) if not cell.expects(name)]:
        # The distribution's packages are for its own Python, which a header with "pypi" does not use.
        from_pypi = cell.script.pypi and "ModuleNotFoundError" in cell.messages
        remedy = 'Name its package in the header\'s "pypi"' if from_pypi else _ADD_PACKAGE
        yield f"the image has no {named(missing)}", f'{remedy}, or bring it with "include"'


def locales(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    # Most programs fall back to the C locale without a word, so the script is the only sign.
    asked = _LOCALE.all_in(cell.code) if cell.packages and _SETS_LOCALE.first_in(cell.code) else ()
    missing = [*_LOCALE_REFUSED.all_in(cell.output), *(name for name in asked if not _has_locale(cell, name))]
    if missing:
        yield (
            f"the image has no locale {named(missing)}, so most programs fall back to C",
            'Put packages = ["locales-all"] in the header',
        )


def _has_locale(cell: Measurement, name: str) -> bool:
    language = name.partition("_")[0]
    holders = ["locales-all", "glibc-all-langpacks", f"glibc-langpack-{language}", f"language-pack-{language}"]
    # An image's build compiles this one locale from the package.
    holders += ["locales"] if re.fullmatch(r"en_US\.utf-?8", name, re.IGNORECASE) else []
    return any(holder in cell.packages for holder in holders) or bool(re.search("localedef|locale-gen", cell.all_code))


def time_zones(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if cell.packages and "tzdata" not in cell.packages and "TZ" in cell.code and (zones := _ZONE.all_in(cell.code)):
        yield f"the image has no time zone {named(zones)}", 'Put packages = ["tzdata"] in the header'


def base_system(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    subject = cell.script.subject
    own_version = (f"{subject} --version", f"${subject.upper()}_VERSION")
    read = [each for each in _SYSTEM_FILE.all_in(cell.code) if each not in own_version]
    if read and _splits_by_base(cell, row):
        yield (
            f"the script reads {named(read)} of the base system, and the output differs where the base system does",
            "Have the script make the files that it reads",
        )


def _splits_by_base(cell: Measurement, row: Row) -> bool:
    """Tells whether another base system gives other output, and no target shows that the two bases can agree."""
    outputs: dict[str, set[str]] = defaultdict(set)
    for each in (cell, *row):
        outputs[_base_of(each)].add(each.behaviour.stdout)
    own, ours = _base_of(cell), cell.behaviour
    return any(
        # A difference in how the script ended, or between implementations on one base, is not the files' doing.
        (other.behaviour.status, other.behaviour.exit_code) == (ours.status, ours.exit_code)
        and "" not in (ours.stdout, other.behaviour.stdout)
        and outputs[own].isdisjoint(outputs[base := _base_of(other)])
        and (other.target.implementation == cell.target.implementation or len(outputs[own] | outputs[base]) == 2)
        for other in row
    )


def _base_of(cell: Measurement) -> str:
    marks = (cell.packages.get(name) for name in ("base-files", "setup", "alpine-baselayout"))
    return next(filter(None, marks), cell.target.source)


def named(names: Sequence[str]) -> str:
    distinct = [shortened(name, 80) for name in dict.fromkeys(names)]
    return ", ".join([*distinct[:_MAX_NAMED], *(["…"] if distinct[_MAX_NAMED:] else [])])
