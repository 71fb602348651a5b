"""Synthetic song with its true syllables, and the two scores."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from zwitscher.sound import SAMPLE_RATE

# Seconds, the pitch along the syllable, and the number of harmonics.
SYLLABLES = {
    "stack": (0.08, [700, 700], 9),
    "up": (0.07, [2500, 5000], 1),
    "down": (0.07, [5000, 2500], 1),
    "arch": (0.11, [1500, 2400, 1500], 3),
    "pip": (0.035, [6500, 6800], 1),
    "whistle": (0.22, [3200, 3300], 1),
}
MOTIF = ["stack", "up", "down", "arch", "pip"]


def note(seconds, pitches, harmonics=1):
    along = np.linspace(0, 1, round(seconds * SAMPLE_RATE))
    pitch = np.interp(along, np.linspace(0, 1, len(pitches)), pitches)
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    fade = np.minimum(np.minimum(along, 1 - along) * seconds / 0.004, 1)
    return 0.1 * fade * sum(np.sin(n * phase) / n for n in range(1, harmonics + 1))


def scene(seconds, placed, noise=1e-3, seed=0):
    samples = np.random.default_rng(seed).normal(0, noise, round(seconds * SAMPLE_RATE))
    for onset, sound in placed:
        samples[round(onset * SAMPLE_RATE) :][: len(sound)] += sound
    return samples.astype(np.float32)


def sing(kinds, seed=0, noise=1e-3):
    """The samples, and each syllable's onset, offset and kind. No two renditions are the same."""
    random = np.random.default_rng(seed)
    placed, truth, onset = [], [], 0.3
    for kind in kinds:
        seconds, pitches, harmonics = SYLLABLES[kind]
        seconds *= random.uniform(0.94, 1.06)
        sound = note(seconds, np.multiply(pitches, random.uniform(0.99, 1.01)), harmonics)
        placed.append((onset, sound * random.uniform(0.5, 1)))
        truth.append((onset, onset + seconds, kind))
        onset += seconds + random.uniform(0.02, 0.06)
    return scene(onset + 0.3, placed, noise, seed), truth


def matches(found, true, tolerance=0.01):
    """The largest set of pairs of places in two sorted lists of onsets."""
    pairs, one, other = [], 0, 0
    while one < len(found) and other < len(true):
        late = found[one] - true[other]
        if abs(late) <= tolerance + 1e-9:
            pairs.append((one, other))
        one, other = one + (late <= tolerance + 1e-9), other + (late >= -tolerance - 1e-9)
    return pairs


def confusion(pairs):
    rows, columns = (np.unique(each, return_inverse=True)[1] for each in zip(*pairs, strict=True))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts


def accuracy(pairs):
    """Of pairs of type and true label, with one type to one label."""
    counts = confusion(pairs)
    return counts[linear_sum_assignment(-counts)].sum() / len(pairs)


def score(found, true, tolerance=0.01):
    """F1 and the matched pairs of labels, from recordings as lists of onset, offset and label."""
    pairs = [
        (own[one][2], theirs[other][2])
        for own, theirs in zip(found, true, strict=True)
        for one, other in matches([row[0] for row in own], [row[0] for row in theirs], tolerance)
    ]
    return 2 * len(pairs) / sum(map(len, [*found, *true])), pairs


def read_rows(path):
    header, *lines = path.read_text().splitlines()
    assert header == "onset_s,offset_s,label"
    return [(float(a), float(b), label) for a, b, label in (each.split(",", 2) for each in lines)]
