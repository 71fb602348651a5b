"""Lists of observations, one in full, and the live feed."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import (
    APIRouter,
    HTTPException,
    Query,
    WebSocket,
    WebSocketDisconnect,
)
from pydantic import BaseModel, Field

from zwitscher.observations import Evidence, Observation
from zwitscher.store.history import History
from zwitscher_api.context import Station
from zwitscher_api.filters import Filters, cursor_after

router = APIRouter()
sockets = APIRouter()

NOT_FOUND: dict[int | str, dict[str, str]] = {404: {"description": "There is no such thing."}}


class Page(BaseModel):
    items: list[Observation]
    next: str | None = Field(description="The cursor of the following page, if there is one.")
    sequence: int = Field(description="Follow `/api/v1/live?after=` from here to miss nothing.")


class ObservationInFull(Observation):
    evidence: list[Evidence]


@router.get("/observations")
def list_observations(station: Station, filters: Annotated[Filters, Query()]) -> Page:
    """Observations, newest first. Unless `status` says otherwise, confirmed ones only."""
    search = filters.search(station.settings().zone)
    sequence = station.history.latest_sequence()  # first, so that a change between comes twice
    found = station.history.find(search, filters.limit + 1)
    items = found[: filters.limit]
    cursor = cursor_after(items[-1]) if len(found) > len(items) else None
    return Page(items=items, next=cursor, sequence=sequence)


@router.get("/observations/{observation_id}", responses=NOT_FOUND)
def get_observation(station: Station, observation_id: str) -> ObservationInFull:
    """One observation with every window and track that went into it."""
    observation = _existing(station.history, observation_id)
    evidence = station.history.evidence_for(observation_id)
    return ObservationInFull(**observation.model_dump(), evidence=evidence)


@sockets.websocket("/live")
async def live(
    socket: WebSocket, station: Station, after: Annotated[int | None, Query(ge=0)] = None
) -> None:
    """Every observation that changes after the sequence number `after`, or else from now on."""
    latest = await asyncio.to_thread(station.history.latest_sequence)
    await socket.accept()

    async def send_changes() -> None:
        with suppress(WebSocketDisconnect):
            async for text in station.feed.follow(latest if after is None else min(after, latest)):
                await socket.send_text(text)

    async with asyncio.TaskGroup() as tasks:
        sending = tasks.create_task(send_changes())
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
        sending.cancel()


def surviving(history: History, observation_id: str) -> Observation:
    """The observation, or the one that it was merged into."""
    observation = _existing(history, observation_id)
    while observation.merged_into:
        observation = _existing(history, observation.merged_into)
    return observation


def _existing(history: History, observation_id: str) -> Observation:
    if observation := history.get(observation_id):
        return observation
    raise HTTPException(404, "There is no such observation.")
