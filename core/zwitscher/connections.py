"""The settings for all that leaves the station: Home Assistant, alerts and BirdWeather."""

import hmac
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import time
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr

from zwitscher.rules import SpeciesName

MASK = "***"
MOST_ADDRESSES = 8
MOST_CHOSEN_SPECIES = 100
# The destinations that there is one of. Each alert address is one too, under its shown name.
HOME_ASSISTANT, BIRDWEATHER = "Home Assistant", "BirdWeather"

_SCHEME = re.compile(r"([A-Za-z0-9]{1,32})://\S")
_HOST = re.compile(r"[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?|[0-9a-f:.]*:[0-9a-f:.]*")


def _one_or_many(value: object) -> object:
    """As a variable gives them: a JSON list, or with semicolons between them."""
    if not isinstance(value, str):
        return value
    if value.startswith("["):
        return json.loads(value)
    return [each.strip() for each in value.split(";") if each.strip()]


def _clock_time(value: object) -> str:
    if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip())):
        raise ValueError("give a time of day such as 20:30")
    return f"{time(int(match[1]), int(match[2])):%H:%M}"


def _span_of_day(value: object) -> str:
    with suppress(ValueError):
        start, end = map(_clock_time, str(value).split("-"))
        if start != end:
            return f"{start}-{end}"
    raise ValueError("give two different times of day, such as 22:00-07:00")


def _is_address(text: str, *schemes: str) -> bool:
    with suppress(ValueError):
        url = urlsplit(text)
        plain = text.isprintable() and not re.search(r"[\s?#]", text) and "@" not in url.path
        reachable = _HOST.fullmatch(url.hostname or "") and url.port != 0
        return bool(plain and reachable and url.scheme in schemes)
    return False


def _broker_address(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip().removesuffix("/")
    if not _is_address(text, "mqtt", "mqtts") or urlsplit(text).path:
        raise ValueError(
            "a broker's address has the form mqtt://user:password@host:port, or mqtts://. "
            "In a password, write / as %2F, ? as %3F, # as %23 and a space as %20."
        )
    return SecretStr(text)


def _web_address(text: str) -> str:
    if not _is_address(text, "http", "https") or "@" in text:
        raise ValueError("give an address such as http://raspberrypi.local:8080, without a login")
    return text.rstrip("/")


def _alert_address(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not _SCHEME.match(text) or not text.isprintable():
        raise ValueError("give an address of Apprise's, such as ntfys://ntfy.sh/your-topic")
    return SecretStr(text)


def _token(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,128}", text):
        raise ValueError("give the token alone: letters and digits, and no address")
    return SecretStr(text)


BrokerAddress = Annotated[SecretStr, Field(max_length=1000), AfterValidator(_broker_address)]
AlertAddress = Annotated[SecretStr, Field(max_length=1000), AfterValidator(_alert_address)]
Token = Annotated[SecretStr, AfterValidator(_token)]
WebAddress = Annotated[str, Field(max_length=200), AfterValidator(_web_address)]
ChosenSpecies = Annotated[
    tuple[SpeciesName, ...],
    Field(max_length=MOST_CHOSEN_SPECIES),
    BeforeValidator(_one_or_many),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]


class OpenChoices(BaseModel):
    """Those that are no secret, and that the API shows and takes as they are."""

    home_assistant: bool = True
    home_assistant_birdnet: bool = False
    present_species: ChosenSpecies = ()
    alert_first_ever: bool = True
    alert_first_of_year: bool = True
    alert_species: ChosenSpecies = ()
    alert_summary_at: Annotated[str, BeforeValidator(_clock_time)] | None = None
    alert_silence_minutes: float = Field(default=5, ge=0, le=1440)
    alerts_per_hour: int = Field(default=10, ge=1, le=1000)
    quiet_hours: Annotated[str, BeforeValidator(_span_of_day)] | None = None
    page_url: WebAddress | None = None
    birdweather_blur_km: float = Field(default=1, ge=0, le=100)


class Connections(OpenChoices):
    home_assistant_broker: BrokerAddress | None = None
    home_assistant_ca: str | None = None
    alert_urls: Annotated[
        tuple[AlertAddress, ...], Field(max_length=MOST_ADDRESSES), BeforeValidator(_one_or_many)
    ] = ()
    birdweather_token: Token | None = None
    birdweather_url: WebAddress = "https://app.birdweather.com/api/v1"


def shown_broker(secret: SecretStr) -> str:
    url = urlsplit(secret.get_secret_value())
    login, _, place = url.netloc.rpartition("@")
    return f"{url.scheme}://{f'{MASK}@' if login else ''}{place}"


def by_shown_name(addresses: Iterable[SecretStr], key: str) -> dict[str, str]:
    """Any part of an alert address may be its secret, so a keyed mark tells them apart."""

    def shown(address: str) -> str:
        mark = hmac.digest(key.encode(), f"alert {address}".encode(), "sha256").hex()[:6]
        return f"{address.partition('://')[0].lower()}://{MASK}{mark}"

    return {shown(each): each for each in map(SecretStr.get_secret_value, addresses)}
