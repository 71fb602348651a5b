"""How long the requests behind each screen take through HTTP, with ten years of history."""

import argparse
import time
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks import decade, material
from tests.support.station import Station
from zwitscher.times import now, to_milliseconds

REPEATS = 20
FILTERS = """
    limit=50 species=Bird+0 species=Avis+149 q=bird q=vis+1 q=ird+14 q=nothing starred=true
    verdict=confirmed verdict=rejected verdict=none has_clip=true has_clip=false has_photo=true
    modality=heard_and_seen status=provisional status=retracted status=deleted station=roof
    min_confidence=0.95 min_confidence=0.9985 min_confidence=1
    species=Bird+0&starred=true&has_photo=true&verdict=confirmed q=bird&starred=true&modality=seen
"""


def requests(rows):
    past = now() - timedelta(days=500)
    day, yesterday, latest = past.date(), (now() - timedelta(days=1)).date(), f"{rows - 1:020x}"
    in_time = [
        f"day={day}",
        f"q=ird+14&from_day={day - timedelta(days=900)}&to_day={day}",
        f"to_day={yesterday}&cursor={to_milliseconds(past)}-0",
    ]
    return [
        *(f"days/{each}" for each in ("today", yesterday, day)),
        *(f"calendar?year={day.year}{each}" for each in ("", "&species=Avis+0")),
        *("species", "species/Avis 0", "species/Avis 149"),
        *(f"observations?{each}" for each in (*FILTERS.split(), *in_time)),
        *(f"observations/{latest}{each}" for each in ("", "/spectrogram", "/similar")),
        *("reviews/queue", "withheld?days=31", "learning", "gaps"),
    ]


def measure(station, path):
    """In milliseconds: the first, the median, the 95th percentile, and the API's CPU time."""
    api, times = station.service("api"), []
    for repeat in range(1 + REPEATS):
        if repeat == 1:
            before = sum(api.cpu_times()[:2])
        started = time.perf_counter()
        station.http.get(f"/api/v1/{path}", timeout=60).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    cpu = 1000 * (sum(api.cpu_times()[:2]) - before) / REPEATS
    return times[0], *np.percentile(times[1:], [50, 95]), cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a data folder to fill once and use again")
    options = parser.parse_args()
    with material.home() as home:
        data = options.keep or home / "data"
        if not (data / "zwitscher.db").exists():
            decade.fill(data, options.rows)
        zone = {"ZWITSCHER_TIMEZONE": "Australia/Adelaide"}
        with Station(data, "--audio", "absent.wav", variables=zone) as station:
            station.wait_until_ready()
            print(f"{'first':>7}{'median':>7}{'95%':>7}{'CPU':>7}  ms")
            for path in requests(options.rows):
                print("".join(f"{each:7.1f}" for each in measure(station, path)), "", path)
            print(f"The API holds {station.service('api').memory_info().rss / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
