"""The page in a real browser, against a real station."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support import eventually, video
from tests.support.rtsp import NetworkCamera
from tests.support.sightings import photo_of, seen
from tests.support.sound import chunk, event, hiss, song
from tests.support.stand_in import without_birdnet
from tests.support.station import Station
from zwitscher.messages import JPEG_MARK
from zwitscher.pictures import to_jpeg
from zwitscher.times import now
from zwitscher_cli.station import garden

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 740}


def with_photo(track, side):
    picture = to_jpeg(video.garden((side, side)))
    return photo_of(track).model_copy(update={"media": picture})


def expect_width(picture, pixels):
    expect(picture).to_be_visible()
    expect(picture).to_have_js_property("naturalWidth", pixels)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_owners_first_visit(page, station, errors):
    expect(page.get_by_text("No bird yet")).to_be_visible()
    expect(page.locator("#problems")).to_contain_text("absent.wav) failed: no such file")
    expect(page.locator("#stages li")).to_have_count(5)
    assert "camera" not in page.inner_text("body").lower()

    with station.service_client() as client:
        client.send(chunk(0, song(garden.great_tit, 3)))
        client.send(chunk(1, hiss(3)))
        client.send(event(0, 0.5, "Avis dubia", common=MARKUP, at=now()))
    expect(page.locator(".visit h3")).to_have_text([MARKUP, "Great Tit"])
    expect(page.locator(".visit").first).to_contain_text("not sure yet")

    play = page.get_by_role("button", name="Play Great Tit")
    with page.expect_response("**/clip*") as clip:
        play.click()
    assert clip.value.ok
    page.wait_for_timeout(1000)
    expect(play).to_have_attribute("aria-pressed", "true", timeout=100)

    page.get_by_label("Latitude").fill("48.77")
    page.get_by_label("Longitude").fill("11.43")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#location")).to_be_hidden()
    expect(page.locator("#place")).to_contain_text("48.77° N, 11.43° E")
    page.get_by_role("button", name="Change").click()
    expect(page.get_by_label("Latitude")).to_have_value("48.77")
    expect(page.locator(".visit").last).not_to_contain_text("range not checked")

    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("List Observations")).to_be_visible()
    assert errors == []


def test_a_bird_that_is_seen_and_then_heard_is_one_visit_with_a_photo(page, station, errors):
    page.set_viewport_size(PHONE)
    visit, viewer = page.locator(".visit"), page.get_by_role("dialog")
    with station.service_client() as client:
        client.send(with_photo(seen(0, {"Parus major": 0.9}), 200))
        expect(visit).to_contain_text("Seen for 2 s")
        expect(visit).to_contain_text("It was seen clearly.")
        expect_width(visit.locator("img"), 200)

        client.send(event(0, 0.4))
        expect(visit).to_contain_text("Heard and seen for 3 s")
        expect(visit).to_contain_text("It was seen clearly, and heard too.")

        client.send(with_photo(seen(0, {"Parus major": 0.9}, revision=1, seconds=5), 800))
        expect_width(visit.locator("img"), 800)

    page.get_by_role("button", name="Photo of").click()
    expect_width(viewer.locator("img"), 800)
    assert 300 < viewer.locator("img").bounding_box()["width"] <= PHONE["width"]
    viewer.get_by_role("button", name="Close").click()
    expect(viewer).to_be_hidden()
    assert fits(page)
    assert errors == []


MARKED_PIXELS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const heights = [];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at] > data[at + 2] + 40) heights.push(at / 4 / canvas.width / canvas.height);
  }
  return heights.at(heights.length / 2);
}"""


def test_why_this_species_marks_the_song_between_its_axes(page, station, errors):
    page.set_viewport_size(PHONE)
    with station.service_client() as client:
        client.send(chunk(0, song(garden.great_tit, 3)))
        client.send(chunk(1, hiss(3)))
        client.send(event(100, species="Avis muta"))
    why, dialog = page.get_by_role("button", name="Why this species?"), page.get_by_role("dialog")
    expect(page.locator(".visit")).to_have_count(2)
    why.click()  # there is only one, since the other visit has no clip
    expect(dialog).to_contain_text("With the marked part hidden")
    picture = dialog.get_by_role("img").bounding_box()
    middle = picture["y"] + picture["height"] * dialog.locator("canvas").evaluate(MARKED_PIXELS)
    low, high = (dialog.get_by_text(tick, exact=True).bounding_box() for tick in "28")
    assert high["y"] + high["height"] < middle < low["y"]
    last = dialog.get_by_text("3 s").bounding_box()
    assert last["x"] < picture["x"] + picture["width"] < last["x"] + last["width"] < PHONE["width"]
    assert errors == []

    dialog.get_by_role("button", name="Close").click()
    next(station.data.glob("media/**/*.opus")).write_bytes(b"OggS")
    why.click()
    expect(dialog).to_contain_text("The clip is damaged.")
    expect(dialog.locator("canvas")).to_be_hidden()


