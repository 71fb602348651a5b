"""Syllables against people's labels, beside the paper's methods and peers, and their speed.

python -m benchmarks.syllables [methods] [changes] [speed] [--peers PYTHON]

PYTHON is that of an environment with vocalpy, umap-learn and hdbscan.
"""

import argparse
import csv
import json
import os
import pickle
import subprocess
import tempfile
import time
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import fftconvolve

from tests.support import SHARED_AUDIO, ZWITSCHER
from tests.support.sound import write_sound
from tests.syllables.songs import accuracy, confusion, matches, read_rows, score
from zwitscher.media.opus import encode_opus
from zwitscher.media.recording import read_recording
from zwitscher.media.stored_clip import decode_clip
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.syllables.repertoire import Heard, Repertoire
from zwitscher_audio_classifier.syllables.segments import find_syllables

FIELD, FIELD_TOLERANCE = "field", 0.05
RANDOM = np.random.default_rng(0)


def labelled(folder):
    files = sorted(file for file in folder.iterdir() if file.suffix in {".flac", ".wav"})
    return [(read_recording(file), read_rows(file.with_suffix(".csv"))) for file in files]


def birds():
    return {folder.name: labelled(folder) for folder in sorted(SHARED_AUDIO.glob("syllables/*/"))}


def field_clips():
    """Every second fully annotated clip. The settings were chosen on the others."""
    folder = SHARED_AUDIO / "soundscapes"
    manifest, annotations = (
        list(csv.DictReader((folder / name).read_text().splitlines()))
        for name in ("manifest.csv", "annotations.csv")
    )
    events = {row["file"]: [] for row in manifest if row["annotation"] == "all_events"}
    for row in annotations:
        event = float(row["onset_s"]), float(row["offset_s"]), row["label"]
        events.get(row["file"], []).append(event)
    return [(read_recording(folder / name), sorted(events[name])) for name in list(events)[1::2]]


def ours(recordings, sorter=None, together=None):
    repertoire, rows = Repertoire(), [[] for _ in recordings]
    numbered = list(enumerate(recordings))
    together = together or len(numbered)
    for first in range(0, len(numbered), together):
        heard = (
            Heard(str(number), syllable)
            for number, (samples, _) in numbered[first : first + together]
            for syllable in find_syllables([samples])
        )
        for each, kind in repertoire.learn(heard, sorter):
            rows[int(each.recording)].append((each.syllable.onset, each.syllable.offset, kind))
    return rows


def finch_scores(found, recordings):
    f1, pairs = score(found, [truth for _, truth in recordings])
    return f1, accuracy(pairs) if pairs and pairs[0][0] != "" else np.nan


def field_scores(found, clips):
    truths = [truth for _, truth in clips]
    f1, pairs = score(found, truths, FIELD_TOLERANCE)
    overlapped = []
    for rows, truth in zip(found, truths, strict=True):
        onsets = [row[0] for row in rows], [row[0] for row in truth]
        hit = {place for _, place in matches(*onsets, FIELD_TOLERANCE)}
        for place, (onset, _, label) in enumerate(truth):
            if any(a < onset < b and other != label for a, b, other in truth):
                overlapped.append(place in hit)
    empty = [
        (len(rows), len(x)) for rows, (x, truth) in zip(found, clips, strict=True) if not truth
    ]
    false, samples = np.sum(empty, axis=0)
    return (
        f"F1 {f1:.3f}, precision {len(pairs) / max(sum(map(len, found)), 1):.2f}, "
        f"recall {len(pairs) / sum(map(len, truths)):.2f}, "
        f"of {len(overlapped)} that begin during another's {np.mean(overlapped):.2f}, "
        f"{false / samples * SAMPLE_RATE * 60:.0f} a minute in empty clips, "
        f"purity {confusion(pairs).max(axis=1).sum() / len(pairs) if pairs else 0:.2f}"
    )


def methods(peers):
    from zwitscher_lab.syllables.deep_clustering import sort_deeply
    from zwitscher_lab.syllables.four_features import paper_syllables

    sets = birds() | {FIELD: field_clips()}
    ways = {
        "Light": ours,
        "Table 1": lambda each: [[(*span, "") for span in paper_syllables(x)] for x, _ in each],
    }
    for seed in range(3):
        ways[f"VAE, seed {seed}"] = partial(ours, sorter=partial(sort_deeply, seed=seed))
    results = {}
    for way, work in ways.items():
        for name, recordings in sets.items():
            begun = time.process_time()
            results.setdefault(way, {})[name] = work(recordings), time.process_time() - begun
    show_methods(results, sets)
    if peers:
        show_methods(run_peers(peers, sets, results["Light"]), sets)


