"""Reading, checking and splitting the photos, and going through all of them."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress

from zwitscher.errors import ZwitscherError
from zwitscher.media.suffixes import PHOTO_SUFFIXES
from zwitscher.pictures import Picture, decoded, resized
from zwitscher_lab.labelled import Example, check_readable, read_examples
from zwitscher_lab.splits import Splits, split

HELD_OUT_SHARES = (0.2, 0.2)
CACHED_QUALITY = 95

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def read_photos(
    folders: Sequence[Path], wanted: Collection[str] | None = None, all_licences: bool = False
) -> Splits:
    """Photos of species that are not `wanted` are left out: they are no background."""
    examples = [
        each
        for each in read_examples(folders, PHOTO_SUFFIXES)
        if not each.unlabelled
        and (not each.species or wanted is None or each.species.scientific_name in wanted)
    ]
    with progress_bars() as progress:
        checked = progress.track(examples, description="Checking photos")
        check_readable(checked, lambda example: read_picture(example.path))
    return split(examples, wanted, shares=HELD_OUT_SHARES, all_licences=all_licences)


def read_picture(path: Path) -> Picture:
    try:
        picture = decoded(path.read_bytes())
    except OSError as error:
        raise ZwitscherError(f"Cannot read {path.name}: {error.strerror}.") from None
    if picture is None:
        raise ZwitscherError(f"{path.name} is not a picture that can be read.")
    return picture


def everything_in(splits: Splits) -> list[Example]:
    return [*splits.train, *splits.validation, *splits.test]


def progress_bars() -> Progress:
    return Progress(console=Console(stderr=True))


def work_through(
    items: Sequence[_Item], work: Callable[[_Item], _Result], title: str
) -> list[_Result]:
    """On as many threads as PyTorch uses."""
    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        with progress_bars() as progress:
            return list(progress.track(pool.map(work, items), len(items), description=title))
    finally:
        pool.shutdown(cancel_futures=True)


def key_of(*parts: object) -> str:
    """A name in the cache. A file's changes with its size and time."""
    stamps = [_stamp(part) if isinstance(part, Path) else part for part in parts]
    return hashlib.blake2b(repr(stamps).encode(), digest_size=10).hexdigest()


def trial_picture() -> Picture:
    """A model's answer to it tells that model from another of the same name."""
    return resized(np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8), 128, 128)


def _stamp(path: Path) -> tuple[str, int, int]:
    stat = path.stat()
    return str(path.resolve()), stat.st_size, stat.st_mtime_ns
