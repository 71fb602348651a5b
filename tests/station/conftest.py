import pytest

from tests.support.browser import signed_in
from tests.support.mqtt import Mosquitto
from tests.support.station import BLIND, Station
from zwitscher.credentials import load_credentials


@pytest.fixture
def mosquitto(program, settings, tmp_path):
    logins = load_credentials(settings).mqtt_logins
    broker = Mosquitto(program("mosquitto"), tmp_path / "mosquitto", logins)
    yield broker
    broker.kill()


@pytest.fixture(params=["embedded", "mosquitto"])
def broker(request):
    """None for the embedded one."""
    return request.getfixturevalue("mosquitto") if request.param == "mosquitto" else None


@pytest.fixture
def station(settings, birdnet):
    with Station(settings.data, "--audio", "absent.wav", variables=BLIND) as station:
        station.wait_until_ready()
        yield station


@pytest.fixture
def page(program, station):
    with signed_in(program("chromium"), station) as page:
        yield page
