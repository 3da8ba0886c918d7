"""The search for the commit at which a behaviour first differs from that of an older commit."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Protocol, TypeAlias

from crossver.domain.errors import InputError
from crossver.domain.text.quoting import quoted

MAX_SKIPS_IN_A_ROW = 10
"""The search gives up after this many, because on a full disk it would otherwise try every commit."""


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    subject: str
    parents: tuple[str, ...]

    @property
    def short(self) -> str:
        return self.id[:12]


class History(Protocol):
    """What the search asks of a repository. It is an interface, since the domain cannot run git."""

    def commit_of(self, ref: str) -> str: ...

    def described(self, commit: str) -> Commit: ...

    def between(self, old: str, new: str) -> Sequence[Commit]:
        """Returns the commits that `new` has and `old` lacks. Parents come first, and each branch is kept together."""

    def halving(self, olds: tuple[str, ...], new: str, *, descendants_only: bool) -> Sequence[str]:
        """Returns the commits that `new` has and all of `olds` lack, starting with those that best halve them."""

    def merge_base(self, one: str, other: str) -> str | None: ...


Trial: TypeAlias = Callable[[Commit, int], Hashable | None]
"""Returns a commit's behaviour, or None to skip it. It is also told about how many trials will follow."""


@dataclass(frozen=True, slots=True)
class Range:
    old: Commit
    new: Commit
    base: Commit
    """This is the newest commit that both ends have. It is `old`, unless that is on another branch."""


class Conclusion(StrEnum):
    FOUND = "found"
    HIDDEN = "hidden"
    """Skipped commits leave several candidates."""
    ALIKE = "alike"
    ON_OLD_BRANCH = "on-old-branch"
    """The base already differs from the old end."""
    NOT_MEASURED = "not-measured"
    """An end or the base gave no behaviour."""


@dataclass(frozen=True, slots=True)
class Finding:
    conclusion: Conclusion
    sides: tuple[Commit, Commit] | None = None
    """These are the two measured commits that show the conclusion, the older one first."""
    candidates: Sequence[Commit] = ()
    merges_alike: bool = False
    """This is true if the commit found is a merge, and all its parents were seen to behave as the old end does."""
    next_range: str | None = None
    """This range holds a change that is still to be found."""


def read_range(history: History, text: str, default_new: str) -> Range:
    """Reads `OLD..NEW`. Raises what `commit_of` does for an unknown ref."""
    first, dots, last = text.partition("..")
    if not (first and dots) or last.startswith(".") or ".." in last:
        raise InputError(f"{quoted(text)} is not a range of commits; write OLD..NEW with two dots, as in v1.0..main")
    old, new = history.commit_of(first), history.commit_of(last or default_new)
    if old == new:
        raise InputError(f"both ends of {quoted(text)} are the commit {old[:12]}; start from an older one")
    if not (base := history.merge_base(old, new)):
        raise InputError(f"the ends of {quoted(text)} share no history; if the clone is shallow, fetch the rest of it")
    if base == new:
        swapped = f"{last or new[:12]}..{first}"
        raise InputError(f"{quoted(text)} starts with its newer end; write {quoted(swapped)}")
    return Range(*map(history.described, (old, new, base)))


def search(history: History, ends: Range, trial: Trial, failed_before: Collection[str] = ()) -> Finding:
    """Tries a commit in `failed_before` only if the answer depends on it, since the fault may have been the machine's.

    The same behaviours always lead to the same trials, so a search resumes by starting again.
    """
    return _Search(history, ends, trial, failed_before).finding()


