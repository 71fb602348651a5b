"""An observation's best clip, its spectrogram, and its best photo."""

import io
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from zwitscher.errors import ZwitscherError
from zwitscher.export.job import sites
from zwitscher.media.downloads import dated_jpeg, dated_opus, dated_wav, download_name
from zwitscher.media.stored import stored_file
from zwitscher.media.upload import MOST_OTHER_PIXELS
from zwitscher_api.context import Context, Station
from zwitscher_api.observation_routes import NOT_FOUND, surviving
from zwitscher_api.spectrogram import draw_spectrogram

router = APIRouter()

# A page asks for dozens at once, and each takes some megabytes while it is drawn.
_drawing = threading.Lock()
SMALL_SIDE = 160

Small = Annotated[bool, Query(description=f"For lists: at most {SMALL_SIDE} px a side.")]
AS_DOWNLOAD = Query(description="As a file to keep, which holds its start time.")
DAMAGED: dict[int | str, dict[str, str]] = {409: {"description": "The file is damaged."}}


class _Stored(NamedTuple):
    path: Path
    scientific_name: str
    start: datetime
    """By its station's clock."""

    @property
    def version(self) -> dict[str, str]:
        """A better one may take its place, so browsers ask each time. A file never changes."""
        return {"ETag": f'"{self.path.stem}"'}

    def unchanged(self, request: Request) -> Response | None:
        known = request.headers.get("If-None-Match") == self.version["ETag"]
        return Response(status_code=304, headers=self.version) if known else None

    def file(self, media_type: str) -> Response:
        return FileResponse(
            self.path,
            headers=self.version,
            media_type=media_type,
            filename=download_name(self.scientific_name, self.start, self.path.suffix),
            content_disposition_type="inline",
        )

    def download(
        self, dated: Callable[[bytes, datetime], bytes], suffix: str, media_type: str
    ) -> Response:
        try:
            with _drawing:
                content = dated(self.path.read_bytes(), self.start)
        except FileNotFoundError:
            raise HTTPException(404, "The file has just been removed.") from None
        except ZwitscherError as error:
            raise HTTPException(409, str(error)) from None
        name = download_name(self.scientific_name, self.start, suffix)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, 200, headers, media_type)


@router.get(
    "/observations/{observation_id}/clip",
    response_class=FileResponse,
    responses={200: {"content": {"audio/ogg": {}, "audio/wav": {}}}, **DAMAGED, **NOT_FOUND},
)
def get_clip(
    station: Station,
    request: Request,
    observation_id: str,
    download: Annotated[Literal["opus", "wav"] | None, AS_DOWNLOAD] = None,
) -> Response:
    """Its best clip, as Ogg Opus unless WAV is asked for."""
    clip = _best(station, observation_id, "clip")
    if download == "wav":
        return clip.download(lambda *stored: dated_wav(*stored).content, ".wav", "audio/wav")
    if download == "opus":
        return clip.download(dated_opus, ".opus", "audio/ogg")
    return clip.unchanged(request) or clip.file("audio/ogg")


@router.get(
    "/observations/{observation_id}/photo",
    response_class=FileResponse,
    responses={200: {"content": {"image/jpeg": {}}}, **DAMAGED, **NOT_FOUND},
)
def get_photo(
    station: Station,
    request: Request,
    observation_id: str,
    small: Small = False,
    download: Annotated[Literal["jpeg"] | None, AS_DOWNLOAD] = None,
) -> Response:
    """Its best photo, as JPEG."""
    photo = _best(station, observation_id, "photo")
    if download:
        return photo.download(dated_jpeg, ".jpg", "image/jpeg")
    if unchanged := photo.unchanged(request):
        return unchanged
    if small:
        return Response(_shrunk(photo.path), 200, photo.version, "image/jpeg")
    return photo.file("image/jpeg")


@router.get(
    "/observations/{observation_id}/spectrogram",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}, **DAMAGED, **NOT_FOUND},
)
def get_spectrogram(
    station: Station, request: Request, observation_id: str, small: Small = False
) -> Response:
    """All of its best clip from 0 to 12 kHz, 480 by 128 px: white, more opaque where louder."""
    clip = _best(station, observation_id, "clip")
    return clip.unchanged(request) or Response(
        _drawn(clip.path, small), 200, clip.version, "image/png"
    )


def _shrunk(path: Path) -> bytes:
    from PIL import Image  # as late as PyAV, for the same reason

    try:
        with _drawing, Image.open(path, formats=["JPEG"]) as photo:
            if photo.width * photo.height > MOST_OTHER_PIXELS:
                raise Image.DecompressionBombError
            photo.thumbnail((SMALL_SIDE, SMALL_SIDE))
            photo.save(content := io.BytesIO(), "JPEG")
    except (OSError, Image.DecompressionBombError):
        raise HTTPException(409, "The photo is damaged, or too large.") from None
    return content.getvalue()


def _drawn(path: Path, small: bool) -> bytes:
    # Only now: PyAV would lengthen every start, and take memory though nobody looks.
    from zwitscher.media.stored_clip import decode_clip

    try:
        with _drawing:
            return draw_spectrogram(decode_clip(path.read_bytes()), small=small)
    except FileNotFoundError:
        raise HTTPException(404, "This observation has no clip.") from None
    except ZwitscherError as error:
        raise HTTPException(409, str(error)) from None


def _best(station: Context, observation_id: str, kind: str) -> _Stored:
    observation = surviving(station.history, observation_id)
    best = station.history.best_media(observation.id, kind)
    if not best or not (path := stored_file(station.settings().data, best[0])):
        raise HTTPException(404, f"This observation has no {kind}.")
    zone = sites(station.history, station.settings())[observation.station].zone
    return _Stored(path, observation.scientific_name, best[1].astimezone(zone))
