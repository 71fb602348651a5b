"""Which bird is this? A recording or a photo goes through the station's own services."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field, model_validator

from zwitscher.media.upload import MOST_SECONDS, Kind, Unpacked
from zwitscher.messages import Sense
from zwitscher.messages.uploads import (
    Finding,
    Findings,
    FindingsWanted,
    Heard,
    HearingWanted,
    Looked,
    LookWanted,
    RangeFound,
    RangeWanted,
    Whereabouts,
)
from zwitscher.settings import Coordinates, Location
from zwitscher.sound import CHUNK_SAMPLES, SAMPLE_RATE
from zwitscher.species import RangeTable
from zwitscher.times import Instant, from_milliseconds, now, to_milliseconds
from zwitscher.whereabouts import whereabouts
from zwitscher_api.context import Context, Station
from zwitscher_api.unpacking import unpack
from zwitscher_api.uploads import KEEPABLE_SECONDS, Identified

router = APIRouter()

# A Pi needs seconds for each bird in a photo, and the live stream comes first.
PHOTO_PATIENCE_SECONDS = 120
CHUNK_PATIENCE_SECONDS = 30
EARLIEST = from_milliseconds(0) + timedelta(days=1)
FAULTS: dict[int | str, dict[str, Any]] = {
    408: {"description": "The upload stalled."},
    409: {"description": "The settings leave no model for it."},
    413: {"description": "It has too many bytes or pixels."},
    415: {"description": "The station cannot read this kind of file."},
    429: {"description": "Too many uploads are in work."},
    503: {"description": "A service is away or busy, or its models are being loaded."},
}
FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_AS_BODY = {"requestBody": {"required": True, "content": FILE}}


class Circumstances(Coordinates):
    time: Instant | None = Field(None, description="When it was recorded or taken.")

    @model_validator(mode="after")
    def _has_happened(self) -> Self:
        if self.time and not _is_plausible(self.time):
            raise ValueError("the time must be after 1970-01-01, and not in the future")
        return self


class Occasion(BaseModel):
    """The place and time that the species were judged by."""

    lat: float | None
    lon: float | None
    place_from: Literal["request", "photo", "station", "unknown"]
    near_station: bool = Field(description="What the station has learnt of its site was applied.")
    time: datetime
    time_from: Literal["request", "photo", "now"]

    @property
    def where(self) -> Whereabouts:
        location = Coordinates(lat=self.lat, lon=self.lon).location
        return Whereabouts(location=location, near_station=self.near_station)


class Identification(Occasion):
    modality: Sense
    species: list[Finding] = Field(description="Best first. Those out of range come last.")
    model: str
    stand_in: bool = Field(description="A small model stood in for BirdNET.")
    range_filtered: bool = Field(description="If not, no species can be out of range.")
    seconds: float | None = Field(description="How much of a recording was heard.")
    cut: bool = Field(description=f"The recording is longer than {MOST_SECONDS} seconds.")
    token: str = Field(description="For `POST /discoveries`.")
    keep_until: datetime


Given = Annotated[Circumstances, Query()]


@router.post("/identify/sound", responses=FAULTS, openapi_extra=FILE_AS_BODY)
async def identify_sound(station: Station, request: Request, given: Given) -> Identification:
    """The birds in a recording, or in a video's sound track. Nothing is stored."""
    with station.uploads.admitted():
        unpacked = await _receive(station, "sound", request, "audio-classifier")
        occasion = _occasion(station, given, unpacked)
        samples = np.frombuffer(unpacked.media, np.float32)
        replies: list[Heard] = []
        for start in chunk_starts(len(samples)):
            lead = min(replies[-1].lead_wanted, start) if replies else 0
            wanted = HearingWanted(
                **origin(station),
                time=occasion.time + timedelta(seconds=start / SAMPLE_RATE),
                patience_seconds=CHUNK_PATIENCE_SECONDS,
                where=occasion.where,
                lead=lead,
                media=samples[start - lead : start + CHUNK_SAMPLES].tobytes(),
            )
            replies.append(await station.uploads.ask("audio-classifier", wanted, Heard))
        events = tuple(reply.event for reply in replies if reply.event)
        summing = FindingsWanted(**origin(station), time=occasion.time, heard=events)
        return await _conclude(station, occasion, unpacked, replies[-1], summing)


