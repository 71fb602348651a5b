"""The station's days, and the owner's edits, through HTTP."""

from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from tests.support.ledger import clip_of
from tests.support.sound import event
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Deletion, Edited, Effort
from zwitscher.requests import RefusedError

moment = datetime.fromisoformat


@pytest.fixture
def place():
    return {"timezone": "Europe/Berlin"}


@pytest.fixture
def context(context, settings, ledger, place):
    def edit(command):
        reply = Future()
        try:
            (ledger.record_deletion if isinstance(command, Deletion) else ledger.record_edit)(
                command
            )
            reply.set_result(
                Edited(**command.return_address(), observation_id=command.observation_id)
            )
        except ZwitscherError as error:
            reply.set_exception(RefusedError(str(error)))
        return reply

    return replace(context, edit=edit, settings=lambda: settings.model_copy(update=place))


@pytest.fixture
def get(owner):
    return lambda path, **query: (
        owner.get(f"/api/v1/{path}", params=query).raise_for_status().json()
    )


@pytest.mark.parametrize(
    ("zone", "day", "start", "hours", "labels"),
    [
        ("Europe/Berlin", "2026-03-29", "2026-03-28T23:00Z", 23, "00:00 01:00 03:00 04:00"),
        ("Europe/Berlin", "2026-10-25", "2026-10-24T22:00Z", 25, "00:00 01:00 02:00 02:00"),
        ("Asia/Kathmandu", "2026-05-04", "2026-05-03T18:15Z", 24, "00:00 01:00 02:00 03:00"),
        ("America/Havana", "2026-03-08", "2026-03-08T05:00Z", 23, "01:00 02:00 03:00 04:00"),
        ("Australia/Lord_Howe", "2026-10-04", "2026-10-03T13:30Z", 23.5, "00:00 01:00 02:30 03:00"),
        (None, "2026-05-04", "2026-05-04T00:00Z", 24, "00:00 01:00 02:00 03:00"),
    ],
)
def test_a_day_is_the_stations(get, ledger, place, zone, day, start, hours, labels):
    start, seconds = moment(start), int(3600 * hours)
    for second in (-60, 0, seconds - 60, seconds):
        ledger.record_event(event(second, at=start))
    span = {"time": start - timedelta(days=1), "end": start + timedelta(days=2)}
    ledger.record_effort(Effort(station="garden", source="mic", modality="heard", **span))
    place["timezone"] = zone
    reply = get(f"days/{day}")
    assert [hour["label"] for hour in reply["hours"][:4]] == labels.split()
    assert moment(reply["hours"][0]["start"]) == start
    assert sum(hour["listened"] for hour in reply["hours"]) == seconds
    assert reply["species"][0]["by_hour"] == [1, *[0] * (len(reply["hours"]) - 2), 1]
    days = {each.pop("date"): each for each in get("calendar", year=2026)["days"]}
    assert days[day] == {"visits": 2, "species": 1, "listened": seconds, "watched": 0}
    assert len(get("observations", day=day)["items"]) == 2
    assert len(get("observations", from_day=day)["items"]) == 3
    assert len(get("observations", to_day=day, q="MEISE")["items"]) == 3


def test_firsts_of_the_year_and_ever(get, ledger):
    def firsts(day):
        return [(s["first_of_year"], s["first_ever"]) for s in get(f"days/{day}")["species"]]

    for start in ("2025-12-31T12:00Z", "2025-12-31T23:30Z", "2026-01-02T12:00Z"):
        ledger.record_event(event(0, at=moment(start)))
    assert firsts("2025-12-31") == [(True, True)]
    assert firsts("2026-01-01") == [(True, False)]
    assert firsts("2026-01-02") == [(False, False)]
    assert firsts("today") == []


def test_the_sun_needs_a_place_where_it_rises(get, place):
    assert get("days/2026-06-21")["sunrise"] is None
    place.update(lat=52.52, lon=13.4)
    assert get("days/2026-06-21")["sunrise"].startswith("2026-06-21T02:4")
    place.update(lat=78.2)
    assert get("days/2026-06-21")["sunset"] is None


def test_the_ends_of_time_and_bad_input(owner, place):
    answers = {
        200: "days/1970-01-01 days/2199-12-31 days/2011-12-30 calendar?year=1970 calendar?year=2199"
        " calendar?year=2011 calendar?species=x species observations?q=%25&day=1970-01-01"
        " observations?cursor=9999999999999-0&to_day=2199-12-31",
        404: "species/Nobody species/a/b species/%00 observations/0/spectrogram",
        422: "days/0 days/2026-02-30 days/9999-12-31 days/tomorrow calendar?year=1 calendar?yaer=1"
        " observations?day=0001-01-01 observations?starred=perhaps observations?verdict=x",
    }
    place.update(timezone="Pacific/Apia", lat=-13.8, lon=-171.8)  # it left out 30 December 2011
    for status, paths in answers.items():
        for path in paths.split():
            assert owner.get(f"/api/v1/{path}").status_code == status, path


def test_star_note_and_deletion(owner, get, ledger, settings):
    for second, score in ((0, 0.85), (100, 0.99)):
        ledger.record_event(song := event(second, score))
        ledger.record_media(clip_of(song), "damaged.opus")
    (settings.data / "damaged.opus").write_bytes(b"OggS")
    louder, starred = get("observations")["items"]
    assert owner.get(louder["spectrogram_url"]).status_code == 409
    url = f"/api/v1/observations/{starred['id']}"
    assert owner.patch(url, json={"note": " <b>Two\nlines "}).json()["note"] == "<b>Two\nlines"
    assert owner.patch(url, json={"starred": True}).json()["note"] == "<b>Two\nlines"
    assert owner.patch(url, json={"note": None}).json()["note"] is None
    best = get("species/parus major")["best_recordings"]
    assert [each["id"] for each in best] == [starred["id"], louder["id"]]
    for bad in ({"note": "x" * 2001}, {"note": "\0"}, {"starred": "yes"}, {"status": "deleted"}):
        assert owner.patch(url, json=bad).status_code == 422
    half_a_character = {
        "content": '{"note": "\\ud800"}',
        "headers": {"Content-Type": "application/json"},
    }
    assert owner.patch(url, **half_a_character).status_code == 422
    assert [owner.delete(url).status_code for _ in range(2)] == [204, 204]
    assert (owner.get(url).json()["status"], get("species")["items"][0]["visits"]) == ("deleted", 1)
    assert owner.patch(url, json={"starred": True}).status_code == 409
    assert owner.delete("/api/v1/observations/nothing").status_code == 404
