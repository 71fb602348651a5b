"""The first run and the settings, in a real browser, with a real stream."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import eventually, video
from tests.support.browser import MARKUP, button, expect_usable, show, signed_in
from tests.support.rtsp import NetworkCamera
from tests.support.sound import event, song_file
from tests.support.station import BLIND, Station
from zwitscher.messages import JPEG_MARK
from zwitscher_cli.station import garden

HAS_INK = "(canvas) => canvas.getContext('2d').getImageData(0, 0, 640, 128).data.some(Boolean)"


@pytest.fixture
def station(settings, birdnet, tmp_path):
    sound = song_file(tmp_path / "pond.wav", garden.great_tit, 120)
    settings.data.mkdir()
    (settings.data / "zwitscher.toml").write_text(f'audio = ["{sound}"]\n')
    with Station(settings.data, variables=BLIND) as station:
        station.wait_until_ready()
        yield station


@pytest.fixture
def feeder(program, tmp_path):
    clip = video.write_clip(tmp_path / "a.mp4", video.scene(4, rate=10, size=(640, 360)), 10)
    with NetworkCamera(program("mediamtx"), tmp_path) as camera:
        camera.start(clip)
        yield camera


def test_the_first_run_needs_no_terminal_and_no_restart(page, station, feeder):
    page.get_by_role("link", name="Set up the station").click()
    page.get_by_label("Latitude").fill("148,77")
    page.get_by_label("Longitude").fill("11,43")
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    button(page, "Save and go on").click()
    expect(page.get_by_label("Latitude")).to_have_accessible_description(re.compile("90"))
    page.get_by_label("Latitude").fill("48,77")
    button(page, "Save and go on").click()

    expect(page.locator(".level")).to_contain_text("dB")
    expect_usable(page)
    page.get_by_role("link", name="Go on").click()
    address = page.get_by_label("Address of a network camera")
    address.fill("/etc/hostname")
    button(page, "Add").click()
    expect(address).to_have_attribute("aria-invalid", "true")
    page.complaints.excuse("422")
    address.fill(feeder.url)
    button(page, "Add").click()
    eventually(lambda: page.locator(".zoning canvas").evaluate(HAS_INK))

    button(page, "Draw a zone").click()
    board = page.locator(".board")
    size = board.bounding_box()
    for x, y in ((0.25, 0.25), (0.75, 0.25)):
        board.click(position={"x": x * size["width"], "y": y * size["height"]})
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_usable(page)
    button(page, "Finish").click()
    expect(button(page, "Remove the last zone")).to_be_visible()
    saved = station.http.get("/api/v1/settings").json()
    ((zone,),) = (view["zones"] for view in saved["views"].values())
    assert zone == [
        pytest.approx(each, abs=0.01) for each in ([0.25, 0.25], [0.75, 0.25], [0.5, 0.55])
    ]
    assert (saved["lat"], saved["timezone"]) == (48.77, "Europe/Berlin")

    page.get_by_role("link", name="To the birds").click()
    expect(page.get_by_text("Sunrise")).to_be_visible()
    expect(page.get_by_text("Where is this station?")).to_be_hidden()
    with page.expect_websocket(lambda socket: "spectrogram" in socket.url) as opened:
        page.get_by_role("button", name="Live sound").click()
    eventually(lambda: page.locator(".view canvas").evaluate(HAS_INK))
    page.get_by_role("button", name="Live camera").click()
    eventually(lambda: page.locator(".view canvas").evaluate(HAS_INK) and opened.value.is_closed())
    files = [path for path in station.data.rglob("*") if path.is_file()]
    assert not [path for path in files if JPEG_MARK + b"\xff\xe0" in path.read_bytes()]


def test_rules_and_german(program, station):
    with station.service_client() as client:
        client.send(event(0, 0.9, "Pica pica", common="Eurasian Magpie"))
    with signed_in(program("chromium"), station) as page:
        show(page, "settings")
        page.get_by_label("Name of the species").fill("mute swan")
        page.get_by_label("Rule", exact=True).select_option("Never record")
        button(page, "Add the rule").click()
        expect(button(page, "Remove Mute Swan")).to_be_visible()
        page.get_by_label("Keep clips").click()
        eventually(lambda: not station.http.get("/api/v1/settings").json()["keep_audio"])
        assert (
            station.http.get("/api/v1/settings").json()["species"]["Cygnus olor"]["allow"]
            == "never"
        )

        page.get_by_label("Language").select_option("Deutsch")
        page.get_by_label("A line for the first screen").fill(MARKUP)
        button(page, "Save").first.click()
        page.get_by_role("link", name="Jetzt").click()
        expect(page.locator(".heading")).to_contain_text(MARKUP)
        expect(page.get_by_text("Letzte Besuche")).to_be_visible()
        expect(page.locator(".visit h3 a").last).to_have_text("Elster")
        expect(page.locator("html")).to_have_attribute("lang", "de")
