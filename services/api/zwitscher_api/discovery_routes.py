"""Discoveries: uploads that the owner chose to keep. They never count as observations."""

import asyncio
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from zwitscher.media.stored import stored_file
from zwitscher.messages import Request, content_id
from zwitscher.messages.uploads import (
    ChangeDiscovery,
    Checked,
    ClipWanted,
    CropWanted,
    DiscoveryDone,
    Entry,
    Finding,
    ForgetDiscovery,
    KeepDiscovery,
    PlaceName,
    Region,
    Remark,
    Stretch,
)
from zwitscher.settings import Coordinates
from zwitscher.sound import CHUNK_SECONDS, CLIP_MARGIN_SAMPLES, SAMPLE_RATE
from zwitscher.species import UNIDENTIFIED, Species
from zwitscher.store.discoveries import Discovery
from zwitscher.times import from_milliseconds, to_milliseconds
from zwitscher_api.context import Context, Station
from zwitscher_api.identify_routes import PHOTO_PATIENCE_SECONDS, origin
from zwitscher_api.review_routes import species_named
from zwitscher_api.uploads import Identified

router = APIRouter()

# What is kept of a recording in which the model heard no bird at all.
BEGINNING = Stretch(start=0, end=4 * CHUNK_SECONDS)
MEDIA_TYPES = {"heard": "audio/ogg", "seen": "image/jpeg"}
NOT_FOUND: dict[int | str, dict[str, Any]] = {404: {"description": "There is no such thing."}}
UNACKNOWLEDGED: dict[int | str, dict[str, Any]] = {
    503: {"description": "Fusion did not acknowledge it. Sending it again does no harm."}
}
KEEPING_FAULTS: dict[int | str, dict[str, Any]] = {
    410: {"description": "The token is unknown, or has run out."},
    429: {"description": "Too many uploads are in work."},
    **UNACKNOWLEDGED,
}
GONE_MEANWHILE: dict[int | str, dict[str, Any]] = {409: {"description": "It was just deleted."}}

SpeciesName = Annotated[
    str, Field(min_length=1, max_length=100, description="A scientific or common name.")
]


class Remarks(Coordinates):
    place: PlaceName | None = None
    note: Remark | None = None

    def given(self) -> dict[str, Any]:
        """The fields of an `Entry` that the request names, be it to clear them."""
        fields = self.model_dump(include={"place", "note"}, exclude_unset=True)
        moved = {"location": self.location} if {"lat", "lon"} & self.model_fields_set else {}
        return {name: text or None for name, text in fields.items()} | moved


class Keeping(Remarks):
    token: str = Field(max_length=100)
    species: SpeciesName


class Changes(Remarks):
    species: SpeciesName | None = None


class DiscoveryPage(BaseModel):
    items: list[Discovery]
    next: str | None = Field(description="The cursor of the following page, if there is one.")


@router.post("/discoveries", status_code=201, responses=KEEPING_FAULTS)
async def keep_discovery(station: Station, keeping: Keeping) -> Discovery:
    """Keep one species of an upload. Keeping it again gives the same discovery, unchanged."""
    upload = station.uploads.held(keeping.token)
    species = await asyncio.to_thread(_species, station, keeping.species, upload.findings)
    discovery_id = content_id(keeping.token, species.scientific_name)
    offered = (each for each in upload.findings if each.scientific_name == species.scientific_name)
    finding = next(offered, None)
    usual = {"place": None, "note": None, "location": upload.location}
    confidence = finding.confidence if finding else None
    entry = Entry(**usual | keeping.given(), species=species, confidence=confidence)
    with station.uploads.admitted():
        station.uploads.require("fusion")
        # If the owner knows better than the model, it is the likeliest bird that is meant.
        meant = finding or next(iter(upload.findings), None)
        checked = await _checked(station, upload, meant)
        command = KeepDiscovery(
            **origin(station),
            discovery_id=discovery_id,
            time=upload.time,
            entry=entry,
            modality=upload.modality,
            model=upload.model,
            withheld=checked.withheld,
            media=checked.media,
        )
        await station.uploads.ask("fusion", command, DiscoveryDone)
    return await asyncio.to_thread(get_discovery, station, discovery_id)


