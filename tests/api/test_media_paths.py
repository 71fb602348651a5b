"""Whatever a row of the database names, only a clip or photo in the data folder is touched."""

import io
import os
import sqlite3
import struct
from contextlib import closing

import pytest
from PIL import Image

from tests.support.doors import doors
from tests.support.ledger import clip_of
from tests.support.sightings import photo_of, seen
from tests.support.sound import event, hiss
from zwitscher.media import stored_clip
from zwitscher.media.opus import encode_opus
from zwitscher.media.stored import remove_stored

MEDIA = "clip", "photo", "spectrogram", "explanation", "media", "sound"


@pytest.fixture
def visit(owner, ledger):
    heard, sighted = event(0), seen(1, {"Parus major": 0.9})
    for each, exhibit in ((heard, clip_of(heard)), (sighted, photo_of(sighted))):
        ledger.record_event(each)
        ledger.record_media(exhibit, "media/a.opus")
    return owner.get("/api/v1/observations").json()["items"][0]


@pytest.fixture
def name_in_every_row(visit, settings):
    def name(path):
        with closing(sqlite3.connect(settings.database)) as db, db:
            db.execute("UPDATE media SET path = ?", [str(path)])
            db.execute(
                "REPLACE INTO discoveries (id, time, modality, scientific_name, common_name, model,"
                " path) VALUES ('kept', 0, 'heard', 'Pica pica', 'Magpie', 'test', ?)",
                [str(path)],
            )

    return name


def statuses(owner, visit, media=MEDIA):
    paths = [path for method, path in doors(owner.app) if method == "GET" and path.endswith(media)]
    ids = {"observation_id": visit["id"], "discovery_id": "kept", "event_id": event(0).id}
    excerpt = {"onset": 0.1, "offset": 0.2}
    return {owner.get(path.format(**ids), params=excerpt).status_code for path in paths}


@pytest.fixture
def outside(settings, tmp_path):
    (file := tmp_path / "data-2" / "private.opus").parent.mkdir()
    file.write_bytes(encode_opus(hiss(1)))
    return file


def test_no_row_or_link_leads_out_or_to_the_secrets(
    owner, visit, name_in_every_row, settings, outside
):
    (media := settings.data / "media").mkdir()
    (media / "link.opus").symlink_to(outside)
    (media / "2026").symlink_to(outside.parent)
    (media / "secrets.jpg").symlink_to(settings.data / "secrets.json")
    (media / "loop.opus").symlink_to(media / "loop.opus")
    os.mkfifo(media / "pipe.opus")
    for path in (
        *(outside, "../data-2/private.opus", "media/../../data-2/private.opus"),
        *("media/link.opus", "media/2026/private.opus", "media/secrets.jpg", "media/loop.opus"),
        *("secrets.json", "zwitscher.db", "media/pipe.opus", "media", "a\0.opus", "a" * 5000),
    ):
        name_in_every_row(path)
        assert statuses(owner, visit) == {404}, path
        remove_stored(settings.data, str(path))
    assert all(each.exists() for each in (outside, settings.database, media / "secrets.jpg"))


def test_the_owner_may_keep_all_media_on_another_disk(
    owner, visit, name_in_every_row, settings, outside
):
    (settings.data / "media").symlink_to(outside.parent)
    name_in_every_row("media/private.opus")
    assert statuses(owner, visit, ("clip", "photo", "spectrogram", "media")) == {200}
    remove_stored(settings.data, "media/private.opus")
    assert not outside.exists()


@pytest.mark.parametrize("side", [5000, 60_000])
def test_a_stored_photo_that_would_expand_enormously_is_not_shrunk(
    owner, visit, name_in_every_row, settings, side
):
    Image.new("RGB", (99, 99)).save(file := io.BytesIO(), "JPEG", progressive=True)
    claim = file.getvalue().replace(struct.pack(">HH", 99, 99), struct.pack(">HH", side, side), 1)
    (settings.data / "a.jpg").write_bytes(claim)
    name_in_every_row("a.jpg")
    assert owner.get(visit["photo_url"], params={"small": True}).status_code == 409


def test_a_stored_clip_is_decoded_only_so_far(
    owner, visit, name_in_every_row, settings, monkeypatch
):
    monkeypatch.setattr(stored_clip, "MOST_SECONDS", 1)
    (settings.data / "a.opus").write_bytes(encode_opus(hiss(2)))
    name_in_every_row("a.opus")
    assert "longer than 1 s" in owner.get(visit["spectrogram_url"]).json()["detail"]
