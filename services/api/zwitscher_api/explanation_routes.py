"""Why this species? The sound classifier works it out when it is asked."""

import asyncio
from concurrent.futures import Future
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import Field

from zwitscher.explanations import Explanation
from zwitscher.media.stored import stored_file
from zwitscher.messages import Explained, ExplanationWanted
from zwitscher.requests import RefusedError, UnavailableError
from zwitscher_api.context import Context, Station
from zwitscher_api.observation_routes import surviving

router = APIRouter()

FAULTS: dict[int | str, dict[str, Any]] = {
    404: {"description": "There is no such observation, or it has no clip."},
    409: {"description": "The model in use does not know the species, or the clip is damaged."},
    503: {"description": "The sound classifier is away, busy, or has no model."},
}


class ExplanationInFull(Explanation):
    spectrogram: list[list[int]] = Field(
        description="Loudness from 0 to 255, by row and column. It spans the grid, only finer."
    )


@router.get("/observations/{observation_id}/explanation", responses=FAULTS)
async def get_explanation(station: Station, observation_id: str) -> ExplanationInFull:
    """Which times and frequencies of its best clip speak for the species."""
    try:
        asked = await asyncio.to_thread(_ask, station, observation_id)
        reply = await asyncio.wrap_future(asked)
    except RefusedError as error:
        raise HTTPException(409, str(error)) from None
    except UnavailableError as error:
        detail = f"The sound classifier cannot explain it now. {error}"
        raise HTTPException(503, detail, {"Retry-After": "5"}) from None
    width = len(reply.media) // reply.rows
    rows = [list(reply.media[start : start + width]) for start in range(0, len(reply.media), width)]
    return ExplanationInFull(**reply.explanation.model_dump(), spectrogram=rows)


def _ask(station: Context, observation_id: str) -> Future[Explained]:
    observation = surviving(station.history, observation_id)
    settings, clip = station.settings(), station.history.best_clip(observation.id)
    if clip is None or not stored_file(settings.data, clip.path):
        raise HTTPException(404, "This observation has no clip.")
    if station.health().is_offline("audio-classifier"):
        raise UnavailableError("It is not running.")
    return station.explain(
        ExplanationWanted(
            station=settings.station,
            source="api",
            scientific_name=observation.scientific_name,
            **clip.for_request(settings.data),
        )
    )
