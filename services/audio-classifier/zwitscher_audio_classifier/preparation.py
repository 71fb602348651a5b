"""Getting BirdNET ready: download it if it is not there, and convert it once."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import as_file
from pathlib import Path

from filelock import FileLock

from zwitscher import __version__, models
from zwitscher.errors import ZwitscherError
from zwitscher.models.catalogue import (
    BIRDNET_TITLE,
    ENGLISH,
    BirdnetFiles,
    downloaded_archive,
    find_birdnet,
)
from zwitscher.models.description import SoundModelDescription
from zwitscher.models.download import WrongContentError, download
from zwitscher.settings import Settings

AUDIO_MODEL = "audio.onnx"
RANGE_MODEL = "range.onnx"
LABELS = "labels.txt"
CONVERTER = (Path(__file__).with_name("birdnet"), Path(models.__file__).with_name("tflite"))
# More than one, since two stations may share a cache and not a model folder.
CONVERSIONS_KEPT = 3


def prepared_birdnet(settings: Settings) -> Path | None:
    """The folder with the converted models, if they are ready."""
    files = find_birdnet(settings)
    folder = _folder_for(files, settings)
    return folder if files.usable and folder.exists() else None


def prepare_birdnet(settings: Settings, announce: Callable[[str], object]) -> Path:
    if folder := prepared_birdnet(settings):
        return folder
    settings.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.cache / ".birdnet.lock"):
        if not find_birdnet(settings).usable:
            announce(f"Downloading {BIRDNET_TITLE} (77 MB)")
            _download(settings)
        files = find_birdnet(settings)
        folder = _folder_for(files, settings)
        if not folder.exists():
            announce(f"Converting {BIRDNET_TITLE}, once")
            _convert(files, folder)
    return folder


def describe_birdnet(folder: Path) -> SoundModelDescription:
    return SoundModelDescription(
        name=BIRDNET_TITLE,
        file=folder / AUDIO_MODEL,
        labels=folder / LABELS,
        output="logits",
        embedding="embedding",
    )


def _folder_for(files: BirdnetFiles, settings: Settings) -> Path:
    """Other files, or another converter, mean another conversion."""
    code = sorted(path for folder in CONVERTER for path in folder.glob("*.py"))
    converter = b"".join(map(Path.read_bytes, code))
    checksum = zlib.crc32(f"{__version__} {files.stamp}".encode() + converter)
    return settings.cache / "converted" / f"birdnet-{checksum:08x}"


def _download(settings: Settings) -> None:
    archive = downloaded_archive(settings)
    download(settings.birdnet_url, archive, BIRDNET_TITLE, check=_check_archive)
    if not find_birdnet(settings).usable:
        archive.unlink()
        raise ZwitscherError(f"{settings.birdnet_url} does not hold {BIRDNET_TITLE}.")


def _check_archive(path: Path) -> None:
    """The publisher states no hash. The checksums and the conversion's known answers stand in."""
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as content:
        if not content.testzip():
            return
    raise WrongContentError("what came is not the whole archive")


def _convert(files: BirdnetFiles, folder: Path) -> None:
    from zwitscher_audio_classifier.birdnet.audio_model import convert_audio_model
    from zwitscher_audio_classifier.birdnet.range_model import convert_range_model

    folder.parent.mkdir(exist_ok=True)
    _make_room(folder.parent)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="draft-") as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()
        (draft / LABELS).write_bytes(files.labels[ENGLISH].read_bytes())
        for source, convert, target in (
            (files.audio_model, convert_audio_model, AUDIO_MODEL),
            (files.range_model, convert_range_model, RANGE_MODEL),
        ):
            if source:
                with as_file(source) as path:
                    convert(path, draft / target)
        draft.rename(folder)


def _make_room(converted: Path) -> None:
    newest_first = sorted(converted.glob("birdnet-*"), key=lambda path: -path.stat().st_mtime)
    for folder in [*newest_first[CONVERSIONS_KEPT - 1 :], *converted.glob("draft-*")]:
        shutil.rmtree(folder)
