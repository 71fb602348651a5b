"""Which recordings are new to a folder, and what their tables are called."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from zwitscher_cli.syllables.folder import Memory, Studied, digest

FINGERPRINT_BYTES = 1 << 16


def enrol(files: Sequence[Path], memory: Memory) -> dict[Path, str]:
    """The stem for each file that has yet to be studied. It gets an empty entry in `memory`."""
    recordings = memory.recordings
    by_address = {each.address: stem for stem, each in recordings.items()}
    by_print: dict[str, list[str]] = {}
    for stem, each in recordings.items():
        by_print.setdefault(each.fingerprint, []).append(stem)
    taken = {stem.casefold() for stem in recordings}
    own_stems = {_printable(file.stem).casefold() for file in files}
    new = {}
    for address, file in {address_of(file): file for file in files}.items():
        mark = _fingerprint(file)
        same = by_print.get(mark, [])
        # The results of a file that cannot be reached now are kept.
        if address in by_address and (by_address[address] in same or not mark):
            continue
        moved = (stem for stem in same if not path_of(recordings[stem]).exists())
        if address not in by_address and (former := next(moved, None)):
            recordings[former].address = address
            continue
        free = (each for each in _stems(file, own_stems) if each.casefold() not in taken)
        stem = by_address.get(address) or next(free)
        taken.add(stem.casefold())
        memory.repertoire.forget(stem)
        recordings[stem] = Studied(address=address, fingerprint=mark)
        new[file] = stem
    return new


def address_of(file: Path) -> str:
    return (file.parent.resolve() / file.name).as_uri()


def path_of(recording: Studied) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(urlsplit(recording.address).path)))


def _stems(file: Path, own_stems: set[str]) -> Iterator[str]:
    """Its own, or else one with its folder in front that is no other file's own."""
    yield _printable(file.stem)
    longer = _printable(f"{file.parent.resolve().name}_{file.stem}")
    numbered = (longer if number == 1 else f"{longer}_{number}" for number in count(1))
    yield from (each for each in numbered if each.casefold() not in own_stems)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _fingerprint(file: Path) -> str:
    if not (file.is_file() and os.access(file, os.R_OK)):
        return ""  # reading it will name the cause
    size = file.stat().st_size
    parts = [os.fsencode(file.name), str(size).encode()]
    with file.open("rb") as stream:
        for place in (0, size // 2, max(size - FINGERPRINT_BYTES, 0)):
            stream.seek(place)
            parts.append(stream.read(FINGERPRINT_BYTES))
    return digest(b"".join(parts))
