"""Git repositories with histories of any shape, which one git process writes."""

import subprocess


def line(names, start=None):
    """Maps each name to its parents, so that each commit follows the one before it."""
    names = list(names)
    return {name: [parent] if parent else [] for parent, name in zip([start, *names], names, strict=False)}


def numbered(prefix, first, last):
    return [f"{prefix}{number}" for number in range(first, last + 1)]


def with_a_merge(fork=20, side=12, merge=36):
    """Returns 64 commits: m0, m1 and so on, and a branch s1, s2 and so on that leaves at one and joins at another."""
    parents = line(numbered("m", 0, merge - 1)) | line(numbered("s", 1, side), f"m{fork}")
    parents |= line(numbered("m", merge, 63 - side), f"m{merge - 1}")
    parents[f"m{merge}"].append(f"s{side}")
    return parents


def descendants(parents, *names):
    """Returns these commits, and all that come from one of them."""
    found = set(names)
    for name, own in parents.items():
        if found.intersection(own):
            found.add(name)
    return found


def write_history(folder, parents, files_of=lambda name: {}, subjects=None):
    """Tags each commit with its name, which is also its subject unless `subjects` has another. The last is HEAD."""

    def data(text):
        return f"data {len(text.encode())}\n{text}\n"

    marks, stream = {name: f":{number}" for number, name in enumerate(parents, 1)}, ""
    for number, (name, own) in enumerate(parents.items()):
        stream += f"commit refs/tags/{name}\nmark {marks[name]}\n"
        stream += f"committer T <t@example.org> {1_700_000_000 + number} +0000\n"
        stream += data((subjects or {}).get(name, name))
        stream += "".join(f"{'merge' if place else 'from'} {marks[each]}\n" for place, each in enumerate(own))
        stream += "".join(f"M 644 inline {path}\n{data(text)}" for path, text in files_of(name).items())
    stream += f"reset refs/heads/main\nfrom :{len(parents)}\n"
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream.encode(), check=True)
    return folder
