"""The parts of an upload's way that need no station."""

import asyncio
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
import uvicorn
from fastapi import FastAPI, HTTPException, Request

from tests.support import eventually
from tests.support.detector import draw_great_tit
from tests.support.eyes import BLUE_TIT, GARDEN, GREAT_TIT, ByColour
from tests.support.sound import DAWN, event
from zwitscher.boxes import Box
from zwitscher.messages.uploads import CropWanted, Entry, FindingsWanted, KeepDiscovery, Region
from zwitscher.pictures import to_jpeg
from zwitscher.requests import UnavailableError
from zwitscher.rules import SpeciesRule
from zwitscher.settings import Location
from zwitscher.storage.room import Room
from zwitscher.store.database import open_database
from zwitscher.store.discoveries import Discoveries
from zwitscher.whereabouts import rules_at, whereabouts
from zwitscher_api import unpacking, uploads
from zwitscher_fusion.discoveries import DiscoveryBook
from zwitscher_fusion.findings import findings
from zwitscher_fusion.media_files import MediaFiles
from zwitscher_vision.candidates import Site
from zwitscher_vision.uploaded_photo import checked_crop, sightings_in
from zwitscher_vision.uploads import UploadedPhotos

ORIGIN = {"station": "garden", "source": "api"}


def great_tit():
    picture = GARDEN.copy()
    draw_great_tit(picture, Box(300, 100, 1000, 600))
    return to_jpeg(picture)


def test_the_sites_own_rules_end_ten_kilometres_away():
    home, rules = Location(lat=48, lon=179.99), {GREAT_TIT: SpeciesRule(allow="never", threshold=1)}
    near, far = (whereabouts(Location(lat=48, lon=lon), home) for lon in (-179.9, 179.8))
    assert rules_at(near, rules) == rules
    assert rules_at(far, rules) == {GREAT_TIT: SpeciesRule(threshold=1)}
    assert not whereabouts(home, None).near_station


def test_a_repeated_song_is_sure_as_on_the_station():
    heard = event(0, 0.7), event(3, 0.6, BLUE_TIT), event(6, 0.75)
    twice, once = findings(FindingsWanted(**ORIGIN, time=DAWN, heard=heard)).findings
    assert (twice.sure, [each.start for each in twice.seconds], once.sure) == (True, [6, 0], False)


def test_a_bird_seen_out_of_range_is_listed_as_that_for_one_look():
    classifier, site = ByColour(), Site(lambda species: species == BLUE_TIT)
    _, seen = sightings_in(great_tit(), None, classifier, site)
    last = findings(FindingsWanted(**ORIGIN, seen=seen)).findings[-1]
    assert (last.scientific_name, last.out_of_range, last.sure) == (GREAT_TIT, True, False)
    assert classifier.crops == 1


@pytest.mark.parametrize(("person", "withheld"), [(True, "person"), (None, "unchecked")])
def test_a_crop_that_did_not_pass_is_not_handed_out(person, withheld):
    assert checked_crop(great_tit(), Region(), None, ByColour(person=person)) == (b"", withheld)


def test_on_a_full_disk_a_discovery_is_kept_without_its_clip(settings, monkeypatch):
    monkeypatch.setattr(Room, "fits", lambda *_: False)
    engine = open_database(settings.database, writer=True)
    blank = dict.fromkeys(("confidence", "place", "location", "note"))
    command = KeepDiscovery(
        **ORIGIN,
        discovery_id="0" * 20,
        entry=Entry(species=(GREAT_TIT, "Great Tit"), **blank),
        modality="heard",
        model="test",
        withheld=None,
        media=b"OggS",
    )
    DiscoveryBook(engine, MediaFiles(engine, settings.database)).keep(command)
    (kept,) = Discoveries(engine, dict).find(None, 9)
    assert (kept.media_url, kept.media_withheld) == (None, "disk_full")


def test_uploads_wait_to_be_kept_in_bounded_memory_and_time(monkeypatch):
    async def hold():
        held, media = uploads.Uploads(None, None), bytes(uploads.MOST_WAITING_BYTES // 2)
        upload = uploads.Identified("heard", datetime.now(UTC), None, "test", (), media)
        crowded_out, _, kept = (held.hold(upload) for _ in range(3))
        assert held.held(kept) is upload
        monkeypatch.setattr(uploads, "KEEPABLE_SECONDS", -1)
        for token in (crowded_out, held.hold(upload)):
            with pytest.raises(HTTPException, match="410"):
                held.held(token)

    # Playwright may have left an event loop running on this thread.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, hold()).result()


def test_an_upload_that_stalls_is_given_up(monkeypatch):
    monkeypatch.setattr(unpacking, "SILENT_SECONDS", 0.1)
    app = FastAPI()

    @app.post("/")
    async def receive(request: Request):
        await unpacking.unpack("sound", request)

    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as door:
        web = threading.Thread(target=server.run, args=([door],), daemon=True)
        web.start()
        with socket.create_connection(door.getsockname(), timeout=20) as sender:
            sender.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\nRIFF")
            assert sender.recv(99).startswith(b"HTTP/1.1 408")
        server.should_exit = True
        web.join()


def test_without_a_camera_the_models_come_when_asked_for_and_go_again(settings, monkeypatch):
    downloaded, loaded = threading.Event(), []

    def load(*_):
        downloaded.wait(20)
        loaded.append(weakref.ref(classifier := ByColour()))
        return classifier

    monkeypatch.setattr("zwitscher_vision.loading.load_detector", lambda *_: None)
    monkeypatch.setattr("zwitscher_vision.loading.load_classifier", load)
    monkeypatch.setattr("zwitscher_vision.uploads.LOADING_PATIENCE_SECONDS", 0.01)
    service = Mock(settings=settings, **{"bus.call_soon": ThreadPoolExecutor(1).submit})
    photos = UploadedPhotos(service, (None, None), None, lambda: None)
    request = CropWanted(**ORIGIN, region=Region(), media=great_tit())
    with pytest.raises(UnavailableError, match="being loaded"):
        photos.crop(request)
    downloaded.set()
    monkeypatch.setattr("zwitscher_vision.uploads.LOADING_PATIENCE_SECONDS", 20)
    assert photos.crop(request).media
    photos.tick()
    assert loaded[0]()
    monkeypatch.setattr("zwitscher_vision.uploads.IDLE_SECONDS", 0)
    photos.tick()
    eventually(lambda: loaded[0]() is None, 5)
    assert photos.crop(request).media