class TestWithoutBirdnet:
    @pytest.fixture
    def station(self, settings, tmp_path):
        variables = without_birdnet(tmp_path)
        with Station(settings.data, "--audio", "absent.wav", variables=variables) as station:
            yield station

    def test_the_page_says_that_garden_is_standing_in_and_why(self, page):
        expect(page.locator("#stand-in")).to_contain_text("garden model is standing in")
        expect(page.locator("#problems")).to_contain_text("its download failed")
        expect(page.locator("#stages")).to_contain_text("garden (standing in)")


def test_a_withheld_photo_is_explained(page, station):
    reasons = {
        "person": "no photo, as a person was in the picture",
        "unchecked": "no photo, as it could not be checked for people",
        "disk_full": "no photo, as the disk is full",
    }
    with station.service_client() as client:
        for number, reason in enumerate(reasons):
            client.send(photo_of(seen(-100 * number, {"Parus major": 0.9}, track=reason), reason))
    expect(page.locator(".visit")).to_contain_text(list(reasons.values()))
    expect(page.get_by_role("button", name="Photo of")).to_have_count(0)


def test_an_unidentified_bird_shows_its_candidates_until_a_song_names_it(page, station, errors):
    visit = page.locator(".visit")
    with station.service_client() as client:
        client.send(seen(0, {"Parus major": 0.57, MARKUP: 0.29, "Pica pica": 0.01}))
        expect(visit.locator("h3")).to_have_text("Unidentified bird")
        candidates = visit.locator("[data-text=candidates]")
        expect(candidates).to_have_text(f"Perhaps Parus major 57%, {MARKUP} 29%")
        client.send(event(0, 0.4))
    expect(visit.get_by_text("The picture left doubt, and the sound settled it.")).to_be_visible()
    expect(candidates).to_have_text([""])
    assert errors == []


class TestWithACamera:
    @pytest.fixture
    def feeder(self, program, tmp_path):
        clip = video.write_clip(tmp_path / "a.mp4", video.scene(4, rate=10, size=(640, 360)), 10)
        with NetworkCamera(program("mediamtx"), tmp_path) as camera:
            camera.start(clip)
            yield camera

    @pytest.fixture
    def cameras(self, feeder):
        return [f"feeder={feeder.url}", "pond=absent.mp4"]

    def test_it_is_aimed_by_stills_that_are_never_stored(self, page, station, feeder, errors):
        expect(page.locator("#stages")).to_contain_text("Species by sight")
        expect(page.locator(".camera")).to_contain_text(["feeder · 640 × 360", "No picture now"])  # noqa: RUF001
        page.get_by_role("button", name="Aim the camera feeder").click()
        viewer = page.get_by_role("dialog")
        picture = viewer.locator("img")
        expect_width(picture, 640)
        shown = set()
        eventually(lambda: shown.add(picture.get_attribute("src")) or len(shown) > 2, 15)
        picture.click(position={"x": 160, "y": 270})
        expect(viewer).to_contain_text("[0.25, 0.75]")
        assert errors == []

        files = [path for path in station.data.rglob("*") if path.is_file()]
        assert not [path for path in files if JPEG_MARK + b"\xff\xe0" in path.read_bytes()]

        feeder.kill()
        expect(viewer).to_contain_text("No picture now")
        expect(picture).to_be_hidden()
        expect(page.locator("#problems")).to_contain_text("The camera feeder")

    def test_a_still_comes_at_once_after_the_api_was_away(self, station):
        eventually(lambda: station.stage("capture-video")["counters"].get("frames"))
        station.kill("api")
        eventually(lambda: not station.health())
        eventually(lambda: station.stage("capture-video")["details"])
        reply = station.http.get("/api/v1/cameras/feeder/still")
        assert (reply.status_code, reply.content[:2]) == (200, JPEG_MARK)


def test_the_page_catches_up_after_the_api_was_away(page, station):
    expect(page.get_by_text("No bird yet")).to_be_visible()
    station.kill("api")
    with station.service_client() as client:
        client.send(event(0))
    expect(page.locator(".visit h3")).to_have_text(["Great Tit"])
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")
    page.goto(station.url)
    expect(page.get_by_label("Password")).to_be_visible()


TRY_EVERYTHING = """async (url) => {
  const read = await fetch(`${url}/api/v1/observations`, { credentials: "include" })
    .then(() => true, () => false);
  await fetch(`${url}/api/v1/station/location`, {
    method: "PUT", credentials: "include", body: '{"lat": 1, "lon": 1}',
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
    assert outcome == {"read": False, "listened": False}
    assert station.http.get("/api/v1/station").json()["location"] is None
