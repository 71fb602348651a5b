"""The web application: the API, its documentation and the page, all behind the guard."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import get_type_hints

import fastapi_offline
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import DBAPIError

from zwitscher import __version__
from zwitscher.errors import nearest
from zwitscher_api import (
    backup_routes,
    camera_routes,
    connection_routes,
    count_routes,
    discovery_routes,
    edit_routes,
    excerpt_routes,
    explanation_routes,
    export_routes,
    identify_routes,
    media_routes,
    metric_routes,
    name_routes,
    observation_routes,
    repertoire_routes,
    review_routes,
    settings_routes,
    station_routes,
    token_routes,
    view_routes,
)
from zwitscher_api.context import Context
from zwitscher_api.guard import SIGN_IN_PAGE, Guard

PAGE = Path(__file__).with_name("page")
SWAGGER = Path(fastapi_offline.__file__).with_name("static")
DESCRIPTION = """
Send the station's password as `Authorization: Bearer <password>`. A read-only token in its place
reads observations with their media, counts, gaps, health and metrics.

The WebSocket `/api/v1/live` sends each observation whenever it changes, as one JSON object a
message. With `?after=<sequence>` it first sends all that has changed since.
"""

pages = APIRouter(include_in_schema=False)


@pages.get("/")
async def dashboard() -> FileResponse:
    return FileResponse(PAGE / "index.html")


@pages.get("/offline.js")
async def service_worker() -> FileResponse:
    """It may only serve what lies below its own address."""
    return FileResponse(PAGE / "offline.js")


@pages.get(SIGN_IN_PAGE)
async def sign_in_page() -> FileResponse:
    return FileResponse(PAGE / "sign-in.html")


@pages.get("/docs")
async def docs_page() -> FileResponse:
    return FileResponse(PAGE / "docs.html")


def create_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        keeping_up = asyncio.create_task(context.feed.keep_up())
        yield
        keeping_up.cancel()

    app = FastAPI(
        title="Zwitscher",
        version=__version__,
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's own would load its scripts from the internet
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers={
            RequestValidationError: _invalid_request,
            DBAPIError: backup_routes.unreadable_database,
        },
    )
    app.state.context = context
    # The guard does the checking. This puts the password into the OpenAPI description.
    documented = [Depends(HTTPBearer(auto_error=False))]
    for routes in (
        observation_routes,
        media_routes,
        edit_routes,
        count_routes,
        export_routes,
        explanation_routes,
        review_routes,
        station_routes,
        token_routes,
        camera_routes,
        settings_routes,
        connection_routes,
        name_routes,
        identify_routes,
        discovery_routes,
        backup_routes,
        repertoire_routes,
        excerpt_routes,
    ):
        app.include_router(routes.router, prefix="/api/v1", dependencies=documented)
    app.include_router(observation_routes.sockets, prefix="/api/v1")
    app.include_router(view_routes.sockets, prefix="/api/v1")
    app.include_router(metric_routes.router, dependencies=documented)
    app.include_router(pages)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.mount("/swagger", StaticFiles(directory=SWAGGER))
    app.add_middleware(Guard, access=context.access)
    return app


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply repeats the input, which may be a password or not fit into JSON."""
    faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
    for fault in faults:
        if fault["msg"] == "Extra inputs are not permitted":
            taken = get_type_hints(request.scope["endpoint"]).values()
            hints = (nearest(kind, fault["loc"][1:]) for kind in taken)
            fault["msg"] = f"There is no such name.{next(filter(None, hints), '')}"
    return Response(json.dumps({"detail": faults}), 422, media_type="application/json")
