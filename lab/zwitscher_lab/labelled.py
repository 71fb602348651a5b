"""Folders of recordings or photos, with a folder inside for each species."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.species import Species
from zwitscher.tables import Row
from zwitscher.taxonomy import birds, canonical, known_species
from zwitscher_lab.manifest import person, read_table

SPECIES_FOLDER = "species"
NOTHING_FOLDERS = ("noise", "empty")
UNLABELLED_FOLDERS = ("soundscapes",)
MANIFEST = "manifest.csv"
# What systems leave among users' files: thumbnails, and the litter of a Mac's archives.
HIDDEN = (".", "@eaDir", "__MACOSX")
MOST_FAULTS_SHOWN = 50


@dataclass(frozen=True)
class Example:
    path: Path
    species: Species | None
    """None if it holds no bird, or is unlabelled."""
    group: str
    """What must stay on one side of a split: its recordist or photographer, or else itself."""
    licence: str = ""
    credit: str = ""
    origin: str = ""
    secondary: tuple[Species, ...] = ()
    unlabelled: bool = False


def read_examples(folders: Sequence[Path], suffixes: Collection[str]) -> list[Example]:
    """Every misspelt species, empty class and missing file is named in one go."""
    faults: list[str] = []
    examples = [each for folder in folders for each in _Reader(suffixes, faults).read(folder)]
    refuse(faults)
    return list({example.path.resolve(): example for example in examples}.values())


def check_readable(examples: Iterable[Example], read: Callable[[Example], object]) -> None:
    faults = []
    for example in examples:
        try:
            read(example)
        except ZwitscherError as error:
            faults.append(f"{example.path}: {error}")
    refuse(faults)


def refuse(faults: Sequence[str]) -> None:
    if faults:
        more = len(faults) - MOST_FAULTS_SHOWN
        shown = [*faults[:MOST_FAULTS_SHOWN], *[f"and {more} more"] * (more > 0)]
        raise ZwitscherError("\n  ".join(["Nothing was trained. Mend these first:", *shown]))


def label_of(species: Species) -> str:
    """As a label file spells it."""
    return f"{species.scientific_name}_{species.common_name}"


class _Reader:
    def __init__(self, suffixes: Collection[str], faults: list[str]) -> None:
        self._suffixes = suffixes
        self._faults = faults
        self._manifests: dict[Path, dict[Path, Row]] = {}

    def read(self, root: Path) -> Iterator[Example]:
        if not root.is_dir():
            self._faults.append(f"{root} is not a folder.")
            return
        inside = {each.name.lower(): each for each in _subfolders(root)}
        for name in (*NOTHING_FOLDERS, *UNLABELLED_FOLDERS):
            if folder := inside.pop(name, None):
                rows = self._manifest(folder) or self._manifest(root)
                for path in self._files(folder):
                    yield _example(path, None, rows.get(path, {}), name in UNLABELLED_FOLDERS)
        parent = inside.get(SPECIES_FOLDER, root)
        classes = list(inside.values()) if parent == root else _subfolders(parent)
        if not classes:
            self._faults.append(f"{parent} has no folder for any species.")
        rows = self._manifest(parent) or self._manifest(root)
        for folder in classes:
            species, files = self._species(folder), self._files(folder)
            if species and not files:
                self._faults.append(f"{folder} holds no file to learn from.")
            yield from (_example(path, species, rows.get(path, {})) for path in files)

    def _species(self, folder: Path) -> Species | None:
        if species := known_species(folder.name):
            return species
        advice = _suggestion(folder.name)
        if not advice and (species := canonical(folder.name)):  # too new or rare for the tables
            return species
        self._faults.append(f"{folder}: {folder.name!r} is not a species of bird.{advice}")
        return None

    def _manifest(self, folder: Path) -> dict[Path, Row]:
        if folder not in self._manifests and (path := folder / MANIFEST).exists():
            rows = read_table(path, ["file"])
            self._manifests[folder] = {folder / row["file"].replace("\\", "/"): row for row in rows}
            self._check(folder)
        return self._manifests.get(folder, {})

    def _check(self, folder: Path) -> None:
        rows = self._manifests[folder]
        # A row may outlive a file that was deleted. But if a file lacks its row, the name may be a
        # slip, which would silently drop that file's licence and recordist.
        all_listed = all(file in rows for file in self._files(folder))
        for file, row in rows.items():
            if not all_listed and not file.exists():
                self._faults.append(f"{row.path} lists {file}, which is not there.")
            for name in _secondary_names(row):
                if not known_species(name) and (advice := _suggestion(name)):
                    self._faults.append(str(row.fault(f"{name!r} is unknown.{advice}")))

    def _files(self, folder: Path) -> list[Path]:
        return sorted(
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in self._suffixes
            and not any(part.startswith(HIDDEN) for part in path.relative_to(folder).parts)
            and not path.is_dir()
        )


@cache
def _suggestion(name: str) -> str:
    names = {each.casefold(): each for bird in birds() for each in bird}
    near = get_close_matches(name.replace("_", " ").casefold(), names, n=1, cutoff=0.8)
    return f" Did you mean {names[near[0]]}?" if near else ""


def _secondary_names(row: Mapping[str, str]) -> list[str]:
    return [name.strip() for name in re.split("[;,|]", row.get("secondary", "")) if name.strip()]


def _subfolders(folder: Path) -> list[Path]:
    shown = (each for each in folder.iterdir() if not each.name.startswith(HIDDEN))
    return sorted(filter(Path.is_dir, shown))


def _example(
    path: Path, species: Species | None, row: Mapping[str, str], unlabelled: bool = False
) -> Example:
    credit = row.get("credit", "")
    group = row.get("group") or row.get("source_recording") or (species and person(credit))
    secondary = map(canonical, _secondary_names(row))
    return Example(
        path=path,
        species=species,
        group=group or f"{path.parent.name}/{path.name}",
        licence=row.get("licence", ""),
        credit=credit,
        origin=row.get("origin") or row.get("xc_number") or row.get("source_repository", ""),
        secondary=tuple(each for each in secondary if each and each != species),
        unlabelled=unlabelled,
    )
