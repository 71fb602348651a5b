"""A running station in the real Home Assistant core. Set HOME_ASSISTANT=1 to run it."""

import json
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import ROOT, eventually
from tests.support.mqtt import Mosquitto
from tests.support.sightings import photo_of, seen
from tests.support.sound import chunk, event, song
from tests.support.station import BLIND, Station
from zwitscher.credentials import READER_LOGIN, load_credentials
from zwitscher.messages import JPEG_MARK
from zwitscher.times import now
from zwitscher_cli.station import garden

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("HOME_ASSISTANT"),
        reason="it installs Home Assistant, so it runs only with HOME_ASSISTANT=1",
    ),
    pytest.mark.timeout(900),
]

FOLDER = ROOT / ".cache" / "home-assistant" / "python"
PACKAGES = "homeassistant==2026.12.4", "paho-mqtt==2.1.0", "aiohasupervisor==0.11.0"
AUTOMATIONS = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/home-assistant.md").read_text())
MICROPHONE = "binary_sensor.garden_microphone_mic"
TIT, OWL = (f"binary_sensor.garden_{name}_present" for name in ("parus_major", "strix_aluco"))
LAST = "sensor.garden_last_species"


@pytest.fixture(scope="module")
def python(program):
    if not (FOLDER / "bin/hass").exists():
        create = [program("micromamba"), "create", "-y", "-p", FOLDER, "-c", "conda-forge"]
        subprocess.run([*create, "python=3.14", "pip"], check=True)
        subprocess.run([FOLDER / "bin/python", "-m", "pip", "install", *PACKAGES], check=True)
    return FOLDER / "bin/python"


class HomeAssistant:
    def __init__(self, python, folder, **form):
        folder.mkdir()
        (folder / "configuration.yaml").touch()
        self._seen = folder / "seen.json"
        script = Path(__file__).with_name("home_assistant_core.py")
        form = json.dumps({"broker": "127.0.0.1", **form})
        self._command = [python, "-I", script, folder, form, json.dumps(AUTOMATIONS)]

    def __enter__(self):
        self._seen.unlink(missing_ok=True)
        self._process = subprocess.Popen(self._command)
        eventually(lambda: self._seen.exists() or self._process.poll() is not None, 180)
        return self

    def __exit__(self, failed, *_):
        self._process.terminate()
        self._process.wait(60)
        if failed and self._seen.exists():
            print(self._seen.read_text())

    def __getitem__(self, name):
        return json.loads(self._seen.read_text())[name]

    def shows(self, states):
        eventually(lambda: all(self["states"].get(k) == v for k, v in states.items()), 60)


@pytest.mark.parametrize("way", ["stations mosquitto", "owners mosquitto", "embedded broker"])
def test_the_station_in_home_assistant(
    way, python, program, settings, birdnet, owners_broker, tmp_path
):
    credentials, broker = load_credentials(settings), None
    settings.save(audio=["mic=rtsp://127.0.0.1:9/"], present_species=["Great Tit", "Tawny Owl"])
    with ExitStack() as stack:
        if way == "stations mosquitto":
            broker = Mosquitto(program("mosquitto"), tmp_path / "own", credentials.mqtt_logins)
            stack.callback(broker.kill)
        station = stack.enter_context(Station(settings.data, variables=BLIND, broker=broker))
        form = {
            "port": station._lan_port,
            "username": READER_LOGIN,
            "password": credentials.mqtt_password,
        }
        form["protocol"] = "3.1.1" if way == "embedded broker" else "5"
        if way == "owners mosquitto":
            broker = owners_broker
            form |= {"port": broker.port, "username": broker.user, "password": broker.password}
            owners = {"home_assistant_broker": broker.url, "home_assistant_ca": broker.authority}
            station.http.patch("/api/v1/connections", json=owners).raise_for_status()
        station.wait_until_ready()
        home = HomeAssistant(python, tmp_path / "home", **form)
        with home:
            _first_visits(station, home)
            _relay_dies(station, home)
            assert home["warnings"] == []
            assert home["repairs"] == (["protocol_5_migration"] if broker is None else [])

        station.http.patch("/api/v1/connections", json={"present_species": ["Great Tit"]})
        with home:
            home.shows({LAST: "Passer montanus", TIT: "on", OWL: None})
            eventually(lambda: OWL not in home["registered"])
            station.http.patch("/api/v1/settings", json={"audio": []}).raise_for_status()
            eventually(lambda: MICROPHONE not in home["registered"])
            with station.lan_client().subscribe("zwitscher/garden/state/microphone/mic") as lan:
                eventually(lambda: b"" in dict(lan.received).values())
            assert (home["warnings"], home["visits"], home["notifications"]) == ([], [], [])

        with home:
            home.shows({LAST: "Passer montanus", MICROPHONE: None})
            assert home["warnings"] == []
            if broker:
                broker.kill()
                home.shows({LAST: "unavailable"})
                broker.start()
                home.shows({LAST: "Passer montanus"})
            station.stop()
            home.shows({LAST: "unavailable", TIT: "unavailable"})
            with station:
                home.shows({LAST: "Passer montanus", "sensor.garden_visits_today": "3"})
            assert home["visits"] == []


def _first_visits(station, home):
    empty = {LAST: "unknown", "sensor.garden_last_visit": "unknown", TIT: "off", OWL: "off"}
    empty |= {"event.garden_visit": "unknown", "image.garden_last_photo": "unknown"}
    home.shows(empty | {"sensor.garden_species_today": "0", MICROPHONE: "on"})
    with station.service_client() as services:
        services.send(chunk(0, song(garden.great_tit, 3)).model_copy(update={"time": now()}))
        home.shows({LAST: "Great Tit", TIT: "on", "input_boolean.bird_at_the_feeder": "on"})
        eventually(lambda: home["notifications"] == ["Great Tit is in the garden."])
        services.send(event(0, 0.99, at=now()))
        services.send(event(1, 0.9, "Pica pica", common="Eurasian Magpie", at=now()))
        home.shows({"sensor.garden_species_today": "2", "sensor.garden_visits_today": "2"})
    eventually(lambda: len(home["visits"]) == 2)


def _relay_dies(station, home):
    station.kill("relay")
    home.shows({LAST: "unavailable", "event.garden_visit": "unavailable"})
    home.shows({LAST: "Eurasian Magpie"})
    span = event(2, at=now()).model_dump(include={"time", "end"})
    with station.service_client() as services:
        services.send(photo_of(seen(0, {"Passer montanus": 0.99}, **span)))
    eventually(lambda: home["photos"] == [JPEG_MARK.hex()] and len(home["visits"]) > 2)
    assert [(each["event_type"], each["common_name"]) for each in home["visits"]] == [
        ("heard", "Great Tit"),
        ("heard", "Eurasian Magpie"),
        ("seen", "Passer montanus"),
    ]
    eventually(lambda: len(home["notifications"]) == 3)
