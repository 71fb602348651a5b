"""Time and memory of each export of ten years, by the command and through HTTP."""

import argparse
import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import decade, material
from tests.support import ZWITSCHER
from tests.support.history import LAT, LON, TIMEZONE, fill_year
from tests.support.station import BLIND, Station
from zwitscher.taxonomy import birds

PLAIN_DUMP = """
import csv, sqlite3, sys
rows = sqlite3.connect(sys.argv[1]).execute("SELECT * FROM observations ORDER BY start")
csv.writer(sys.stdout).writerows(rows)
"""
CASES = [
    *({"format": each} for each in ("csv", "jsonl", "raven", "dwc", "ebird")),
    {"format": "dwc", "blur": 10},
    {"format": "csv", "species": birds()[149].scientific_name},
]


def fill(data, rows):
    """With the names of real birds, since Darwin Core and eBird take no others."""
    decade.fill(data, rows)
    with closing(sqlite3.connect(data / "zwitscher.db")) as db, db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000")
        db.executemany(
            "UPDATE observations SET (scientific_name, common_name) = (?, ?) "
            "WHERE scientific_name = ?",
            [(*bird, f"Avis {n}") for n, bird in enumerate(birds()[: decade.SPECIES])],
        )


def run(command):
    """Seconds, CPU seconds, peak MB and MB written."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        size = peak = 0
        while piece := process.stdout.read1(1 << 20):
            size += len(piece)
            peak = max(peak, _peak(process.pid))
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak, size / 1e6


def download(station, parameters):
    """The same of the API's process, and the 95th percentile of another request's ms meanwhile."""
    api, waits, done = station.service("api"), [], threading.Event()

    def browse():
        while not waits or not done.wait(0.25):
            asked = time.perf_counter()
            station.observations()
            waits.append(1000 * (time.perf_counter() - asked))

    Path(f"/proc/{api.pid}/clear_refs").write_text("5")  # forgets the peak so far
    before, started = sum(api.cpu_times()[:2]), time.perf_counter()
    (browser := threading.Thread(target=browse)).start()
    try:
        with station.http.stream("GET", "/api/v1/export", params=parameters, timeout=60) as reply:
            size = sum(map(len, reply.raise_for_status().iter_raw()))
    finally:
        done.set()
    seconds, cpu = time.perf_counter() - started, sum(api.cpu_times()[:2]) - before
    browser.join()
    return seconds, cpu, _peak(api.pid), size / 1e6, np.percentile(waits, 95)


def _peak(pid):
    """A child's own. What `wait4` reports includes the memory of the process that forked it."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if "VmHWM" in line), 0)


def show(figures, *name):
    print("".join(f"{each:9.1f}" for each in figures).ljust(46), *name, flush=True)


def measure(data, cases):
    (data / "zwitscher.toml").write_text(f'lat = {LAT}\nlon = {LON}\ntimezone = "{TIMEZONE}"\n')
    for case in cases:
        options = [f"--{name}={value}" for name, value in case.items()]
        show(run([*ZWITSCHER, "export", "--data", data, *options]), "command", *options)
    with Station(data, "--audio", "none", variables=BLIND) as station:
        station.wait_until_ready()
        print(f"The API holds {station.service('api').memory_info().rss / 1e6:.0f} MB before.")
        for case in cases:
            show(download(station, case), "API", *case.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a data folder to fill once and use again")
    options = parser.parse_args()
    with material.home() as home:
        data = options.keep or home / "data"
        if not (data / "zwitscher.db").exists():
            fill(data, options.rows)
        print("".join(f"{each:>9}" for each in ("s", "CPU s", "peak MB", "file MB", "other ms")))
        show(run([sys.executable, "-c", PLAIN_DUMP, data / "zwitscher.db"]), "sqlite3 to csv")
        measure(data, CASES)
        print("A year, with its clips:")
        fill_year(home / "year")
        measure(home / "year", [{"format": "csv"}, {"format": "clips"}])


if __name__ == "__main__":
    main()
