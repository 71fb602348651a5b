"""Making, listing and revoking read-only tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, ConfigDict, Field

from zwitscher.errors import ZwitscherError
from zwitscher.tokens import LONGEST_NAME, BadNameError, NewToken, NoSuchTokenError, Token
from zwitscher_api.context import Station
from zwitscher_api.observation_routes import NOT_FOUND

router = APIRouter()

FAULTS: dict[int | str, dict[str, Any]] = {
    409: {"description": "There are too many, or their file is damaged or cannot be written."}
}


class TokenWanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=LONGEST_NAME, description="Who will use it.")


@router.get("/tokens", responses=FAULTS)
def list_tokens(station: Station) -> list[Token]:
    """Oldest first."""
    with _faults_as_statuses():
        return station.access.tokens.listed()


@router.post("/tokens", status_code=201, responses=FAULTS)
def create_token(station: Station, wanted: TokenWanted, response: Response) -> NewToken:
    """A token that reads the history, its media, health and metrics, and nothing else."""
    response.headers["Cache-Control"] = "no-store"
    with _faults_as_statuses():
        return station.access.tokens.create(wanted.name)


@router.delete("/tokens/{token_id}", status_code=204, responses=NOT_FOUND | FAULTS)
def revoke_token(station: Station, token_id: str) -> None:
    """It stops working at once, and its WebSockets are closed."""
    with _faults_as_statuses():
        station.access.tokens.revoke(token_id)


@contextmanager
def _faults_as_statuses() -> Iterator[None]:
    try:
        yield
    except BadNameError as error:
        fault = {"loc": ["body", "name"], "msg": str(error), "type": "value_error"}
        raise HTTPException(422, [fault]) from None
    except NoSuchTokenError as error:
        raise HTTPException(404, str(error)) from None
    except ZwitscherError as error:
        raise HTTPException(409, str(error)) from None