@router.get("/discoveries")
def list_discoveries(
    station: Station,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,13}-[0-9a-f]{20}$")] = None,
) -> DiscoveryPage:
    """Newest first, by when they were heard or seen."""
    time, _, last_id = (cursor or "").partition("-")
    before = (from_milliseconds(int(time)), last_id) if cursor else None
    found = station.discoveries.find(before, limit + 1)
    items = found[:limit]
    following = f"{to_milliseconds(items[-1].time)}-{items[-1].id}" if found[limit:] else None
    return DiscoveryPage(items=items, next=following)


@router.get("/discoveries/{discovery_id}", responses=NOT_FOUND)
def get_discovery(station: Station, discovery_id: str) -> Discovery:
    if discovery := station.discoveries.get(discovery_id):
        return discovery
    raise HTTPException(404, "There is no such discovery.")


@router.get(
    "/discoveries/{discovery_id}/media",
    response_class=FileResponse,
    responses={200: {"content": {each: {} for each in MEDIA_TYPES.values()}}, **NOT_FOUND},
)
def get_discovery_media(station: Station, discovery_id: str) -> Response:
    """Its clip as Ogg Opus, or its photo as JPEG."""
    discovery = get_discovery(station, discovery_id)
    stored = station.discoveries.media_path(discovery_id)
    if not stored or not (path := stored_file(station.settings().data, stored)):
        raise HTTPException(404, "This discovery has no clip or photo.")
    return FileResponse(path, media_type=MEDIA_TYPES[discovery.modality])


@router.patch("/discoveries/{discovery_id}", responses=NOT_FOUND | GONE_MEANWHILE | UNACKNOWLEDGED)
async def change_discovery(station: Station, discovery_id: str, changes: Changes) -> Discovery:
    """What is left out stays as it is. `null` clears a note, a place's name or its coordinates."""
    entry = await asyncio.to_thread(_changed, station, discovery_id, changes)
    command = ChangeDiscovery(**origin(station), discovery_id=discovery_id, entry=entry)
    await station.uploads.ask("fusion", command, DiscoveryDone)
    return await asyncio.to_thread(get_discovery, station, discovery_id)


@router.delete("/discoveries/{discovery_id}", status_code=204, responses=NOT_FOUND | UNACKNOWLEDGED)
async def forget_discovery(station: Station, discovery_id: str) -> None:
    """Delete it, with its clip or photo."""
    await asyncio.to_thread(get_discovery, station, discovery_id)
    command = ForgetDiscovery(**origin(station), discovery_id=discovery_id)
    await station.uploads.ask("fusion", command, DiscoveryDone)


def _changed(station: Context, discovery_id: str, changes: Changes) -> Entry:
    if (entry := station.discoveries.entry(discovery_id)) is None:
        raise HTTPException(404, "There is no such discovery.")
    update = changes.given()
    if changes.species and changes.species != entry.species.scientific_name:
        species = _species(station, changes.species)
        if species.scientific_name != entry.species.scientific_name:
            update |= {"species": species, "confidence": None}
    return entry.model_copy(update=update)


def _species(station: Context, name: str, offered: tuple[Finding, ...] = ()) -> Species:
    """What a model offered is taken as it spells it, even if the tables do not know it."""
    known = {each.scientific_name: each.common_name for each in offered} | dict([UNIDENTIFIED])
    return Species(name, known[name]) if name in known else species_named(station, name)


async def _checked(station: Context, upload: Identified, meant: Finding | None) -> Checked:
    """Privacy fails closed: if the check cannot run, the discovery is kept without media."""
    fields = origin(station) | {"patience_seconds": PHOTO_PATIENCE_SECONDS}
    wanted: Request
    if upload.modality == "heard":
        sound = _around(upload.media, meant.seconds[0] if meant else BEGINNING)
        service, wanted = "audio-classifier", ClipWanted(**fields, media=sound)
    else:
        region = meant.boxes[0] if meant else Region()
        service, wanted = "vision", CropWanted(**fields, region=region, media=upload.media)
    try:
        return await station.uploads.ask(service, wanted, Checked)
    except HTTPException:
        return Checked(**wanted.return_address(), withheld="unchecked")


def _around(sound: bytes, stretch: Stretch) -> bytes:
    start, end = (round(each * SAMPLE_RATE) for each in (stretch.start, stretch.end))
    samples = np.frombuffer(sound, np.float32)
    return samples[max(start - CLIP_MARGIN_SAMPLES, 0) : end + CLIP_MARGIN_SAMPLES].tobytes()
