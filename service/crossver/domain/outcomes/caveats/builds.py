"""The rules about how the subject was built and packaged, which another build of the same version may do otherwise."""

import re
from collections.abc import Iterator, Mapping

from crossver.domain.outcomes.caveats.image import not_found
from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.compiled import is_compiled, lacks
from crossver.domain.targets.model import Target

_OTHER_BUILD = 'Add a build that has it with "crossver targets add"'

_OPTIONAL_PLUGINS = {
    "auth/jwt": "slurm-wlm-jwt-plugin",
    "jobcomp/elasticsearch": "slurm-wlm-elasticsearch-plugin",
    "jobcomp/mysql": "slurm-wlm-mysql-plugin",
    "acct_gather_profile/hdf5": "slurm-wlm-hdf5-plugin",
    "acct_gather_profile/influxdb": "slurm-wlm-influxdb-plugin",
    "acct_gather_energy/ipmi": "slurm-wlm-ipmi-plugins",
    "acct_gather_energy/xcc": "slurm-wlm-ipmi-plugins",
    "ext_sensors/rrd": "slurm-wlm-rrd-plugin",
    "gpu/rsmi": "slurm-wlm-rsmi-plugin",
    **dict.fromkeys(("gpu/nvml", "mpi/pmix", "acct_gather_interconnect/ofed", "jobcomp/kafka", "switch/hpe_slingshot")),
}
"""Slurm builds these only if it finds some library. Each has the Debian package that holds it, if there is one.

A plugin that is not listed is missing because the version does not have it.
"""
_PLUGIN_FAILED = Pattern(r"(?:annot create (?:\w+ )?context|find the specified plugin name) for (\w+/[a-z\d_]+)")
_LUA_MISSING = Pattern(r"find the specified plugin name for (\w+/lua)")
_LISTS_MPI = Pattern(r"--mpi[= ]list")

_PARTS = {
    "munge": ("munge", Pattern(r"munge|AuthType|CredType")),
    "accounting": ("slurmdbd's database plugin", Pattern(r"slurmdbd")),
    "json": ("JSON", Pattern(r"--json\b")),
    "lua": ("Lua", Pattern(r"=\s*lua\b")),
    "rest": ("slurmrestd or JWT", Pattern(r"slurmrestd|scontrol token")),
}
"""These are the parts that a build may be recorded to lack. Each has its name, and a sign that a script uses it."""
_ABOUT_HARDWARE = Pattern(r"cpu|core|socket|thread|slurmd -C|show node", ignore_case=True)
_REPLAYED = Pattern(r"_verify_signature: failed decode|Replayed credential")
_REBUILD = 'Build it with "crossver targets add --tree" on the default base'

_OMITTED_TOOLS = {
    "gnu": ("arch", "hostname", "kill", "uptime", "more"),
    "uutils": ("factor", "stdbuf", "stty"),
    "busybox": (
        *("base64", "chcon", "cksum", "comm", "install", "nice", "nohup", "printenv", "runcon", "split", "sum"),
        *("users", "sha3sum", "base32", "tsort"),
    ),
}
"""A build may leave these out, although the implementation has them or a machine gets them from another package."""
_RECENT_TOOLS = ("base32", "tsort")

_USES_ACLS = Pattern(r"\b(?:[sg]etfacl|[sg]etfattr|[sg]etcap|l?[sg]etxattr)\b|--preserve=\S{0,40}xattr")
_HANDLES_ACLS = Pattern(r"\b(?:cp|mv|install|ls|vdir)\b")
_BUILD_PACKAGES = {
    "gnu": ("conda:coreutils", "gnu-coreutils", "coreutils"),
    "uutils": ("conda:uutils-coreutils", "rust-coreutils"),
    "busybox": ("busybox",),
    "slurm": ("conda:slurm", "slurmctld", "slurm-smd", "slurm"),
}
INCOMPLETE = "built without ACL and xattr support"

_COMPILER_ERROR = Pattern(
    r"^\S{1,300}:\d+:\d+: error: (.+)",
    r"^(?:cc1\w*|g?cc|g\+\+): error: (.+)",
    r"\bld: .{0,300}(multiple definition of .{1,100}?')",
)
_ABOUT_SLURMS_HEADER = Pattern(
    r"['‘](?:struct )?(?:E?SPANK_|E?SLURM|S_[A-Z]+_|spank_|slurm(?:db)?_|job_(?:desc|info))\w*['’]"
    r".{0,40}(?:undeclared|not declared|has no member|does not name)",
    r"(?:declaration of function|arguments to function|unknown type name) ['‘][^'’]{0,80}?\b(?:spank|slurm(?:db)?)_",
)
_DEPENDS_ON_THE_COMPILER = Pattern(r"\[-W|-std=|multiple definition|['‘](?:bool|true|false)['’]|too many arguments")


