"""The settings that an owner may change from the page, and what a change must satisfy."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool

from zwitscher.errors import ZwitscherError, did_you_mean
from zwitscher.models.catalogue import ENGLISH, find_birdnet
from zwitscher.rules import SpeciesName, SpeciesRule, without_chains
from zwitscher.settings import (
    VARIABLE_PREFIX,
    Days,
    Latitude,
    Longitude,
    Name,
    Settings,
    TimeZone,
    View,
)
from zwitscher_api.source_settings import (
    ADDRESSES,
    BadSourceError,
    Medium,
    SetSource,
    WantedSource,
    resolve,
    sources_in,
)

MOST_SOURCES = 8
# For the first run, when BirdNET's archive is still on its way.
BIRDNET_LANGUAGES = (
    "af ar cs da de en_uk es fi fr hu it ja ko nl no pl pt ro ru sk sl sv th tr uk zh".split()
)

Sources = Annotated[list[WantedSource], Field(max_length=MOST_SOURCES)]
Fault = dict[str, Any]


class SettingsChange(BaseModel):
    """What is left out stays as it is. A list or a table is replaced as a whole."""

    # Others are refused later, with the nearest valid name.
    model_config = ConfigDict(extra="allow", json_schema_extra={"additionalProperties": False})

    lat: Latitude | None = None
    lon: Longitude | None = None
    timezone: TimeZone | None = None
    language: str = Field("en", max_length=16)
    note: str | None = Field(None, max_length=500, pattern=r"^[^\x00-\x1f\x7f]*$")
    audio: Sources = []
    video: Sources = []
    views: dict[Name, View] = {}
    rest_at_night: StrictBool = True
    species: Annotated[dict[SpeciesName, SpeciesRule], AfterValidator(without_chains)] = {}
    keep_audio: StrictBool = True
    keep_days: Annotated[Days, Field(strict=True)] | None = None
    keep_repertoires: StrictBool = True
    learn: StrictBool = True


def languages(settings: Settings) -> list[str]:
    try:
        birdnet = find_birdnet(settings)
        known = list(birdnet.labels) if birdnet.usable else BIRDNET_LANGUAGES
    except (ZwitscherError, OSError):  # health tells of that
        known = BIRDNET_LANGUAGES
    return sorted({"en", "de", *known} - {ENGLISH})  # the dashboard itself speaks these two


def to_save(change: SettingsChange, settings: Settings) -> dict[str, Any]:
    """What differs from `settings`, as the file has it. Raises all that is wrong with it."""
    if unknown := change.model_extra:
        raise RequestValidationError([unknown_setting(name, change) for name in unknown])
    given = change.model_fields_set
    values = {name: getattr(change, name) for name in given - ADDRESSES.keys()}
    sources = {medium: sources_in(settings, medium) for medium in ADDRESSES}
    cameras_before = sources["video"]
    faults: list[Fault] = []
    for medium in ADDRESSES:
        if medium in given:
            faults += _take_sources(change, settings, medium, sources, values)
    if "video" in values and "views" not in settings.fixed:
        views = values.get("views", settings.views)
        values["views"] = _following_their_cameras(views, cameras_before, sources["video"])
    values = {name: value for name, value in values.items() if value != getattr(settings, name)}

    faults += [fixed_fault(name) for name in sorted(values.keys() & settings.fixed)]
    faults += _half_a_location(values, settings)
    faults += _unknown_language(values, settings)
    if "views" in given and not faults:
        faults += _unknown_cameras(values.get("views", {}), settings, sources["video"])
    if faults:
        raise RequestValidationError(faults)
    return {name: _plain(value) for name, value in values.items()}


def _take_sources(
    change: SettingsChange,
    settings: Settings,
    medium: Medium,
    sources: dict[Medium, list[SetSource]],
    values: dict[str, Any],
) -> list[Fault]:
    try:
        resolved = resolve(getattr(change, medium), settings, medium)
    except BadSourceError as error:
        return [fault_at(str(error), medium, *error.place)]
    if resolved != sources[medium] or len(resolved) != len(getattr(settings, medium)):
        sources[medium], values[medium] = resolved, [each.specification for each in resolved]
    return []


def _following_their_cameras(
    views: dict[str, View], before: Sequence[SetSource], after: Sequence[SetSource]
) -> dict[str, View]:
    """A view is renamed with its camera, and removed with it."""
    names = {each.source.address: each.source.name for each in after}
    present = {each.source.name for each in after}
    followed = dict(views)
    for gone in (each.source for each in before if each.source.name not in present):
        if (view := followed.pop(gone.name, None)) and gone.address in names:
            followed.setdefault(names[gone.address], view)
    return followed


def _half_a_location(values: dict[str, Any], settings: Settings) -> list[Fault]:
    missing = [name for name in ("lat", "lon") if values.get(name, getattr(settings, name)) is None]
    return [fault_at("A location needs both lat and lon.", *missing)] if len(missing) == 1 else []


def _unknown_language(values: dict[str, Any], settings: Settings) -> list[Fault]:
    if "language" not in values or values["language"] in (known := languages(settings)):
        return []
    return [fault_at(f"There are species names only in: {', '.join(known)}.", "language")]


def _unknown_cameras(
    views: dict[str, View], settings: Settings, cameras: Sequence[SetSource]
) -> list[Fault]:
    """A stray view in the file may be sent back, or it would block every other camera's."""
    names = [each.source.name for each in cameras]
    return [
        fault_at(f"There is no such camera.{did_you_mean(name, names)}", "views", name)
        for name, view in views.items()
        if name not in names and view != settings.views.get(name)
    ]


def unknown_setting(name: str, change: BaseModel) -> Fault:
    reason = f"The API has no such setting.{did_you_mean(name, type(change).model_fields)}"
    return fault_at(reason, name) | {"type": "extra_forbidden"}


def fixed_fault(name: str) -> Fault:
    reason = f"An option or {VARIABLE_PREFIX}{name.upper()} sets it. Change it there."
    return fault_at(reason, name) | {"type": "fixed"}


def fault_at(reason: str, *place: str | int) -> Fault:
    return {"loc": ("body", *place), "msg": reason, "type": "value_error"}


def _plain(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = {
        key: part.model_dump(mode="json", exclude_defaults=True) for key, part in value.items()
    }
    return table or None
