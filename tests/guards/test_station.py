"""A real station under floods and under Schemathesis."""

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import eventually
from tests.support.api_fuzz import Fuzzer, sealed_station
from tests.support.browser import MARKUP, PHONE, button, expect_usable, show, signed_in
from tests.support.floods import FLOODS, peak_growth
from tests.support.sealed import REFUSED
from zwitscher import topics
from zwitscher.messages import MAX_MESSAGE_BYTES

# A minute of an upload's samples takes 35. Each flood would take hundreds if it were let in.
MOST_GROWTH_MEGABYTES = 60


@pytest.fixture(scope="module")
def station(birdnet, tmp_path_factory):
    with sealed_station(tmp_path_factory.mktemp("guards")) as station:
        yield station
        assert "Traceback" not in station.log
        assert REFUSED not in station.log


@pytest.fixture(scope="module")
def fuzzer(station):
    return Fuzzer(station)


@pytest.mark.parametrize("flood", FLOODS, ids=lambda flood: flood.__name__)
def test_a_flood_is_turned_away_in_little_memory(station, flood):
    name, right = FLOODS[flood]
    with peak_growth(station.service(name)) as growth:
        assert flood(station) in right
    assert growth.megabytes < MOST_GROWTH_MEGABYTES
    assert station.health()


def test_the_largest_message_is_dropped_as_malformed_and_shows_in_the_metrics(station):
    with station.service_client() as sender:
        sender.publish(topics.internal("garden", "chunk", "a"), b"[" * (MAX_MESSAGE_BYTES - 99))
    counted = 'zwitscher_messages_malformed_total{stage="gate"} 1.0'
    eventually(lambda: counted in station.http.get("/metrics").text)


def test_a_token_is_made_and_revoked_on_the_page(station, program):
    with signed_in(program("chromium"), station, viewport=PHONE) as page:
        show(page, "settings")
        page.get_by_label("Who will use it").fill(MARKUP)
        button(page, "Make a token").click()
        expect(shown := page.get_by_label(f"The token for {MARKUP}")).to_be_focused()
        bearer = {"Authorization": f"Bearer {shown.input_value()}"}
        expect_usable(page)
        assert station.http.get("/metrics", headers=bearer).status_code == 200
        page.on("dialog", lambda question: question.accept())
        address = f"ws://127.0.0.1:{station.port}/api/v1/live"
        with connect(address, additional_headers=bearer, proxy=None) as live:
            button(page, f"Revoke {MARKUP}").click()
            with pytest.raises(ConnectionClosed, match="1008"):
                list(iter(lambda: live.recv(30), None))
        expect(shown).to_have_count(0)
        assert station.http.get("/metrics", headers=bearer).status_code == 401


def test_it_is_known_of_every_change_whether_it_can_reach_out(fuzzer):
    assert not fuzzer.unreviewed, "List them in tests/support/api_fuzz.py."


def test_the_fuzzer_pins_every_address(fuzzer, station):
    pinned = fuzzer.pinned({"video": [{"address": "rtsp://camera.invalid"}], "lat": 1})
    assert pinned == {"video": [{"address": f"rtsp://127.0.0.1:{station.port}"}], "lat": 1}
    assert {"audio", "video"} <= set(station.http.get("/api/v1/settings").json()["fixed"])


def test_no_generated_request_gets_a_server_error(fuzzer):
    fuzzer.run(examples=4)
    assert fuzzer.statuses.keys() >= {200, 404, 422}
