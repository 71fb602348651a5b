"""Every way into the web application, from its own routing table."""

import re

from fastapi.routing import iter_route_contexts
from starlette.routing import Mount, WebSocketRoute
from starlette.websockets import WebSocketDisconnect


def doors(app):
    """Each method, or `WS`, with its path."""
    found = []
    for route in iter_route_contexts(app.routes):
        if isinstance(route.original_route, WebSocketRoute):
            found.append(("WS", route.path))
        elif isinstance(route.original_route, Mount):
            found += [(method, route.path + "/{path}") for method in ("GET", "HEAD")]
        else:
            methods = route.methods | ({"HEAD"} if "GET" in route.methods else set())
            found += [(method, route.path) for method in sorted(methods)]
    return found


def knock(client, method, path, **options):
    """The status. A socket's is 101, or 401 for any refusal."""
    address = re.sub(r"\{.*?\}", "x", path)
    if method != "WS":
        return client.request(method, address, **options).status_code
    try:
        with client.websocket_connect(address, **options):
            return 101
    except WebSocketDisconnect:
        return 401
