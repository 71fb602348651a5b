"""Naming cameras, their clock, the night, and a real RTSP server."""

import random
import signal
import time
from contextlib import contextmanager
from datetime import datetime

import pytest

from tests.support import eventually
from tests.support.rtsp import PASSWORD, NetworkCamera
from tests.support.sound import hiss
from tests.support.video import CAMERA_LIKE, Visitor, drawn_bird, scene, write_clip
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Still
from zwitscher.pictures import decoded
from zwitscher.settings import Location
from zwitscher.sources import reader
from zwitscher.sun import is_night
from zwitscher_capture_audio.sources import parse_sources
from zwitscher_capture_video import usb
from zwitscher_capture_video.camera import Camera
from zwitscher_capture_video.clock import StreamClock
from zwitscher_capture_video.sources import parse_cameras

EVERY_SECOND = CAMERA_LIKE | {"g": "25"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("auto", ("camera", "usb", "auto")),
        ("/dev/video2", ("video2", "usb", "/dev/video2")),
        (
            "box=/dev/v4l/by-id/usb-C270-video-index0",
            ("box", "usb", "/dev/v4l/by-id/usb-C270-video-index0"),
        ),
        (
            "/dev/v4l/by-path/usb-0:1.2:1.0",
            ("usb-0-1-2-1-0", "usb", "/dev/v4l/by-path/usb-0:1.2:1.0"),
        ),
        ("feeder=rtsp://me:secret@cam/x?key=1", ("feeder", "stream", "rtsp://cam")),
        ("/birds/first visit.mp4", ("first-visit", "file", "/birds/first visit.mp4")),
    ],
)
def test_what_an_owner_may_write(text, expected):
    (camera,) = parse_cameras([text])
    assert (camera.name, camera.kind, camera.shown_address) == expected


def test_auto_passes_over_codecs_and_metadata_devices(tmp_path, monkeypatch):
    """The layout is that of Linux's /sys/class/video4linux."""
    monkeypatch.setattr(usb, "VIDEO_CLASS", tmp_path)
    with pytest.raises(ZwitscherError, match="no USB camera"):
        usb.usb_device("auto")
    for bus in ("usb", "platform"):
        (tmp_path / bus / "interface").mkdir(parents=True)
    (tmp_path / "usb" / "idVendor").write_text("046d\n")
    for number, bus, index in [(0, "platform", 0), (1, "usb", 1), (2, "usb", 0), (10, "usb", 0)]:
        (node := tmp_path / f"video{number}").mkdir()
        (node / "name").write_text("Webcam\n")
        (node / "index").write_text(f"{index}\n")
        (node / "device").symlink_to(tmp_path / bus / "interface")
    assert usb.usb_device("auto") == "/dev/video2"
    monkeypatch.setattr(usb, "BY_ID", tmp_path / "usb")
    (link := tmp_path / "usb" / "usb-Webcam-video-index0").symlink_to("/dev/video2")
    assert [each.lasting_address for each in usb.list_usb_cameras()] == [str(link), "/dev/video10"]


@pytest.mark.parametrize(
    ("lat", "lon", "moment", "expected"),
    [
        (51.5, 0, "2026-03-20T18:30Z", False),  # the sun has set, and it is still light
        (51.5, 0, "2026-03-20T19:00Z", True),
        (-33.9, 151.2, "2026-03-20T02:00Z", False),
        (69.6, 19, "2026-06-21T23:00Z", False),
        (69.6, 19, "2026-12-21T10:45Z", False),  # the polar night's twilight at noon
        (90, 0, "2026-12-21T12:00Z", True),
        (-90, 0, "2026-12-21T00:00Z", False),
    ],
)
def test_night_is_below_civil_twilight(lat, lon, moment, expected):
    assert is_night(Location(lat=lat, lon=lon), datetime.fromisoformat(moment)) is expected


def test_times_follow_the_stream_through_jitter_hold_ups_and_drift():
    clock, jitter = StreamClock(), random.Random(1)
    for index in range(50_000):
        seconds, taken = index / 10, index / 10 * 1.0001
        arrival = taken + jitter.expovariate(30) + max(4 - seconds % 100, 0) * (index > 100)
        origin = clock.origin(seconds, arrival, 1e9 + arrival)
        assert origin + seconds == pytest.approx(1e9 + taken, abs=0.06, rel=0)


@contextmanager
def watching(address):
    frames, gaps = [], []
    camera = Camera("garden", parse_cameras([str(address)])[0], frames.append, gaps.append)
    camera.start()
    yield camera, frames, gaps
    camera.stop()


