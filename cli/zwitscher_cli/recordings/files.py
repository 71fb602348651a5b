"""The files that a command is given, with those in the folders that it is given."""

import os
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from zwitscher.errors import ZwitscherError
from zwitscher_cli.terminal import say

Item = TypeVar("Item")


class Batch:
    """One bad file is named with its cause, and the rest are finished."""

    def __init__(self, paths: Sequence[Path], suffixes: Collection[str], kind: str) -> None:
        self.files = list(dict.fromkeys(file for path in paths for file in _files(path, suffixes)))
        self._faults = 0
        if not any(path.exists() for path in paths):
            raise ZwitscherError(f"{', '.join(map(str, paths))}: no such file or directory.")
        if not self.files:
            raise ZwitscherError(f"There are no {kind} in {', '.join(map(str, paths))}.")

    def note_fault(self, path: Path, fault: str) -> None:
        self._faults += 1
        say(f"{path}: {fault}")

    def raise_for_faults(self, done: str = "read") -> None:
        if self._faults:
            raise ZwitscherError(
                f"{self._faults} of {len(self.files)} files could not be {done} in full."
            )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    waiting: deque[Item] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def _files(path: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """A file that is named is tried, whatever its suffix. So is a folder that cannot be listed."""
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError:
        yield path
        return
    for entry in entries:
        if entry.name.startswith("."):  # such as the ._ twins that macOS leaves on cards
            continue
        if entry.is_dir():
            if not Path(path).resolve().is_relative_to(Path(entry).resolve()):  # a link in a circle
                yield from _files(Path(entry), suffixes)
        elif Path(entry).suffix.lower() in suffixes:
            yield Path(entry)
