import pytest
from starlette.websockets import WebSocketDisconnect

from tests.support.doors import doors, knock
from tests.support.sound import event
from zwitscher.credentials import load_credentials, reset_password
from zwitscher_api import access

OPEN_PAGES = "/sign-in", "/page/{path}", "/swagger/{path}"


def sign_in(client, settings):
    return client.post("/api/v1/session", json={"password": load_credentials(settings).password})


def test_every_route_and_socket_refuses_a_stranger(client):
    found = doors(client.app)
    assert {("WS", "/api/v1/live"), ("GET", "/metrics"), ("GET", "/openapi.json")} < set(found)
    assert {door for door in found if knock(client, *door) != 401} == {
        ("POST", "/api/v1/session"),
        ("DELETE", "/api/v1/session"),
        *((method, path) for method in ("GET", "HEAD") for path in OPEN_PAGES),
    }


@pytest.mark.parametrize("secret", ["", "Bearer", "Bearer ", "Basic {}", "{}", "Bearer {}x"])
def test_only_the_whole_password_as_a_bearer_counts(client, settings, secret):
    header = secret.format(load_credentials(settings).password)
    assert client.get("/api/v1/health", headers={"Authorization": header}).status_code == 401


def test_every_route_refuses_a_large_or_endless_body(owner):
    for method, path in (door for door in doors(owner.app) if door[0] != "WS"):
        assert knock(owner, method, path, headers={"Content-Length": "10000000000"}) == 413, path
        assert knock(owner, method, path, content=iter([b"{}"])) == 413, path


def test_every_route_and_socket_refuses_another_site(owner):
    owner.headers["Origin"] = "http://testserver:3000"
    for method, path in doors(owner.app):
        assert knock(owner, method, path) == (401 if method == "WS" else 403), path


def test_the_open_folders_hold_nothing_else(client, settings):
    assert client.get("/page/app.js").status_code == 200
    for path in (
        "/page/..%2Faccess.py",
        "/page/%00",
        "/page/%2E%2E/api/v1/health",
        f"/page/{settings.data}/secrets.json",
    ):
        assert client.get(path).status_code == 404


def test_a_browser_is_sent_to_sign_in_and_stays_in_until_the_password_is_reset(client, settings):
    assert client.get("/", headers={"Accept": "text/html"}).headers["location"] == "/sign-in"
    assert "HttpOnly" in sign_in(client, settings).headers["set-cookie"]
    assert client.get("/").status_code == 200
    reset_password(settings)
    assert client.get("/").status_code == 401
    assert sign_in(client, settings).status_code == 204


def test_a_reset_password_ends_an_open_feed(owner, settings, ledger, context):
    with owner.websocket_connect("/api/v1/live") as live:
        reset_password(settings)
        ledger.record_event(event(0))
        context.feed.poke()
        with pytest.raises(WebSocketDisconnect) as closed:
            live.receive_json()
    assert closed.value.code == 1008


def test_a_session_cannot_be_prolonged_and_runs_out(context, monkeypatch):
    expiry, signature = context.access.new_session().split(".")
    assert context.access.check_session(f"{expiry}.{signature}")
    assert not context.access.check_session(f"{int(expiry) + 1}.{signature}")
    monkeypatch.setattr(access, "SESSION_SECONDS", -1)
    assert not context.access.check_session(context.access.new_session())


def test_a_program_with_an_old_password_locks_out_only_itself(owner):
    old = {"Authorization": "Bearer old"}
    statuses = [owner.get("/api/v1/health", headers=old).status_code for _ in range(12)]
    assert statuses == [401] * 10 + [429] * 2
    assert owner.get("/api/v1/health").status_code == 200


def test_guessing_is_slowed_on_both_doors_but_a_signed_in_browser_is_not(client, settings):
    sign_in(client, settings)
    cookies = dict(client.cookies)
    client.cookies.clear()
    guesses = [{"Authorization": f"Bearer guess{number}"} for number in range(11)]
    statuses = [client.get("/api/v1/health", headers=guess).status_code for guess in guesses]
    assert statuses == [401] * 10 + [429]
    assert sign_in(client, settings).status_code == 429
    client.cookies.update(cookies)
    assert client.get("/api/v1/health").status_code == 200


def test_signing_in_is_slowed_for_a_minute_whatever_address_is_claimed(
    client, settings, monkeypatch
):
    def guess(number):
        claim = {"X-Forwarded-For": f"127.0.0.{number}"}
        return client.post("/api/v1/session", json={"password": str(number)}, headers=claim)

    assert [guess(number).status_code for number in range(12)] == [401] * 10 + [429] * 2
    assert sign_in(client, settings).headers["retry-after"] == "60"
    monkeypatch.setattr(access, "ATTEMPT_SECONDS", 0)
    assert sign_in(client, settings).status_code == 204


def test_guesses_on_a_socket_count_too(client, settings):
    for number in range(10):
        guess = {"Authorization": f"Bearer guess{number}"}
        assert knock(client, "WS", "/api/v1/live", headers=guess) == 401
    assert sign_in(client, settings).status_code == 429


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://testserver:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "audio"},
    ],
)
def test_another_site_is_refused_even_with_the_owners_cookie(client, settings, headers):
    sign_in(client, settings)
    assert client.get("/api/v1/observations", headers=headers).status_code == 403
    place = {"lat": 1, "lon": 1}
    assert client.patch("/api/v1/settings", json=place, headers=headers).status_code == 403
    with (
        pytest.raises(WebSocketDisconnect),
        client.websocket_connect("/api/v1/live", headers=headers),
    ):
        pass


def test_a_link_from_another_site_opens_the_page(client, settings):
    sign_in(client, settings)
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert (
        "frame-ancestors 'none'" in client.get("/", headers=link).headers["content-security-policy"]
    )


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"x" * 20_000, 413),
        (iter([b"{}"]), 413),
        (b"[" * 16_000, 400),
        (b'{"password": NaN}', 422),
        (b'{"password": "\\ud800"}', 401),
    ],
    ids=["large", "endless", "deep", "nan", "surrogate"],
)
def test_a_bad_body_gets_a_refusal(client, body, status):
    headers = {"Content-Type": "application/json"}
    assert client.post("/api/v1/session", content=body, headers=headers).status_code == status