@pytest.fixture
def server(program, tmp_path):
    with NetworkCamera(program("mediamtx"), tmp_path) as server:
        yield server


def test_a_file_plays_once_at_real_speed(tmp_path):
    bird = Visitor(drawn_bird(60), 1, 2)
    with watching(write_clip(tmp_path / "a.mp4", scene(3, bird, size=(640, 360)))) as seen:
        camera, frames, gaps = seen
        eventually(lambda: camera.state == "finished")
    assert (camera.problem(), gaps) == (None, [])
    assert [type(each) is Still for each in frames] == [True] + [False] * (len(frames) - 1)
    assert [each.last for each in reversed(frames)] == [True] + [False] * (len(frames) - 1)
    assert [each.sequence for each in frames] == list(range(len(frames)))
    assert len({each.run for each in frames}) == 1
    assert frames[-1].time.timestamp() <= time.time()
    assert (frames[-1].time - frames[0].time).total_seconds() == pytest.approx(2.96, abs=0.3)
    assert frames[1].regions[0].overlap(bird.box((640, 360), 1.1)) > 0.6


@pytest.mark.parametrize(
    ("address", "cause"),
    [("/dev/v4l/by-id/absent", "no such file or directory"), (__file__, "not a video file")],
)
def test_a_camera_that_cannot_be_opened_is_a_problem(address, cause):
    with watching(address) as (camera, _, _):
        assert cause in eventually(camera.problem).what


def test_a_stream_that_comes_late_stalls_and_restarts_at_another_size(
    server, tmp_path, monkeypatch
):
    monkeypatch.setattr(reader, "STALL_SECONDS", 3)
    monkeypatch.setattr(reader, "LONGEST_RETRY_SECONDS", 1)
    bird = Visitor(drawn_bird(60), 1.5, 3)
    small = write_clip(tmp_path / "a.mp4", scene(2, size=(320, 180)), options=EVERY_SECOND)
    large = write_clip(tmp_path / "b.mp4", scene(3, bird, size=(640, 360)), options=EVERY_SECOND)
    with watching(server.url) as (camera, frames, gaps):
        problem = eventually(camera.problem)
        assert "connection refused" in problem.what
        assert PASSWORD not in problem.model_dump_json() + str(camera.details())

        server.start(small)
        first = eventually(lambda: frames)[0]
        assert (type(first), decoded(first.media).shape) == (Still, (180, 320, 3))
        assert first.time.timestamp() == pytest.approx(time.time(), abs=3, rel=0)

        server.server.send_signal(signal.SIGSTOP)  # the connection stays open
        eventually(camera.problem)
        server.kill()
        server.start(large)
        eventually(lambda: any(each.regions for each in frames))
        again = next(each for each in frames if each.run != first.run)
        assert (type(again), decoded(again.media).shape) == (Still, (360, 640, 3))
        assert (camera.state, camera.problem()) == ("watching", None)
        assert gaps[0].reason == "source_interrupted"
        assert first.time <= gaps[0].time < gaps[0].end <= again.time
        (_, broke), (resumed, _) = camera.stretches()[:2]
        assert (gaps[0].clock.at(broke), gaps[0].clock.at(resumed)) == (gaps[0].time, gaps[0].end)


def test_one_stream_gives_sound_and_pictures_and_only_the_pictures_rest(server, tmp_path):
    pictures = scene(4, size=(320, 180))
    server.start(write_clip(tmp_path / "a.mp4", pictures, options=EVERY_SECOND, sound=hiss(4)))
    with watching(server.url) as (camera, frames, gaps):
        eventually(lambda: frames)
        sound = parse_sources([server.url])[0].blocks()
        assert next(sound).any()

        camera.resting = True
        last = eventually(lambda: [each for each in frames if each.last])[0]
        assert all(next(sound).any() for _ in range(15))
        assert (camera.state, camera.problem(), frames[-1]) == ("resting", None, last)

        camera.resting = False
        eventually(lambda: frames[-1].run != last.run)
        assert gaps[0].reason == "night"
        assert last.time <= gaps[0].time < gaps[0].end <= frames[-1].time
        (_, dusk), (dawn, _) = camera.stretches()[-2:]
        since_dusk = [gap for gap in gaps if gap.end > gap.clock.at(dusk)]
        missed = sum((gap.end - gap.time).total_seconds() for gap in since_dusk)
        assert missed == pytest.approx(dawn - dusk, abs=0.01)
