"""The history as a file for other programs."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import StreamingResponse

from zwitscher.export import WRITERS, start_export
from zwitscher.export.job import ExportRefusedError, Job
from zwitscher.export.options import Options
from zwitscher_api.context import Context, Station
from zwitscher_api.filters import Selection

router = APIRouter()

# All exports take turns on one thread, a piece at a time, and leave the others to other requests.
_writing = ThreadPoolExecutor(1, "export")

REFUSED: dict[int | str, dict[str, Any]] = {
    409: {"description": "The format cannot hold this selection, or it names nothing recorded."}
}


class Wanted(Selection, Options):
    pass


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {each.media_type: {} for each in WRITERS.values()}}, **REFUSED},
)
async def export(station: Station, wanted: Annotated[Wanted, Query()]) -> StreamingResponse:
    """The confirmed observations that match, oldest first, as a download of any size."""
    pieces, writer = await _started(station, wanted), WRITERS[wanted.format]
    headers = {
        "Content-Disposition": f'attachment; filename="{writer.file_name}"',
        "Cache-Control": "no-store",
    }
    return StreamingResponse(_in_turn(pieces), 200, headers, writer.media_type)


@router.get("/export/check", status_code=204, responses=REFUSED)
async def check_export(station: Station, wanted: Annotated[Wanted, Query()]) -> None:
    """Whether that export would be refused, which a browser's download does not show."""
    await _started(station, wanted)


async def _started(station: Context, wanted: Wanted) -> Iterator[bytes]:
    def start() -> Iterator[bytes]:
        return start_export(Job(station.history, station.settings(), wanted.search, wanted))

    try:
        return await asyncio.wrap_future(_writing.submit(start))
    except ExportRefusedError as error:
        fault = {"loc": ["query"], "msg": str(error), "type": error.code, "ctx": error.values}
        raise HTTPException(409, [fault]) from None


async def _in_turn(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (piece := await asyncio.wrap_future(_writing.submit(next, pieces, None))) is not None:
        yield piece