def show_methods(results, sets):
    for way, by_set in results.items():
        print(way)
        for name, (found, seconds) in by_set.items():
            if name == FIELD:
                figures = field_scores(found, sets[name])
            else:
                figures = "F1 {:.3f}, accuracy {:.1%}".format(*finch_scores(found, sets[name]))
                figures = figures.removesuffix(", accuracy nan%")  # of a segmenter alone
            kinds = len({row[2] for rows in found for row in rows})
            print(f"  {name:14}{figures}, {kinds} labels, {seconds:.1f} CPU-s")


def run_peers(python, sets, light):
    given = {
        name: [(x, rows) for (x, _), rows in zip(each, light[name][0], strict=True)]
        for name, each in sets.items()
    }
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(pickle.dumps(given))
        script = Path(__file__).with_name("syllables_peers.py")
        return json.loads(subprocess.check_output([python, "-P", script, file.name]))


def with_noise(samples, decibels):
    noise = RANDOM.normal(0, samples.std() / 10 ** (decibels / 20), len(samples))
    return (samples + noise).astype(np.float32)


def with_echo(samples, seconds=0.12):
    room = RANDOM.normal(size=round(seconds * SAMPLE_RATE))
    room *= np.logspace(0, -3, len(room))
    room *= 0.2 / np.linalg.norm(room)
    room[0] = 1
    return fftconvolve(samples, room)[: len(samples)].astype(np.float32)


def changes():
    sounds = {
        "20 dB quieter, in 16 bits": lambda x: np.round(x * 3276.8) / 32768,
        "Sampled at 16 kHz": lambda x: soxr.resample(soxr.resample(x, 48, 16), 16, 48),
        "White noise 20 dB under": partial(with_noise, decibels=20),
        "White noise 10 dB under": partial(with_noise, decibels=10),
        "Echo of 0.12 s, 14 dB under": with_echo,
        "The station's Opus": lambda x: decode_clip(encode_opus(x)),
    }
    trials = {
        name: lambda each, change=change: ours([(change(x), truth) for x, truth in each])
        for name, change in sounds.items()
    }
    trials["Files in reverse"] = lambda each: ours(each[::-1])[::-1]
    trials["Files added one by one"] = partial(ours, together=1)
    sets = birds()
    print(" " * 30, *(f"{name:14}" for name in sets))
    for name, trial in trials.items():
        show(name, [finch_scores(trial(each), each) for each in sets.values()])
    alone = [[finch_scores(ours([one]), [one]) for one in each] for each in sets.values()]
    show("Each file alone, mean", [np.mean(each, axis=0) for each in alone])


def show(name, scores):
    print(f"{name:30}", *(f"{f1:.3f} {right:6.1%}  " for f1, right in scores))


def speed():
    """An hour of one bird's songs, each copy with its own speed and noise, and that ten times."""
    with tempfile.TemporaryDirectory() as scratch:
        home, truths, seconds = Path(scratch), [], 0
        (home / "1").mkdir()
        songs = cycle(birds()["gy6or6"])
        while seconds < 3600:
            samples, truth = next(songs)
            stretch = RANDOM.uniform(0.985, 1.015)
            samples = with_noise(soxr.resample(samples, SAMPLE_RATE, 32_000 * stretch), 30)
            write_sound(home / f"1/{len(truths):04}.wav", [samples], rate=32_000)
            truths.append([(a * stretch, b * stretch, label) for a, b, label in truth])
            seconds += len(samples) / 32_000
        (home / "10").mkdir()
        for copy in range(10):
            for file in home.glob("1/*.wav"):
                (home / f"10/{copy}{file.name}").hardlink_to(file)
        for hours in (1, 10):
            output = home / f"out{hours}"
            command = [*ZWITSCHER, "syllables", home / str(hours), "-o", output]
            usage = measured(command)
            found = [read_rows(each) for each in sorted(output.glob("*.csv"))]
            f1, pairs = score(found, truths * hours)
            print(f"{hours} h: {usage}, F1 {f1:.3f}, accuracy {accuracy(pairs):.1%}")


def measured(command):
    """The peak is read from /proc, since `wait4` would count the memory of this process too."""
    child, peak = subprocess.Popen(command), "?"
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1]) // 1024
        time.sleep(0.1)
    return f"{ended[2].ru_utime + ended[2].ru_stime:.1f} CPU-s, {peak} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["methods", "changes", "speed"])
    parser.add_argument("--peers", metavar="PYTHON")
    arguments = parser.parse_args()
    parts = {"methods": partial(methods, arguments.peers), "changes": changes, "speed": speed}
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
