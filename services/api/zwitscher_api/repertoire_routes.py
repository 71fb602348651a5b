"""Each species' repertoire, as the sound classifier has left it, and the names of its types."""

import asyncio
import threading
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Path
from pydantic import BaseModel, ConfigDict, Field

from zwitscher.media.stored import stored_file
from zwitscher.messages.repertoires import RepertoireBegun, RepertoireWanted
from zwitscher.repertoires.overview import Motif, Period, Place, Transition, TypeView
from zwitscher.repertoires.shelf import NAMES, SUMMARY, Names, Shelf, Summary
from zwitscher.requests import UnavailableError
from zwitscher.storage.room import FULL, DiskError, room_at
from zwitscher_api.context import Context, Station
from zwitscher_api.excerpt_routes import span_around

router = APIRouter()

CLASSIFIER = "audio-classifier"
EXAMPLES = 3
_naming = threading.Lock()

SpeciesName = Annotated[str, Path(max_length=200)]
NO_SPECIES: dict[int | str, dict[str, Any]] = {404: {"description": "It has no confirmed visit."}}
SWITCHED_OFF = "The setting keep_repertoires is off."


class Example(Place):
    """`recording` is the event of its clip. `onset` and `offset` are seconds in that clip."""

    observation_id: str
    time: datetime
    first: float = Field(description="The second of the clip at which the excerpt begins.")
    last: float
    sound_url: str
    spectrogram_url: str


class SungType(TypeView):
    visits: int = Field(description="In how many it was heard.")
    examples: list[Example]  # type: ignore[assignment]


class SungMotif(Motif):
    example: Example | None


class SpeciesRepertoire(BaseModel):
    """Its counts are vocal activity in the stored clips, and never a number of birds."""

    switched_on: bool
    in_work: bool = Field(description="It was asked for, and is not done yet.")
    time: datetime | None = Field(None, description="When it last changed. None if there is none.")
    clips: int = 0
    waiting: int = Field(0, description="Clips that are left for another night.")
    seconds: float = 0
    syllables: int = 0
    unsorted: int = 0
    types: list[SungType] = Field([], description="Those that were heard in most visits first.")
    transitions: list[Transition] = []
    motifs: list[SungMotif] = []
    hours: list[Period] = []
    weeks: list[Period] = []


class Naming(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(
        max_length=60, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$", description="An empty one removes it."
    )


@router.get("/repertoires/{scientific_name:path}", responses=NO_SPECIES)
def get_repertoire(station: Station, scientific_name: SpeciesName) -> SpeciesRepertoire:
    """Its types of syllable with examples, their order, and their activity by hour and week."""
    name, settings = _known(station, scientific_name), station.settings()
    # Asked first: work that ends in between must not leave the old summary as the final one.
    state = {"switched_on": settings.keep_repertoires, "in_work": _is_in_work(station, name)}
    shelf = Shelf.of(settings.data, name)
    if not settings.keep_repertoires or not (summary := shelf.read(SUMMARY, Summary)):
        return SpeciesRepertoire.model_validate(state)
    overview, names = summary.overview, shelf.names()
    examples = _examples_left(station, name, summary)

    def left(places: list[Place]) -> list[Example]:
        return [examples[place] for place in places if place in examples]

    types = [
        dict(kind, name=names.get(kind.id, ""), visits=summary.visits[kind.id])
        | {"examples": left(kind.examples)[:EXAMPLES]}
        for kind in overview.types
        # With an example from each of its visits and none left, it may be of rejected ones alone.
        if left(kind.examples) or len(kind.examples) < summary.visits[kind.id]
    ]
    shown = {kind["id"] for kind in types}
    steps = [step for step in overview.transitions if {step.source, step.target} <= shown]
    motifs = [
        dict(motif, example=next(iter(left(places)), None))
        for motif, places in zip(overview.motifs, summary.renditions, strict=True)
        if shown.issuperset(motif.types)
    ]
    now_shown = {"types": types, "transitions": steps, "motifs": motifs}
    return SpeciesRepertoire.model_validate(dict(summary) | dict(overview) | state | now_shown)


@router.put(
    "/repertoires/{scientific_name:path}/types/{type_id}",
    responses={404: {"description": "There is no such type."}, 409: {"description": "No room."}},
)
def name_type(
    station: Station, scientific_name: SpeciesName, type_id: str, naming: Naming
) -> Naming:
    """Name a type, and with it all its syllables, past and future."""
    data = station.settings().data
    shelf = Shelf.of(data, _known(station, scientific_name))
    summary = shelf.read(SUMMARY, Summary)
    if not summary or all(kind.id != type_id for kind in summary.overview.types):
        raise HTTPException(404, "This species has no such type.")
    try:
        with _naming:
            names = shelf.names() | {type_id: naming.name}
            shelf.write(NAMES, Names(by_type={key: name for key, name in names.items() if name}))
    except OSError as error:
        raise HTTPException(409, f"The name cannot be stored: {error.strerror}.") from None
    return naming


@router.post(
    "/repertoires/{scientific_name:path}",
    status_code=202,
    responses={
        **NO_SPECIES,
        409: {"description": "Repertoires are switched off, or the disk is full."},
        503: {"description": "The sound classifier is away or busy."},
    },
)
async def renew_repertoire(station: Station, scientific_name: SpeciesName) -> None:
    """Bring it up to date now, and not tonight. Its `in_work` is true until that is done."""
    name, settings = await asyncio.to_thread(_known, station, scientific_name), station.settings()
    if not settings.keep_repertoires:
        raise HTTPException(409, SWITCHED_OFF)
    if not room_at(settings.data).fits():
        raise HTTPException(409, str(DiskError(settings.data, FULL)))
    wanted = RepertoireWanted(station=settings.station, source="api", scientific_name=name)
    try:
        if station.health().is_offline(CLASSIFIER):
            raise UnavailableError("It is not running.")
        await asyncio.wrap_future(station.ask(wanted, RepertoireBegun))
    except UnavailableError as error:
        detail = f"The sound classifier cannot do it now. {error}"
        raise HTTPException(503, detail, {"Retry-After": "5"}) from None


def _known(station: Context, scientific_name: str) -> str:
    if not scientific_name or not (found := station.history.counts.species(scientific_name)):
        raise HTTPException(404, "This species has no confirmed visit.")
    return found[0].scientific_name


def _is_in_work(station: Context, name: str) -> bool:
    lists = (stage.details.get("repertoires_in_work") for stage in station.health().stages)
    return any(isinstance(each, list) and name in each for each in lists)


def _examples_left(station: Context, name: str, summary: Summary) -> dict[Place, Example]:
    """A visit may have been rejected, renamed or deleted since the night, or have lost its clip."""
    lists = [*(kind.examples for kind in summary.overview.types), *summary.renditions]
    places = [place for each in lists for place in each]
    origins = station.history.origins({place.recording for place in places}, name)
    data, examples = station.settings().data, {}
    stored = {key: origin for key, origin in origins.items() if stored_file(data, origin.path)}
    for place in places:
        if origin := stored.get(place.recording):
            query = urlencode({"onset": place.onset, "offset": place.offset})
            address = f"/api/v1/excerpts/{place.recording}"
            first, last = span_around(place.onset, place.offset)
            examples[place] = Example(
                **dict(place),
                observation_id=origin.visit_id,
                time=origin.start,
                first=first,
                last=last,
                sound_url=f"{address}/sound?{query}",
                spectrogram_url=f"{address}/spectrogram?{query}",
            )
    return examples
