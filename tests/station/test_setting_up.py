"""A running station is set up and watched through its API alone."""

import json
import struct
import time

from websockets.sync.client import connect

from tests.support import eventually, video
from tests.support.detector import SPECIES, draw_great_tit, tiny_detector
from tests.support.eyes import GARDEN, GREAT_TIT, PERCH, Guest
from tests.support.rtsp import PASSWORD, NetworkCamera
from tests.support.sound import hiss, write_sound
from tests.support.station import Station
from zwitscher.messages.live import BANDS, LEASE_SECONDS
from zwitscher.pictures import decoded
from zwitscher.times import now


def view(station, path):
    address = f"ws://127.0.0.1:{station.port}/api/v1/{path}"
    return connect(address, additional_headers=station.bearer, proxy=None, max_queue=None)


def get(station, path):
    return station.http.get(f"/api/v1/{path}", timeout=10).raise_for_status()


def change(station, **values):
    return station.http.patch("/api/v1/settings", json=values).raise_for_status().json()


def first_named_box(socket):
    for _ in range(50):
        boxes, jpeg = json.loads(socket.recv(10))["boxes"], socket.recv(10)
        if boxes and boxes[0]["scientific_name"]:
            return boxes[0], decoded(jpeg)
    raise AssertionError("no bird was named")


def test_sources_are_added_and_watched_without_a_restart(settings, birdnet, program, tmp_path):
    pictures = video.scene(3, Guest(draw_great_tit, 0, 3), rate=10, background=GARDEN)
    options = video.CAMERA_LIKE | {"g": "10"}
    clip = video.write_clip(tmp_path / "tit.mp4", pictures, 10, sound=hiss(3), options=options)
    dark = (-15 * now().hour + 180) % 360 - 180  # where it is about midnight
    settings.save(audio=[str(write_sound(tmp_path / "dawn.wav", hiss(120)))])
    models = {"ZWITSCHER_DETECTOR": tiny_detector(SPECIES), "ZWITSCHER_PICTURE_MODEL": "none"}
    with (
        NetworkCamera(program("mediamtx"), tmp_path) as server,
        Station(settings.data, variables=models) as station,
        station.service_client().subscribe("zwitscher/garden/internal/#") as bus,
    ):

        def sent(kind):
            return [payload for topic, payload in list(bus.received) if f"/{kind}" in topic]

        server.start(clip)
        station.wait_until_ready()
        assert None not in get(station, "devices").json().values()
        eventually(lambda: sent("chunk/dawn"))

        change(station, species={GREAT_TIT: {"allow": "always"}})
        feeder = {"name": "feeder", "address": server.url}
        audio = [*get(station, "settings").json()["audio"], feeder]
        change(station, audio=audio, video=[feeder], lat=0, lon=dark)
        assert decoded(get(station, "cameras/feeder/still").content).shape == (720, 1280, 3)
        eventually(lambda: all(each["level_db"] for each in get(station, "levels").json()))
        assert not sent("spectrum") + sent("preview")

        for source in ("dawn", "feeder"):
            with view(station, f"sources/{source}/spectrogram") as socket:
                assert json.loads(socket.recv(10))["bands"] == BANDS
                for message in (socket.recv(10) for _ in range(3)):
                    assert -90 < struct.unpack_from("<f", message)[0] < 0
                    assert len(message[4:]) / BANDS in range(1, 10)
        with view(station, "cameras/feeder/live") as socket:
            named, picture = first_named_box(socket)
        assert (named["scientific_name"], picture.shape) == (GREAT_TIT, (540, 960, 3))
        left, top, right, bottom = named["box"]
        assert left < PERCH.centre[0] / 1280 < right
        assert top < PERCH.centre[1] / 720 < bottom

        time.sleep(LEASE_SECONDS + 0.5)
        watched = len(sent("spectrum") + sent("preview"))
        time.sleep(1)
        assert len(sent("spectrum") + sent("preview")) == watched

        health = get(station, "health").json()
        gate = station.stage("gate")
        assert gate["per_minute"] > 0
        assert 0 <= gate["lag_seconds"] < 5
        assert health["gate"]["skipped_share"] is not None
        assert 0 < health["disk"]["database_bytes"] < health["disk"]["total_bytes"]
        states = {each["role"]: each["state"] for st in health["stages"] for each in st["models"]}
        assert states == dict.fromkeys(["gate", "sound", "range", "detector"], "ready") | {
            "picture": "off"
        }

        change(station, audio=audio[:1], video=[])
        eventually(lambda: [each["name"] for each in get(station, "levels").json()] == ["dawn"])
        chunks = [json.loads(each.partition(b"\n")[0]) for each in sent("chunk/dawn")]
        assert [each["sequence"] for each in chunks] == list(range(len(chunks)))
        assert PASSWORD not in json.dumps(health) + get(station, "settings").text
    assert PASSWORD not in station.log
    assert "Traceback" not in station.log
