"""The command, alone and beside a running station."""

import json
import os
import pty

import pytest
from playwright.sync_api import expect

from tests.support import eventually, peers, zwitscher
from tests.support.browser import button, expect_usable, show, signed_in
from tests.support.sound import event
from tests.support.station import Station, receive_until
from zwitscher.errors import ZwitscherError
from zwitscher.settings import Location
from zwitscher.storage.occupancy import alone_in
from zwitscher.storage.room import Room
from zwitscher.times import now
from zwitscher_cli.importing import room
from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.moving_in import Move
from zwitscher_cli.importing.reading import Given

ROWS = list(peers.morning_after_morning(3))


def test_the_zone_is_asked_for_on_a_terminal_and_demanded_elsewhere(tmp_path):
    command = ["import", peers.pi_text(tmp_path / "BirdDB.txt", ROWS), "--data", tmp_path / "data"]
    refused = zwitscher(*command, "--dry-run", input="")
    assert (refused.returncode, "--timezone Europe/Berlin" in refused.stderr) == (1, True)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Berlin\nEurope/Berlin\n")
    asked = zwitscher(*command, "--dry-run", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "Did you mean 'Europe/Berlin'?" in asked.stderr
    assert "3   added" in asked.stdout
    assert not (tmp_path / "data").exists()


def test_a_station_without_a_zone_exports_by_that_of_its_import(tmp_path):
    data = "--data", tmp_path / "data"
    zwitscher("import", peers.pi_text(tmp_path / "a.txt", ROWS), "--timezone", "Asia/Tokyo", *data)
    assert zwitscher("export", *data).stdout.count("+09:00") > 0


def test_it_needs_its_room_beforehand(home, tmp_path, monkeypatch):
    source = peers.pi_text(tmp_path / "BirdDB.txt", peers.morning_after_morning(3000))
    monkeypatch.setattr(room, "room_at", lambda _: Room(free=254_000_000, total=10**10))
    with pytest.raises(ZwitscherError, match=r"lacks up to [23] MB"):
        home.take(source)
    assert home.visits() == []


def test_it_bars_a_restore_and_stops_if_the_database_is_exchanged(home, tmp_path):
    database = home.settings.database
    with Move(Given(home.settings), Account()) as move:
        with pytest.raises(ZwitscherError, match="or an import"), alone_in(home.settings.data):
            pass
        move.locate("garden", Location(lat=1, lon=2))
        database.rename(tmp_path / "damaged.db")
        database.touch()
        with pytest.raises(ZwitscherError, match="found damaged"):
            move.locate("garden", Location(lat=1, lon=3))


def test_a_running_station_shows_an_import_and_announces_none_of_it(tmp_path, program):
    source = peers.pi_database(tmp_path / "birds.db", peers.morning_after_morning(10_000))
    with (
        Station(tmp_path / "data", "--audio", "none", "--lat", 48.77, "--lon", 11.43) as station,
        station.lan_client().subscribe("zwitscher/garden/observation") as public,
        station.service_client() as service,
        station.live() as socket,
    ):
        eventually(lambda: station.stage("fusion")["state"] == "ok")
        assert (
            zwitscher("import", source, "--timezone", "UTC", "--data", station.data).returncode == 0
        )
        assert sum(station.sql("SELECT sum(number) FROM kinds")[0]) == 10_000
        first, second = station.observations(limit=2)
        assert first["why"].endswith("Imported from BirdNET-Pi.")
        with signed_in(program("chromium"), station) as page:
            show(page, f"observation/{first['id']}")
            expect(page.get_by_text("Imported from BirdNET-Pi")).to_be_visible()
            expect_usable(page)
            button(page, "Star").click()
            expect(button(page, "Star")).to_have_attribute("aria-pressed", "true")
        assert station.http.delete(f"/api/v1/observations/{second['id']}").is_success
        service.send(event(0, at=now()))
        seen = receive_until(socket, lambda change: not change["imported_from"])
        assert [each["id"] for each in seen[:-1]] == [first["id"], second["id"]]
        (_, news), *_ = eventually(lambda: public.received)
        assert json.loads(news)["id"] == seen[-1]["id"]
        assert "locked" not in station.log
