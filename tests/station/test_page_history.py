"""The screens of a station with a year behind it, from a browser on the other side of the world."""

import re
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support import words
from tests.support.browser import MARKUP, PHONE, button, expect_usable, show, signed_in
from tests.support.history import LAT, LON, TIMEZONE, fill_year
from tests.support.station import BLIND, Station
from zwitscher.times import now

DESKTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def station(tmp_path_factory, birdnet):
    (data := tmp_path_factory.mktemp("year") / "data").mkdir()
    (data / "zwitscher.toml").write_text(f'lat = {LAT}\nlon = {LON}\ntimezone = "{TIMEZONE}"\n')
    fill_year(data, visits_a_day=40)
    with Station(data, "--audio", "none", variables=BLIND) as station:
        station.wait_until_ready()
        yield station


@pytest.fixture
def page(program, station):
    elsewhere = {"timezone_id": "Pacific/Auckland", "locale": "en-GB"}
    with signed_in(program("chromium"), station, **elsewhere) as page:
        yield page


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "light"), (DESKTOP, "dark")])
def test_every_screen_fits_and_is_accessible(page, station, size, scheme):
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    (visit,) = station.observations(modality="heard_and_seen", has_clip=True, limit=1)
    for screen in (
        *("now", "history", f"calendar/{now().year - 1}", "species", "species/Parus major"),
        *(f"day/{visit['start'][:10]}", f"observation/{visit['id']}"),
        *("review", "discover", "health", "settings", "connections", "setup"),
    ):
        before = page.url
        show(page, screen)
        assert page.url != before
        expect_usable(page)


def test_the_first_screen_is_small_and_all_from_the_station(page):
    sizes = {}
    page.on("response", lambda reply: sizes.update({reply.url: len(reply.body())}))
    page.reload(wait_until="networkidle")
    expect(page.locator(".visit").first).to_be_visible()
    assert all(url.startswith(page.home) for url in sizes)
    assert sum(sizes.values()) < 300_000


def test_filters_are_kept_in_the_address_and_times_are_the_stations(page, station):
    page.get_by_role("link", name="History").click()
    page.get_by_label("Search by name").press_sequentially("blackb")
    page.get_by_label("Noticed how").select_option("Only heard")
    expect(page).to_have_url(re.compile(r"#/history\?q=blackb&modality=heard$"))
    page.reload()
    expect(page.get_by_label("Search by name")).to_have_value("blackb")
    expect(page.locator(".visit h3 a")).to_have_text(["Eurasian Blackbird"] * 30)
    button(page, "Show earlier ones").click()
    expect(page.locator(".visit")).to_have_count(60)

    first = page.locator(".visit time").first
    start = now().fromisoformat(first.get_attribute("datetime")).astimezone(ZoneInfo(TIMEZONE))
    expect(first).to_contain_text(f"{start:%H:%M}")
    page.get_by_label("Search by name").fill(MARKUP)
    expect(page.get_by_text("Nothing matches")).to_be_visible()


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_a_day_on_which_the_clocks_change_has_its_own_hours(page, day, hours):
    show(page, f"day/{day}")
    expect(page.locator(".hours thead th")).to_have_count(2 + hours)


def test_the_calendar_tells_a_day_without_birds_from_one_without_listening(page):
    show(page, "calendar")
    button_before = page.get_by_role("link", name="The year before")
    year = now().astimezone(ZoneInfo(TIMEZONE)).year
    for shown in (year - 1, year - 2):
        button_before.click()
        expect(page.get_by_role("heading", name=str(shown))).to_be_visible()
    page.get_by_role("link", name=f"14 May {year - 2}: Not listening").click()
    expect(page.get_by_text("The station was off on this day")).to_be_visible()


def test_a_visit_is_starred_noted_renamed_downloaded_and_deleted(page, station):
    found = station.observations(
        species="Parus major", modality="heard", has_clip=True, starred=False
    )
    path = f"/api/v1/observations/{found[0]['id']}"
    show(page, f"observation/{found[0]['id']}")
    button(page, "Star").click()
    expect(button(page, "Star")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Your note").fill(MARKUP)
    button(page, "Save").click()
    expect(page.get_by_text("Saved")).to_be_visible()

    renaming = page.get_by_label("It is another species")
    renaming.fill("Marsh Titt")
    button(page, "Rename").click()
    expect(renaming).to_have_accessible_description(re.compile("Did you mean 'Marsh Tit'"))
    page.complaints.excuse("422")
    renaming.fill("Marsh Tit")
    button(page, "Rename").click()
    expect(page.locator("h1")).to_have_text("Marsh Tit")
    stored = station.http.get(path).json()
    assert (stored["starred"], stored["note"], stored["verdict"]) == (True, MARKUP, "confirmed")

    button(page, "Find others like it").click()
    expect(page.locator(".results .visit").first).to_contain_text("alike")
    with page.expect_download() as download:
        page.get_by_role("link", name="Clip", exact=True).click()
    assert download.value.suggested_filename.startswith("Poecile_palustris_")
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.get_by_text("This visit is deleted")).to_be_visible()


def test_a_slip_in_a_review_can_be_taken_back(page, station):
    show(page, "review")
    address = page.locator(".question a")
    first = address.get_attribute("href")
    page.get_by_label("It is another species").fill("Half a thought")
    button(page, "Skip").click()
    expect(page.get_by_label("It is another species")).to_have_value("")
    page.keyboard.press("b")
    expect(address).to_have_attribute("href", first)
    button(page, "Wrong").click()
    expect(address).not_to_have_attribute("href", first)
    page.keyboard.press("b")
    expect(button(page, "Wrong")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("ArrowRight")
    expect(address).not_to_have_attribute("href", first)
    assert station.http.get(f"/api/v1/observations/{first[-20:]}").json()["verdict"] == "confirmed"


def test_every_sentence_has_a_german_one_with_the_same_blanks():
    def blanks(sentence):
        return sorted(re.findall(r"\{\w+\}", sentence))

    german = words.german()
    assert set(german) == set(words.english())
    assert [each for each in german if blanks(each) != blanks(german[each])] == []