@router.post("/identify/photo", responses=FAULTS, openapi_extra=FILE_AS_BODY)
async def identify_photo(station: Station, request: Request, given: Given) -> Identification:
    """The birds in a JPEG, PNG or WebP. Nothing is stored."""
    with station.uploads.admitted():
        unpacked = await _receive(station, "photo", request, "vision")
        occasion = _occasion(station, given, unpacked)
        wanted = LookWanted(
            **origin(station),
            time=occasion.time,
            patience_seconds=PHOTO_PATIENCE_SECONDS,
            where=occasion.where,
            table=await _range_elsewhere(station, occasion.where),
            media=unpacked.media,
        )
        looked = await station.uploads.ask("vision", wanted, Looked)
        summing = FindingsWanted(**origin(station), seen=looked.sightings)
        return await _conclude(station, occasion, unpacked, looked, summing)


def origin(station: Context) -> dict[str, Any]:
    return {"station": station.settings().station, "source": "api"}


def chunk_starts(length: int) -> range:
    """As in `analyze`, a rest of under a second counts only if it is alone."""
    return range(0, max(length - SAMPLE_RATE, 0) + 1, CHUNK_SAMPLES)


async def _receive(station: Context, kind: Kind, request: Request, classifier: str) -> Unpacked:
    station.uploads.require(classifier, "fusion")
    async with station.uploads.unpacking:
        return await unpack(kind, request)


def _is_plausible(time: datetime) -> bool:
    """A phone's clock, or its zone, may be somewhat ahead."""
    return EARLIEST <= time <= now() + timedelta(days=1)


def _occasion(station: Context, given: Circumstances, unpacked: Unpacked) -> Occasion:
    settings = station.settings()
    tagged = Location(lat=unpacked.place[0], lon=unpacked.place[1]) if unpacked.place else None
    where = whereabouts(given.location or tagged, settings.location)
    places = {"request": given.location, "photo": tagged, "station": settings.location}
    taken = datetime.fromisoformat(unpacked.taken) if unpacked.taken else None
    if taken and taken.tzinfo is None:
        taken = taken.replace(tzinfo=settings.zone)
    times = {"request": given.time, "photo": taken, "now": now()}
    time_from, time = next((key, at) for key, at in times.items() if at and _is_plausible(at))
    return Occasion(
        **where.location.model_dump() if where.location else {"lat": None, "lon": None},
        place_from=next((key for key, place in places.items() if place), "unknown"),
        near_station=where.near_station,
        time=from_milliseconds(to_milliseconds(time)),
        time_from=time_from,
    )


async def _range_elsewhere(station: Context, where: Whereabouts) -> RangeTable | None:
    """The range model is the sound classifier's. Without it, a photo is still worth naming."""
    if not where.near_station:
        with suppress(HTTPException):
            wanted = RangeWanted(**origin(station), where=where)
            return (await station.uploads.ask("audio-classifier", wanted, RangeFound)).table
    return None


async def _conclude(
    station: Context,
    occasion: Occasion,
    unpacked: Unpacked,
    opinion: Heard | Looked,
    summing: FindingsWanted,
) -> Identification:
    findings = (await station.uploads.ask("fusion", summing, Findings)).findings
    modality: Sense = "heard" if isinstance(opinion, Heard) else "seen"
    identified = Identified(
        modality, occasion.time, occasion.where.location, opinion.model, findings, unpacked.media
    )
    names = station.history.common_names()
    seconds = len(unpacked.media) / np.float32().itemsize / SAMPLE_RATE
    return Identification(
        **occasion.model_dump(),
        modality=modality,
        species=[
            each.model_copy(
                update={"common_name": names.get(each.scientific_name, each.common_name)}
            )
            for each in findings
        ],
        model=opinion.model,
        stand_in=isinstance(opinion, Heard) and opinion.stand_in,
        range_filtered=opinion.range_filtered,
        seconds=round(seconds, 2) if modality == "heard" else None,
        cut=unpacked.cut,
        token=station.uploads.hold(identified),
        keep_until=now() + timedelta(seconds=KEEPABLE_SECONDS),
    )
