"""What the routes need from the service around them."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from zwitscher.messages import Explained, ExplanationWanted, Review, Reviewed
from zwitscher.settings import Location, Settings
from zwitscher.store.history import History
from zwitscher_api.access import Access
from zwitscher_api.feed import Feed
from zwitscher_api.health import Health
from zwitscher_api.stills import Stills


@dataclass(frozen=True)
class Context:
    settings: Callable[[], Settings]
    set_location: Callable[[Location], None]
    health: Callable[[], Health]
    history: History
    feed: Feed
    access: Access
    stills: Stills
    explain: Callable[[ExplanationWanted], Future[Explained]]
    review: Callable[[Review], Future[Reviewed]]


async def _context(connection: HTTPConnection) -> Context:
    context: Context = connection.app.state.context
    return context


Station = Annotated[Context, Depends(_context)]
