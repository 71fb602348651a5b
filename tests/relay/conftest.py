from itertools import count

import pytest

from tests.relay.rig import Rig
from tests.support.mqtt import Mosquitto
from tests.support.outside import OwnersBroker, WebServer
from zwitscher_relay import courier, links

NUMBERS = count()


@pytest.fixture(scope="module")
def own_broker(program, tmp_path_factory):
    logins = {"services": "secret", "zwitscher": "secret"}
    broker = Mosquitto(program("mosquitto"), tmp_path_factory.mktemp("mosquitto"), logins)
    yield broker
    broker.kill()


@pytest.fixture
def rig(own_broker, tmp_path, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(courier, "LONGEST_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(links, "LISTENERS_BACK_SECONDS", 0)
    monkeypatch.setattr(links, "REPEAT_SECONDS", 0)
    rig = Rig(tmp_path / "data", own_broker, f"garden-{next(NUMBERS)}")
    yield rig
    rig.stop()
    rig.lan.paho.disconnect()
    rig.services.paho.disconnect()


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def owners_broker(program, tmp_path):
    with OwnersBroker(program, tmp_path / "owners") as broker:
        yield broker
