"""Lays out a coreutils target's root.

Each coreutils name runs the target's own tool, from both /bin and /usr/bin, or is not on PATH at all.
"""

from dataclasses import replace

from crossver_workers.images.backends.builder import Tree
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps
from crossver_workers.images.inspection.coreutils import Installation, Survey, home_of

_ELSEWHERE = {
    "gnu": ("/usr/libexec/coreutils",),
    "uutils": ("/usr/lib/cargo/bin/coreutils", "/usr/libexec/rust-coreutils", "/usr/libexec/uutils-coreutils"),
}
"""Distributions keep parts of an implementation in these folders, outside PATH."""


def lay_out(whole: Tree, own: Installation, survey: Survey, environment: Environment, steps: Steps) -> Tree:
    with steps.logged() as on_line:
        tree = whole.branch(own.implementation, on_line)
    if (text := _environment(own, survey, environment).text) != environment.text:
        steps.run_script(tree, "shell/environment.sh", [text])
    links = _links(own, survey)
    pairs = [word for place, tool in sorted(links.items()) for word in (tool, place)]
    steps.run_script(tree, "recipe/coreutils.sh", [*pairs, "--", *sorted(_foreign_paths(own, survey) - links.keys())])
    return tree


def _links(own: Installation, survey: Survey) -> dict[str, str]:
    """Maps each link's path to its tool.

    The projects install links too, and a wrapper would change argv[0] and so the messages.
    """
    # Without a merged /usr, a tool is in only one of these. That depends on the distribution, and is not a finding.
    places = {(survey.folders[folder], name) for folder in ("/usr/bin", "/bin") for name in own.tools}
    places |= {
        (program.folder, program.name)
        for program in survey.programs
        if program.name in own.tools and home_of(program.folder) in ("", own.home)
    }
    links = {f"{folder}/{name}": own.tools[name] for folder, name in places}
    return {place: tool for place, tool in links.items() if place not in own.tools.values()}


def _foreign_paths(own: Installation, survey: Survey) -> set[str]:
    named = {program.path for program in survey.programs if program.name in survey.names}
    others = {path for each in survey.installations if not each.files & survey.needed for path in each.files}
    folders = {path for name, paths in _ELSEWHERE.items() if name != own.implementation for path in paths}
    return (named | others | folders) - own.files - survey.needed


def _environment(own: Installation, survey: Survey, environment: Environment) -> Environment:
    """Takes the target's prefix off the front of PATH, so that a script's output does not reveal the prefix."""
    prefix = next((p for p in environment.prefixes if home_of(survey.folders.get(f"{p}/bin", "/")) == own.home), None)
    if prefix is None:
        return environment
    tools = [program.folder for program in survey.programs if program.name in survey.names]
    folders = {given: real for given in (f"{prefix}/bin", f"{prefix}/sbin") if (real := survey.folders.get(given))}
    with_more = tuple(given for given, real in folders.items() if survey.entries[real] > tools.count(real))
    return replace(environment, prefixes=tuple(p for p in environment.prefixes if p != prefix), last=with_more)
