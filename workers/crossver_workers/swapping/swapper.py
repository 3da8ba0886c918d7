"""Measures a blame's trials. Root changes the tools first, so `build`, `setup` and the script all find them changed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from threading import Event

from crossver.domain.blame.calls import Trace
from crossver.domain.blame.findings import Change, Side, Trial
from crossver.domain.errors import SandboxError
from crossver.domain.events import Host
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Reproducer, Script
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Source
from crossver_workers import subjects
from crossver_workers.image_roots import Root
from crossver_workers.images import recipe
from crossver_workers.runner import LocalRunner
from crossver_workers.sandbox.adjusted import AdjustedSandbox
from crossver_workers.sandbox.interface import Capture, File, Sandbox, SandboxSpec
from crossver_workers.subjects.builds import BuildResult, run_build
from crossver_workers.swapping.call_log import LOG_CAP, read_trace

_HOME = "/run/crossver/blame"
_SLOWER_WHEN_TRACED = 4


@dataclass
class LocalSwapper:
    runner: LocalRunner
    reproducer: Reproducer
    params: Params
    sides: Mapping[Side, tuple[Source, Target]]
    stop: Event
    _timed_out: set[Side] = field(default_factory=set)

    @cached_property
    def tools(self) -> Sequence[str]:
        return recipe.coreutils_names()

    @cached_property
    def _prepared(self) -> dict[Side, tuple[Root, Image, BuildResult | None]]:
        return {side: self.runner.prepare(*pair, self.reproducer, self.stop) for side, pair in self.sides.items()}

    def provenance(self, side: Side) -> tuple[Image, Host]:
        return self._prepared[side][1], self.runner.host_for(self.reproducer.script)

    def measure(self, trial: Trial) -> tuple[Observation, Trace]:
        (root, _, built), (_, target) = self._prepared[trial.side], self.sides[trial.side]
        script, seconds = self.reproducer.script, self.reproducer.setup_timeout
        sandbox, logs = self.runner.sandbox_for(script), list[bytes]()
        if trial.change is Change.TRACED and trial.side not in self._timed_out:
            script = replace(script, timeout=script.timeout * _SLOWER_WHEN_TRACED)
            seconds *= _SLOWER_WHEN_TRACED
        if trial.change is not Change.NONE:
            if script.build:
                # The cache holds only what the target's own tools built.
                for_build = self._changed(self.runner.sandbox_for(replace(script, vm=False)), trial, logs)
                built = run_build(for_build, root, script, seconds, self.runner.disk_cap, self.stop)
            # Only a cell with a `setup` starts as root.
            sandbox, script = self._changed(sandbox, trial, logs), replace(script, setup=script.setup or ":")
        observation = subjects.measure(
            sandbox, root, target, script, self.params, setup_timeout=seconds, stop=self.stop, built=built
        )
        if trial.change is Change.NONE and observation.exit_code is None:
            self._timed_out.add(trial.side)
        return observation, read_trace(logs)

    def _changed(self, sandbox: Sandbox, trial: Trial, logs: list[bytes]) -> Sandbox:
        (_, image, _), (other_root, other_image, _) = self._prepared[trial.side], self._prepared[trial.side.other]
        if trial.change is Change.TRACED:
            action, tools, others = "trace", self.tools, tuple[Root, ...]()
        else:
            swap = "link" if image.digest == other_image.digest else "borrow"
            action, tools, others = swap if trial.change is Change.SWAPPED else "keep", [*trial.tools], (other_root,)
        by_path = [tool for tool in tools if _names_path(self.reproducer.script, tool)]
        plan = File(f"{_HOME}/plan", "".join(f"{' '.join(row)}\n" for row in ([action], tools, by_path)).encode())
        own = [
            File(f"{_HOME}/{name}", files(__package__).joinpath(name).read_bytes())
            for name in ("start.sh", "change.pl", "trace.pl")
        ]

        def adjust(spec: SandboxSpec) -> SandboxSpec:
            argv = ("/bin/sh", f"{_HOME}/start.sh", *spec.argv)
            return replace(spec, argv=argv, files=(*spec.files, plan, *own), other_roots=others)

        return _ChangedSandbox(sandbox, adjust, logs)


@dataclass(frozen=True, slots=True)
class _ChangedSandbox(AdjustedSandbox):
    logs: list[bytes]
    """Each run adds its log of calls."""

    def run(self, spec: SandboxSpec, stop: Event) -> Capture:
        # One cap covers the streams and the reports, so it is raised for the log and applied to the streams here.
        most = spec.caps.output
        capture = self.inner.run(replace(self.adjust(spec), caps=replace(spec.caps, output=max(most, LOG_CAP))), stop)
        if "blame.ready" not in capture.reports:
            cause = as_text(capture.stderr[-500:]).strip() or "the sandbox ended first"
            raise SandboxError(f"the tools cannot be swapped or traced: {cause}")
        self.logs.append(capture.reports.get("blame.calls", b""))
        reports = {name: text[:most] for name, text in capture.reports.items()}
        return replace(capture, stdout=capture.stdout[:most], stderr=capture.stderr[:most], reports=reports)


def _names_path(script: Script, tool: str) -> bool:
    """A tracer is a script, which cannot see whether it was called as `ls` or as `/usr/bin/ls`. This is the guess."""
    return bool(re.search(rf"(?m)^[^#\n]*/usr/bin/{re.escape(tool)}(?![\w.-])", as_text(script.body)))
