"""A long run of Schemathesis over the whole OpenAPI description. It ends at the first 5xx."""

import argparse

from benchmarks import material
from tests.support.api_fuzz import Fuzzer, sealed_station
from tests.support.sealed import REFUSED


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=150, help="for each operation")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with material.home() as home, sealed_station(home) as station:
        fuzzer = Fuzzer(station)
        fuzzer.run(options.examples, options.seed)
        print(f"{fuzzer.statuses.total()} requests to {len(fuzzer.operations)} operations")
        print(", ".join(f"{status}: {count}" for status, count in sorted(fuzzer.statuses.items())))
        print(f"Tracebacks in the log: {station.log.count('Traceback')}")
        print(f"Attempts to reach another address: {station.log.count(REFUSED)}")


if __name__ == "__main__":
    main()
