"""Setting up Home Assistant, alerts and BirdWeather, and trying them."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException
from pydantic import BaseModel, Field

from zwitscher.credentials import READER_LOGIN
from zwitscher.messages.relay import TrialWanted, Tried
from zwitscher.network import is_loopback
from zwitscher.requests import RefusedError, UnavailableError
from zwitscher_api.connection_settings import ConnectionsChange, OwnersConnections, shown, to_save
from zwitscher_api.context import Station
from zwitscher_api.settings_routes import FILE_FAULT, common_names, saving

router = APIRouter()

TRIAL_SECONDS = 30


class OwnBroker(BaseModel):
    """Where Home Assistant can connect to. `zwitscher password --mqtt` shows the password."""

    port: int
    user: str = READER_LOGIN
    embedded: bool = Field(description="It speaks MQTT 3.1.1 only.")
    on_lan: bool = Field(description="Other machines can reach it.")


class ShownConnections(OwnersConnections):
    own_broker: OwnBroker
    fixed: list[str] = Field(description="Those that a variable sets.")
    common_names: dict[str, str] = Field(description="Of the chosen species.")


class Trial(BaseModel):
    worked: bool
    cause: str | None = Field(description="Why not, in English.")


@router.get("/connections")
def get_connections(station: Station) -> ShownConnections:
    settings = station.settings()
    return ShownConnections(
        **shown(settings),
        own_broker=OwnBroker(
            port=settings.mqtt_port,
            embedded=settings.broker is None,
            on_lan=not is_loopback(settings.host),
        ),
        fixed=[name for name in OwnersConnections.model_fields if name in settings.fixed],
        common_names=common_names(station, [*settings.present_species, *settings.alert_species]),
    )


@router.patch("/connections", responses=FILE_FAULT)
def change_connections(station: Station, change: ConnectionsChange) -> ShownConnections:
    """All of it is saved and applied at once, or none of it."""
    with saving():
        station.save_settings(to_save(change, station.settings().reloaded()))
        return get_connections(station)


@router.post(
    "/connections/test",
    responses={
        404: {"description": "No such destination is set up."},
        503: {"description": "relay did not answer."},
    },
)
async def test_connection(
    station: Station, destination: Annotated[str, Body(embed=True, min_length=1, max_length=200)]
) -> Trial:
    """Try `Home Assistant` or `BirdWeather`, or send a test alert to an address as it is shown."""
    request = TrialWanted(
        station=station.settings().station,
        source="api",
        destination=destination,
        patience_seconds=TRIAL_SECONDS,
    )
    try:
        if station.health().is_offline("relay"):
            raise UnavailableError("The relay service is not running.")
        tried: Tried = await asyncio.wrap_future(station.ask(request, Tried))
    except RefusedError as error:
        raise HTTPException(404, str(error)) from None
    except UnavailableError as error:
        raise HTTPException(503, str(error), {"Retry-After": "5"}) from None
    return Trial(worked=tried.fault is None, cause=tried.fault)
