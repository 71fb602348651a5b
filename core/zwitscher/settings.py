"""Settings: `zwitscher.toml` in the data folder, then `ZWITSCHER_*` variables, then options."""

import logging
import os
import re
import tomllib
from datetime import UTC, tzinfo
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

import platformdirs
from pydantic import (
    AfterValidator,
    AnyUrl,
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    UrlConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import from_json

from zwitscher.connections import Connections
from zwitscher.errors import ZwitscherError, did_you_mean, explain
from zwitscher.files import home_path, write_whole
from zwitscher.rules import SpeciesName, SpeciesRule, without_chains

log = logging.getLogger(__name__)

SETTINGS_FILE = "zwitscher.toml"
VARIABLE_PREFIX = "ZWITSCHER_"

# Names of stations and sources become parts of topics, so they hold nothing special to MQTT.
NAME_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Share = Annotated[float, Field(ge=0, le=1)]
Port = Annotated[int, Field(ge=1, le=65535)]
Days = Annotated[int, Field(ge=1, le=3650)]
BrokerUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["mqtt", "mqtts"], host_required=True)]


@cache
def _time_zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime"})


def _known_time_zone(name: str) -> str:
    if name in _time_zones():
        return name
    same_city = [zone for zone in _time_zones() if f"/{zone}".lower().endswith(f"/{name}".lower())]
    hint = f" Did you mean {min(same_city)!r}?" if same_city else did_you_mean(name, _time_zones())
    raise ValueError(f"not a time zone, such as Europe/Berlin.{hint}")


TimeZone = Annotated[str, Field(max_length=64), AfterValidator(_known_time_zone)]


