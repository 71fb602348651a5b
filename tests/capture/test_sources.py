import random

import pytest

from zwitscher.errors import ZwitscherError
from zwitscher_capture_audio import microphones
from zwitscher_capture_audio.clock import SampleClock
from zwitscher_capture_audio.sources import parse_sources


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("auto", ("microphone", "microphone", "auto")),
        ("Device", ("Device", "microphone", "Device")),
        ("USB PnP Sound Device", ("USB-PnP-Sound-Device", "microphone", "USB PnP Sound Device")),
        ("plughw:CARD=Device,DEV=1", ("Device", "microphone", "Device,1")),
        ("roof=alsa:Device", ("roof", "microphone", "Device")),
        ("rtsp://me:p@ss@cam.local:554/x?key=1", ("cam-local", "stream", "rtsp://cam.local:554")),
        ("feeder=rtsps://cam/a=b", ("feeder", "stream", "rtsps://cam")),
        ("/birds/dawn chorus.wav", ("dawn-chorus", "file", "/birds/dawn chorus.wav")),
    ],
)
def test_what_an_owner_may_write(text, expected):
    (source,) = parse_sources([text])
    assert (source.name, source.kind, source.shown_address) == expected


def test_sources_never_share_a_name():
    sources = parse_sources(["rtsp://cam/1", "rtsp://cam/2", "cam-2=auto"])
    assert len({source.name for source in sources}) == 3


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://me:hunter/2@cam/x",
        "rtsp://me:1/hunter@cam",
        "http://me:hunter@cam",
        "me:hunter@cam/x",
        "rtsp//me:hunter@cam",
    ],
)
def test_a_bad_address_is_refused_without_its_password(text):
    with pytest.raises(ZwitscherError, match="A stream's address") as error:
        parse_sources([text])
    assert "hunter" not in str(error.value)


def test_cards_are_found_by_name_whatever_their_number(tmp_path, monkeypatch):
    """The layout is that of Linux's /sys/class/sound."""
    monkeypatch.setattr(microphones, "SOUND_CLASS", tmp_path)
    for card, name, pcm in [(0, "vc4hdmi", "D0p"), (1, "Analog", "D0c"), (2, "Device", "D1c")]:
        (tmp_path / f"card{card}" / f"pcmC{card}{pcm}").mkdir(parents=True)
        (tmp_path / f"card{card}" / "id").write_text(f"{name}\n")
    (tmp_path / "usb" / "interface").mkdir(parents=True)
    (tmp_path / "usb" / "product").write_text("USB PnP Sound Device\n")
    (tmp_path / "card2" / "device").symlink_to(tmp_path / "usb" / "interface")

    assert [each.card for each in microphones.list_microphones()] == ["Device", "Analog"]
    for name in ("auto", "device", "USB PnP Sound Device"):
        assert microphones.alsa_device(name) == "microphone:CARD=Device,DEV=1"


@pytest.mark.parametrize("drift", [-100e-6, 100e-6])
def test_times_follow_the_samples_through_jitter_and_a_day_of_drift(drift):
    clock, jitter, runs = SampleClock(), random.Random(1), set()
    previous = None
    for index in range(28_800):
        true_start = 3 * index * (1 + drift)
        arrival = true_start + 3 + jitter.expovariate(20) + (5 if index % 1000 == 500 else 0)
        start = clock.stamp(3, arrival, 1e9 + arrival)
        assert start == pytest.approx(1e9 + true_start, abs=0.05, rel=0)
        assert previous is None or start - previous == pytest.approx(3, abs=0.0011)
        previous = start
        runs.add(clock.run)
    assert len(runs) == 1


def test_sound_that_was_lost_shows_within_a_chunk():
    clock = SampleClock()
    starts = [clock.stamp(3, arrival, arrival) for arrival in (3, 6, 17, 20, 23)]
    assert starts == pytest.approx([0, 3, 6, 17, 20], abs=0.01)


def test_a_sleep_of_the_machine_holds_at_once_and_starts_a_new_run():
    clock = SampleClock()
    assert clock.stamp(3, monotonic=3, uptime=1003) == 1000
    before = clock.run
    assert clock.stamp(3, monotonic=6, uptime=5006) == 5003
    assert clock.run != before
