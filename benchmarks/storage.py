"""Backups, mending and retention on histories of several sizes.

python -m benchmarks.storage [--years 1] [--rows 1000000]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import decade
from tests.support import ZWITSCHER
from tests.support.history import fill_year
from tests.support.storage import change, pages_of, spoil, sql
from zwitscher.settings import load_settings
from zwitscher.storage import backups
from zwitscher.storage.mending import open_mended
from zwitscher.storage.reading import suspect
from zwitscher.times import now
from zwitscher_fusion.retention import Pass

WITH_MEDIA = """
    DELETE FROM media; DELETE FROM embeddings; DELETE FROM litter;
    INSERT INTO media (event_id, kind, start, end, path)
    SELECT id, iif(modality = 'heard', 'clip', 'photo'), start, end,
        strftime('media/%Y/%m/%d/', start / 1000, 'unixepoch') || id FROM events;
"""
# The worst case: each event has an embedding, and none can be compressed.
WITH_EMBEDDINGS = """
    INSERT INTO embeddings (event_id, vector, logits) SELECT id, randomblob(1024), '{}' FROM events
"""


def cpu_seconds(work):
    def used():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    work()
    return used() - before


def run(*command):
    seconds = cpu_seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    return f"{seconds:.1f} s"


def measure_backups(settings):
    database, archive = settings.database, settings.data.with_name("station.tar")
    ((visits,),) = sql(database, "SELECT count(*) FROM observations")
    print(f"{visits:,} visits, {database.stat().st_size / 1e6:.0f} MB")
    print("  check and full backup", run(sys.executable, "-m", backups.__name__, database))
    day = "SELECT max(start) - 86400000 FROM observations"
    ((after,),) = sql(database, f"SELECT max(sequence) FROM observations WHERE start < ({day})")
    backups.back_up(database, backups.backups_of(database)[-1].heading._replace(sequence=after))
    full, changes = (each.path.stat().st_size for each in backups.backups_of(database))
    days = -(-full // backups.FULL_BYTES_A_DAY)
    print(f"  full {full / 1e6:.1f} MB, interval {days} days; changes {changes / 1e6:.2f} MB")
    print(f"  written a day {(full / days + changes) / 1e6:.1f} MB")
    print("  backup", run(*ZWITSCHER, "backup", "--data", settings.data, "-o", archive))
    print("  restore", run(*ZWITSCHER, "restore", archive, "--data", archive.with_name("new")))
    spoil(database, pages_of(database, "observations")[5])
    suspect(database)
    print(f"  mending {cpu_seconds(lambda: open_mended(settings).dispose()):.1f} s")


def measure_retention(settings):
    start = cpu_seconds(lambda: open_mended(settings).dispose())
    print(f"{settings.database.stat().st_size / 1e6:.0f} MB: opened in {1000 * start:.0f} ms")
    engine = open_mended(settings)
    for walk in (Pass("made_room", extras_only=True), Pass("made_room")):
        with engine.begin() as db:
            steps = [cpu_seconds(lambda: walk.step(db, now())) for _ in range(20)]  # noqa: B023
        print(f"  a step, extras only {walk.extras_only}: {1000 * statistics.median(steps):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, nargs="*", default=[1])
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000])
    arguments = parser.parse_args()
    for years in arguments.years:
        with tempfile.TemporaryDirectory() as folder:
            settings = load_settings(data=Path(folder, "data"))
            fill_year(settings.data, days=365 * years, visits_a_day=300)
            change(settings.database, f"DELETE FROM embeddings; {WITH_EMBEDDINGS}")
            measure_backups(settings)
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            settings = load_settings(data=Path(folder))
            decade.fill(settings.data, rows)
            change(settings.database, WITH_MEDIA)
            measure_retention(settings)


if __name__ == "__main__":
    main()
