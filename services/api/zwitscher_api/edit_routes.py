"""Starring, annotating and deleting an observation. Fusion does it, and acknowledges."""

import asyncio
from concurrent.futures import Future
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from zwitscher.messages import LONGEST_NOTE, Deletion, Edit
from zwitscher.observations import Observation
from zwitscher.requests import AnyReply, RefusedError, UnavailableError
from zwitscher_api.context import Context, Station
from zwitscher_api.observation_routes import NOT_FOUND, surviving

router = APIRouter()

FAULTS: dict[int | str, dict[str, Any]] = {
    **NOT_FOUND,
    503: {"description": "Fusion did not acknowledge it. Sending it again does no harm."},
}


class Changes(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    starred: StrictBool | None = None
    note: str | None = Field(
        None,
        max_length=LONGEST_NOTE,
        pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f]*$",
        description="Plain text. An empty one, or `null`, removes it.",
    )


@router.patch(
    "/observations/{observation_id}", responses={**FAULTS, 409: {"description": "It is deleted."}}
)
async def edit_observation(station: Station, observation_id: str, changes: Changes) -> Observation:
    """Set its star or its note."""
    note = (changes.note or "") if "note" in changes.model_fields_set else None
    edit = Edit(**await address(station, observation_id), starred=changes.starred, note=note)
    reply = await acknowledged(station.edit(edit))
    return await asyncio.to_thread(surviving, station.history, reply.observation_id)


@router.delete("/observations/{observation_id}", status_code=204, responses=FAULTS)
async def delete_observation(station: Station, observation_id: str) -> None:
    """Remove its evidence and media. No later head learns from it. Its status becomes `deleted`."""
    await acknowledged(station.edit(Deletion(**await address(station, observation_id))))


async def address(station: Context, observation_id: str) -> dict[str, Any]:
    """The fields of every command about an observation."""
    observation = await asyncio.to_thread(surviving, station.history, observation_id)
    sender = {"station": station.settings().station, "source": "api"}
    return sender | {"observation_id": observation.id}


async def acknowledged(reply: Future[AnyReply]) -> AnyReply:
    try:
        return await asyncio.wrap_future(reply)
    except RefusedError as error:
        raise HTTPException(409, str(error)) from None
    except UnavailableError as error:
        detail = f"The change may not be stored. {error}"
        raise HTTPException(503, detail, {"Retry-After": "5"}) from None
