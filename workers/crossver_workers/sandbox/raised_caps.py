"""Reads CROSSVER_CAPS, with which a machine's operator gives every cell more room."""

import re
from dataclasses import dataclass, replace

from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.text.quoting import quoted
from crossver_workers.sandbox.adjusted import AdjustedSandbox
from crossver_workers.sandbox.interface import MIB, Caps, Sandbox, SandboxSpec

_USUAL = Caps()
_MOST = {"memory": 1 << 40, "processes": 1_000_000, "disk": 1 << 40}
_UNITS = {"M": MIB, "G": MIB << 10, "T": MIB << 20}
_EXAMPLE = "as in memory=4G,processes=2048,disk=2G"


@dataclass(frozen=True, slots=True)
class RaisedCaps:
    caps: Caps = _USUAL

    def __str__(self) -> str:
        raised = {name: value for name in _MOST if (value := getattr(self.caps, name)) != getattr(_USUAL, name)}
        return ",".join(f"{name}={_shown(name, value)}" for name, value in raised.items())

    def applied_to(self, sandbox: Sandbox) -> Sandbox:
        return sandbox if self.caps == _USUAL else AdjustedSandbox(sandbox, self._raise)

    def _raise(self, spec: SandboxSpec) -> SandboxSpec:
        """What a spec asks for beyond the usual, as for a cluster's daemons, comes on top."""
        raised = {name: getattr(spec.caps, name) + getattr(self.caps, name) - getattr(_USUAL, name) for name in _MOST}
        return replace(spec, caps=replace(spec.caps, **raised))


def read_caps(text: str) -> RaisedCaps:
    values: dict[str, int] = {}
    for item in re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", re.sub(r"(?i)(?<=\d) (?=[MGT]i?B?\b)", "", text))):
        name, _, amount = item.lower().partition("=")
        if name not in _MOST:
            hint = did_you_mean(name[:100], _MOST) or f"; name memory, processes or disk, {_EXAMPLE}"
            raise InputError(f"CROSSVER_CAPS has no cap {quoted(name)}{hint}")
        if name in values:
            raise InputError(f"CROSSVER_CAPS sets {name} twice; remove one")
        values[name] = _amount(name, amount)
    return RaisedCaps(Caps(**values))


def _amount(name: str, text: str) -> int:
    form = r"([0-9]{1,12})()" if name == "processes" else r"([0-9]{1,12}(?:\.[0-9]{1,6})?)([MGT])(?:I?B)?"
    if not (found := re.fullmatch(form, text.upper())):
        wanted = "a whole number" if name == "processes" else "a size with its unit"
        raise InputError(f"CROSSVER_CAPS sets {name} to {quoted(text)}; write {wanted}, {_EXAMPLE}")
    value = int(float(found[1]) * _UNITS[found[2]]) // MIB * MIB if found[2] else int(found[1])
    if not (usual := getattr(_USUAL, name)) <= value <= _MOST[name]:
        bounds = f"from {_shown(name, usual)}, the usual cap, to {_shown(name, _MOST[name])}"
        raise InputError(f"CROSSVER_CAPS sets {name} to {quoted(text)}; write a value {bounds}")
    return value


def _shown(name: str, value: int) -> str:
    if name == "processes":
        return str(value)
    return next(f"{value // size}{unit}" for unit, size in reversed(_UNITS.items()) if value % size == 0)
