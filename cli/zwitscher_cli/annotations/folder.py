"""Finding the recording that an annotation means, though it was written on another computer."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.media.suffixes import SOUND_SUFFIXES
from zwitscher_cli.recordings.files import Batch

Parts = tuple[str, ...]

_TABLE_ENDING = re.compile(r"(\.[^.]*|[ _-](labels?|annotations?|selections?))$", re.IGNORECASE)


class AudioFolder:
    """Letter case, the kind of slash and the suffix do not count, so WAV may have become FLAC."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = Batch([root], SOUND_SUFFIXES, "sound files").files
        self._by_path: defaultdict[Parts, list[Path]] = defaultdict(list)
        self._by_ending: defaultdict[Parts, list[Path]] = defaultdict(list)
        self._found: dict[str, Path | None] = {}
        for file in self.files:
            self._by_path[_parts(str(file.relative_to(root)))].append(file)
            for ending in _endings(_parts(str(file.absolute()))):
                self._by_ending[ending].append(file)

    def find(self, written: str) -> Path | None:
        """The name may have more folders in front than lie below the root, or fewer."""
        if written not in self._found:
            self._found[written] = _single(written, self._candidates(_parts(written)))
        return self._found[written]

    def named_like(self, table: Path) -> Path | None:
        """`dawn.Table.1.selections.txt` and `dawn_labels.txt` are for `dawn.wav`."""
        name, cut = _TABLE_ENDING.subn("", table.name)
        while cut:
            # Of recordings with one name, the one whose folders are named like the table's.
            for ending in _endings(_parts(str(table.absolute().parent / name))):
                if ending in self._by_ending:
                    return _single(str(table), self._by_ending[ending])
            name, cut = _TABLE_ENDING.subn("", name)
        return None

    def _candidates(self, parts: Parts) -> list[Path]:
        if found := self._by_path.get(parts) or self._by_ending.get(parts):
            return found
        return next((self._by_path[end] for end in _endings(parts) if end in self._by_path), [])


def _single(written: str, candidates: list[Path]) -> Path | None:
    if len(candidates) > 1:
        name = written.replace("\\", "/").rpartition("/")[2]
        exact = [file for file in candidates if file.name == name]
        if len(exact) != 1:
            raise ZwitscherError(f"{written} may mean {candidates[0]} or {candidates[1]}.")
        return exact[0]
    return candidates[0] if candidates else None


def _parts(written: str) -> Parts:
    plain = unicodedata.normalize("NFC", written).casefold()
    stem, dot, suffix = plain.rpartition(".")
    parts = re.split(r"[\\/]", stem if dot + suffix in SOUND_SUFFIXES else plain)
    return tuple(part for part in parts[-50:] if part not in ("", ".", ".."))


def _endings(parts: Parts) -> list[Parts]:
    """The longest first."""
    return [parts[start:] for start in range(len(parts))]
