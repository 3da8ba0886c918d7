"""The rule about what a cell's virtual machine does otherwise than a real one."""

from collections.abc import Iterator

from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row

_WITH_KVM = "Try it on a host with KVM before you blame the version"
_ENDED_BY_TIMEOUT = 124

_LIMITS_ITS_WORK = Pattern(r"\btimeout +(?:-\S+ +(?:[A-Z\d]+ +(?=\d))?){0,4}[\d.]+[smh]? +(?!(?:env )?sleep\b)\S")
_SAYS_124 = Pattern(rf"\b{_ENDED_BY_TIMEOUT}\b")
_SLURM_GAVE_UP = Pattern(r"Socket timed out on send/recv|Timed out waiting for job step")
_NO_INSTRUCTION = Pattern(r"Illegal instruction|\bSIGILL\b")
_NO_ATTRIBUTES = Pattern(r"(?:setfattr|xattr|attribute).{0,200}Operation not supported", ignore_case=True)
_NOT_SETUID = Pattern(r"\bfusermount3?\b.{0,200}(?:Operation not permitted|Permission denied)")
_NAMES_MEMORY = Pattern(r"--mem\b|SLURM_MEM_PER|(?:Def|Max)MemPer|RealMemory", ignore_case=True)


def differences(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if not cell.has_own_kernel:
        return
    if cell.was_emulated:
        yield from _emulation(cell)
    if _NO_ATTRIBUTES.first_in(cell.output):
        yield (
            "the virtual machine's kernel may have no extended attributes on the tmpfs that holds the cell's files",
            'Try it in a container, or mount another file system in "setup"',
        )
    if _NOT_SETUID.first_in(cell.messages):
        yield "no program of an image is setuid, so only root can mount with FUSE", 'Put user = "root" in the header'
    cluster, jobs = cell.script.slurm, cell.behaviour.jobs or ()
    has_default_memory = cluster.cgroups and not (cluster.memory or cluster.site)
    ran_out = has_default_memory and any(job.state == "OUT_OF_MEMORY" for job in jobs)
    if ran_out and not _NAMES_MEMORY.first_in(f"{cell.all_code}\n{cell.settings}"):
        yield (
            "a job that names no memory gets only its share of the test cluster's small node",
            'Give it --mem, or set "memory" under [slurm] in the header',
        )


def _emulation(cell: Measurement) -> Iterator[tuple[str, str]]:
    ended = cell.behaviour.exit_code == _ENDED_BY_TIMEOUT or _SAYS_124.first_in(cell.output)
    own_limit = ended and _LIMITS_ITS_WORK.first_in(cell.code) and not cell.expects(str(_ENDED_BY_TIMEOUT))
    if own_limit or ((said := _SLURM_GAVE_UP.first_in(cell.output)) and not cell.expects(said)):
        yield "a time limit inside the cell ran out, and emulation made it many times slower", _WITH_KVM
    if _NO_INSTRUCTION.first_in(cell.messages):
        yield "the emulated processor lacks AVX and later instructions", _WITH_KVM
    if "Kill task failed" in cell.behaviour.drain_reasons and "unkillablesteptimeout" not in cell.settings.lower():
        yield (
            "under emulation the cluster may have a longer MessageTimeout, and so wait longer for an unkillable step",
            "Set UnkillableStepTimeout under conf in the header",
        )
