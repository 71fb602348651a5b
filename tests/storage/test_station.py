"""Real stations on disks that fill up, and with databases that break."""

import resource
import subprocess
from contextlib import contextmanager, suppress
from datetime import timedelta

import httpx
import pytest
from playwright.sync_api import expect

from tests.support import ZWITSCHER, eventually, free_port, zwitscher
from tests.support.browser import button, expect_usable, show, signed_in
from tests.support.ledger import clip_of
from tests.support.sound import event
from tests.support.station import BLIND, Station, receive_until
from tests.support.storage import Books, pages_of, small_disk, spoil, sql
from zwitscher import topics
from zwitscher.credentials import load_credentials
from zwitscher.storage.backups import back_up
from zwitscher.storage.incident import latest_incident
from zwitscher.times import now

pytestmark = pytest.mark.usefixtures("birdnet")

ABSENT = ("--audio", "absent.wav")


def problems(station):
    return {each["code"]: each for each in station.stage("fusion")["problems"]}


def bird(species):
    return clip_of(event(0, 0.9, species, at=now() - timedelta(seconds=5)))


@contextmanager
def sender(station):
    """Gives a function that sends a result, and says whether it has had its receipt."""
    with station.service_client() as client:
        client.subscribe(topics.internal("garden", "receipt"))

        def offer(result):
            client.send(result)
            return any(result.id.encode() in payload for _, payload in client.received)

        yield offer


def page_at(port, path="/"):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False)


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_a_disk_fills_up_and_is_freed(settings):
    books = Books(settings)
    old = [books.visit(40 - days, 0.8 + days / 100, size=200_000)[0] for days in range(14)]
    books.engine.dispose()
    load_credentials(settings)
    with small_disk(settings.data, 40) as disk:
        run = [*disk.inside, *ZWITSCHER]
        with Station(settings.data, *ABSENT, variables=BLIND, run=run) as station:
            station.wait_until_ready()
            with sender(station) as offer, station.lan_client() as lan:
                lan.subscribe("zwitscher/garden/#")

                def stored(clip):
                    eventually(lambda: offer(clip))
                    species = clip.event.candidates[0].scientific_name
                    (found,) = station.observations(species=species)
                    return found["clip_withheld"] or "with its clip"

                def fates():
                    found = (station.http.get(f"/api/v1/observations/{each}") for each in old)
                    return [each.json()["clip_withheld"] for each in found]

                eventually((disk.path / ".reserve").exists)
                disk.fill(leaving=6_000_000)
                eventually(lambda: "disk_short" in problems(station))
                assert fates() == ["made_room"] * 4 + [None] * 10
                assert lan.payloads(topics.observation("garden")) == []

                disk.fill()
                assert stored(bird("Pica pica")) == "disk_full"
                assert (disk.path / ".reserve").stat().st_size < 4_000_000
                eventually(lambda: "disk_full" in problems(station))

                (disk.path / ".reserve").unlink()
                disk.fill()
                waiting = bird("Upupa epops")
                eventually(lambda: offer(waiting) or "disk_unwritable" in problems(station))
                assert not offer(waiting)
                health = topics.state("garden", "health")
                eventually(lambda: b"disk_unwritable" in lan.payloads(health)[-1])
                refusal = station.http.patch(
                    f"/api/v1/observations/{old[0]}", json={"starred": True}
                )
                assert (refusal.status_code, "disk is full" in refusal.text) == (503, True)

                disk.free()
                assert stored(waiting) == "with its clip"
                eventually((disk.path / ".reserve").exists)

                fusion, limit = station.service("fusion"), resource.RLIMIT_FSIZE
                fusion.rlimit(limit, (100_000, resource.RLIM_INFINITY))  # now its writes fail
                waiting = bird("Grus grus")
                eventually(lambda: offer(waiting) or "is failing" in str(problems(station)))
                assert not offer(waiting)
                fusion.rlimit(limit, (resource.RLIM_INFINITY,) * 2)
                assert stored(waiting) == "with its clip"
                eventually(lambda: not problems(station))
    said = [line for line in station.log.splitlines() if " fusion " in line]
    assert len(said) < 15
    assert not [line for line in said if "Unexpected error" in line]


