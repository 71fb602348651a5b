"""While a station cannot start for its disk or database, a page in its place says why."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from zwitscher.network import listen
from zwitscher.settings import Settings
from zwitscher.storage.reading import DamagedError
from zwitscher.storage.room import READ_ONLY, REMEDIES, DiskError, is_read_only
from zwitscher.store.database import revision_of

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Zwitscher</title>
<meta name="viewport" content="width=device-width"><meta http-equiv="refresh" content="5">
<body style="font: 1.1rem/1.5 system-ui; max-width: 36rem; margin: 3rem auto; padding: 1rem">
<h1>Zwitscher cannot start yet</h1><p><b>{what}</b> {fix}</p>
<p>It keeps trying, and this page reloads by itself.</p>"""


def wait_for(readiness: Callable[[], object], settings: Settings) -> None:
    """Return once `readiness` no longer fails for the disk or for damage."""
    problem: dict[str, str] = {}
    with ExitStack() as stack:
        while True:
            try:
                readiness()
                return
            except (DiskError, DamagedError) as error:
                before = dict(problem)
                problem |= _in_public(error)
                if problem != before:
                    log.warning("%s Waiting for that.", error)
                if not before:
                    _serve(stack, settings, problem)
            time.sleep(RETRY_SECONDS)


def wait_for_database(settings: Settings) -> None:
    """After a reboot, compose starts the API without the step that prepares the database."""

    def can_be_read() -> None:
        if is_read_only(settings.data):
            raise DiskError(settings.data, READ_ONLY)
        revision_of(settings.database)

    wait_for(can_be_read, settings)


def _in_public(error: DiskError | DamagedError) -> dict[str, str]:
    """Nobody can sign in yet, so it names no folder."""
    if isinstance(error, DiskError):
        what = f"The station's disk is {error.state}."
        return {"code": "disk_unwritable", "what": what, "fix": REMEDIES[error.state]}
    fix = "It is being mended. If this lasts, the station's log has the cause."
    return {"code": "database_damaged", "what": "The database is damaged.", "fix": fix}


def _serve(stack: ExitStack, settings: Settings, problem: dict[str, str]) -> None:
    class Notice(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            kind, text = "text/html", PAGE.format(**problem)
            if self.path.startswith("/api/"):
                detail = f"{problem['what']} {problem['fix']}"
                reply = {"status": "problem", "code": problem["code"], "detail": detail}
                kind, text = "application/json", json.dumps(reply)
            self.send_response(503)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_: object) -> None:
            pass

    server = stack.enter_context(ThreadingHTTPServer(("", 0), Notice, bind_and_activate=False))
    server.socket.close()
    server.socket = listen(settings.host, settings.port, "--port")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
