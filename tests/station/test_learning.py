"""Reviews and learning in a real station, through its page."""

from datetime import timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import eventually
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


def test_renaming_on_the_page_teaches_the_station_until_it_is_undone(page, station, errors):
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

    page.get_by_role("button", name="Review birds").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("Find others like it").click()
    expect(dialog.get_by_role("listitem").first).to_contain_text("alike")
    for reviewed in range(10):
        if dialog.get_by_role("heading").inner_text() == "Common Cuckoo?":
            dialog.get_by_label("It is another species").fill("Cuckoo clock")
            dialog.get_by_role("button", name="Rename").click()
        else:
            dialog.get_by_role("button", name="Yes").click()
        eventually(lambda n=reviewed: station.http.get(queue).json()["reviewed"] > n)
        expect(dialog.locator(".question")).not_to_have_attribute("inert", "")
    expect(dialog).to_contain_text("Thank you")
    dialog.get_by_role("button", name="Close").click()

    expect(page.locator("#learning")).to_contain_text("Sounds: it has learnt about 4 species")
    eventually(lambda: station.stage("audio-classifier")["details"]["taught"])
    assert named_at(500) == ["Cuckoo clock"]

    page.get_by_role("button", name="Undo").click()
    eventually(lambda: not station.stage("audio-classifier")["details"]["taught"])
    assert named_at(600) == ["Common Cuckoo"]
    assert errors == []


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
