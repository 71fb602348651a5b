"""The live spectrogram and the live camera. They run only while somebody looks."""

import asyncio
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from zwitscher.messages import Message
from zwitscher.messages.live import (
    BANDS,
    COLUMNS_PER_SECOND,
    FLOOR_DECIBELS,
    TOP_HERTZ,
    Preview,
    PreviewWanted,
    Spectrum,
    SpectrumWanted,
)
from zwitscher_api.context import Context, Station
from zwitscher_api.source_settings import Medium, names_in
from zwitscher_api.viewers import MOST_VIEWERS, TooManyViewersError

sockets = APIRouter()

RENEW_SECONDS = 1.0
STALLED_SECONDS = 10.0
NO_SUCH_SOURCE = 4404
SPECTROGRAM_FORMAT = {
    "bands": BANDS,
    "top_hertz": TOP_HERTZ,
    "columns_per_second": COLUMNS_PER_SECOND,
    "floor_db": FLOOR_DECIBELS,
}

Show = Callable[[Message], Awaitable[None]]


class Channel(NamedTuple):
    medium: Medium
    lease: type[Message]
    content: type[Message]


SPECTROGRAM = Channel("audio", SpectrumWanted, Spectrum)
CAMERA = Channel("video", PreviewWanted, Preview)


@sockets.websocket("/sources/{name}/spectrogram")
async def live_spectrogram(socket: WebSocket, station: Station, name: str) -> None:
    """First the format as JSON. Then, as binary, the level as a float and the new columns."""

    async def show(spectrum: Message) -> None:
        assert isinstance(spectrum, Spectrum)
        await socket.send_bytes(struct.pack("<f", spectrum.level_db) + spectrum.media)

    await _serve(socket, station, SPECTROGRAM, name, show, SPECTROGRAM_FORMAT)


@sockets.websocket("/cameras/{name}/live")
async def live_camera(socket: WebSocket, station: Station, name: str) -> None:
    """For each picture, its time and boxes as JSON, and then the JPEG."""

    async def show(picture: Message) -> None:
        translated = station.history.common_names()
        boxes = [
            each.model_dump()
            | {"common_name": translated.get(each.scientific_name or "", each.common_name)}
            for each in station.viewers.boxes_on(picture)
        ]
        await socket.send_json(picture.model_dump(mode="json", include={"time"}) | {"boxes": boxes})
        await socket.send_bytes(picture.media)

    await _serve(socket, station, CAMERA, name, show)


async def _serve(
    socket: WebSocket,
    station: Context,
    channel: Channel,
    name: str,
    show: Show,
    greeting: object = None,
) -> None:
    await socket.accept()  # first, since a browser is told the reason only after the handshake

    async def lease(waiting: asyncio.Queue[Message]) -> tuple[int, str]:
        while True:
            settings = station.settings()
            if name not in names_in(settings, channel.medium):
                return NO_SUCH_SOURCE, "There is no such source."
            station.viewers.renew(channel.lease(station=settings.station, source=name))
            with suppress(TimeoutError):
                renew_at = asyncio.get_running_loop().time() + RENEW_SECONDS
                while True:
                    async with asyncio.timeout_at(renew_at):
                        message = await waiting.get()
                    if not await _in_time(show(message)):
                        return status.WS_1001_GOING_AWAY, "The client has stalled."
                    if asyncio.get_running_loop().time() >= renew_at:
                        break

    async def run() -> None:
        with suppress(WebSocketDisconnect):
            try:
                with station.viewers.seat(channel.content, name) as waiting:
                    if greeting:
                        await socket.send_json(greeting)
                    end = await lease(waiting)
            except TooManyViewersError:
                end = status.WS_1013_TRY_AGAIN_LATER, f"{MOST_VIEWERS} are looking already."
            await socket.close(*end)

    async with asyncio.TaskGroup() as tasks:
        running = tasks.create_task(run())
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
        running.cancel()


async def _in_time(sending: Awaitable[None]) -> bool:
    try:
        await asyncio.wait_for(sending, STALLED_SECONDS)
    except TimeoutError:
        return False
    return True
