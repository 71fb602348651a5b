"""Reviews, what the station has learnt from them, and what is like a given observation."""

import asyncio
from datetime import datetime
from typing import Annotated, Any, Self

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

from zwitscher.errors import ZwitscherError
from zwitscher.learning.asking import most_instructive
from zwitscher.learning.head import Taught
from zwitscher.learning.shelf import SUBJECTS, Attempt, Shelf
from zwitscher.messages import Review, Sense, Verdict
from zwitscher.observations import Observation
from zwitscher.species import Species
from zwitscher.taxonomy import species_or_own_class
from zwitscher_api.context import Context, Station
from zwitscher_api.edit_routes import FAULTS, acknowledged, address
from zwitscher_api.observation_routes import NOT_FOUND, surviving

router = APIRouter()

Limit = Annotated[int, Query(ge=1, le=100)]
EMPTIED: dict[int | str, dict[str, Any]] = {
    409: {"description": "Others have taken over all its evidence."}
}


class Judgement(BaseModel):
    model_config = ConfigDict(extra="forbid")

    verdict: Verdict
    species: str | None = Field(
        None,
        min_length=1,
        max_length=100,
        description="Confirms it as this species, by its scientific or common name. "
        "Any other name makes a class of your own.",
    )

    @model_validator(mode="after")
    def _renames_only_to_confirm(self) -> Self:
        if self.species and self.verdict == "rejected":
            raise ValueError("to rename it, give the verdict `confirmed` with the right species")
        return self


class Queue(BaseModel):
    items: list[Observation]
    reviewed: int = Field(description="How many observations have a verdict.")


class Alike(BaseModel):
    likeness: float = Field(description="Up to 1. Unrelated ones are near 0.")
    observation: Observation


class HeadInUse(BaseModel):
    model: str
    time: datetime
    taught: tuple[Taught, ...]


class Learnt(BaseModel):
    head: HeadInUse | None
    attempt: Attempt | None = Field(description="The latest try at a better head.")


@router.put("/observations/{observation_id}/review", responses=FAULTS | EMPTIED)
async def review(station: Station, observation_id: str, judgement: Judgement) -> Observation:
    """Confirm, reject or rename it. A later review replaces an earlier one."""
    about, name = await address(station, observation_id), judgement.species
    species = await asyncio.to_thread(species_named, station, name) if name else None
    request = Review(**about, verdict=judgement.verdict, species=species)
    reply = await acknowledged(station.review(request))
    return await asyncio.to_thread(surviving, station.history, reply.observation_id)


@router.get("/reviews/queue")
def review_queue(station: Station, limit: Limit = 20) -> Queue:
    """The observations whose review would teach the station most, doubtful ones included."""
    reviews = station.history.reviews_by_species()
    items = most_instructive(station.history.unreviewed(), reviews, limit)
    return Queue(items=items, reviewed=sum(reviews.values()))


@router.get("/observations/{observation_id}/similar", responses=NOT_FOUND)
def similar(
    station: Station, observation_id: str, modality: Sense = "heard", limit: Limit = 20
) -> list[Alike]:
    """Those whose clip or photo is most like its own, whatever they are named."""
    observation = surviving(station.history, observation_id)
    if (found := station.history.similar(observation.id, modality, limit)) is None:
        raise HTTPException(404, f"This observation has no {SUBJECTS[modality]} to compare.")
    return [Alike(likeness=likeness, observation=each) for each, likeness in found]


@router.get("/learning")
def get_learning(station: Station) -> dict[Sense, Learnt]:
    """For sounds and for pictures."""
    return {sense: _learnt(Shelf(station.settings().data, sense)) for sense in SUBJECTS}


@router.delete("/learning/{modality}/head", responses=NOT_FOUND)
def undo_learning(station: Station, modality: Sense) -> Learnt:
    """Go back to the head before, or to the model alone, until the next review."""
    shelf = Shelf(station.settings().data, modality)
    try:
        shelf.undo()
    except ZwitscherError as error:
        raise HTTPException(404, str(error)) from None
    return _learnt(shelf)


def species_named(station: Context, name: str) -> Species:
    try:
        return species_or_own_class(name, station.history.common_names())
    except ZwitscherError as error:
        fault = {"loc": ["body", "species"], "msg": str(error), "type": "value_error"}
        raise HTTPException(422, [fault]) from None


def _learnt(shelf: Shelf) -> Learnt:
    try:
        head = shelf.head()
    except ZwitscherError:  # its classifier reports that as a problem
        head = None
    return Learnt(head=HeadInUse(**dict(head.about)) if head else None, attempt=shelf.attempt())
