"""Read-only tokens."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from starlette.websockets import WebSocketDisconnect
from typer.testing import CliRunner

from tests.support.doors import doors, knock
from tests.support.sound import event
from zwitscher.credentials import load_credentials, reset_password
from zwitscher.errors import ZwitscherError
from zwitscher.tokens import MOST_TOKENS, Tokens
from zwitscher_api import guard
from zwitscher_api.readers import READABLE
from zwitscher_cli.main import app

TOKENS, HEALTH, LIVE = "/api/v1/tokens", "/api/v1/health", "/api/v1/live"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def tokens(settings, context):
    return Tokens(settings.data)


@pytest.fixture
def reader(client, tokens):
    client.headers.update(bearer(tokens.create("Grafana").token))
    return client


def test_a_token_is_shown_once_stored_hashed_and_revoked_at_once(owner, tokens):
    reply = owner.post(TOKENS, json={"name": " Küchen  Display "})
    assert (reply.status_code, reply.headers["cache-control"]) == (201, "no-store")
    secret = (made := reply.json()).pop("token")
    assert made["name"] == "Küchen Display"
    assert secret.startswith(made["id"])
    assert owner.get(TOKENS).json() == [made]
    assert secret.removeprefix(made["id"])[1:] not in tokens.path.read_text()
    assert tokens.path.stat().st_mode & 0o077 == 0
    for wrong in (made["id"], secret[:-1], *tokens.digests()):
        assert owner.get(HEALTH, headers=bearer(wrong)).status_code == 401
    assert owner.get(HEALTH, headers=bearer(secret)).status_code == 200
    assert owner.delete(f"{TOKENS}/{made['id']}").status_code == 204
    assert owner.get(HEALTH, headers=bearer(secret)).status_code == 401
    assert owner.delete(f"{TOKENS}/{made['id']}").status_code == 404


def test_a_token_opens_the_listed_routes_and_no_other(client, tokens):
    closed = [door for door in doors(client.app) if knock(client, *door) == 401]
    client.headers.update(bearer(tokens.create("Grafana").token))
    opened = [door for door in closed if knock(client, *door) not in {401, 403}]
    assert {path for _, path in opened} == set(READABLE)
    assert {method for method, _ in opened} == {"GET", "HEAD", "WS"}


def test_a_route_that_is_added_later_is_the_owners(reader):
    reader.app.get("/api/v1/later")(lambda: "secret")
    assert reader.get("/api/v1/later").status_code == 403


def test_a_token_does_not_sign_in(client, tokens):
    password = {"password": tokens.create("Grafana").token}
    assert client.post("/api/v1/session", json=password).status_code == 401


def test_nothing_that_a_token_reads_tells_two_neighbours_apart(reader, context, ledger):
    ledger.record_event(event(0))
    (visit,) = reader.get("/api/v1/observations").json()["items"]
    values = {"date": "2026-05-04", "observation_id": visit["id"], "event_id": event(0).id}
    paths = [path.replace("{scientific_name:path}", "Parus major") for path in READABLE]

    def everything(**place):
        context.save_settings(place)
        return [reader.get(path.format(**values)).text for path in paths]

    here = everything(lat=48.7712, lon=11.4321)
    assert '"sunrise":"2026-05-04' in "".join(here)
    assert here == everything(lat=48.8345, lon=11.3698)


def test_a_revocation_closes_a_quiet_socket_and_no_other(client, tokens, ledger, context):
    first, second = (bearer(tokens.create(name).token) for name in "ab")
    with (
        client.websocket_connect(LIVE, headers=first) as revoked,
        client.websocket_connect(LIVE, headers=second) as kept,
    ):
        tokens.revoke("a")
        with pytest.raises(WebSocketDisconnect) as closed:
            revoked.receive_json()
        assert closed.value.code == 1008
        ledger.record_event(event(0))
        context.feed.poke()
        assert kept.receive_json()["scientific_name"] == "Parus major"


def test_nothing_is_sent_after_a_revocation(reader, tokens, ledger, context, monkeypatch):
    monkeypatch.setattr(guard, "RECHECK_SECONDS", 1000)
    with reader.websocket_connect(LIVE) as live:
        tokens.revoke("grafana")
        ledger.record_event(event(0))
        context.feed.poke()
        with pytest.raises(WebSocketDisconnect):
            live.receive_json()


def test_tokens_cannot_take_the_owners_sockets(reader, settings, monkeypatch):
    monkeypatch.setitem(guard.MOST_OPEN, ("websocket", True), 2)
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(reader.websocket_connect(LIVE))
        assert knock(reader, "WS", LIVE) == 401
        assert knock(reader, "WS", LIVE, headers=bearer(load_credentials(settings).password)) == 101
    assert knock(reader, "WS", LIVE) == 101


def test_a_token_outlives_guessing_and_a_new_password(reader, settings):
    statuses = [reader.get(HEALTH, headers=bearer(n)).status_code for n in range(11)]
    assert statuses[-1] == 429
    reset_password(settings)
    assert reader.get(HEALTH).status_code == 200


@pytest.mark.parametrize("name", [" ", "a\x1b[2J", "a" * 65, "GRAFANA"])
def test_a_bad_name_is_refused(owner, tokens, name):
    tokens.create("Grafana")
    assert owner.post(TOKENS, json={"name": name}).json()["detail"][0]["loc"] == ["body", "name"]


def test_none_is_lost_when_many_are_made_at_once_up_to_the_limit(tokens):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(tokens.create, map(str, range(MOST_TOKENS))))
    assert {each.id for each in tokens.listed()} == {each.id for each in made}
    with pytest.raises(ZwitscherError, match="Revoke one first"):
        tokens.create("one more")


def test_a_damaged_file_opens_nothing_and_is_not_written_over(owner, tokens):
    secret = bearer(tokens.create("Grafana").token)
    assert owner.get(HEALTH, headers=secret).status_code == 200
    tokens.path.write_text("[{")
    assert owner.get(HEALTH, headers=secret).status_code == 401
    assert "is damaged" in owner.post(TOKENS, json={"name": "a"}).json()["detail"]
    assert tokens.path.read_text() == "[{"


def test_the_command_acts_on_a_running_station(client, settings, tmp_path):
    def token(*arguments, data=settings.data):
        return CliRunner().invoke(app, ["token", *arguments, "--data", str(data)])

    assert "no tokens" in token().stderr
    secret = token("create", "Prometheus").stdout.strip()
    assert client.get("/metrics", headers=bearer(secret)).status_code == 200
    (line,) = token("list").stdout.splitlines()
    assert secret.startswith(line.split()[0])
    assert line.endswith("Prometheus")
    assert "Did you mean 'Prometheus'?" in str(token("revoke", "prometeus").exception)
    assert token("revoke", "prometheus").exit_code == 0
    assert client.get("/metrics", headers=bearer(secret)).status_code == 401
    assert "No station has run" in str(token("create", "a", data=tmp_path / "typo").exception)
