"""How long `zwitscher import` takes, and how long a running station waits for the database.

python -m benchmarks.importing [ROWS] [CASE...]
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from datetime import UTC, timedelta
from pathlib import Path

from tests.support import ZWITSCHER, peers
from tests.support.ledger import open_ledger
from zwitscher.messages import Candidate, SpeciesEvent
from zwitscher.times import now

ROWS_ONE_BY_ONE = 3000

CASES = {
    "birds.db, a visit a row": (peers.pi_database, 1),
    "birds.db, four rows a visit": (peers.pi_database, 4),
    "BirdDB.txt": (peers.pi_text, 1),
    "birdnet.db": (lambda path, rows: peers.go_database(path, rows).close(), 1),
    "legacy birdnet.db": (lambda path, rows: peers.go_database(path, rows, legacy=True).close(), 1),
    "Analyzer": (peers.analyzer_table, 1),
}


def event(start, name, score):
    bird = Candidate(label=name, scientific_name=name, common_name=name, confidence=score)
    return SpeciesEvent(
        station="garden",
        source="mic",
        modality="heard",
        model="test",
        time=start,
        end=start + timedelta(seconds=3),
        candidates=(bird,),
        range_filtered=True,
    )


def one_by_one(folder):
    """Seconds a row, through the code that stores the station's own events."""
    ledger, _ = open_ledger(folder)
    began = time.process_time()
    for start, name, score in peers.morning_after_morning(ROWS_ONE_BY_ONE):
        ledger.record_event(event(start.replace(tzinfo=UTC), name, score))
    return (time.process_time() - began) / ROWS_ONE_BY_ONE


def timed_import(source, data):
    """Meanwhile fusion's ledger stores an event four times a second."""
    ledger, _ = open_ledger(data)
    done, waits = threading.Event(), [0.0]

    def listen():
        while not done.wait(0.25):
            began = time.monotonic()
            ledger.record_event(event(now(), "Parus major", 0.9))
            waits.append(time.monotonic() - began)

    station = threading.Thread(target=listen)
    station.start()
    began = time.monotonic()
    command = [*ZWITSCHER, "import", source, "--timezone", "Europe/Berlin", "--data", data]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - began
    assert status == 0
    assert station.is_alive()
    done.set()
    station.join()
    return (
        f"{seconds:5.1f} s, {usage.ru_utime + usage.ru_stime:5.1f} s of CPU, "
        f"{usage.ru_maxrss / 1000:.0f} MB, longest wait {max(waits):.2f} s"
    )


def main(rows="1000000", *wanted):
    with tempfile.TemporaryDirectory() as name:
        print(f"row by row, extrapolated: {one_by_one(Path(name)) * int(rows):.0f} s of CPU")
    for case, (write, rows_a_visit) in CASES.items():
        if wanted and not any(each in case for each in wanted):
            continue
        with tempfile.TemporaryDirectory() as name:
            source, data = Path(name, "source"), Path(name, "data")
            write(source, peers.morning_after_morning(int(rows), rows_a_visit=rows_a_visit))
            print(f"{case:28} {timed_import(source, data)}", flush=True)
            if case == next(iter(CASES)):
                print(f"{'  the same again':28} {timed_import(source, data)}")
                print(f"  {(data / 'zwitscher.db').stat().st_size / int(rows):.0f} bytes a row")


if __name__ == "__main__":
    main(*sys.argv[1:])