class _Search:
    def __init__(self, history: History, ends: Range, trial: Trial, failed_before: Collection[str]) -> None:
        self._history, self._ends, self._trial = history, ends, trial
        self._commits = {commit.id: commit for commit in (ends.base, *history.between(ends.base.id, ends.new.id))}
        self._to_avoid = set(failed_before)
        self._avoided: set[str] = set()
        self._seen: dict[str, Hashable | None] = {}
        self._skips_in_a_row = 0

    def finding(self) -> Finding:
        old, new, base = self._ends.old, self._ends.new, self._ends.base
        steps = _steps(len(self._commits) - 1)
        if self._try(old, steps + 1) is None or self._try(new, steps) is None:
            return Finding(Conclusion.NOT_MEASURED)
        if self._is_old(new.id):
            return Finding(Conclusion.ALIKE, (old, new))
        if self._try(base, steps) is None:
            return Finding(Conclusion.NOT_MEASURED)
        if not self._is_old(base.id):
            return Finding(Conclusion.ON_OLD_BRANCH, (base, old), next_range=f"{base.short}..{old.short}")
        before, candidates = self._narrow(descendants_only=False)
        if self._skips_in_a_row < MAX_SKIPS_IN_A_ROW and not self._starts_as_old(candidates):
            # A branch may differ only because it left before the old behaviour came. Its first commit is then not to
            # blame. Along one line of descent, the search always ends at a parent and a child that differ.
            before, candidates = self._narrow(descendants_only=True)
        return self._concluded(before, candidates)

    def _narrow(self, *, descendants_only: bool) -> tuple[str, list[Commit]]:
        """Returns the last commit that had the old behaviour, and the candidates. The last of those differs."""
        olds: tuple[str, ...] = (self._ends.base.id,)
        new = self._ends.new.id
        while True:
            best_first = self._history.halving(olds, new, descendants_only=descendants_only)
            left = set(best_first)
            in_order = [id for id in self._commits if id in left]
            if not (chosen := self._choose(best_first, in_order)):
                return olds[-1], [self._commits[id] for id in in_order]
            if self._try(self._commits[chosen], _steps(len(left)) - 1) is None:
                continue
            if self._is_old(chosen):
                olds = (chosen,) if descendants_only else (*olds, chosen)
            else:
                new = chosen

    def _choose(self, best_first: Sequence[str], in_order: Sequence[str]) -> str | None:
        *unknown, new = in_order
        while self._skips_in_a_row < MAX_SKIPS_IN_A_ROW:
            skipped = {id for id in unknown if id in self._avoided or self._seen.get(id, True) is None}
            if len(skipped) == len(unknown):
                if not skipped & self._avoided:
                    return None
                self._to_avoid -= skipped
                self._avoided -= skipped
                continue
            if len(skipped) > 1:
                chosen = _away_from(skipped, unknown)
            else:
                chosen = next(id for id in best_first if id != new and id not in skipped)
            if chosen not in self._to_avoid:
                return chosen
            self._avoided.add(chosen)
        return None

    def _starts_as_old(self, candidates: Sequence[Commit]) -> bool:
        """Tries the candidates' parents. So far, some were only taken to be old because a descendant is."""
        base, parents = self._ends.base.id, _parents_of(candidates)
        for id in parents:
            if self._try(self._described(id), 0) is None:
                if self._history.merge_base(base, id) != base:
                    return False
            elif not self._is_old(id):
                return False
        return bool(parents)

    def _concluded(self, last_old: str, candidates: Sequence[Commit]) -> Finding:
        after, new, parents = candidates[-1], self._ends.new, _parents_of(candidates)
        before = self._described(next(filter(self._is_old, parents), last_old))
        further = f"{after.short}..{new.short}" if self._seen[after.id] != self._seen[new.id] else None
        if candidates[1:]:
            return Finding(Conclusion.HIDDEN, (before, after), candidates, next_range=further)
        merges_alike = len(parents) > 1 and all(map(self._is_old, parents))
        return Finding(Conclusion.FOUND, (before, after), candidates, merges_alike, further)

    def _try(self, commit: Commit, steps_left: int) -> Hashable | None:
        if commit.id not in self._seen:
            self._seen[commit.id] = self._trial(commit, steps_left)
            self._skips_in_a_row = self._skips_in_a_row + 1 if self._seen[commit.id] is None else 0
        return self._seen[commit.id]

    def _is_old(self, id: str) -> bool:
        return self._seen.get(id) == self._seen[self._ends.old.id]

    def _described(self, id: str) -> Commit:
        return self._commits.get(id) or self._history.described(id)


def _away_from(skipped: Collection[str], in_order: Sequence[str]) -> str:
    """Returns the middle of the most promising stretch without a skipped commit.

    Each skip makes it likelier that all those between the skipped commits are broken too, so it halves their promise.
    """
    stretches = [list(same) for is_skipped, same in groupby(in_order, key=skipped.__contains__) if not is_skipped]

    def promise(stretch: Sequence[str]) -> int:
        is_outer = stretch[0] == in_order[0] or stretch[-1] == in_order[-1]
        return len(stretch) << (len(skipped) if is_outer else 0)

    best = max(stretches, key=promise)
    return best[len(best) // 2]


def _parents_of(commits: Sequence[Commit]) -> list[str]:
    own = {commit.id for commit in commits}
    return list(dict.fromkeys(parent for commit in commits for parent in commit.parents if parent not in own))


def _steps(candidates: int) -> int:
    return (candidates - 1).bit_length()
