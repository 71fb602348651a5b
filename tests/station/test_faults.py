"""Things go wrong; the station says so, carries on, and loses no result."""

import os
import shutil
import socket

import psutil
import pytest

from tests import birdnet_copy
from tests.support import eventually, free_port, zwitscher
from tests.support.sound import chunk, event, hiss, song
from tests.support.station import Station
from zwitscher import topics
from zwitscher_cli.station import garden

pytestmark = pytest.mark.usefixtures("birdnet")

ABSENT = ("--audio", "absent.wav")
SUBSCRIBERS = {
    "capture-audio": ["status", "receipt"],
    "gate": ["chunk", "model"],
    "audio-classifier": ["gated", "audit", "receipt", "explanation-wanted", "rescoring-wanted"],
    "capture-video": ["status", "receipt"],
    "vision": ["range", "status", "receipt"],
    "fusion": ["event", "clip", "gap", "range", "model", "rescored"],
    "relay": ["changed", "status"],
    "api": ["changed", "status", "range"],
}


def test_malformed_messages_are_counted_logged_and_dropped(settings, broker):
    garbage = [b"\xff\x00", b'{"version": 99, "time": 0}\n', b"[" * 10_000]
    with Station(settings.data, *ABSENT, broker=broker) as station:
        station.wait_until_ready()
        before = station.processes()
        with station.service_client() as client:
            for kind in {kind for kinds in SUBSCRIBERS.values() for kind in kinds}:
                for payload in garbage:
                    client.publish(topics.internal("garden", kind, "x"), payload)
            client.send(chunk(0, song(garden.great_tit, 3)))

        def counted():
            return {name: station.stage(name)["counters"]["malformed"] for name in SUBSCRIBERS}

        expected = {name: len(garbage) * len(kinds) for name, kinds in SUBSCRIBERS.items()}
        eventually(lambda: counted() == expected)
        assert eventually(station.observations)[0]["scientific_name"] == "Parus major"
        assert station.processes() == before
    assert station.log.count("Dropped a malformed message") == sum(expected.values())


def test_results_outlive_fusion_and_the_broker(settings, mosquitto):
    with Station(settings.data, *ABSENT, broker=mosquitto) as station:
        station.wait_until_ready()
        fusion = station.service("fusion")
        fusion.suspend()
        with station.service_client() as client:
            client.send(chunk(0, song(garden.great_tit, 3)))
            client.send(chunk(1, hiss(3)))
        eventually(lambda: list(settings.data.glob("spool/*/*.clip")))
        fusion.kill()
        station.kill("audio-classifier")
        mosquitto.kill()
        eventually(lambda: station.stage("broker")["state"] == "offline", 20)
        mosquitto.start()
        assert station.with_clip("Parus major")["evidence_count"] == 1
        eventually(lambda: not list(settings.data.glob("spool/*/*")))


def test_the_embedded_broker_is_restarted_and_orphans_end_themselves(settings):
    with Station(settings.data, *ABSENT) as station:
        station.wait_until_ready()
        station.kill("broker")
        eventually(lambda: station.log.count("Connected to the broker") == len(SUBSCRIBERS))
        with station.service_client() as client:
            client.send(event(0))
        eventually(station.observations)
        processes = station.processes()
        station.process.kill()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(has_ended, processes)))


def test_lost_chunks_become_a_gap_and_audits_make_no_record(settings):
    shut_gate = {"ZWITSCHER_GATE_THRESHOLD": 1, "ZWITSCHER_AUDIT_SHARE": 1}
    quiet_tit = song(garden.great_tit, 3) + 10 * hiss(3)
    with Station(settings.data, *ABSENT, variables=shut_gate) as station:
        station.wait_until_ready()
        with station.service_client() as client:
            client.send(chunk(0, hiss(3)))
            client.send(chunk(3, quiet_tit))
        (gap,) = eventually(lambda: station.gaps(source="mic", reason="lost_in_transit"))

        def audit():
            return station.stage("audio-classifier")["details"]["gate_audit"]

        eventually(lambda: audit()["rejected_windows_audited"] == 2)
        assert (audit()["audited_with_bird"], audit()["miss_rate"]) == (1, 1)
        assert station.sql("SELECT * FROM observations") == []
    assert (gap["start"], gap["end"]) == ("2026-05-04T04:00:03Z", "2026-05-04T04:00:09Z")


def test_missing_models_and_a_source_are_shown_and_taken_up_when_they_come(
    settings, cuckoo_file, tmp_path
):
    (models := tmp_path / "models").mkdir()
    (models / "garden.toml").write_text("broken")
    variables = {"ZWITSCHER_MODELS": models, "ZWITSCHER_CACHE": tmp_path / "cache"}
    with Station(settings.data, "--audio", tmp_path / "late.wav", variables=variables) as station:
        eventually(lambda: len(station.stage("audio-classifier")["problems"]) == 2)
        birdnet, stand_in = station.stage("audio-classifier")["problems"]
        assert "BirdNET v2.4 is missing" in birdnet["what"]
        assert "no species can be named" in birdnet["fix"]
        assert "garden.toml" in stand_in["what"]
        (problem,) = eventually(lambda: station.stage("capture-audio")["problems"])
        assert "no such file" in problem["what"]
        birdnet_copy.write_archive(tmp_path / "a.zip").rename(models / "BirdNET_v2.4_tflite.zip")
        eventually(lambda: station.stage("audio-classifier")["state"] == "ok", 90)
        shutil.copy(cuckoo_file, tmp_path / "late.wav")
        station.with_clip("Cuculus canorus")
        eventually(lambda: station.health()["status"] == "ok")


def test_a_first_start_shows_a_generated_password_and_keeps_to_loopback(settings):
    with Station(settings.data, *ABSENT) as station:
        listening = {
            connection.laddr.ip
            for process in station.processes()
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN
        }
        second = zwitscher("up", "--data", settings.data)
    assert listening == {"127.0.0.1"}
    assert f"Password: {station.credentials.password}" in station.log
    assert second.returncode == 1
    assert "already running" in second.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--lat", "91", "--lon", "0"], "lat: Input should be less than or equal to 90"),
        (["--lat", "48"], "both lat and lon"),
        (["--audio", "hw:1,0"], "card numbers change"),
        (["--broker", "mqtt://broker.invalid"], "unencrypted"),
    ],
)
def test_a_bad_start_names_its_cause(settings, arguments, cause):
    ports = ["--port", free_port(), "--mqtt-port", free_port()]
    result = zwitscher("up", "--data", settings.data, *ports, *arguments)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_port_in_use_is_named(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        variables = os.environ | {"ZWITSCHER_PORT": str(free_port())}
        result = zwitscher("up", "--data", settings.data, "--mqtt-port", port, env=variables)
    assert f"{port}: Address already in use. Choose another port with --mqtt-port" in result.stderr
