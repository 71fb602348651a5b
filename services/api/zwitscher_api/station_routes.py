"""Signing in, health, gaps and what the station is called."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from pydantic import BaseModel

from zwitscher.messages import GapReason, Sense
from zwitscher.settings import Location
from zwitscher.times import now
from zwitscher_api.access import SESSION_SECONDS, TooManyAttemptsError
from zwitscher_api.context import Station
from zwitscher_api.guard import address_of, too_many_attempts
from zwitscher_api.health import Health

router = APIRouter()


class About(BaseModel):
    name: str
    language: str
    location: Location | None
    timezone: str | None
    note: str | None


class Gap(BaseModel):
    """A span in which a source was not analysed."""

    station: str
    source: str
    modality: Sense
    start: datetime
    end: datetime
    reason: GapReason


@router.post(
    "/session",
    status_code=204,
    responses={401: {"description": "Wrong password."}, 429: {"description": "Too many tries."}},
)
async def sign_in(
    station: Station, request: Request, password: Annotated[str, Body(embed=True)]
) -> Response:
    """Trade the password for a cookie. Programs send it as a bearer token instead."""
    try:
        if not station.access.check_password(password.strip(), address_of(request)):
            raise HTTPException(401, "That is not the station's password.")
    except TooManyAttemptsError:
        return too_many_attempts()
    response = Response(status_code=204)
    response.set_cookie(
        station.access.cookie,
        station.access.new_session(),
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="lax",  # a link to the station works; the guard refuses all else from other sites
    )
    return response


@router.delete("/session", status_code=204)
async def sign_out(station: Station, response: Response) -> None:
    response.delete_cookie(station.access.cookie)


@router.get("/health")
async def get_health(station: Station) -> Health:
    """Each stage's state, counters, and problems with their remedies."""
    return station.health()


@router.get("/gaps")
def list_gaps(station: Station, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[Gap]:
    """The latest spans in which a source was not analysed."""
    return [Gap(**row) for row in station.history.latest_gaps(limit)]


@router.get("/withheld")
def count_withheld(
    station: Station, days: Annotated[int, Query(ge=1, le=31)] = 1
) -> dict[str, dict[str, int]]:
    """Of the latest `clip`s and `photo`s: how many were `stored`, and how many not, by reason."""
    return station.history.media_since(now() - timedelta(days=days))


@router.get("/station")
async def get_station(station: Station) -> About:
    settings = station.settings()
    return About(
        name=settings.station,
        language=settings.language,
        location=settings.location,
        timezone=settings.timezone,
        note=settings.note,
    )
