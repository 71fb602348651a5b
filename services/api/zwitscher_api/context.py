"""What the routes need from the service around them."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends
from starlette.requests import HTTPConnection

from zwitscher.messages import (
    Deletion,
    Edit,
    Edited,
    Explained,
    ExplanationWanted,
    Reply,
    Request,
    Review,
)
from zwitscher.settings import Settings
from zwitscher.species import RangeTable
from zwitscher.store.discoveries import Discoveries
from zwitscher.store.history import History
from zwitscher_api.access import Access
from zwitscher_api.feed import Feed
from zwitscher_api.health import Health
from zwitscher_api.stills import Stills
from zwitscher_api.uploads import Uploads
from zwitscher_api.viewers import Viewers


@dataclass(frozen=True)
class Context:
    settings: Callable[[], Settings]
    save_settings: Callable[[dict[str, Any]], None]
    local_species: Callable[[], RangeTable | None]
    health: Callable[[], Health]
    history: History
    feed: Feed
    access: Access
    stills: Stills
    viewers: Viewers
    ask: Callable[[Request, type[Reply]], Future[Any]]
    explain: Callable[[ExplanationWanted], Future[Explained]]
    review: Callable[[Review], Future[Edited]]
    edit: Callable[[Edit | Deletion], Future[Edited]]
    uploads: Uploads
    discoveries: Discoveries


async def _context(connection: HTTPConnection) -> Context:
    context: Context = connection.app.state.context
    return context


Station = Annotated[Context, Depends(_context)]