def slurm_plugins(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if "can not load PMIx library" in cell.output:
        yield "the image has no PMIx library for Slurm's mpi/pmix", 'Put packages = ["libpmix-dev"] in the header'
    for plugin in dict.fromkeys(re.sub(r"_v\d$", "", name) for name in _PLUGIN_FAILED.all_in(cell.output)):
        package = _OPTIONAL_PLUGINS.get(plugin)
        optional = plugin in _OPTIONAL_PLUGINS or plugin in _LUA_MISSING.all_in(cell.output)
        # A plugin that was found and then failed, for want of a key for example, is not missing.
        if not optional or package in cell.packages or f"load specified plugin name for {plugin}" in cell.output:
            continue
        if package and "slurm-wlm-basic-plugins" in cell.packages:
            yield f"the image lacks Slurm's plugin {plugin}", f'Put packages = ["{package}"] in the header'
        else:
            yield f"this build lacks the optional plugin {plugin}: it leaves it out, or is older than it", _OTHER_BUILD
    if _LISTS_MPI.first_in(cell.code) and "pmi2" in cell.output and "pmix" not in cell.output:
        yield "this build of Slurm was made without PMIx", _OTHER_BUILD


def missing_parts(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    cluster, asked = cell.script.slurm, f"{cell.code}\n{cell.settings}"
    in_header = {"accounting": cluster.accounting, "rest": cluster.rest, "lua": cluster.job_submit}
    if cluster.nodes > 1 and _REPLAYED.first_in(cell.messages):
        yield "a cell's nodes share one munged, which only a build with --enable-multiple-slurmd allows", _REBUILD
    for part in lacks(cell.target, cell.packages):
        if part == "hwloc" and (cell.went_wrong or _ABOUT_HARDWARE.first_in(asked)):
            yield "this build of Slurm lacks hwloc, so it sees this machine's CPUs and not the cell's", _REBUILD
        elif part in _PARTS and (in_header.get(part) or _PARTS[part][1].first_in(asked)):
            yield f"this build of Slurm lacks {_PARTS[part][0]}: it left that out, or is older than it", _REBUILD


def omitted_tools(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    missing = {path.rpartition("/")[2] for path in not_found(cell)}
    if cell.behaviour.exit_code == 127 and not missing:
        # The script has checked for the tool, and has said in its own words that it is missing.
        missing = set(cell.output.strip().rpartition("\n")[2].split()[-1:])
    name = cell.target.implementation
    for tool in (tool for tool in _OMITTED_TOOLS.get(name, ()) if tool in missing):
        if tool in _RECENT_TOOLS:
            yield f"this build of {name} has no {tool}: it leaves the applet out, or is older than it", _OTHER_BUILD
        else:
            yield f"this build of {name} leaves out {tool}, which another build may have", _OTHER_BUILD


def is_incomplete(target: Target, packages: Mapping[str, str]) -> bool:
    """Tells whether the target is a GNU coreutils without the libraries for ACLs and attributes."""
    if target.implementation != "gnu" or is_compiled(target, packages):
        return bool({"acl", "xattr"}.intersection(lacks(target, packages)))
    return "conda:coreutils" in packages and "conda:libacl" not in packages


def describe_build(target: Target, packages: Mapping[str, str]) -> str:
    """Names a target's build, as in "the package coreutils 9.7-3, from the source trixie"."""
    without = f", {INCOMPLETE}" if is_incomplete(target, packages) else ""
    if is_compiled(target, packages):
        return f"compiled from the code of the source {target.source}{without}"
    for name in _BUILD_PACKAGES.get(target.implementation, (target.implementation,)):
        # The source may have put its own build in front of the package's.
        if str(target.version) in packages.get(name, ""):
            package = name.replace("conda:", "conda-forge's ") if ":" in name else f"the package {name}"
            return f"{package} {packages[name]}, from the source {target.source}{without}"
    return f"the build of the source {target.source}"


def acl_support(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if not (is_incomplete(cell.target, cell.packages) and _HANDLES_ACLS.first_in(cell.code)):
        return
    if not _USES_ACLS.first_in(f"{cell.code}\n{cell.script.setup}"):
        return
    complete = [
        each for each in row if each.target.implementation == "gnu" and not is_incomplete(each.target, each.packages)
    ]
    below = [each for each in complete if each.target < cell.target]
    nearest = [*below[-1:], *complete[len(below) :][:1]]
    # If the complete builds on both sides do the same, the missing support made no difference.
    if not nearest or any(each.behaviour != cell.behaviour for each in nearest):
        whose = "a" if is_compiled(cell.target, cell.packages) else "conda-forge's"
        yield f"this is {whose} GNU coreutils, {INCOMPLETE}", "Go by a distribution's build, such as Debian's"


def compiler(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if not (errors := _COMPILER_ERROR.all_in(cell.output)) or not (own := _compiler_of(cell)):
        return
    others = [each for each in row if _compiler_of(each) not in ("", own)]
    compiled = [each for each in row if _compiled(each)]
    # What Slurm's header no longer declares fails with any compiler. But if another compiler only warned of the same
    # line, the header is the same in both images.
    warned = "\n".join(f"{each.output}\n{each.logs.errors}" for each in compiled)
    if any(_ABOUT_SLURMS_HEADER.first_in(error) and re.split(r"[;\[]", error)[0] not in warned for error in errors):
        return
    if any(_compiler_of(each) == own for each in compiled):
        return
    remedy = "Fix the code, or give the compiler a -std= or -Wno-error= option"
    if accepting := dict.fromkeys(filter(None, map(_compiler_of, compiled))):
        yield f"this image's compiler is {own}, and the code compiled with {', '.join(accepting)}", remedy
    elif not others and _DEPENDS_ON_THE_COMPILER.first_in("\n".join(errors)):
        yield f"this image's compiler is {own}, and another may accept the code", remedy


def _compiled(cell: Measurement) -> bool:
    return cell.behaviour.status is not Status.SETUP_FAILED and not _COMPILER_ERROR.first_in(cell.output)


def _compiler_of(cell: Measurement) -> str:
    package, name = ("clang", "Clang") if "clang" in cell.all_code else ("gcc", "GCC")
    major = re.match(r"(?:\d+:)?(\d+)", cell.packages.get(package, ""))
    return f"{name} {major[1]}" if major else ""
