"""Reads a reproducer from the bytes of its file. Every fault is an InputError: `file:line: cause; next step`."""

from collections.abc import Iterable
from dataclasses import replace

from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.reproducers.fitting import fit_cluster
from crossver.domain.reproducers.fitting.draft import FITTED_KEYS
from crossver.domain.reproducers.header.cluster import read_cluster, require_slurm
from crossver.domain.reproducers.header.documented import read_claim
from crossver.domain.reproducers.header.expect import read_expectation, read_selectors
from crossver.domain.reproducers.header.framing import MAX_SCRIPT_BYTES, SplitFile, split
from crossver.domain.reproducers.header.includes import IncludeReader, gather
from crossver.domain.reproducers.header.keys import KEYS
from crossver.domain.reproducers.header.patterns import read_mask
from crossver.domain.reproducers.header.project import read_checks, read_commands, with_checkout
from crossver.domain.reproducers.header.rows import Choices, check_rows, read_choices, read_params, read_template
from crossver.domain.reproducers.header.site import SiteReader, with_site
from crossver.domain.reproducers.header.versions import check_versions
from crossver.domain.reproducers.model import (
    DEFAULT_SETUP_TIMEOUT,
    DEFAULT_TIMEOUT,
    Fitting,
    Include,
    Reproducer,
    Script,
    User,
    composed,
    id_fault,
    link_fault,
)
from crossver.domain.reproducers.shell_calls import calls_slurm
from crossver.domain.targets.model import COREUTILS, SLURM, SUBJECTS, subject_name_fault, subject_of
from crossver.domain.targets.packages import read_header_requirements, read_packages
from crossver.domain.targets.subjects import NameCheck, unchecked
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Document, Value, parse

MAX_TIMEOUT = 3600


def read_reproducer(
    content: bytes,
    *,
    where: str,
    id: str,
    subject: str | None,
    read_includes: IncludeReader,
    read_site: SiteReader | None = None,
    read_checkout: SiteReader | None = None,
    check: NameCheck = unchecked,
    fit: bool | Fitting = True,
) -> Reproducer:
    """Parses and checks a reproducer.

    `where` names the file in messages. `subject` comes from `--on`, and is used only if the header names none.
    `fit` is False for `--no-fit`. A stored fitting may be given instead, to be used in place of today's rules.
    `read_site` and `read_checkout` are needed only if the files are on a disk, where other rules choose those.
    """
    file = split(content, where)
    header = _parse(file, where)
    params = read_params(header["params"])
    script = _script(header, file.body, _subject(header["subject"], subject, file.body, check), params, read_includes)

    def as_included(name: str, site: str) -> Iterable[Include]:
        return read_includes(name)

    site = header["slurm"]["site"].line()
    script = with_checkout(script, header["checkout"], lambda name: (read_checkout or as_included)(name, site))
    script = with_site(script, header, params, read_site or as_included)
    fitting = _fitting(header, file, script, fit)
    if fitting:
        script = _fitted(script, fitting, header.document, params)
    reproducer = Reproducer(
        id=composed(_id(header["name"], id)),
        text=file.text,
        script=script,
        title=header["title"].line().strip(),
        label=read_template(header["label"], params),
        link=_link(header["link"]),
        tags=tuple(tag.line() for tag in header["tags"].distinct()),
        race=header["race"].line().strip(),
        targets=read_selectors(header["targets"], script.subject, check, may_drift=True),
        setup_timeout=header["setup_timeout"].integer(1, MAX_TIMEOUT, DEFAULT_SETUP_TIMEOUT),
        params=params,
        exclude=tuple(read_choices(entry, params) for entry in header["exclude"].entries()),
        masks=tuple(map(read_mask, header["mask"].entries())),
        unordered=header["unordered"].boolean(),
        expectations=tuple(read_expectation(entry, script, params, check) for entry in header["expect"].entries()),
        claims=tuple(read_claim(entry, script, params, check) for entry in header["documented"].entries()),
        fitting=fitting,
    )
    if script.slurm.cgroups and header["vm"].raw is False:
        header["vm"].refuse('"cgroups" needs a virtual machine, but "vm" is false; remove one')
    check_rows(header, reproducer)
    check_versions(header["slurm"]["versions"], reproducer)
    return reproducer


