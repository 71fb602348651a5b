"""How well types carry over to a bird that did not choose the settings.

python -m benchmarks.syllables_held_out [FOLDER ...]

Each FOLDER is one more bird: recordings, each beside a table of `onset_s,offset_s,label`. Its first
files join the trials, and all of them are scored in runs of ten.
"""

import argparse
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soxr

from benchmarks.syllables import birds, labelled, ours, with_echo, with_noise
from tests.syllables.songs import accuracy, matches, score
from zwitscher_audio_classifier.syllables import grouping, shapes
from zwitscher_audio_classifier.syllables.repertoire import Heard, Repertoire
from zwitscher_audio_classifier.syllables.segments import find_syllables

GRID = {
    (shapes, "DURATION_WEIGHT"): (0.5, 0.8),
    (grouping, "OTHER_PLACE_DISTANCE"): (0.19, 0.225, 0.27),
    (grouping, "SAME_PLACE_DISTANCE"): (0.43, 0.48, 0.54),
}
FILES_A_RUN, MOST_FILES = 10, 20
TWIN_STRETCH, DRIFT_STRETCH = 1.15, 1.03
LEAST_RUNS = 15
# A slower copy of an introductory note is still that note.
NO_TWIN = {"i", "j"}


def songs_of(recordings, change=None, stretch=1):
    """Each recording's syllables, with their labels or None."""
    songs = []
    for samples, truth in recordings:
        samples = change(samples) if change else soxr.resample(samples, 1, stretch)
        found = list(find_syllables([samples]))
        places = dict(matches([each.onset / stretch for each in found], [row[0] for row in truth]))
        labels = [truth[places[n]][2] if n in places else None for n in range(len(found))]
        songs.append(list(zip(found, labels, strict=True)))
    return songs


def made_bird(songs, slower, seed):
    """Some of a bird's types and their slower, lower twins, in a new syntax with branches."""
    random, runs = np.random.default_rng(seed), {}
    for mark, each in (("", songs), ("'", slower)):
        for label, run in groupby((note for song in each for note in song), lambda note: note[1]):
            if label and not (mark and label in NO_TWIN):
                runs.setdefault(label + mark, []).append([syllable for syllable, _ in run])
    common = [label for label in runs if len(runs[label]) >= LEAST_RUNS]
    labels = random.permutation(common)[: random.integers(7, 13)].tolist()
    places = labels + random.choice(labels, 2).tolist()
    branches = {
        n: random.integers(len(places)) for n in range(len(places)) if random.random() < 0.4
    }
    song, place, clock = [], 0, 0.0
    for _ in range(300):
        if left := runs[places[place]]:
            clock += random.random() < 0.03
            for syllable in left.pop(random.integers(len(left))):
                offset = clock + syllable.offset - syllable.onset
                song.append((replace(syllable, onset=clock, offset=offset), places[place]))
                clock = offset + 0.03
        following = (place + 1) % len(places)
        place = branches.get(place, following) if random.random() < 0.4 else following
    return [song]


def trials_of(recordings):
    songs, half = songs_of(recordings), (len(recordings) + 1) // 2
    slower = songs_of(recordings, stretch=TWIN_STRETCH)
    return {
        "As recorded": [songs],
        "Noise, echo": [
            songs_of(recordings, lambda samples: with_noise(samples, 15)),
            songs_of(recordings, with_echo),
        ],
        "Few files": [songs[:half], songs[-half:], songs[1:3]],
        "Drift": [songs[:half] + songs_of(recordings[half:], stretch=DRIFT_STRETCH)],
        "Made birds": [made_bird(songs, slower, seed) for seed in range(4)],
    }


def accuracy_of(songs):
    heard = [Heard(str(n), syllable) for n, song in enumerate(songs) for syllable, _ in song]
    kinds = [kind for _, kind in Repertoire().learn(heard)]
    labels = [label for song in songs for _, label in song]
    return accuracy([pair for pair in zip(kinds, labels, strict=True) if pair[1]])


def scores_of(trials):
    """By bird and trial."""
    return np.array(
        [[np.mean([*map(accuracy_of, each)]) for each in bird.values()] for bird in trials.values()]
    )


def show(title, trials, scores):
    print(f"{title:16}", *(f"{name:>12}" for name in next(iter(trials.values()))))
    for bird, row in zip(trials, scores, strict=True):
        print(f"  {bird:14}", *(f"{each:12.1%}" for each in row))


def leave_one_out(recordings):
    trials = {name: trials_of(each[:MOST_FILES]) for name, each in recordings.items()}
    show("As set", trials, scores_of(trials))
    settings, scores = list(product(*GRID.values())), []
    for values in settings:
        for (module, name), value in zip(GRID, values, strict=True):
            patch.object(module, name, value).start()
        scores.append(scores_of(trials))
        patch.stopall()
    means = np.mean(scores, axis=2)
    chosen = [np.delete(means, n, axis=1).mean(axis=1).argmax() for n in range(len(trials))]
    show("Left out", trials, [scores[best][n] for n, best in enumerate(chosen)])
    print(f"Mean: {np.mean([means[best, n] for n, best in enumerate(chosen)]):.1%}")
    print("Chosen:", *(settings[best] for best in chosen))
    print("Mean of all birds and trials, with a column for each distance:")
    print((100 * means.mean(axis=1)).reshape(-1, len([*GRID.values()][-1])).round(1))


def in_runs(name, recordings):
    f1s, rights = [], []
    for first in range(0, max(len(recordings) - FILES_A_RUN, 0) + 1, FILES_A_RUN):
        run = recordings[first : first + FILES_A_RUN]
        f1, pairs = score(ours(run), [truth for _, truth in run])
        f1s.append(f1)
        rights.append(accuracy(pairs))
    print(
        f"{name}: {len(f1s)} runs, F1 {np.mean(f1s):.3f}, accuracy {np.mean(rights):.1%}",
        f"({min(rights):.1%} to {max(rights):.1%}, median {np.median(rights):.1%})",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    further = {folder.name: labelled(folder) for folder in parser.parse_args().folders}
    for name, recordings in further.items():
        in_runs(name, recordings)
    leave_one_out(birds() | further)


if __name__ == "__main__":
    main()
