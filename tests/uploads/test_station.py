"""Listen and Watch through HTTP, on a station in Bavaria that has no camera."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from tests.support import eventually, phone
from tests.support.detector import SPECIES, backdrop, draw_great_tit, draw_person, tiny_detector
from tests.support.sound import chunk, hiss, song, speech
from tests.support.stand_in import loud, without_birdnet
from tests.support.station import Station
from zwitscher.boxes import Box
from zwitscher.media.stored_clip import decode_clip
from zwitscher.media.upload import MOST_BYTES, MOST_SECONDS
from zwitscher.pictures import decoded
from zwitscher.sound import CHUNK_SAMPLES, SAMPLE_RATE
from zwitscher_api.uploads import MOST_AT_ONCE
from zwitscher_cli.station import garden

CUCKOO, GREAT_TIT = "Cuculus canorus", "Parus major"
MAY, SYDNEY = {"time": "2026-05-04T08:00:00Z"}, {"lat": -33.75, "lon": 151.25}
CALL = song(garden.cuckoo, 6)[:CHUNK_SAMPLES]
WALK = phone.recording(np.concatenate([hiss(6), CALL, hiss(3)]), "ipod", "aac")
PERCH = Box(300, 500, 600, 720)
DISCOVERIES = "/api/v1/discoveries"


@pytest.fixture(scope="module")
def station(birdnet, tmp_path_factory):
    arguments = "--audio", "none", "--lat", 48.8, "--lon", 11.4, "--language", "de"
    variables = {"ZWITSCHER_DETECTOR": tiny_detector(SPECIES), "ZWITSCHER_PICTURE_MODEL": "none"}
    data = tmp_path_factory.mktemp("walk") / "data"
    with Station(data, *arguments, variables=variables) as station:
        station.http.timeout = 60
        station.wait_until_ready()
        yield station


def send(station, kind, content, **query):
    return station.http.post(f"/api/v1/identify/{kind}", content=content, params=query)


def identify(station, kind, content, **query):
    def attempt():
        reply = send(station, kind, content, **query)
        return "retry-after" not in reply.headers and reply.raise_for_status().json()

    return eventually(attempt)


def keep(station, identified, species, **fields):
    body = {"token": identified["token"], "species": species, **fields}
    return station.http.post(DISCOVERIES, json=body).raise_for_status().json()


def tit_photo(*, person=None, **tags):
    picture = backdrop(1000, 1400, seed=3)
    draw_great_tit(picture, PERCH)
    if person:
        draw_person(picture, person)
    return phone.photo(picture, sideways=True, **tags)


def begin_upload(station, kind, length):
    """A connection that has sent only its headers."""
    sender = socket.create_connection(("127.0.0.1", station.port), timeout=20)
    headers = station.bearer | {"Host": "station", "Content-Length": length}
    lines = [f"POST /api/v1/identify/{kind} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())]
    sender.sendall("\r\n".join([*lines, "", ""]).encode())
    return sender


def test_a_recording_is_named_kept_changed_and_deleted(station):
    heard = identify(station, "sound", WALK, **MAY)
    best = heard["species"][0]
    assert (best["common_name"], best["sure"], best["out_of_range"]) == ("Kuckuck", True, False)
    assert best["seconds"][0] == {"start": 6, "end": 9}
    assert (heard["place_from"], heard["near_station"], heard["cut"]) == ("station", True, False)
    assert not list(station.data.glob("discoveries/*"))

    kept = keep(station, heard, "kuckuck", place="<Am Weiher>", note="Twice")
    assert keep(station, heard, CUCKOO) == kept
    assert (kept["confidence"], kept["lat"], kept["time"]) == (
        best["confidence"],
        48.8,
        MAY["time"],
    )
    assert len(decode_clip(station.http.get(kept["media_url"]).content)) == 6 * SAMPLE_RATE

    url = f"{DISCOVERIES}/{kept['id']}"
    changed = station.http.patch(url, json={"species": "Great Tit", "note": None}).json()
    other = {"scientific_name": GREAT_TIT, "common_name": "Kohlmeise", "confidence": None}
    assert changed == kept | other | {"note": None}
    assert station.http.patch(url, json=SYDNEY).json() == changed | SYDNEY
    assert [station.http.delete(url).status_code for _ in range(2)] == [204, 404]
    assert not list(station.data.glob("discoveries/*"))
    assert not station.sql(f"SELECT id FROM observations WHERE scientific_name = '{CUCKOO}'")


def test_the_range_is_that_of_the_uploads_place(station):
    heard = identify(station, "sound", WALK, **MAY, **SYDNEY)
    (cuckoo,) = (each for each in heard["species"] if each["scientific_name"] == CUCKOO)
    assert (cuckoo["out_of_range"], cuckoo["sure"]) == (True, False)
    assert (heard["place_from"], heard["near_station"]) == ("request", False)

    seen = identify(station, "photo", tit_photo(place=[*SYDNEY.values()]))
    (tit,) = (each for each in seen["species"] if each["scientific_name"] == GREAT_TIT)
    assert (tit["out_of_range"], tit["sure"]) == (True, False)
    assert (seen["place_from"], seen["lat"]) == ("photo", SYDNEY["lat"])


def test_a_photo_is_named_and_only_a_crop_without_tags_is_kept(station):
    tags = {"place": (48.81, 11.41), "taken": ("2026:05:04 10:00:00", "+02:00")}
    seen = identify(station, "photo", tit_photo(**tags))
    best = seen["species"][0]
    assert (best["common_name"], best["sure"], seen["near_station"]) == ("Kohlmeise", True, True)
    assert (seen["time"], seen["time_from"]) == (MAY["time"], "photo")
    shares = np.divide(PERCH, (1000, 1400) * 2)
    assert list(best["boxes"][0].values()) == pytest.approx(shares, abs=0.03)
    crop = station.http.get(keep(station, seen, GREAT_TIT)["media_url"]).content
    assert max(decoded(crop).shape) < 500
    assert b"Exif" not in crop


def test_people_are_kept_out_of_discoveries(station, program, tmp_path):
    voice = speech(program("espeak-ng"), tmp_path / "voice.wav")[:CHUNK_SAMPLES]
    talk = np.concatenate([CALL, 0.3 * voice])
    beside = Box(570, 450, 640, 680)
    kept = [
        keep(station, identify(station, "sound", phone.recording(talk), **MAY), CUCKOO),
        keep(station, identify(station, "photo", tit_photo(person=beside)), GREAT_TIT),
    ]
    assert [each["media_withheld"] for each in kept] == ["speech", "person"]
    for each in kept:
        assert station.http.get(f"{DISCOVERIES}/{each['id']}/media").status_code == 404
        assert not list(station.data.rglob(f"{each['id']}*"))

    pages = [station.http.get(DISCOVERIES, params={"limit": 1}).json()]
    while cursor := pages[-1]["next"]:
        pages.append(station.http.get(DISCOVERIES, params={"limit": 1, "cursor": cursor}).json())
    assert pages[0]["items"] == kept[1:]
    assert [page["items"][0] for page in pages] == station.http.get(DISCOVERIES).json()["items"]


def test_the_live_stream_goes_on_during_a_long_upload(station):
    long = phone.recording(np.tile(CALL, 22), rate=16_000)
    with ThreadPoolExecutor() as pool, station.service_client() as client:
        upload = pool.submit(identify, station, "sound", long, **MAY)
        with station.live(station.http.get("/api/v1/observations").json()["sequence"]) as live:
            client.subscribe("zwitscher/garden/internal/heard/#")
            eventually(lambda: any("/heard/" in topic for topic in client.topics))
            client.send(chunk(0, song(garden.chiffchaff, 6)[:CHUNK_SAMPLES]))
            assert "Phylloscopus collybita" in live.recv(20)
        assert not upload.done()
    assert (upload.result()["seconds"], upload.result()["cut"]) == (MOST_SECONDS, True)
    assert station.http.get("/api/v1/gaps").text.count("reason") == 0


def test_the_largest_photos_fit_into_memory(station):
    webp = phone.photo(np.zeros((3024, 4032, 3), "B"), "WEBP", lossless=True, method=0, quality=0)
    for content in (phone.blank_jpeg(9248, 6936), webp):
        assert send(station, "photo", content).json()["species"] == []


def test_too_much_and_too_many_are_refused_at_once(station):
    for kind, most in MOST_BYTES.items():
        with begin_upload(station, kind, most + 1) as sender:
            assert sender.recv(99).startswith(b"HTTP/1.1 413")
    assert send(station, "sound", iter([WALK])).status_code == 413
    assert station.http.post(DISCOVERIES, content=bytes(20_000)).status_code == 413

    def one_more_is_refused():
        """Unless it overtakes one of the others."""
        with ExitStack() as stack:
            for _ in range(MOST_AT_ONCE):
                stack.enter_context(begin_upload(station, "sound", 99))
            eventually(station.health)
            refusal = send(station, "photo", b"?")
        return (refusal.status_code, refusal.headers.get("retry-after")) == (429, "5")

    eventually(one_more_is_refused)
    eventually(lambda: send(station, "sound", b"").status_code == 422)
    assert not station.service("api").children()


def test_bad_input_gets_a_reason(station):
    assert send(station, "photo", phone.png_that_claims(60_000, 60_000)).status_code == 413
    assert send(station, "sound", b"Dear station").status_code == 415
    assert station.http.post("/api/v1/identify/sound", files={"a": WALK}).status_code == 415
    for query in ({"lat": 1}, {"lat": "nan", "lon": 1}, {"time": "2199-12-31T23:59:59Z"}):
        assert send(station, "sound", WALK, **query).status_code == 422
    deafening = phone.recording(CALL * np.float32(2**30), codec="pcm_f32le")
    token = identify(station, "sound", deafening)["token"]
    for body, status in [
        ({"token": "old", "species": CUCKOO}, 410),
        ({"token": token, "species": "Cuculus canoruz"}, 422),
        ({"token": token, "species": CUCKOO, "note": "x" * 2001}, 422),
    ]:
        assert station.http.post(DISCOVERIES, json=body).status_code == status
    assert station.http.patch(f"{DISCOVERIES}/none", json={}).status_code == 404


def test_the_stand_in_answers_and_no_sound_is_kept_if_the_owner_says_so(settings, tmp_path):
    variables = without_birdnet(tmp_path) | {"ZWITSCHER_KEEP_AUDIO": "false"}
    variables |= {"ZWITSCHER_DETECTOR": "none", "ZWITSCHER_PICTURE_MODEL": "none"}
    with Station(settings.data, "--audio", "none", variables=variables) as station:
        station.http.timeout = 60
        station.wait_until_ready()
        heard = identify(station, "sound", phone.recording(loud(CALL)), **SYDNEY)
        assert (heard["stand_in"], heard["range_filtered"]) == (True, False)
        assert heard["species"][0]["scientific_name"] == GREAT_TIT
        assert keep(station, heard, GREAT_TIT)["media_withheld"] == "switched_off"
        assert send(station, "photo", tit_photo()).status_code == 409
