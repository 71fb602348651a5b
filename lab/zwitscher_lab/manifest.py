"""The table beside a folder of examples: whose each one is, and on what terms."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from unicodedata import normalize

from zwitscher import tables

Row = Mapping[str, str]

SPELLINGS = {
    "file": ["file_name"],
    "licence": ["license"],
    "scientific_name": [],
    "source_recording": [],
}


def read_table(path: Path, columns: Collection[str]) -> list[tables.Row]:
    return tables.read_table(path, columns, SPELLINGS).rows


def person(credit: str) -> str:
    """The longest word, which makes one person of "Buhl Johannes" and "johannes buhl"."""
    words: list[str] = re.findall(r"\w+", normalize("NFC", credit).casefold())
    return max(sorted(words), key=len, default="")


def forbids_derivatives(licence: str) -> bool:
    return bool(re.search(r"\bND\b|no.?deriv", licence.replace("_", " "), re.IGNORECASE))


def mostly_no_derivatives(groups: Iterable[str], licences: Iterable[str]) -> set[str]:
    """The groups whose examples of unknown licence variant probably forbid derivatives too."""
    forbidding: Counter[str] = Counter()
    allowing: Counter[str] = Counter()
    for group, licence in zip(groups, licences, strict=True):
        if forbids_derivatives(licence):
            forbidding[group] += 1
        elif licence.upper().startswith("CC"):
            allowing[group] += 1
    return {group for group, count in forbidding.items() if count >= allowing[group]}
