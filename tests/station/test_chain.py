"""Sound goes in; the species comes out in SQLite, on REST, on the WebSocket and on MQTT."""

import json
from datetime import datetime

import numpy as np
import psutil
import pytest

from tests.support import eventually, zwitscher
from tests.support.sound import hiss, song, song_file, speech
from tests.support.station import Station, receive_until
from zwitscher.media.recording import read_recording
from zwitscher_cli.station import garden

pytestmark = pytest.mark.usefixtures("birdnet")


def assert_known_everywhere(station, lan, live, species):
    observation = station.with_clip(species)
    rows = station.sql("SELECT id, scientific_name FROM observations WHERE status = 'confirmed'")
    assert (observation["id"], species) in rows
    assert receive_until(live, lambda each: each["id"] == observation["id"] and each["clip_url"])

    def on_mqtt():
        return {json.loads(each)["id"] for each in lan.payloads("zwitscher/garden/observation")}

    eventually(lambda: observation["id"] in on_mqtt())
    return observation


def test_two_sources_at_once_reach_every_door(settings, broker, cuckoo_file, tmp_path):
    tit_file = song_file(tmp_path / "tit.wav", garden.great_tit, seconds=6)
    sources = ["--audio", cuckoo_file, "--audio", f"hedge={tit_file}"]
    with Station(settings.data, *sources, broker=broker) as station, station.lan_client() as lan:
        lan.subscribe("#")
        for species in ("Parus major", "Cuculus canorus"):
            with station.live() as live:
                observation = assert_known_everywhere(station, lan, live, species)
        (tmp_path / "clip.opus").write_bytes(station.http.get(observation["clip_url"]).content)
        eventually(lambda: station.stage("gate")["counters"]["skipped"])
        details = station.http.get(f"/api/v1/observations/{observation['id']}").json()
        assert station.health()["status"] == "ok"
        processes = station.processes()

        assert station.stop() == 0
        assert not psutil.wait_procs(processes, timeout=5)[1]
        eventually(
            lambda: broker is None or lan.payloads("zwitscher/garden/status")[-1] == b"offline"
        )

    assert (details["modality"], details["common_name"]) == ("heard", "Common Cuckoo")
    assert [each["source"] for each in details["evidence"]] == ["cuckoo", "cuckoo"]
    start, end = map(datetime.fromisoformat, (details["start"], details["end"]))
    assert (end - start).total_seconds() == pytest.approx(6, abs=0.01)
    assert "Cuculus canorus" in zwitscher("analyze", tmp_path / "clip.opus").stdout
    public = {f"zwitscher/garden/{name}" for name in ("observation", "status", "state/health")}
    assert lan.topics >= public | {"zwitscher/garden/state/visit", "birdnet"}
    assert not [topic for topic in lan.topics if "internal" in topic]
    # The last effort is reported while the station stops, so its receipt comes at the next start.
    assert {each.suffix for each in (settings.data / "spool").rglob("*.*")} <= {".effort"}
    assert "Traceback" not in station.log


def test_real_recordings_give_what_analyze_gives(settings, mosquitto, shared_audio):
    recordings = {
        "Phylloscopus collybita": shared_audio / "formats" / "S4A03895_20190522_060000.wav",
        "Motacilla alba": shared_audio
        / "formats"
        / "XC472024 - White Wagtail - Motacilla alba.mp3",
        "Turdus merula": shared_audio / "formats" / "242A2604603691DD_20250503_031300.WAV",
    }
    sources = [part for path in recordings.values() for part in ("--audio", path)]
    with Station(settings.data, *sources, broker=mosquitto) as station, station.lan_client() as lan:
        lan.subscribe("zwitscher/+/observation")
        for species in recordings:
            with station.live() as live:
                assert_known_everywhere(station, lan, live, species)
        eventually(lambda: station.log.count("Stopped playing") == len(recordings), 60)

    analysed = zwitscher("analyze", *recordings.values(), "--observations", "--format", "jsonl")
    expected = [json.loads(line) for line in analysed.stdout.splitlines()]
    stored = station.sql(
        "SELECT scientific_name, confidence FROM observations WHERE status = 'confirmed'"
    )
    assert sorted(stored) == sorted(
        (each["scientific_name"], each["confidence"]) for each in expected
    )


def test_a_bird_is_recorded_while_people_talk_but_its_clip_is_not(settings, program, tmp_path):
    talk = speech(program("espeak-ng"), tmp_path / "talk.wav")[: 3 * 48_000]
    # The voice is only in the margin of the clip, after the window with the bird.
    scene = np.concatenate([song(garden.great_tit, 3), 0.3 * talk + hiss(3)])
    with Station(settings.data, "--audio", garden.write_wav(tmp_path / "a.wav", scene)) as station:
        (observation,) = eventually(
            lambda: [o for o in station.observations() if o["clip_withheld"]]
        )
    assert observation["scientific_name"] == "Parus major"
    assert (observation["clip_withheld"], observation["clip_url"]) == ("speech", None)
    assert not [path for path in settings.data.rglob("*.*") if b"OggS" in path.read_bytes()]


def test_the_demo_names_its_three_birds_and_calls_them_synthetic(settings):
    with Station(settings.data, "--language", "de", command="demo") as station:
        station.with_clip("Phylloscopus collybita")
        names = {each["common_name"] for each in station.observations()}
        assert "synthetic" in station.http.get("/api/v1/station").json()["note"]
    assert names == {"Kohlmeise", "Kuckuck", "Zilpzalp"}
    assert "synthetic" in station.log
    assert len(read_recording(next(settings.data.rglob("*.opus")))) >= 4.5 * 48_000


def test_a_location_given_later_filters_what_was_recorded(settings, cuckoo_file):
    with Station(settings.data, "--audio", cuckoo_file) as station:
        observation = eventually(station.observations)[0]
        assert observation["range_check"] == "unfiltered"
        chile = {"lat": -33.4, "lon": -70.7}
        station.http.patch("/api/v1/settings", json=chile).raise_for_status()
        eventually(lambda: not station.observations())
        (retracted,) = station.observations(status="retracted", species="Common Cuckoo")
        assert (retracted["id"], retracted["range_check"]) == (observation["id"], "unexpected")
        eventually(lambda: station.stage("audio-classifier")["details"]["range_filter"])
    assert "lat = -33.4" in (settings.data / "zwitscher.toml").read_text()
