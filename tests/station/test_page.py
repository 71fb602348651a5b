"""The live screens in a real browser, against a real station."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support import video
from tests.support.browser import (
    MARKUP,
    PHONE,
    button,
    expect_usable,
    expect_width,
    show,
    signed_in,
)
from tests.support.sightings import photo_of, seen
from tests.support.sound import chunk, event, hiss, song, song_file
from tests.support.stand_in import without_birdnet
from tests.support.station import Station
from zwitscher.pictures import to_jpeg
from zwitscher.times import now
from zwitscher_cli.station import garden


def with_photo(track, side):
    picture = to_jpeg(video.garden((side, side)))
    return photo_of(track).model_copy(update={"media": picture})


def test_an_empty_station_and_its_first_bird(page, station):
    page.set_viewport_size(PHONE)
    expect(page.get_by_text("No bird yet")).to_be_visible()
    expect(page.locator(".notices")).to_contain_text("absent.wav) failed: no such file")
    for screen, words in {
        "history": "No bird yet",
        "species": "No bird yet",
        "day/2020-01-01": "The station was off",
        "review": "Nothing waits",
        "discover": "No discovery yet",
        "nowhere": "This page cannot be shown",
    }.items():
        show(page, screen)
        expect(page.locator(".empty")).to_contain_text(words)

    show(page, "now")
    with station.service_client() as client:
        client.send(chunk(0, song(garden.great_tit, 3)))
        client.send(chunk(1, hiss(3)))
        client.send(event(0, 0.5, "Avis dubia", common=MARKUP, at=now()))
        expect(page.locator(".visit h3 a")).to_have_text([MARKUP, "Great Tit"])
        expect(page.locator(".visit").first).to_contain_text("Not sure yet")
        client.send(event(3, 0.9, "Avis dubia", common=MARKUP, at=now()))
    expect(page.locator(".visit").first).to_contain_text("First ever")
    expect(page.locator(".hours tbody th")).to_have_text([MARKUP])
    expect_usable(page)

    button(page, "Play Great Tit").click()
    expect(button(page, "Play Great Tit")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Great Tit").click()
    expect(page.get_by_text("It was heard clearly.")).to_be_visible()
    button(page, "Why this species?").click()
    expect(page.locator(".explanation")).to_contain_text("With the marked part hidden")
    expect_usable(page)

    show(page, "health")
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("List Observations")).to_be_visible()


def test_what_is_seen_is_shown_with_its_photo_or_the_reason_for_none(page, station):
    visit = page.locator(".visit")
    with station.service_client() as client:
        client.send(with_photo(seen(0, {"Parus major": 0.9}), 120))
        expect_width(visit.locator("img"), 120)
        client.send(event(0, 0.4))
        expect(visit).to_contain_text("Heard and seen")
        client.send(with_photo(seen(0, {"Parus major": 0.9}, revision=1, seconds=5), 800))
        expect_width(visit.locator("img"), 160)

        unsure = seen(100, {"Parus major": 0.57, MARKUP: 0.29, "Pica pica": 0.01}, track="b")
        client.send(photo_of(unsure, "person"))
    expect(visit.first).to_contain_text("No photo, as a person was in the picture.")
    page.get_by_role("link", name="Unidentified bird").click()
    expect(page.locator(".candidates li")).to_have_text(["Parus major 57%", f"{MARKUP} 29%"])


def test_the_page_says_that_the_station_is_away_and_catches_up(page, station):
    expect(page.get_by_text("No bird yet")).to_be_visible()
    page.route("**/api/v1/health", lambda route: route.abort())
    station.kill("api")
    with station.service_client() as client:
        client.send(event(0))
    expect(page.get_by_text("The station cannot be reached")).to_be_visible()
    page.unroute("**/api/v1/health")
    expect(page.get_by_text("The station cannot be reached")).to_be_hidden()
    expect(page.locator(".visit h3 a")).to_have_text(["Great Tit"])
    page.complaints.excuse("net::")
    page.complaints.excuse("WebSocket")

    show(page, "settings")
    button(page, "Sign out").click()
    page.wait_for_url("**/sign-in")
    show(page, "calendar")
    page.get_by_label("Password").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_text("That is not the station's password.")).to_be_visible()
    page.complaints.excuse("401")
    expect_usable(page)
    page.get_by_label("Password").fill(station.credentials.password)
    button(page, "Sign in").click()
    page.wait_for_url("**/#/calendar")


def test_listen_works_over_plain_http_and_stays_apart_from_the_counts(program, station, tmp_path):
    recording = song_file(tmp_path / "walk.wav", garden.cuckoo, 6)
    (notes := tmp_path / "notes.wav").write_text("no sound")
    with signed_in(program("chromium"), station, host="birds.lan", viewport=PHONE) as page:
        assert not page.evaluate("isSecureContext")
        page.get_by_role("link", name="Discover").click()
        page.get_by_label("Choose a recording").set_input_files(notes)
        expect(page.locator(".error:visible")).to_have_count(1)
        page.complaints.excuse("status of 4")

        page.get_by_label("Record", exact=True).set_input_files(recording)
        expect(page.get_by_role("radio").first).to_have_accessible_name(
            "Common Cuckoo Cuculus canorus 99%"
        )
        expect_usable(page)
        page.get_by_label("Place").fill(MARKUP)
        button(page, "Keep it under Discoveries").click()
        expect(page.locator(".discovery")).to_contain_text(MARKUP)
        page.reload()
        button(page, "Play Common Cuckoo").click()
        expect(button(page, "Play Common Cuckoo")).to_have_attribute("aria-pressed", "true")
        assert station.observations() == []

        page.on("dialog", lambda dialog: dialog.accept())
        button(page, "Delete Common Cuckoo").click()
        expect(page.get_by_text("No discovery yet")).to_be_visible()
        page.complaints.excuse("Cross-Origin-Opener-Policy")


class TestWithoutBirdnet:
    @pytest.fixture
    def station(self, settings, tmp_path):
        variables = without_birdnet(tmp_path)
        with Station(settings.data, "--audio", "absent.wav", variables=variables) as station:
            yield station

    def test_the_page_says_that_garden_is_standing_in_and_why(self, page):
        expect(page.locator(".notices")).to_contain_text("The small model garden is standing in")
        expect(page.locator(".notices")).to_contain_text("its download failed")
        show(page, "health")
        expect(page.locator("[data-stage=audio-classifier]")).to_contain_text("garden: Ready")


TRY_EVERYTHING = """async (url) => {
  const read = await fetch(`${url}/api/v1/observations`, { credentials: "include" })
    .then(() => true, () => false);
  await fetch(`${url}/api/v1/settings`, {
    method: "PATCH", credentials: "include", body: '{"lat": 1, "lon": 1}',
    headers: { "Content-Type": "application/json" },
  }).catch(() => {});
  const listened = await new Promise((resolve) => {
    const socket = new WebSocket(`${url.replace("http", "ws")}/api/v1/live`);
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
  });
  return { read, listened };
}"""


def test_another_site_on_the_same_host_can_neither_read_nor_change_it(page, station, tmp_path):
    (site := tmp_path / "site").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)
    ) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        outcome = page.evaluate(TRY_EVERYTHING, station.url)
        other.shutdown()
    page.complaints.clear()  # the browser names each refusal
    assert outcome == {"read": False, "listened": False}
    assert station.http.get("/api/v1/station").json()["location"] is None