def default_subject(content: bytes) -> str:
    """Returns the subject that a valid file has when no `--on` names one."""
    file = split(content, "")
    return _subject(_parse(file, "")["subject"], None, file.body, unchecked)


def was_left_unfitted(reproducer: Reproducer) -> bool:
    """Tells whether the same text would be given a fitted cluster, although this reproducer has none."""
    if reproducer.fitting or reproducer.script.subject != SLURM:
        return False
    file = split(reproducer.text.encode()[:MAX_SCRIPT_BYTES], reproducer.id)
    return bool(_fitting(_parse(file, reproducer.id), file, reproducer.script, fit=True))


def _parse(file: SplitFile, where: str) -> Value:
    document = Document(
        file.toml,
        where,
        noun="the header",
        keys=KEYS,
        advice_when_full="split the reproducer",
        comment_sign="a second #",
        line_offset=file.opening_line,
    )
    return parse(document)


def _script(header: Value, body: bytes, subject: str, params: Choices, read_includes: IncludeReader) -> Script:
    return Script(
        body=body,
        subject=subject,
        packages=tuple(sorted(read_packages(header["packages"]))),
        conda=read_header_requirements(header["conda"]),
        pypi=read_header_requirements(header["pypi"]),
        build=read_commands(header["build"], without=params),
        setup=read_commands(header["setup"]),
        checks=read_checks(header["checks"]),
        vm=header["vm"].boolean(),
        user=User(header["user"].one_of(list(User), "user", User.TESTER)),
        timeout=header["timeout"].integer(1, MAX_TIMEOUT, DEFAULT_TIMEOUT),
        slurm=read_cluster(header["slurm"], subject, params),
        includes=gather(header["include"], read_includes),
        terminal=header["terminal"].boolean(),
    )


def _fitting(header: Value, file: SplitFile, script: Script, fit: bool | Fitting) -> Fitting | None:
    if header["fit"].boolean():
        require_slurm(header["fit"], script.subject, '"fit"')
    elif file.has_header or script.subject != SLURM:
        return None
    if isinstance(fit, Fitting):
        return fit
    return fit_cluster(script, header) if fit else None


def _fitted(script: Script, fitting: Fitting, document: Document, params: Choices) -> Script:
    """Reads the fitted keys as those of any header, so that the printed header gives the same revision."""
    keys = parse(replace(document, toml=fitting.toml, noun="the fitted header", keys=FITTED_KEYS))
    fitted = _script(keys, script.body, script.subject, params, lambda name: ())
    return replace(script, **{key: getattr(fitted, key) for key in FITTED_KEYS if keys[key]})


def _subject(value: Value, asked: str | None, body: bytes, check: NameCheck) -> str:
    if not value:
        return asked or (SLURM if calls_slurm(body) else COREUTILS)
    name = value.string()
    if subject_of(name) != name:
        value.refuse(f'"{name}" is an implementation; write subject = "{subject_of(name)}" and targets = ["{name}"]')
    if name not in SUBJECTS and (fault := subject_name_fault(name)):
        hint = did_you_mean(name[:100].lower(), SUBJECTS) or '; write "slurm", "coreutils" or one of your own'
        value.refuse(f"the subject {quoted(name)} {fault}{hint}")
    try:
        check(name)
    except InputError as error:
        value.refuse(str(error))
    return name


def _id(name: Value, default: str) -> str:
    if not name:
        return default
    given = name.string()
    chosen = given if "/" in given else f"{default.partition('/')[0]}/{given}"
    if fault := id_fault(chosen):
        name.refuse(f'the name {quoted(given)} {fault}; write one like "epilog-fails" or "site/epilog-fails"')
    return chosen


def _link(value: Value) -> str:
    if fault := link_fault(value.line()):
        value.refuse(fault)
    return value.line()