class Location(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    lat: Latitude
    lon: Longitude


class Coordinates(BaseModel):
    """A location that may be left out, but only as a whole."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    lat: Latitude | None = None
    lon: Longitude | None = None

    @model_validator(mode="after")
    def _whole_location(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("a location needs both lat and lon")
        return self

    @property
    def location(self) -> Location | None:
        if self.lat is None or self.lon is None:
            return None
        return Location(lat=self.lat, lon=self.lon)


Polygon = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=3, max_length=64)]


class View(BaseModel):
    """Which parts of a camera's picture count. A corner is (x, y), from 0 to 1, from top left."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    zones: tuple[Polygon, ...] = ()
    """If there are any, only these count."""
    masks: tuple[Polygon, ...] = ()
    """These never count."""


class Settings(Connections, Coordinates):
    """Every setting, as docs/settings.md describes them. Make one with `load_settings`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    data: Path = platformdirs.user_data_path("zwitscher")
    station: Name = "garden"
    note: str | None = None
    timezone: TimeZone | None = None
    language: str = "en"
    audio: tuple[str, ...] = ("auto",)
    video: tuple[str, ...] = ()
    views: dict[Name, View] = {}
    rest_at_night: bool = True
    species: Annotated[dict[SpeciesName, SpeciesRule], AfterValidator(without_chains)] = {}
    keep_audio: bool = True
    keep_days: Days | None = None
    keep_repertoires: bool = True
    learn: bool = True

    host: str = "127.0.0.1"
    port: Port = 8080
    mqtt_port: Port = 1883
    broker: BrokerUrl | None = None
    password: SecretStr | None = None
    mqtt_password: SecretStr | None = None

    models: Path | None = None
    cache: Path = platformdirs.user_cache_path("zwitscher")
    birdnet_url: str = "https://zenodo.org/records/15050749/files/BirdNET_v2.4_tflite.zip"
    sound_model: str = "birdnet"
    gate_model: Path | None = None
    gate_threshold: Share | None = None
    audit_share: Share = 0.02
    range_threshold: Share = 0.03
    detector: str = "yolo"
    detector_url: str = (
        "https://github.com/ultralytics/assets/releases/download/v8.3.0/yolo11n.onnx"
    )
    picture_model: str = "siglip"
    mobilenet_url: str = (
        "https://raw.githubusercontent.com/google-coral/test_data/"
        "104342d2d3480b3e66203073dac24f4e2dbb4c41/"
    )

    _overrides: dict[str, Any] = PrivateAttr(default_factory=dict)

    @field_validator("audio", "video", mode="before")
    @classmethod
    def _one_source_or_many(cls, value: object) -> object:
        if isinstance(value, str) and value.startswith("["):
            value = from_json(value)
        elif isinstance(value, str):
            value = [source.strip() for source in value.split(";") if source.strip()]
        return [] if value == ["none"] else value

    @field_validator("views", "species", mode="before")
    @classmethod
    def _json_in_a_variable(cls, value: object) -> object:
        return from_json(value) if isinstance(value, str) else value

    @field_validator("data", "models", "cache", "gate_model")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and home_path(path).absolute()

    @field_validator("station", mode="before")
    @classmethod
    def _fit_for_a_topic(cls, name: object) -> object:
        if not re.fullmatch(NAME_PATTERN, str(name)):
            raise ValueError("use up to 64 letters a to z, digits, - and _")
        return name

    @field_validator("password", "mqtt_password")
    @classmethod
    def _without_margins(cls, secret: SecretStr | None) -> SecretStr | None:
        """HTTP drops the spaces around a header's value, so they could never be sent."""
        return secret and SecretStr(secret.get_secret_value().strip())

    @property
    def zone(self) -> tzinfo:
        """The station's time zone, in which its days begin and end."""
        return ZoneInfo(self.timezone) if self.timezone else UTC

    @property
    def database(self) -> Path:
        return self.data / "zwitscher.db"

    @property
    def fixed(self) -> frozenset[str]:
        """The names of those that an option or a variable sets, so that saving cannot."""
        return frozenset(self._overrides)

    def at(self, lat: float | None, lon: float | None) -> "Settings":
        """The same settings at another place, or at none."""
        return _validated(self.model_dump() | {"lat": lat, "lon": lon})

    def reloaded(self) -> "Settings":
        """The same options and variables over what the file says now."""
        fresh = load_settings(**self._overrides)
        # The station's name is in every subscription, so it changes only at a restart.
        return fresh.model_copy(update={"station": self.station})

    def save(self, **changes: object) -> "Settings":
        """Change the file, keeping its comments, and return the settings that result.

        None takes a setting out. Nothing is written unless the result is valid.
        """
        import tomlkit

        if fixed := sorted(changes.keys() & self.fixed):
            raise ZwitscherError(
                f"{' and '.join(fixed)}: set by an option or a {VARIABLE_PREFIX} variable, "
                "which wins over the settings file. Change it there."
            )
        path = self.data / SETTINGS_FILE
        _read_file(path)  # names a damaged file before anything is written over it
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        for name, value in changes.items():
            if value is None or isinstance(value, dict):  # a table may lie scattered over the file
                document.pop(name, None)
            if value is not None:
                document[name] = value
        text = document.as_string()
        _validated(tomllib.loads(text) | self._overrides)
        write_whole(path, text.encode())
        return self.reloaded()


VARIABLES = {VARIABLE_PREFIX + name.upper(): name for name in Settings.model_fields}


def load_settings(**options: Any) -> Settings:
    """Read all three layers. An option that is None, or an empty variable, was not given."""
    overrides = {name: os.environ[key] for key, name in VARIABLES.items() if os.environ.get(key)}
    overrides |= {name: value for name, value in options.items() if value is not None}
    data = home_path(overrides.get("data", Settings.model_fields["data"].default))
    settings = _validated(_zone_of_tz() | _read_file(data / SETTINGS_FILE) | overrides)
    settings._overrides = overrides
    return settings


def warn_of_unknown_variables() -> None:
    for variable in os.environ:
        if variable.startswith(VARIABLE_PREFIX) and variable not in VARIABLES:
            hint = did_you_mean(variable.removeprefix(VARIABLE_PREFIX), VARIABLES.values())
            hint = re.sub(r"'(\w+)'", lambda name: repr(VARIABLE_PREFIX + name[1].upper()), hint)
            log.warning("%s is not a setting.%s", variable, hint)


def _zone_of_tz() -> dict[str, str]:
    """Images set it to UTC unasked, and then the page is still to ask for the zone."""
    name = os.environ.get("TZ", "").removeprefix(":")
    return {"timezone": name} if "/" in name and name in _time_zones() - {"Etc/UTC"} else {}


def _validated(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        raise ZwitscherError(f"Bad setting: {explain(error, Settings)}") from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (OSError, RecursionError, ValueError) as error:
        raise ZwitscherError(f"Cannot read {path}: {error}") from None
    known = Settings.model_fields.keys() - {"data"}
    for name in values.keys() - known:
        raise ZwitscherError(f"{path}: {name!r} is not a setting.{did_you_mean(name, known)}")
    return values
