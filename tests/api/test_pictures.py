"""Stored photos, and the cameras' stills."""

import threading

import pytest

from tests.support import eventually
from tests.support.sightings import photo_of, seen
from zwitscher.messages import JPEG_MARK, Still
from zwitscher_api import stills

STILL = "/api/v1/cameras/feeder/still"
TIT = {"Parus major": 0.9}


@pytest.fixture
def store(ledger, settings):
    """As fusion does it."""

    def store(event, content=None, withheld=None):
        photo = photo_of(event, withheld)
        ledger.record_event(event)
        if content:
            (settings.data / f"{photo.id}.jpg").write_bytes(content)
        ledger.record_media(photo, content and f"{photo.id}.jpg")

    return store


@pytest.fixture
def feeder(context):
    """A camera of that name. Calling it sends a still."""
    context.save_settings({"video": ["feeder=auto"]})

    def send(content):
        where = {"station": "garden", "source": "feeder", "run": "a", "sequence": 0}
        context.stills.note(Still(**where, media=JPEG_MARK + content))

    return send


def only(owner):
    (observation,) = owner.get("/api/v1/observations").json()["items"]
    return observation


def test_a_photo_is_sent_again_only_when_a_better_one_has_come(owner, store):
    store(seen(0, TIT), b"first")
    url = only(owner)["photo_url"]
    first = owner.get(url)
    assert (first.content, first.headers["content-type"]) == (b"first", "image/jpeg")
    assert first.headers["cache-control"] == "private, no-cache"
    assert "Parus_major_20260504_040002.jpg" in first.headers["content-disposition"]

    known = {"If-None-Match": first.headers["etag"]}
    unchanged = owner.get(url, headers=known)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    store(seen(0, TIT, revision=1, seconds=5), b"better")
    assert owner.get(url, headers=known).content == b"better"


@pytest.mark.parametrize("reason", ["person", "unchecked", "disk_full"])
def test_a_withheld_photo_has_a_reason_and_no_address(owner, store, reason):
    store(seen(0, TIT), withheld=reason)
    observation = only(owner)
    assert (observation["photo_url"], observation["photo_withheld"]) == (None, reason)
    assert owner.get(f"/api/v1/observations/{observation['id']}/photo").status_code == 404


def test_what_is_not_there_is_not_found(owner, store, settings):
    store(seen(0, TIT), b"photo")
    url = only(owner)["photo_url"]
    assert owner.get(url.replace("photo", "clip")).status_code == 404
    assert owner.get("/api/v1/observations/nothing/photo").status_code == 404
    next(settings.data.glob("*.jpg")).unlink()
    assert owner.get(url).status_code == 404


def test_a_photo_outlives_a_merge(owner, store, ledger):
    ledger.record_event(seen(0, TIT))
    store(seen(60, TIT, track="b"), b"photo")
    late, early = owner.get("/api/v1/observations").json()["items"]
    ledger.record_event(seen(30, TIT, track="c"))
    assert only(owner)["photo_url"]
    for each in (late, early):
        assert owner.get(f"/api/v1/observations/{each['id']}/photo").content == b"photo"


def test_an_unidentified_bird_comes_with_its_candidates(owner, ledger):
    ledger.record_event(seen(0, {"Poecile palustris": 0.5, "Poecile montanus": 0.4}))
    bird = owner.get(f"/api/v1/observations/{only(owner)['id']}").json()
    assert (bird["scientific_name"], bird["grounds"]) == ("Aves", "unnamed_bird")
    (track,) = bird["evidence"]
    assert [each["confidence"] for each in track["candidates"]] == [0.5, 0.4]


def test_a_stranger_gets_no_picture_and_wakes_no_camera(owner, store, feeder, asked):
    store(seen(0, TIT), b"photo")
    url = only(owner)["photo_url"]
    known = {"If-None-Match": owner.get(url).headers["etag"]}
    del owner.headers["Authorization"]
    assert [owner.get(each, headers=known).status_code for each in (url, STILL)] == [401, 401]
    assert asked == []


def test_a_fresh_still_is_shared_and_no_browser_may_keep_it(owner, feeder, asked):
    feeder(b"now")
    reply = owner.get(STILL)
    assert (reply.content, asked) == (JPEG_MARK + b"now", [])
    assert reply.headers["content-type"] == "image/jpeg"
    assert reply.headers["cache-control"] == "no-store"


def test_a_camera_that_has_sent_none_yet_is_asked(owner, feeder, asked):
    threading.Thread(target=lambda: eventually(lambda: asked) and feeder(b"asked")).start()
    assert (owner.get(STILL).content, asked) == (JPEG_MARK + b"asked", ["feeder"])


def test_an_old_still_does_not_hide_that_the_camera_has_failed(owner, feeder, asked, monkeypatch):
    monkeypatch.setattr(stills, "FRESH_SECONDS", 0)
    monkeypatch.setattr(stills, "PATIENCE_SECONDS", 0.2)
    feeder(b"old")
    assert (owner.get(STILL).status_code, asked) == (503, ["feeder"])


@pytest.mark.parametrize("name", ["pond", "%23", "a" * 300])
def test_an_unknown_camera_is_not_asked(owner, feeder, asked, name):
    assert (owner.get(f"/api/v1/cameras/{name}/still").status_code, asked) == (404, [])
