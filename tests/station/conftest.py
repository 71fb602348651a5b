import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.mqtt import Mosquitto
from tests.support.station import Station
from zwitscher.credentials import load_credentials

expect.set_options(timeout=20_000)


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
def cameras():
    return []


@pytest.fixture
def station(settings, birdnet, cameras):
    arguments = ["--audio", "absent.wav", *(f"--video={each}" for each in cameras)]
    no_models = {"ZWITSCHER_DETECTOR": "none", "ZWITSCHER_PICTURE_MODEL": "none"}
    with Station(settings.data, *arguments, variables=no_models) as station:
        station.wait_until_ready()
        yield station


@pytest.fixture
def page(program, station):
    """Signed in."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(station.url)
        page.get_by_label("Password").fill("wrong")
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_have_text("That is not the station's password.")
        page.get_by_label("Password").fill(station.credentials.password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{station.url}/")
        yield page


@pytest.fixture
def errors(page):
    """A script's, and what the content security policy has refused."""
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.reload()
    return errors
