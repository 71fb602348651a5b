"""Relay in a real station, set up in a real browser."""

import json
from base64 import b64decode
from datetime import timedelta
from urllib.parse import quote

from playwright.sync_api import expect

from tests.relay.rig import PLACE, latest
from tests.support import eventually
from tests.support.browser import PHONE, button, expect_usable, show, signed_in
from tests.support.sound import chunk, song
from tests.support.station import BLIND, Station
from zwitscher.times import now
from zwitscher_cli.station import garden

SECRET = "s3cret"
AVAILABILITY = "zwitscher/garden/state/availability"


def set_up(page, web, broker):
    show(page, "connections")
    page.get_by_label("Host of the broker").fill(f"127.0.0.1:{broker.tls_port}")
    page.get_by_label("User", exact=True).fill(broker.user)
    page.get_by_label("Password").fill(broker.password)
    page.get_by_label("Encrypt with TLS").check()
    page.get_by_label("Certificate of your own authority").fill(broker.authority)
    button(page, "Connect").click()
    page.get_by_label("Token of your station").fill(f"{SECRET}-token")
    button(page, "Start sharing").click()
    page.get_by_label("Address for alerts").fill(
        f"json://owner:{SECRET}@{web.place}/alerts/{SECRET}"
    )
    page.keyboard.press("Enter")
    for name in ("Home Assistant", "BirdWeather", "json"):
        page.get_by_role("button", name=f"Test {name}").click()
    expect(page.get_by_text("It works.")).to_have_count(3)
    page.get_by_label("Sensor for a species").fill("Great Tit")
    page.keyboard.press("Enter")
    expect(button(page, "Remove Great Tit")).to_be_visible()
    page.get_by_label("Most alerts in an hour").fill("7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved")).to_have_count(2)
    expect_usable(page)
    web.status = lambda *_: 503
    page.get_by_role("button", name="Test json").click()
    expect(page.get_by_text("It does not work: it answers with error 503.")).to_be_visible()


def test_a_song_reaches_everyone_once_through_an_outage_and_a_kill_and_no_secret_shows(
    settings, birdnet, program, web, owners_broker
):
    stream = f"mic=rtsp://owner:{SECRET}@127.0.0.1:9/"
    settings.save(**PLACE, audio=[stream], birdweather_url=f"http://{web.place}")
    with (
        Station(settings.data, variables=BLIND) as station,
        owners_broker.client().subscribe("#") as home,
        station.lan_client().subscribe("#") as lan,
    ):
        eventually(lambda: latest(lan, AVAILABILITY) == b"online")
        # So long ago that the visit is soon over, and yet not before relay's time.
        sung = chunk(0, song(garden.great_tit, 3))
        sung = sung.model_copy(update={"time": now() - timedelta(seconds=30)})
        with signed_in(program("chromium"), station, viewport=PHONE) as page:
            set_up(page, web, owners_broker)
        station.wait_until_ready()
        with station.service_client() as services:
            services.send(sung)

        def waiting():
            return [each["waiting"] for each in station.stage("relay")["details"]["destinations"]]

        eventually(lambda: len(station.stage("relay")["problems"]) == 2, 60)
        eventually(lambda: waiting() == [0, 1, 1])
        shown = json.dumps(station.health()) + station.http.get("/api/v1/connections").text
        station.kill("relay")
        web.status = lambda *_: 200
        eventually(lambda: b"offline" in home.payloads(AVAILABILITY))
        eventually(lambda: web.sent("/detections") and len(web.titles()) == 2)
        eventually(lambda: latest(home, AVAILABILITY) == b"online")

    assert web.titles() == ["A test from garden", "First ever: Great Tit"]
    assert b64decode(web.sent("/alerts")[1]["attachments"][0]["base64"]).startswith(b"OggS")
    assert [each["commonName"] for each in web.sent("/detections")] == ["Great Tit"]
    for client in (home, lan):
        assert len(client.payloads("zwitscher/garden/state/visit")) == 1
    assert latest(home, "zwitscher/garden/state/present/parus_major") == b"ON"
    assert settings.reloaded().alerts_per_hour == 7
    stored = [path.read_bytes() for path in (settings.data / "relay").iterdir()]
    everything = repr([station.log, shown, home.received, lan.received, stored])
    assert "Nothing can be sent to BirdWeather" in station.log
    for secret in (SECRET, owners_broker.password, quote(owners_broker.password, safe="")):
        assert secret not in everything
