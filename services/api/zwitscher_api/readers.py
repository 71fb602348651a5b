"""What a read-only token may read. A route that is not listed here is the owner's.

None of these shows a secret, a setting, the location or anything live from a camera or microphone,
and none sets another service to work.
"""

from starlette.routing import compile_path
from starlette.types import Scope

READABLE = (
    "/api/v1/calendar",
    "/api/v1/days/{date}",
    "/api/v1/excerpts/{event_id}/sound",
    "/api/v1/excerpts/{event_id}/spectrogram",
    "/api/v1/gaps",
    "/api/v1/health",
    "/api/v1/live",
    "/api/v1/observations",
    "/api/v1/observations/{observation_id}",
    "/api/v1/observations/{observation_id}/clip",
    "/api/v1/observations/{observation_id}/photo",
    "/api/v1/observations/{observation_id}/spectrogram",
    "/api/v1/repertoires/{scientific_name:path}",
    "/api/v1/species",
    "/api/v1/species/{scientific_name:path}",
    "/api/v1/withheld",
    "/metrics",
    "/openapi.json",
)
_PATTERNS = [compile_path(path)[0] for path in READABLE]


def only_reads(request: Scope) -> bool:
    changes_nothing = request["type"] == "websocket" or request["method"] in {"GET", "HEAD"}
    return changes_nothing and any(pattern.match(request["path"]) for pattern in _PATTERNS)
