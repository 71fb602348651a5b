"""Reviews and learning in a real station, through its page."""

from datetime import timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import eventually
from tests.support.browser import expect_usable
from tests.support.sound import DAWN, chunk, hiss, song
from tests.support.station import Station
from zwitscher_cli.station import garden

CUCKOOS = 6


def play(client, sound, source, minutes=0):
    for number, samples in enumerate((sound, hiss(3))):
        sent = chunk(number, samples.astype("f4"), run=f"at{minutes}")
        later = {"source": source, "time": sent.time + timedelta(minutes=minutes)}
        client.send(sent.model_copy(update=later))


def toy_cuckoo(take):
    return song(garden.cuckoo, 3) + np.random.default_rng(take).normal(0, 0.002, 144_000)


def test_renaming_on_the_page_teaches_the_station_until_it_is_undone(page, station):
    def named_at(minutes):
        with station.service_client() as client:
            play(client, toy_cuckoo(minutes), "mic", minutes)
            since = (DAWN + timedelta(minutes=minutes)).isoformat()
            found = eventually(lambda: station.observations(since=since))
        return [each["common_name"] for each in found]

    with station.service_client() as client:
        for take in range(CUCKOOS):
            play(client, toy_cuckoo(take), "mic", 20 * take)
        for take, make in enumerate([garden.great_tit, garden.chiffchaff] * 2):
            play(client, song(make, 3), "pond", 20 * take)
        queue = "/api/v1/reviews/queue"
        eventually(lambda: len(station.http.get(queue).json()["items"]) >= CUCKOOS + 4)

    page.get_by_role("link", name="Review").click()
    question = page.locator(".question")
    for reviewed in range(1, CUCKOOS + 5):
        if question.get_by_role("heading").inner_text() == "Common Cuckoo?":
            page.keyboard.press("r")
            page.keyboard.type("Cuckoo clock\n")
        else:
            page.keyboard.press("ArrowRight")
        expect(page.locator(".learning")).to_contain_text(
            f"{reviewed if reviewed > 1 else 'one'} visit"
        )
    expect(page.get_by_text("Nothing waits for a review")).to_be_visible()

    expect(page.locator(".taught")).to_contain_text("Cuckoo clock 6 right, 0 wrong")
    expect_usable(page)
    eventually(lambda: station.stage("audio-classifier")["details"]["taught"])
    assert named_at(500) == ["Cuckoo clock"]

    page.on("dialog", lambda dialog: dialog.accept())
    while station.http.get("/api/v1/learning").json()["heard"]["head"]:  # it may have learnt twice
        with page.expect_response("**/learning/heard/head"):
            page.get_by_role("button", name="Undo").click()
    eventually(lambda: not station.stage("audio-classifier")["details"]["taught"])
    assert named_at(600) == ["Common Cuckoo"]


@pytest.mark.usefixtures("birdnet")
def test_a_station_that_keeps_no_audio_still_records_the_bird(settings):
    variables = {"ZWITSCHER_KEEP_AUDIO": "false"}
    with Station(settings.data, "--audio", "none", variables=variables) as station:
        station.wait_until_ready()
        with station.service_client() as client:
            play(client, song(garden.cuckoo, 3), "mic")
            (bird,) = eventually(lambda: [e for e in station.observations() if e["clip_withheld"]])
    assert (bird["common_name"], bird["clip_withheld"]) == ("Common Cuckoo", "switched_off")
    assert not (settings.data / "media").exists()
    assert station.sql("SELECT * FROM embeddings") == []
