"""Checks that an imported blob is a valid value of the type that its event expects, or raises an InputError."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, TypeAlias

import msgspec

from crossver.domain.checks.reports import MAX_CHECKS
from crossver.domain.errors import InputError
from crossver.domain.outcomes.masks import DAYS
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.header.framing import MAX_SCRIPT_BYTES
from crossver.domain.reproducers.header.includes import reader_of
from crossver.domain.reproducers.header.site import with_stored_choices
from crossver.domain.reproducers.model import Reproducer, id_fault, placeholder
from crossver.domain.targets.model import SUBJECTS, Target, subject_name_fault
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import Image
from crossver.domain.text.quoting import is_plain, quoted
from crossver.domain.toml.values import MAX_ENTRIES
from crossver.store import blobs, codec

LONGEST_SECONDS = 1e8

_Entries: TypeAlias = Annotated[list[msgspec.Raw], msgspec.Meta(max_length=MAX_ENTRIES)]


class _ReproducerOutline(msgspec.Struct):
    """Limits the number of entries before they are decoded, since one byte can unpack to hundreds."""

    exclude: _Entries = []
    expectations: _Entries = []
    claims: _Entries = []


class _PlanOutline(msgspec.Struct):
    """Checks only the outline of a plan, because nothing reads the plan of an imported run."""

    parts: msgspec.Raw
    sources: msgspec.Raw


def require(truth: object, otherwise: str) -> None:
    if not truth:
        raise InputError(otherwise)


def check_content(content: bytes, kind: type) -> str:
    """Checks a blob of this type. It returns the id if the blob is a reproducer, and "" otherwise."""
    if kind is Reproducer:
        codec.unpack(content, _ReproducerOutline)
        return _check_reproducer(blobs.decode(content, Reproducer))
    if kind is Behaviour:
        behaviour = blobs.decode(content, Behaviour)
        names = [check.name for check in behaviour.checks or ()]
        canonical = behaviour.content == content and names == sorted(set(names))
        require(canonical, "its behaviour is not in the canonical form")
        require(len(names) <= MAX_CHECKS, f"its behaviour has more than {MAX_CHECKS:,} checks")
    elif kind is Observation:
        _check_observation(blobs.decode(content, Observation))
    elif kind is Image:
        blobs.decode(content, Image)
    else:
        codec.unpack(content, _PlanOutline)
    return ""


@lru_cache(maxsize=1024)
def check_target(target: Target) -> None:
    """Checks that the target's selector names it, because links and commands depend on that."""
    selector = parse_selector(target.selector)
    named = selector.source == target.source and re.fullmatch(r"[a-z][a-z0-9_-]*", target.implementation)
    require(named and (target.undeclared or selector.select([target])), f"{quoted(target.selector)} is a bad target")


def _check_observation(observation: Observation) -> None:
    require(observation.status.measured, "its observation has no status")
    require(observation.volatile.get(DAYS) != (), "its observation has a cluster without a clock")
    if timeline := observation.timeline:
        times = timeline.seconds, *(change.seconds for changes in timeline.nodes.values() for change in changes)
        require(all(timeline.nodes.values()), "its timeline has a node without a state")
        require(all(abs(each) < LONGEST_SECONDS for each in times), "its timeline has an impossible time")


def _check_reproducer(reproducer: Reproducer) -> str:
    """Checks that the header is valid and agrees with the rest of the blob, since it may be run here."""
    script = reproducer.script
    require(not id_fault(reproducer.id), f"{quoted(reproducer.id)} cannot be a reproducer's id")
    require(script.subject in SUBJECTS or not subject_name_fault(script.subject), "its reproducer has no subject")
    if reason := reproducer.redacted:
        plain = is_plain(reason) and reproducer == placeholder(reproducer.id, script.subject, reason)
        require(plain, f"{reproducer.id} is redacted, but holds more than its reason")
        return reproducer.id
    read = read_reproducer(
        # Bytes that are not UTF-8 are spelled out in the text, which may so outgrow its file.
        reproducer.text.encode()[:MAX_SCRIPT_BYTES],
        where=reproducer.id,
        id=reproducer.id,
        subject=script.subject,
        read_includes=reader_of(script.includes, reproducer.id),
        # The release that stored it may have fitted it by other rules, or not at all.
        fit=reproducer.fitting or False,
    )
    same = replace(read, id=reproducer.id, title=read.title or reproducer.title, text=reproducer.text)
    agrees = replace(same, script=replace(with_stored_choices(read.script, script), body=script.body)) == reproducer
    require(agrees and (read.title or is_plain(same.title)), f"the header of {reproducer.id} contradicts its blob")
    require(not read.fitting or is_plain(read.fitting.summary), f"the fitting of {reproducer.id} cannot be printed")
    return reproducer.id
