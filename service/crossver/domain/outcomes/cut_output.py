"""Output past the cap is dropped, and so is not compared.

It does not count through a digest either. No mask can see it, so a time or a pid in it would be a false difference.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import OUTPUT_CAP, Limit, Observation

CAP_IN_WORDS = f"{OUTPUT_CAP >> 20} MiB"

_LONGEST_VALUE = 1000
"""Where the last line is longer than this, only this much of it is taken to be a value that was cut in half."""


def cut_streams(observation: Observation) -> tuple[str, ...]:
    """Names the streams that lost their end. The cap is also hit by a long log, which is never compared."""
    if Limit.OUTPUT not in observation.limits_hit or observation.check_reports is not None:
        return ()
    streams = {"stdout": observation.stdout, "stderr": observation.stderr}
    return tuple(name for name, raw in streams.items() if len(raw) >= OUTPUT_CAP)


def alike_up_to_the_cut(behaviours: Sequence[Behaviour], cuts: Iterable[Collection[str]]) -> bool:
    """Tells whether behaviours differ only in where the cap cut the same streams.

    The cap counts bytes before they are masked. So masked text of another length moves the cut, and the cut may leave
    half of a value that its mask then misses.
    """
    streams, *others = map(set, cuts)
    if not streams or any(other != streams for other in others):
        return False
    return len(set(up_to_the_cut(behaviours, [streams] * len(behaviours)))) == 1


def up_to_the_cut(behaviours: Sequence[Behaviour], cuts: Sequence[Collection[str]]) -> list[Behaviour]:
    """Takes each behaviour's cut streams, and ends them where the shortest has its last whole line."""
    shortened = list(behaviours)
    for name in {name for cut in cuts for name in cut}:
        texts = {place: behaviours[place].streams[name] for place, cut in enumerate(cuts) if name in cut}
        end = min(map(_end_of_whole_text, texts.values()))
        for place in texts:
            shortened[place] = _shortened(shortened[place], name, end)
    return shortened


def _end_of_whole_text(text: str) -> int:
    return max(text.rfind("\n") + 1, len(text) - _LONGEST_VALUE)


def _shortened(behaviour: Behaviour, stream: str, end: int) -> Behaviour:
    if stream == "stdout":
        return replace(behaviour, stdout=behaviour.stdout[:end])
    return replace(behaviour, stderr=behaviour.stderr[:end])
