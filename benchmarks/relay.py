"""Relay's memory, CPU time, writes and delay in a running station, and during a large import."""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from tests.support import eventually
from tests.support.ledger import clip_of
from tests.support.outside import WebServer
from tests.support.sound import event, song
from tests.support.station import BLIND, Station
from zwitscher.media.opus import encode_opus
from zwitscher.models.catalogue import BIRDNET_TITLE
from zwitscher.settings import load_settings
from zwitscher.taxonomy import birds
from zwitscher.times import now
from zwitscher_cli.station import garden

VISITS = 30
IMPORTED = 1_000_000
IMPORT = """
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
    INSERT INTO observations (id, sequence, station, scientific_name, common_name, confidence,
        modality, start, "end", status, closed, range_check, model, evidence_count, grounds,
        was_confirmed, imported_from)
    SELECT printf('%020x', :done + i), :sequence + i, 'garden', 'Avis ' || (i % 100), 'Bird', 0.9,
        'heard', :start + (:done + i) * 200000, :start + (:done + i) * 200000 + 3000, 'confirmed',
        1, 'expected', 'BirdNET', 1, 'clear_sound', 1, 'BirdNET-Pi' FROM n
"""
SPECIES = iter(birds())
CLIP = encode_opus(song(garden.great_tit, 6))


def spent(relay):
    return sum(relay.cpu_times()[:2]), relay.io_counters().write_bytes


def memory(relay, when):
    print(f"{when}: {relay.memory_full_info().pss / 1e6:.0f} MB PSS")


def visits(station, relay, when, done=lambda: True):
    """Each is of a new species, and so worth an alert."""
    delays, (cpu, written) = [], spent(relay)
    topic = "zwitscher/garden/state/visit"
    with station.service_client() as services, station.lan_client().subscribe(topic) as lan:
        for number in range(VISITS):
            name, common = next(SPECIES)
            began = now() - timedelta(seconds=30)
            heard = event(0, 0.9, name, common=common, at=began, model=BIRDNET_TITLE)
            sent = time.perf_counter()
            services.send(clip_of(heard).model_copy(update={"media": CLIP}))
            while len(lan.received) <= number:
                time.sleep(0.002)
            delays.append(time.perf_counter() - sent)
            time.sleep(0.3)
    eventually(done, 120)
    cpu_after, written_after = spent(relay)
    print(
        f"{when}: {1000 * statistics.median(delays):.0f} ms from a result to its event; a visit "
        f"costs {1000 * (cpu_after - cpu) / VISITS:.0f} ms of CPU "
        f"and {(written_after - written) / VISITS / 1000:.0f} kB written"
    )


def fill(database):
    start = int(time.time() * 1000) - (IMPORTED + 1) * 200_000
    with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as db:
        for done in range(0, IMPORTED, 10_000):
            db.execute("BEGIN IMMEDIATE")
            (sequence,) = db.execute("SELECT max(sequence) FROM observations").fetchone()
            db.execute(IMPORT, {"done": done, "sequence": sequence, "start": start})
            db.execute("COMMIT")
            time.sleep(0.1)


def main():
    with tempfile.TemporaryDirectory() as folder, WebServer() as web:
        settings = load_settings(data=Path(folder) / "data")
        settings.save(audio=["mic=rtsp://127.0.0.1:9/"], birdweather_url=f"http://{web.place}")
        settings.save(lat=52.5, lon=13.4)
        with Station(settings.data, variables=BLIND) as station:
            station.wait_until_ready()
            relay = station.service("relay")
            cpu, written = spent(relay)
            time.sleep(20)
            idle = spent(relay)
            print(f"Idle: {(idle[0] - cpu) / 20:.2%} of a core, {idle[1] - written} bytes written")
            memory(relay, "Idle")
            visits(station, relay, "Nothing set up")
            everything = {"alert_urls": [f"json://{web.place}/"], "alerts_per_hour": 1000}
            station.http.patch("/api/v1/connections", json=everything | {"birdweather_token": "t"})
            time.sleep(10)

            def uploaded(count):
                return lambda: len(web.taken("/detections")) == count

            visits(station, relay, "With alerts and BirdWeather", uploaded(VISITS))
            memory(relay, "With alerts and BirdWeather")
            began, cpu = time.monotonic(), spent(relay)[0]
            fill(settings.database)
            share = (spent(relay)[0] - cpu) / (time.monotonic() - began)
            print(f"While {IMPORTED:,} rows are imported: {share:.1%} of a core")
            visits(station, relay, "After that", uploaded(2 * VISITS))


if __name__ == "__main__":
    main()
