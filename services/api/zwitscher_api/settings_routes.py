"""Reading and changing the settings, and the devices that there are to choose from."""

import asyncio
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Reply, Request
from zwitscher.messages.live import (
    Device,
    DevicesFound,
    Level,
    Levels,
    LevelsWanted,
    MicrophonesWanted,
    UsbCamerasWanted,
)
from zwitscher.rules import SpeciesRule
from zwitscher.settings import View
from zwitscher.taxonomy import known_species
from zwitscher_api.context import Context, Station
from zwitscher_api.owner_settings import SettingsChange, languages, to_save
from zwitscher_api.source_settings import ShownSource, sources_in

router = APIRouter()

AnyReply = TypeVar("AnyReply", bound=Reply)

PATIENCE_SECONDS = 2.0
FILE_FAULT: dict[int | str, dict[str, Any]] = {
    409: {"description": "The settings file is damaged, or cannot be written."}
}

_changing = threading.Lock()


class ShownSettings(BaseModel):
    lat: float | None
    lon: float | None
    timezone: str | None
    language: str
    note: str | None
    audio: list[ShownSource]
    video: list[ShownSource]
    views: dict[str, View]
    rest_at_night: bool
    species: dict[str, SpeciesRule]
    keep_audio: bool
    keep_days: int | None
    keep_repertoires: bool
    learn: bool
    fixed: list[str] = Field(description="Those that an option or a variable sets.")
    languages: list[str] = Field(description="What `language` may be.")
    common_names: dict[str, str] = Field(description="Of all that `species` names.")


class Devices(BaseModel):
    """A list is null if its capture service did not answer."""

    microphones: Sequence[Device] | None
    cameras: Sequence[Device] | None


@contextmanager
def saving() -> Iterator[None]:
    """A change is read, checked and written as one step, so that two cannot undo each other."""
    with _changing:
        try:
            yield
        except ZwitscherError as error:
            raise HTTPException(409, str(error)) from None
        except OSError as error:
            raise HTTPException(409, f"The settings cannot be saved: {error.strerror}.") from None


@router.get("/settings")
def get_settings(station: Station) -> ShownSettings:
    settings = station.settings()
    rules = settings.species
    renamed = [rule.rename for rule in rules.values()]
    return ShownSettings(
        **{name: getattr(settings, name) for name in SettingsChange.model_fields}
        | {
            "audio": [each.shown for each in sources_in(settings, "audio")],
            "video": [each.shown for each in sources_in(settings, "video")],
        },
        fixed=[name for name in SettingsChange.model_fields if name in settings.fixed],
        languages=languages(settings),
        common_names=common_names(station, [*rules, *filter(None, renamed)]),
    )


@router.patch("/settings", responses=FILE_FAULT)
def change_settings(station: Station, change: SettingsChange) -> ShownSettings:
    """All of it is saved and applied at once, or none of it."""
    with saving():
        station.save_settings(to_save(change, station.settings().reloaded()))
        return get_settings(station)


@router.get("/devices")
async def list_devices(station: Station) -> Devices:
    """The microphones and USB cameras that are plugged in."""
    microphones, cameras = await asyncio.gather(
        _ask(station, MicrophonesWanted, DevicesFound),
        _ask(station, UsbCamerasWanted, DevicesFound),
    )
    return Devices(
        microphones=microphones.devices if microphones else None,
        cameras=cameras.devices if cameras else None,
    )


@router.get("/levels", responses={503: {"description": "capture-audio did not answer."}})
async def list_levels(station: Station) -> list[Level]:
    """How loud each source of sound is right now. Cheap enough to ask several times a second."""
    if levels := await _ask(station, LevelsWanted, Levels):
        return list(levels.sources)
    raise HTTPException(503, "capture-audio did not answer.", {"Retry-After": "5"})


async def _ask(station: Context, kind: type[Request], reply: type[AnyReply]) -> AnyReply | None:
    name = station.settings().station
    request = kind(station=name, source="api", patience_seconds=PATIENCE_SECONDS)
    try:
        answer: AnyReply = await asyncio.wrap_future(station.ask(request, reply))
    except ZwitscherError:
        return None
    return answer


def common_names(station: Context, names: Sequence[str]) -> dict[str, str]:
    translated = station.history.common_names()
    english = {name: species.common_name for name in names if (species := known_species(name))}
    return {name: translated.get(name) or english.get(name, name) for name in names}
