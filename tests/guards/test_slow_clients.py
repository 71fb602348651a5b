"""Clients that take their time, against the real server with its patience cut short."""

import socket
import threading
import time
from contextlib import suppress

import pytest
import uvicorn
from starlette.responses import Response

from tests.support import eventually
from tests.support.floods import begin, head, outcome
from zwitscher.tokens import Tokens
from zwitscher_api import connections, guard
from zwitscher_api.access import Access

LARGE = bytes(20_000_000)


class Server:
    def __init__(self, settings):
        self.answered = 0
        access = Access(settings)
        self.owner = {"Authorization": f"Bearer {access.password}"}
        config = uvicorn.Config(
            guard.Guard(self.answer, access),
            interface="asgi3",
            http=connections.Connection,
            lifespan="off",
            log_config=None,
        )
        self.uvicorn = uvicorn.Server(config)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]

    async def answer(self, scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        self.answered += 1
        await Response(LARGE if scope["path"] == "/metrics" else b"ok")(scope, receive, send)


@pytest.fixture
def server(settings, monkeypatch):
    monkeypatch.setattr(connections, "LOOK_SECONDS", 0.02)
    server = Server(settings)
    thread = threading.Thread(target=server.uvicorn.run, args=[[server.listener]])
    thread.start()
    yield server
    server.uvicorn.should_exit = server.uvicorn.force_exit = True
    thread.join()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.1)


def is_dropped_while_dripping(sender):
    with suppress(ConnectionError):
        for _ in range(1000):
            sender.sendall(b"a")
            time.sleep(0.02)
        return False
    return True


@pytest.mark.parametrize(
    "beginning",
    [
        b"GET / HTTP/1.1\r\nA: ",
        head("POST /api/v1/session", {"Content-Length": 9999}),
        head("POST /api/v1/identify/sound", {"Content-Length": 9999}),
    ],
    ids=["headers", "body", "refused upload"],
)
def test_a_request_that_drips_is_dropped(server, impatient, beginning):
    with begin(server.port, beginning) as sender:
        assert is_dropped_while_dripping(sender)


def test_a_silent_connection_is_dropped_and_the_owners_slow_upload_is_not(server, monkeypatch):
    upload = head("POST /api/v1/identify/sound", server.owner | {"Content-Length": 1})
    with begin(server.port, upload) as uploading, begin(server.port, b"") as silent:
        eventually(lambda: server.uvicorn.server_state.tasks)
        monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.1)
        assert outcome(silent) == "closed"
        uploading.sendall(b"a")
        assert outcome(uploading) == 200


def test_replies_that_a_token_leaves_unread_do_not_pile_up(server, settings, monkeypatch):
    token = {"Authorization": f"Bearer {Tokens(settings.data).create('a').token}"}
    senders = [begin(server.port, head("GET /metrics", token)) for _ in range(guard.AT_ONCE + 2)]
    eventually(lambda: len(server.uvicorn.server_state.tasks) == len(senders))
    monkeypatch.setitem(guard.MOST_OPEN, ("http", True), len(senders))
    with begin(server.port, head("GET /metrics", token)) as one_more:
        assert outcome(one_more) == 429
    with begin(server.port, head("GET /api/v1/observations", server.owner)) as owner:
        assert outcome(owner) == 200
    assert server.answered == guard.AT_ONCE + 1
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 0.1)
    eventually(lambda: server.answered == len(senders) + 1)
    eventually(lambda: not server.uvicorn.server_state.connections)
    for sender in senders:
        sender.close()
