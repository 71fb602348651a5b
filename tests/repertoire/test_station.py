import pytest
from playwright.sync_api import expect

from tests.repertoire.garden import Garden
from tests.support import eventually
from tests.support.browser import MARKUP, PHONE, button, expect_usable, show, signed_in
from tests.support.station import BLIND, Station
from tests.syllables.songs import MOTIF
from zwitscher.media.stored_clip import decode_clip
from zwitscher.sound import SAMPLE_RATE

OWN_CLASS = "Odd call / 2"
ADDRESS = f"/api/v1/repertoires/{OWN_CLASS}"


@pytest.fixture(scope="module")
def station(tmp_path_factory, birdnet):
    garden = Garden(tmp_path_factory.mktemp("repertoire") / "data")
    for day in range(4):
        garden.visit(7 * day)
        garden.visit(7 * day + 1, species=OWN_CLASS, common=OWN_CLASS)
    garden.visit(30, ["whistle"] * 6, species=OWN_CLASS, common=OWN_CLASS)
    garden.visit(31, [*MOTIF, *["whistle"] * 6])
    with Station(garden.data, "--audio", "none", variables=BLIND) as station:
        station.wait_until_ready()
        yield station


def when_done(station):
    def done():
        found = station.http.get(ADDRESS).json()
        return not found["in_work"] and found

    return eventually(done, 90)


def test_the_page(program, station):
    with signed_in(program("chromium"), station, viewport=PHONE, color_scheme="dark") as page:
        show(page, "species/Parus major")
        page.get_by_role("heading", name="Repertoire").scroll_into_view_if_needed()
        expect(page.get_by_text("Its song has not been sorted yet")).to_be_visible()
        button(page, "Sort its clips now").click()
        expect(page.locator(".types > li")).to_have_count(6, timeout=90_000)
        expect(page.get_by_text("Done.")).to_be_visible()

        button(page, "Name it A").press("Enter")
        expect(page.get_by_label("Name of type A")).to_be_focused()
        page.keyboard.type(MARKUP + "\n")
        expect(page.locator("#type-A h3")).to_have_text(MARKUP)
        expect(button(page, "Rename A")).to_be_focused()
        expect(page.locator(".motif").first).to_contain_text(MARKUP)

        page.locator(".map button", has_text="B").press("Enter")
        expect(page.locator("#type-B")).to_be_focused()
        expect(page.locator("#type-B img").first).to_have_js_property("naturalWidth", 480)
        button(page, "Play Type B, 1").click()
        expect(page.locator("#type-B audio").first).to_have_js_property("ended", True)
        expect_usable(page)


def test_an_own_class_from_a_killed_run_to_a_rejected_visit(station):
    http, classifier = station.http, station.service("audio-classifier")
    assert http.post(ADDRESS).status_code == 202
    (child,) = classifier.children()
    eventually(lambda: child.nice() == 19)
    child.kill()
    eventually(lambda: "repertoire_failed" in station.problems())
    when_done(station)
    assert http.post(ADDRESS).status_code == 202
    found = when_done(station)
    assert (found["syllables"], [kind["visits"] for kind in found["types"]]) == (46, [4] * 5 + [1])
    assert "repertoire_failed" not in station.problems()
    assert classifier.children() == []

    rare = found["types"][-1]
    (example,) = rare["examples"]
    sound = decode_clip(http.get(example["sound_url"]).content)
    assert len(sound) / SAMPLE_RATE == pytest.approx(example["last"] - example["first"], abs=0.03)
    late = f"/api/v1/excerpts/{example['recording']}/sound?onset=100&offset=101"
    assert http.get(late).status_code == 404

    names = f"{ADDRESS}/types/{found['types'][0]['id']}"
    assert http.put(names, json={"name": " creak "}).json() == {"name": "creak"}
    assert [http.put(names, json={"name": n}).status_code for n in ("a\nb", "a" * 61)] == [422] * 2
    assert http.put(f"{ADDRESS}/types/ZZ", json={"name": "a"}).status_code == 404
    token = http.post("/api/v1/tokens", json={"name": "reader"}).json()["token"]
    reader = {"headers": {"Authorization": f"Bearer {token}"}}
    assert http.get(ADDRESS, **reader).json()["types"][0]["name"] == "creak"
    assert http.post(ADDRESS, **reader).status_code == 403

    review = f"/api/v1/observations/{example['observation_id']}/review"
    http.put(review, json={"verdict": "rejected"}).raise_for_status()
    assert rare["id"] not in [kind["id"] for kind in http.get(ADDRESS).json()["types"]]
    assert [http.get(example[url]).status_code for url in ("sound_url", "spectrogram_url")] == [
        404
    ] * 2

    http.patch("/api/v1/settings", json={"keep_repertoires": False}).raise_for_status()
    assert (http.post(ADDRESS).status_code, http.get(ADDRESS).json()["types"]) == (409, [])
    http.patch("/api/v1/settings", json={"keep_repertoires": True}).raise_for_status()
