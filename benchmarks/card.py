"""What reaches the card, the file system's own journal included. It needs root, to mount ext4.

Two stations run in real time on disks of their own: one in quiet, one with a bout each minute.
"""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import material
from benchmarks.week import BOUTS_A_DAY
from tests.support.station import Station
from zwitscher_cli.station.garden import write_wav

# The first backup is made within the warming up.
WARM_UP_MINUTES, MINUTES = 2, 10
WINDOWS_A_MINUTE = 20


@contextmanager
def card(folder):
    """Yields its folder, and a function that gives the bytes written to it so far."""
    image, mounted = folder / "card.img", folder / "card"
    mounted.mkdir(parents=True)
    at_once = "lazy_itable_init=0,lazy_journal_init=0"
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-E", at_once, image, "3G"], check=True)
    subprocess.run(["mount", "-o", "loop,noatime", image, mounted], check=True)  # as a Pi's is
    device = subprocess.check_output(["findmnt", "-no", "SOURCE", mounted], text=True).strip()
    counters = Path("/sys/block", Path(device).name, "stat")
    try:
        yield mounted, lambda: 512 * int(counters.read_text().split()[6])
    finally:
        subprocess.run(["umount", mounted], check=True)


def run(folder, *, birds):
    minutes, random = WARM_UP_MINUTES + MINUTES + 1, np.random.default_rng(0)
    windows = np.tile(material.background_windows(1), (minutes * WINDOWS_A_MINUTE, 1))
    for minute, song in enumerate(material.bird_windows(minutes) if birds else ()):
        windows[minute * WINDOWS_A_MINUTE + 1 :][: random.integers(1, 16)] = song
    with card(folder) as (mounted, written):
        sound = write_wav(folder / "mic.wav", windows.ravel().clip(-1, 1))
        (data := folder / "data").symlink_to(mounted)  # the log stays off the card

        def totals():
            subprocess.run(["sync", "--file-system", mounted], check=True)
            evidence = sum(each.stat().st_size for each in data.glob("media/*/*/*/*"))
            return np.array(
                [written() - evidence, station.sql("SELECT count(*) FROM events")[0][0]]
            )

        with Station(data, "--audio", sound) as station:
            time.sleep(60 * WARM_UP_MINUTES)
            before = totals()
            time.sleep(60 * MINUTES)
            return (totals() - before) / MINUTES


def main():
    with material.home() as home, ThreadPoolExecutor() as pool:
        runs = [pool.submit(run, home / str(birds), birds=birds) for birds in (False, True)]
        (quiet, _), (lively, events) = (each.result() for each in runs)
    a_day, a_bout = quiet * 1440 / 1e6, (lively - quiet) / 1e6
    print(f"In quiet: {a_day:.0f} MB a day")
    print(f"A bout of {events:.1f} events, beside its clips: {1000 * a_bout:.0f} kB")
    print(f"A day of {BOUTS_A_DAY} bouts: {a_day + BOUTS_A_DAY * a_bout:.0f} MB")


if __name__ == "__main__":
    main()