def test_a_page_says_why_the_station_cannot_start(settings):
    port = free_port()
    options = [*ABSENT, "--data", settings.data, "--port", port, "--mqtt-port", free_port()]
    with small_disk(settings.data, 10) as disk:
        disk.fill()
        disk.remount("ro")
        with running(*disk.inside, *ZWITSCHER, "up", *options) as station:
            assert "The station's disk is read-only." in eventually(lambda: page_at(port)).text
            assert page_at(port, "/api/v1/health").json()["code"] == "disk_unwritable"
            assert f"{settings.data} is read-only" in station.stderr.readline()
            disk.remount("rw")
            eventually(lambda: "The station's disk is full." in page_at(port).text)
            disk.free()
            eventually(lambda: (page := page_at(port, "/sign-in")) and page.status_code == 200)


def test_services_that_start_alone_mend_the_database_and_bar_a_restore(lived_in, monkeypatch):
    """As compose starts them after a reboot."""
    back_up(lived_in.database)
    spoil(lived_in.database, 1)
    variables = {"DATA": lived_in.data, "PORT": (port := free_port()), "MQTT_PORT": free_port()}
    for name, value in variables.items():
        monkeypatch.setenv(f"ZWITSCHER_{name}", str(value))
    assert zwitscher("setup").returncode == 0
    with running(*ZWITSCHER, "service", "api"):
        assert "The database is damaged." in eventually(lambda: page_at(port)).text
        with running(*ZWITSCHER, "service", "fusion"):
            eventually(lambda: (page := page_at(port, "/sign-in")) and page.status_code == 200)
        assert "A station is running" in zwitscher("restore", __file__).stderr
    assert latest_incident(lived_in.data).backup


def test_damage_while_running_is_mended_and_the_owner_takes_a_backup(lived_in, program, tmp_path):
    back_up(lived_in.database)
    count = "SELECT count(*) FROM observations"
    ((before,),) = sql(lived_in.database, count)
    ((oldest,),) = sql(lived_in.database, "SELECT id FROM observations WHERE rowid = 1")
    page_of_oldest = pages_of(lived_in.database, "observations")[0]
    with Station(lived_in.data, *ABSENT, variables=BLIND) as station:
        station.wait_until_ready()
        with sender(station) as offer, station.live(after=before) as live:
            spoil(lived_in.database, page_of_oldest)
            newer = bird("Upupa epops")
            eventually(lambda: offer(newer))
            address = f"/api/v1/observations/{oldest}"
            assert station.http.get(address).status_code == 503
            eventually(lambda: "database_mended" in problems(station))
            assert station.http.get(address).status_code == 200
            later = bird("Jynx torquilla")
            eventually(lambda: offer(later))
            seen = receive_until(live, lambda each: each["scientific_name"] == "Jynx torquilla")
        assert [each["sequence"] for each in seen] == sorted({each["sequence"] for each in seen})
        assert station.observations(species="Upupa epops")[0]["clip_url"]
        assert page_at(station.port, "/api/v1/backup").status_code == 401

        with signed_in(program("chromium"), station) as page:
            show(page, "health")
            expect(page.get_by_text("The database was damaged")).to_be_visible()
            button(page, "Dismiss").click()
            eventually(lambda: not problems(station))
            show(page, "settings")
            page.get_by_label("Delete them after so many days").fill("30")
            page.keyboard.press("Enter")
            eventually(lambda: station.http.get("/api/v1/settings").json()["keep_days"] == 30)
            expect_usable(page)
            with page.expect_download() as download:
                page.get_by_role("link", name="Download a backup").click()
            download.value.save_as(archive := tmp_path / download.value.suggested_filename)
        assert zwitscher("restore", archive, "--data", tmp_path / "new").returncode == 0
    assert sql(tmp_path / "new/zwitscher.db", count) == [(before + 2,)]
    assert "keep_days = 30" in (tmp_path / "new/zwitscher.toml").read_text()
