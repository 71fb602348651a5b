"""Overload, a microphone that comes and goes, frozen services, and any order of starting."""

import json
import os
import random
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from itertools import pairwise

import httpx
import pytest

from tests.support import ZWITSCHER, eventually, free_port
from tests.support.detector import SPECIES, tiny_detector
from tests.support.eyes import GARDEN
from tests.support.ledger import timeline
from tests.support.sound import DAWN, chunk, song
from tests.support.station import BLIND, Station
from zwitscher import bus, service, topics
from zwitscher.credentials import load_credentials
from zwitscher.messages import Frame
from zwitscher.pictures import to_jpeg
from zwitscher.sources import reader
from zwitscher_capture_audio import service as capture_audio
from zwitscher_capture_audio.microphones import ALSA_CONFIG
from zwitscher_capture_audio.sources import SoundSource
from zwitscher_cli.station import garden, supervisor
from zwitscher_cli.station.services import SERVICES, WARNINGS_AN_HOUR, WarningLimit
from zwitscher_gate.service import Gate


def told_on_mqtt(lan, code):
    return any(
        f'"{code}"'.encode() in each for each in lan.payloads(topics.state("garden", "health"))
    )


def test_a_chorus_beyond_the_machine_becomes_gaps_and_passes(settings, birdnet, mosquitto):
    eyes = {"ZWITSCHER_DETECTOR": tiny_detector(SPECIES), "ZWITSCHER_PICTURE_MODEL": "none"}
    sources = "--audio", "none", "--video", "absent.mp4"
    chorus, picture = song(garden.great_tit, 3), to_jpeg(GARDEN)
    with (
        Station(settings.data, *sources, variables=eyes, broker=mosquitto) as station,
        station.lan_client() as lan,
    ):
        station.wait_until_ready()
        lan.subscribe("zwitscher/#")
        classifier, sent = station.service("audio-classifier"), 0
        with station.service_client() as client:
            deadline, passed = time.monotonic() + 60, threading.Semaphore(8)
            client.subscribe(topics.internal("garden", "gated"))
            client.paho.on_message = lambda *_: passed.release()
            while not station.gaps(modality="seen", reason="overloaded"):
                assert time.monotonic() < deadline
                for sequence in range(sent, sent := sent + 20):
                    assert passed.acquire(timeout=30)  # as fast as the gate can pass them on
                    client.send(chunk(sequence, chorus))
                when = {"time": DAWN + timedelta(seconds=3 * sent), "sequence": sent // 20}
                client.send(
                    Frame(station="garden", source="feeder", run="a", media=picture, **when)
                )
            assert classifier.memory_info().rss < 400e6
            eventually(lambda: told_on_mqtt(lan, "overloaded"))
            eventually(lambda: "overloaded" not in station.problems(), 60)
            client.send(last := chunk(sent, chorus))
        eventually(lambda: timeline(settings.data, "mic")[-1][1:] == (last.end, "analysed"))
    spans = timeline(settings.data, "mic")
    assert spans[0][0] == DAWN
    assert all(one[1] == other[0] for one, other in pairwise(spans))
    assert "overloaded" in {fate for _, _, fate in spans}
    analysed = sum((end - start).seconds for start, end, fate in spans if fate == "analysed")
    assert station.sql("SELECT count(*) FROM events WHERE source = 'mic'") == [(analysed // 3,)]


def test_any_service_that_falls_behind_says_so_until_it_has_caught_up(settings, monkeypatch):
    gate = Gate(settings)
    for late_seconds, codes in ((60, []), (0, ["falling_behind"])):
        monkeypatch.setattr(bus, "LATE_SECONDS", late_seconds)
        gate.bus.call_soon(lambda: None)
        gate.bus.dispatch(1)
        assert [each.code for each in gate.status().problems] == codes
    monkeypatch.setattr(service, "BEHIND_SHOWN_SECONDS", 0)
    assert gate.status().state == "ok"


@contextmanager
def plugged_in(pipe):
    """A great tit sings into the pipe that stands in for the sound card."""
    sound, unplugged = (
        (song(garden.great_tit, 3) * 32767).astype("<i2").tobytes(),
        threading.Event(),
    )
    os.mkfifo(pipe)

    def sing():
        with suppress(BrokenPipeError), pipe.open("wb") as card:
            began = time.monotonic()
            for tenth in range(10_000):
                if unplugged.wait(began + tenth / 10 - time.monotonic()):
                    return
                card.write(sound[tenth % 30 * 9600 :][:9600])

    threading.Thread(target=sing, daemon=True).start()
    yield
    pipe.unlink()
    unplugged.set()


def test_a_microphone_that_comes_late_and_vanishes(settings, birdnet, tmp_path):
    pipe = tmp_path / "card"
    # ALSA takes the end of the pipe for silence, but fails once its copy has nowhere to go.
    copy = f"| while [ -p {pipe} ]; do head -c 9600 >/dev/null; done"
    card = f"""pcm {{ type plug slave {{ format S16_LE channels 1 rate 48000 pcm {{
        type file slave.pcm {{ type null }} file "{copy}" infile "{pipe}" }} }} }}"""
    real = "pcm { type hw  card $CARD  device $DEV }"
    (tmp_path / "alsa.conf").write_text(ALSA_CONFIG.read_text().replace(real, card))
    variables = BLIND | {"ALSA_CONFIG_PATH": tmp_path / "alsa.conf"}
    with (
        Station(settings.data, "--audio", "mic=alsa:Test", variables=variables) as station,
        station.lan_client() as lan,
    ):
        lan.subscribe("zwitscher/#")
        eventually(lambda: told_on_mqtt(lan, "source_failed"))
        time.sleep(3)
        with plugged_in(pipe):
            station.with_clip("Parus major")
            eventually(lambda: not station.problems())
        eventually(lambda: "source_failed" in station.problems())
        time.sleep(3)
    fates = [
        fate for start, end, fate in timeline(settings.data, "mic") if (end - start).seconds > 1
    ]
    assert [fates[0], fates[-1]] == ["source_interrupted"] * 2
    assert fates.count("analysed") == 1


def test_a_device_that_hangs_for_good_ends_its_process(settings, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(SoundSource, "blocks", lambda _: iter(released.wait, True))
    monkeypatch.setattr(reader, "HUNG_SECONDS", 0.2)
    capture = capture_audio.CaptureAudio(settings)
    capture.connected()
    eventually(lambda: capture.tick() or capture._stopping, 5)
    capture.close()
    released.set()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_frozen_process_is_replaced_and_a_busy_one_is_not(monkeypatch):
    monkeypatch.setattr(supervisor, "FROZEN_SECONDS", 1.5)
    monkeypatch.setattr(supervisor, "PULSE_SECONDS", 0.05)
    frozen, busy = (supervisor.Child(name, lambda: time.sleep(60)) for name in ("frozen", "busy"))
    before = frozen.process.pid, busy.process.pid
    eventually(lambda: os.getpgid(before[0]) == before[0])
    os.kill(before[0], signal.SIGSTOP)
    try:
        eventually(
            lambda: frozen.keep_alive() or busy.keep_alive() or frozen.process.pid != before[0]
        )
        assert busy.process.pid == before[1]
    finally:
        frozen.stop()
        busy.stop()


def test_services_start_in_any_order_with_the_broker_last(
    settings, birdnet, mosquitto, cuckoo_file
):
    mosquitto.kill()
    variables = (
        os.environ
        | BLIND
        | {
            "ZWITSCHER_DATA": str(settings.data),
            "ZWITSCHER_BROKER": f"mqtt://127.0.0.1:{mosquitto.service_port}",
            "ZWITSCHER_AUDIO": str(cuckoo_file),
            "ZWITSCHER_PORT": str(port := free_port()),
        }
    )
    bearer = {"Authorization": f"Bearer {load_credentials(settings).password}"}

    def observations():
        with suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{port}/api/v1/observations"
            return json.loads(httpx.get(url, headers=bearer, trust_env=False).text)["items"]

    with ExitStack() as stack:
        for name in random.Random(3).sample(list(SERVICES), len(SERVICES)):
            process = subprocess.Popen([*ZWITSCHER, "service", name], env=variables)
            stack.enter_context(process)
            stack.callback(process.terminate)
            time.sleep(0.3)
        eventually(lambda: observations() == [], 60)
        mosquitto.start()
        assert eventually(observations, 60)[0]["scientific_name"] == "Cuculus canorus"


def test_a_fault_that_repeats_cannot_fill_the_log(caplog):
    caplog.handler.addFilter(limit := WarningLimit())
    for number in range(3 * WARNINGS_AN_HOUR):
        reader.log.warning("Fault %d", number)
    caplog.handler.removeFilter(limit)
    assert len(caplog.messages) == WARNINGS_AN_HOUR
    assert caplog.messages[-1] == "Fault 99 (No more warnings are logged in this hour.)"
