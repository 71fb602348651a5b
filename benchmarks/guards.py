"""How soon a station refuses what is too much, and how much memory that takes. Also `/metrics`."""

import argparse
import time

from benchmarks import decade, material
from benchmarks.history import measure
from tests.support.floods import FLOODS, peak_growth
from tests.support.station import BLIND, Station


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="of history")
    options = parser.parse_args()
    with material.home() as home:
        decade.fill(home / "data", options.rows)
        with Station(home / "data", "--audio", "absent.wav", variables=BLIND) as station:
            station.wait_until_ready()
            station.http.timeout = 60
            print(f"{'wait s':>7}{'CPU s':>7}{'+MB':>7}")
            for flood, (name, _) in FLOODS.items():
                process = station.service(name)
                started, used = time.perf_counter(), sum(process.cpu_times()[:2])
                with peak_growth(process) as growth:
                    outcome = flood(station)
                waited, used = time.perf_counter() - started, sum(process.cpu_times()[:2]) - used
                print(
                    f"{waited:7.2f}{used:7.2f}{growth.megabytes:7.1f}  {flood.__name__}: {outcome}"
                )
            with peak_growth(station.service("api")) as growth:
                first, median, _, cpu = measure(station, "../../metrics")
            print(
                f"/metrics: {first:.0f} ms at first, then {median:.1f} ms and {cpu:.1f} ms of CPU; "
                f"{growth.megabytes:.1f} MB more"
            )


if __name__ == "__main__":
    main()
