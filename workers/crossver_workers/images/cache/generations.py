"""A generation is one build of a source, stored as a numbered folder that never changes once it is published."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from crossver.domain.digests import Digest
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image
from crossver.domain.targets.versions import Version
from crossver_workers.image_roots import EngineRoot, Root

MANIFEST = "image.json"
_MAKER = "crossver"


@dataclass(frozen=True, slots=True)
class Built:
    image: Image
    path: Path
    whole: Root
    """This is the image before any target was laid out. Other sources build on it."""
    roots: Mapping[str, Root]
    """The roots are keyed by implementation."""
    version_commands: Mapping[str, str] = field(default_factory=dict)
    """These are the version commands of the user-defined subjects that the image holds."""
    inputs: Digest | None = None
    """This is the fingerprint of the files that the image was built from."""
    base_inputs: tuple[Digest | None, ...] = ()
    """These are the fingerprints of the generations that it was built on, nearest first."""
    token: str = ""
    under: str = ""
    """For a layer, this is the identity of the generation that it was built on."""

    @property
    def identity(self) -> str:
        """Includes a random token, because two builds may share a digest and an emptied folder reuses its numbers."""
        return f"{self.path.parent.name}/{self.path.name}-{self.token}"

    def is_layer_on(self, recipe_folder: Path) -> bool:
        return self.under.startswith(f"{recipe_folder.name}/")

    def root_of(self, target: Target) -> Root:
        if target not in self.image.targets:
            raise LookupError(f"the image of {self.image.source} does not hold {target.selector}")
        return self.roots[target.implementation]

    @property
    def published_at(self) -> datetime:
        return datetime.fromtimestamp((self.path / MANIFEST).stat().st_mtime, UTC)


def folders_in(recipe_folder: Path) -> list[Path]:
    """Returns the folders that are named like generations, newest first."""
    try:
        numbers = [int(name) for name in os.listdir(recipe_folder) if name.isascii() and name.isdecimal()]
    except OSError:
        return []
    return [recipe_folder / str(number) for number in sorted(set(numbers), reverse=True)]


def read(folder: Path) -> Built | None:
    """Returns None if the folder is damaged or is not a generation."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["maker"] != _MAKER or folder.is_symlink():
            return None
        source = manifest["source"]
        targets = tuple(Target(name, Version(version), source) for name, version in manifest["versions"].items())
        return Built(
            Image(
                manifest["digest"],
                source,
                manifest["architecture"],
                targets,
                manifest["packages"],
                manifest.get("layer", False),
            ),
            folder,
            _root(manifest["whole"], folder),
            {target.implementation: _root(manifest["roots"][target.implementation], folder) for target in targets},
            manifest["questions"],
            manifest["inputs"],
            tuple(manifest.get("base_inputs", ())),
            manifest.get("token", ""),
            str(manifest.get("under", "")),
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def all_in(recipe_folder: Path) -> Iterator[Built]:
    """Yields the undamaged generations, newest first."""
    return filter(None, map(read, folders_in(recipe_folder)))


def publish(built: Built, recipe_folder: Path) -> Built:
    """Makes a finished build the newest generation. The caller holds the recipe folder's lock."""
    built = replace(built, token=secrets.token_hex(8))
    image, folder = built.image, built.path
    manifest = {
        "maker": _MAKER,
        "digest": image.digest,
        "source": image.source,
        "architecture": image.architecture,
        "versions": {target.implementation: str(target.version) for target in image.targets},
        "whole": _entry(built.whole, folder),
        "roots": {name: _entry(root, folder) for name, root in built.roots.items()},
        "questions": dict(built.version_commands),
        "inputs": built.inputs,
        "base_inputs": built.base_inputs,
        "token": built.token,
        "under": built.under,
        "layer": image.layer,
        "packages": dict(image.packages),
    }
    with (folder / MANIFEST).open("w", encoding="utf-8") as file:
        json.dump(manifest, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    folder.chmod(0o755)
    number = next((int(newest.name) for newest in folders_in(recipe_folder)), 0) + 1
    place = folder.rename(recipe_folder / str(number))
    roots = {name: _root(_entry(root, folder), place) for name, root in built.roots.items()}
    return replace(built, path=place, whole=_root(_entry(built.whole, folder), place), roots=roots)


def _entry(root: Root, folder: Path) -> dict[str, str]:
    return {"folder": str(root.relative_to(folder))} if isinstance(root, Path) else {"engine": root.id}


def _root(entry: Mapping[str, str], folder: Path) -> Root:
    return folder / entry["folder"] if "folder" in entry else EngineRoot(entry["engine"], folder)
