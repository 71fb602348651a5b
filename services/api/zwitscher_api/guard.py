"""The door in front of every route and socket, so that a new one is closed by default."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zwitscher.media import upload
from zwitscher_api.access import ATTEMPT_SECONDS, Access, TooManyAttemptsError
from zwitscher_api.readers import only_reads

SIGN_IN_PAGE = "/sign-in"
OPEN_PATHS = {SIGN_IN_PAGE, "/api/v1/session"}
OPEN_FOLDERS = ("/page/", "/swagger/")
PAGES = {"/", "/docs"}
MOST_BODY_BYTES = 16 * 1024
MOST_UPLOAD_BYTES = {f"/api/v1/identify/{kind}": most for kind, most in upload.MOST_BYTES.items()}
# Tokens take turns among themselves, and so do the owner's requests whose replies take megabytes.
AT_ONCE = 4
LARGE_REPLIES = {"/api/v1/observations"}
# By kind, and by whether they are tokens'. Together they leave connections free for the owner.
MOST_OPEN = {("http", True): 128, ("websocket", True): 64, ("websocket", False): 256}
RECHECK_SECONDS = 0.5
WITHDRAWN = {
    "type": "websocket.close",
    "code": 1008,
    "reason": "The password was reset, or the token was revoked.",
}

RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; "
        "form-action 'self'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
USUAL_CACHING = "private, no-cache"


class Admission(NamedTuple):
    read_only: bool
    still_holds: Callable[[], bool]


FOR_ANYONE = Admission(read_only=False, still_holds=lambda: True)


class _WithdrawnError(Exception):
    pass


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._readers_turn = asyncio.Semaphore(AT_ONCE)
        self._owners_turn = asyncio.Semaphore(AT_ONCE)
        self._open: Counter[tuple[str, bool]] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", USUAL_CACHING)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        verdict = self._judge(HTTPConnection(scope))
        is_socket = scope["type"] == "websocket"
        if isinstance(verdict, Response):
            if is_socket:
                await send({"type": "websocket.close"})  # before the handshake, this is a 403
            else:
                await verdict(scope, receive, send_with_headers)
            return
        serve = self._serve_socket if is_socket else self._serve_request
        self._open[kind := (scope["type"], verdict.read_only)] += 1
        try:
            await serve(verdict, scope, receive, send_with_headers)
        finally:
            self._open[kind] -= 1

    def _judge(self, request: HTTPConnection) -> Admission | Response:
        path, headers = request.scope["path"], request.headers
        if _from_another_site(request):
            return _error(403, "Other web sites may not use this station.")
        most = MOST_UPLOAD_BYTES.get(path, MOST_BODY_BYTES)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > most:
            return _error(413, f"A request must state its length, of at most {most} bytes.")
        if path in OPEN_PATHS or path.startswith(OPEN_FOLDERS):
            return FOR_ANYONE
        try:
            admission = _admission(request, self._access)
        except TooManyAttemptsError:
            return too_many_attempts()
        if admission and admission.read_only and not only_reads(request.scope):
            return _error(403, "A read-only token may not do this. It needs the password.")
        if admission:
            kind = request.scope["type"], admission.read_only
            if self._open[kind] == MOST_OPEN.get(kind):
                return _error(429, "Too many requests are waiting.", {"Retry-After": "5"})
            return admission
        if path in PAGES and "text/html" in headers.get("accept", ""):
            return RedirectResponse(SIGN_IN_PAGE, 303)
        detail = "Send the station's password, or a token, as `Authorization: Bearer <password>`."
        return _error(401, detail, {"WWW-Authenticate": "Bearer"})

    async def _serve_request(
        self, admission: Admission, scope: Scope, receive: Receive, send: Send
    ) -> None:
        async def send_until_read(message: Message) -> None:
            """One more piece waits for the client, so that unread replies cannot pile up."""
            if message.get("body") and not message.get("more_body"):
                await send({**message, "more_body": True})
                message = {"type": "http.response.body"}
            await send(message)

        if admission.read_only or scope["path"] in LARGE_REPLIES:
            async with self._readers_turn if admission.read_only else self._owners_turn:
                await self._app(scope, receive, send_until_read)
        else:
            await self._app(scope, receive, send)

    async def _serve_socket(
        self, admission: Admission, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Nothing more is sent once its password is reset or its token is revoked."""

        async def send_if_admitted(message: Message) -> None:
            if not admission.still_holds():
                raise _WithdrawnError
            await send(message)

        async def watch() -> None:
            while admission.still_holds():
                await asyncio.sleep(RECHECK_SECONDS)
            raise _WithdrawnError

        try:
            async with asyncio.TaskGroup() as tasks:
                watching = tasks.create_task(watch())
                await self._app(scope, receive, send_if_admitted)
                watching.cancel()
        except* _WithdrawnError:
            with suppress(OSError, RuntimeError):  # it has just been closed anyway
                await send(WITHDRAWN)


def _admission(request: HTTPConnection, access: Access) -> Admission | None:
    password = access.password
    owner = Admission(read_only=False, still_holds=lambda: access.password == password)
    if access.check_session(request.cookies.get(access.cookie, "")):
        return owner
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    # Starlette reads headers as Latin-1; clients send UTF-8.
    secret = secret.encode("latin-1").decode(errors="replace").strip()
    if access.check_token(secret):
        return Admission(read_only=True, still_holds=lambda: access.check_token(secret))
    return owner if access.check_password(secret, address_of(request)) else None


def address_of(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""


def too_many_attempts() -> Response:
    detail = "Too many wrong passwords. Wait a minute."
    return _error(429, detail, {"Retry-After": str(ATTEMPT_SECONDS)})


def _from_another_site(request: HTTPConnection) -> bool:
    """SameSite cookies are not enough: another port of the same host counts as the same site."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        return origin.partition("://")[2].lower() != headers.get("host", "").lower()
    following_a_link = headers.get("sec-fetch-dest") == "document" and request.scope[
        "path"
    ] in PAGES | {SIGN_IN_PAGE}
    return headers.get("sec-fetch-site") in {"cross-site", "same-site"} and not following_a_link


def _error(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
