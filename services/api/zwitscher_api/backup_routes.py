"""Downloading the whole station, and how its automatic backups stand."""

import asyncio
from collections.abc import Generator
from datetime import UTC, datetime
from itertools import chain

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import DBAPIError
from starlette.types import Receive, Scope, Send

from zwitscher.errors import ZwitscherError
from zwitscher.files import size_of
from zwitscher.storage.archive import pack, usual_name
from zwitscher.storage.backups import backups_of
from zwitscher.storage.incident import dismiss_incident
from zwitscher.storage.reading import is_damage
from zwitscher.storage.room import is_disk_failure
from zwitscher_api.context import Station

router = APIRouter()

TAR = "application/x-tar"


class AutomaticBackup(BaseModel):
    time: datetime
    full: bool = Field(description="Or else it holds the changes since the one before.")
    bytes: int


class _Download(StreamingResponse):
    """Lets go of the database as soon as the client does."""

    def __init__(self, first: bytes, rest: Generator[bytes, None, None], name: str) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        headers["Cache-Control"] = "no-store"
        super().__init__(chain([first], rest), media_type=TAR, headers=headers)
        self._rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._rest.close()


@router.get(
    "/backup",
    response_class=StreamingResponse,
    responses={200: {"content": {TAR: {}}}, 409: {"description": "The database cannot be read."}},
)
async def download_backup(station: Station) -> StreamingResponse:
    """The file that `zwitscher restore` takes. It holds the station's secrets."""
    settings = station.settings()
    blocks = pack(settings)
    try:
        first = await asyncio.to_thread(next, blocks)
    except (ZwitscherError, OSError) as error:
        raise HTTPException(409, str(error)) from None
    return _Download(first, blocks, usual_name(settings))


@router.get("/backups")
def list_backups(station: Station) -> list[AutomaticBackup]:
    """The automatic backups of the database, newest first."""
    return [
        AutomaticBackup(
            time=datetime.fromtimestamp(each.heading.time, UTC),
            full=each.full,
            bytes=size_of(each.path),
        )
        for each in reversed(backups_of(station.settings().database))
    ]


@router.delete(
    "/backups/notice", status_code=204, responses={409: {"description": "The disk is read-only."}}
)
def dismiss_notice(station: Station) -> None:
    """End the problem `database_mended`."""
    try:
        dismiss_incident(station.settings().data)
    except OSError as error:
        raise HTTPException(409, f"The notice cannot be removed: {error.strerror}.") from None


async def unreadable_database(_: Request, error: DBAPIError) -> JSONResponse:
    if not (is_damage(error) or is_disk_failure(error)):
        raise error
    detail = f"The database cannot be read just now: {error.orig}."
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "10"})
