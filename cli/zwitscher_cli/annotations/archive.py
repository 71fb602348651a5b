"""Annotations and recordings put together: what called in each file, and whether that is all."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.species import Species
from zwitscher.tables import NoHeaderError, Row, read_table
from zwitscher_cli.annotations.folder import AudioFolder
from zwitscher_cli.annotations.labels import Labels
from zwitscher_cli.annotations.sheets import (
    FILE_TITLES,
    MANIFEST,
    SHEET_SUFFIXES,
    Sheet,
    read_sheet,
)
from zwitscher_cli.recordings.files import Batch
from zwitscher_cli.terminal import say

ALL_EVENTS, SOME_EVENTS, UNANNOTATED = MARKS = ("all_events", "some_events", "none")


@dataclass(frozen=True)
class Call:
    """In seconds. One with no times runs from 0 to infinity; a point label has no length."""

    start: float
    end: float
    species: Species | None
    """None if something called, but it is not known what, so that the stretch is no background."""


@dataclass(frozen=True)
class AnnotatedFile:
    path: Path
    calls: tuple[Call, ...]
    complete: bool
    """What is not listed did not call."""


def read_annotations(
    annotations: Sequence[Path], audio: Path | None, names: Mapping[str, str] = {}
) -> list[AnnotatedFile]:
    """`names` are common names by scientific name. With no `audio`, it lies with the tables."""
    archive = _Archive(Labels(names))
    for given in annotations:
        sheets = list(_sheets(given))
        folder = archive.folder(audio or (given if given.is_dir() else given.parent))
        for sheet in sheets:
            archive.add(sheet, folder)
    return archive.finish()


def _sheets(given: Path) -> Iterator[Sheet]:
    paths = Batch([given], SHEET_SUFFIXES, "CSV or text files").files
    crowded = {path.parent for path in paths if path.suffix == ".csv" and path.name != MANIFEST}
    for path in paths:
        if path.name == MANIFEST and path.parent in crowded:
            continue  # it describes the files that the table beside it annotates
        try:
            yield read_sheet(path)
        except NoHeaderError as error:
            if len(paths) == 1:
                raise
            say(f"{error} It is left out.")


class _Archive:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._folders: dict[Path, AudioFolder] = {}
        self._manifests: dict[tuple[Path, AudioFolder], None] = {}
        self._covered: set[AudioFolder] = set()
        """Those in which a file with no row is background."""
        self._calls: dict[Path, dict[Call, None]] = {}
        """Raven has a row for each view of a selection, and a key keeps one."""
        self._timed: set[Path] = set()
        self._missing: dict[str, None] = {}

    def folder(self, root: Path) -> AudioFolder:
        if root not in self._folders:
            self._folders[root] = AudioFolder(root)
        return self._folders[root]

    def add(self, sheet: Sheet, folder: AudioFolder) -> None:
        for place in (folder.root, sheet.path.parent):
            self._manifests[place / MANIFEST, folder] = None
        files = [_find(entry.row, folder) for entry in sheet.entries if sheet.names_files]
        # BirdNET-Analyzer's table for a single recording names it in every row as well.
        own = folder.named_like(sheet.path) if sheet.timed and len(set(files)) <= 1 else None
        if own and set(files) <= {own, None}:
            files = [own] * len(sheet.entries)
            self._calls.setdefault(own, {})
            self._timed.add(own)
        elif not sheet.names_files:
            self._missing[sheet.path.name] = None
            return
        elif sheet.timed and _is_combined(sheet, files):
            self._covered.add(folder)
            if not files:
                say(f"{sheet.path} has no rows, so all of {folder.root} counts as background.")
        for entry, file in zip(sheet.entries, files, strict=True):
            if file is None:
                self._missing[entry.file] = None
                continue
            calls = (Call(*entry.span, species) for species in self._labels.callers(entry))
            self._calls.setdefault(file, {}).update(dict.fromkeys(calls))
            if sheet.timed:
                self._timed.add(file)

    def finish(self) -> list[AnnotatedFile]:
        self._report_missing()
        self._labels.conclude()
        marks = dict(mark for each in self._manifests for mark in _marks(*each))
        for folder in self._covered:
            for file in folder.files:
                self._calls.setdefault(file, {})
        files = [
            AnnotatedFile(path, _in_order(calls), self._is_complete(path, marks.get(path)))
            for path, calls in sorted(self._calls.items())
            if marks.get(path) != UNANNOTATED
        ]
        if not files:
            raise ZwitscherError("The annotations cover no recording.")
        return files

    def _is_complete(self, path: Path, mark: str | None) -> bool:
        """A label for a whole file names its main bird only, unless it says that there is none."""
        return mark == ALL_EVENTS if mark else path in self._timed or not self._calls[path]

    def _report_missing(self) -> None:
        if not self._missing:
            return
        roots = ", ".join(map(str, self._folders))
        shown = ", ".join([*self._missing][:3]) + (" and more" if len(self._missing) > 3 else "")
        if not self._calls:
            raise ZwitscherError(
                f"None of the annotated recordings is in {roots}: looked for those of {shown}. "
                "Name their folder with --audio."
            )
        say(f"Left out {len(self._missing)} with no recording in {roots}: {shown}.")


def _is_combined(sheet: Sheet, files: Sequence[Path | None]) -> bool:
    """A table for one recording that has gone says nothing about the others."""
    return not sheet.entries or any(files)


def _find(row: Row, folder: AudioFolder) -> Path | None:
    try:
        return folder.find(row["file"])
    except ZwitscherError as error:
        raise row.fault(f"{error} Give its folder too.") from None


def _marks(manifest: Path, folder: AudioFolder) -> Iterator[tuple[Path, str]]:
    if not manifest.is_file():
        return
    for row in read_table(manifest, ["file"], {"file": FILE_TITLES}).rows:
        if mark := re.sub(r"[\s-]+", "_", row.get("annotation", "").casefold()):
            if mark not in MARKS:
                raise row.fault(f"`annotation` is {mark!r}, and may be {', '.join(MARKS)}.")
            if file := _find(row, folder):
                yield file, mark


def _in_order(calls: Iterable[Call]) -> tuple[Call, ...]:
    return tuple(sorted(calls, key=lambda call: (call.start, call.end, call.species or ())))
