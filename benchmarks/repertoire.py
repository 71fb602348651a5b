"""A night's work on the repertoires, and the page's requests: python -m benchmarks.repertoire"""

import os
import subprocess
import sys
from datetime import timedelta
from functools import cache
from itertools import cycle

import numpy as np
import soxr

from benchmarks.material import home
from tests.repertoire.garden import Garden
from tests.support import SHARED_AUDIO
from tests.support.sound import DAWN, event
from tests.support.station import BLIND, Station
from zwitscher.media.stored_clip import decode_clip
from zwitscher.messages import Clip
from zwitscher.repertoires.shelf import SUMMARY, Summary
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.repertoires.keeper import ONE_THREAD
from zwitscher_audio_classifier.repertoires.notes import Week

SPECIES = """Turdus merula, Parus major, Fringilla coelebs, Phylloscopus collybita,
    Turdus philomelos, Erithacus rubecula, Sylvia atricapilla, Troglodytes troglodytes,
    Cyanistes caeruleus, Passer domesticus"""
NAMES = [name.strip() for name in SPECIES.split(",")]
LENGTH = 6 * SAMPLE_RATE
chance = np.random.default_rng(0)


@cache
def recordings(name):
    files = sorted((SHARED_AUDIO / "species" / name.replace(" ", "_")).glob("*.opus"))
    return [each for file in files if len(each := decode_clip(file.read_bytes())) > 1.1 * LENGTH]


def add_clips(garden, day, each):
    """Real song, each clip from another moment and at a slightly different speed."""
    for name in NAMES:
        for number, whole in zip(range(each), cycle(recordings(name))):
            part = whole[chance.integers(len(whole) - LENGTH) :][:LENGTH]
            samples = soxr.resample(part, SAMPLE_RATE * chance.uniform(0.97, 1.03), SAMPLE_RATE)
            garden.clip(samples, DAWN + timedelta(days=day, minutes=2 * number), name, lead=1.5)


def add_past(garden, name, weeks, clips_a_week):
    """Earlier weeks as if they had been studied, with the notes and the file of the first."""
    shelf = garden.shelf(name)
    studied = cycle(shelf.read(min(shelf.weeks()), Week).clips.items())
    for ago in range(1, weeks + 1):
        week, monday = Week(), DAWN - timedelta(weeks=ago)
        for number, (original, notes) in zip(range(clips_a_week), studied, strict=False):
            start = monday + timedelta(hours=number)
            heard = event(1.5, species=name, at=start)
            where = {"station": "garden", "source": "mic", "end": start + timedelta(seconds=6)}
            garden.ledger.record_event(heard)
            clip = Clip(**where, time=start, event=heard, media=b"OggS")
            garden.ledger.record_media(clip, f"media/{original}.opus")
            week.clips[heard.id] = notes
        shelf.write(f"{monday:%G-W%V}", week)


def night(garden, title):
    """Started by a small process, since a child's peak memory begins at its parent's."""
    before = garden.files()
    timed = "/usr/bin/time", "-f", "%U %S %M"
    program = sys.executable, "-m", "zwitscher_audio_classifier.repertoires", garden.data, "UTC"
    threads = os.environ | ONE_THREAD
    done = subprocess.run([*timed, *program], capture_output=True, check=True, env=threads)
    user, system, peak = map(float, done.stderr.split()[-3:])
    written = sum(p.stat().st_size for p, inode in garden.files().items() if before.get(p) != inode)
    print(
        f"{title}: {user + system:.1f} CPU s, {peak / 1000:.0f} MB, {written / 1e6:.2f} MB written"
    )


def requests(garden, name):
    with Station(garden.data, "--audio", "none", variables=BLIND) as station:
        address = f"/api/v1/repertoires/{name}"
        example = station.http.get(address).json()["types"][0]["examples"][0]
        api = station.service("api")
        for url in (address, example["spectrogram_url"], example["sound_url"]):
            size, began = len(station.http.get(url).content), sum(api.cpu_times()[:2])
            for _ in range(20):
                station.http.get(url).raise_for_status()
            print(f"{url}: {50 * (sum(api.cpu_times()[:2]) - began):.0f} CPU ms, {size:,} bytes")


def main():
    with home() as folder:
        garden = Garden(folder / "data")
        add_clips(garden, 0, 200)
        night(garden, "2,000 clips of 10 species")
        summaries = (garden.shelf(name).read(SUMMARY, Summary) for name in NAMES)
        print("Types:", [each and len(each.overview.types) for each in summaries])
        night(garden, "No news")
        add_clips(garden, 1, 20)
        night(garden, "200 more clips")
        add_past(garden, NAMES[1], 103, 100)
        night(garden, "Counting two years of one species, 10,500 clips")
        print(f"On disk: {sum(path.stat().st_size for path in garden.files()) / 1e6:.1f} MB")
        requests(garden, NAMES[1])


if __name__ == "__main__":
    main()
