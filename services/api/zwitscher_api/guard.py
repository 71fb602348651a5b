"""The door in front of every route and socket, so that a new one is closed by default."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zwitscher.media import upload
from zwitscher_api.access import ATTEMPT_SECONDS, Access, TooManyAttemptsError

SIGN_IN_PAGE = "/sign-in"
OPEN_PATHS = {SIGN_IN_PAGE, "/api/v1/session"}
OPEN_FOLDERS = ("/page/", "/swagger/")
PAGES = {"/", "/docs"}
MOST_BODY_BYTES = 16 * 1024
MOST_UPLOAD_BYTES = {f"/api/v1/identify/{kind}": most for kind, most in upload.MOST_BYTES.items()}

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


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", USUAL_CACHING)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif (refusal := self._refusal(HTTPConnection(scope))) is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await refusal(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if _from_another_site(request):
            return _error(403, "Other web sites may not use this station.")
        most = MOST_UPLOAD_BYTES.get(path, MOST_BODY_BYTES)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > most:
            return _error(413, f"A request must state its length, of at most {most} bytes.")
        if path in OPEN_PATHS or path.startswith(OPEN_FOLDERS):
            return None
        try:
            if _is_owner(request, self._access):
                return None
        except TooManyAttemptsError:
            return too_many_attempts()
        if path in PAGES and "text/html" in headers.get("accept", ""):
            return RedirectResponse(SIGN_IN_PAGE, 303)
        detail = "Send the station's password as `Authorization: Bearer <password>`."
        return _error(401, detail, {"WWW-Authenticate": "Bearer"})


def _is_owner(request: HTTPConnection, access: Access) -> bool:
    if access.check_session(request.cookies.get(access.cookie, "")):
        return True
    scheme, _, password = request.headers.get("authorization", "").partition(" ")
    # Starlette reads headers as Latin-1; clients send UTF-8.
    password = password.encode("latin-1").decode(errors="replace").strip()
    return scheme.lower() == "bearer" and access.check_password(password, address_of(request))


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
