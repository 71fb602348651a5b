"""VocalPy's segmenter, and UMAP with HDBSCAN. It runs in an environment of its own.

Reads recordings and our syllables from a pickle, and prints each peer's rows and CPU time as JSON.
"""

import json
import pickle
import sys
import time
from pathlib import Path

import hdbscan
import numpy as np
import umap
import vocalpy
from scipy import ndimage, signal

RATE = 48_000


def segment(recordings):
    rows = []
    for samples, _ in recordings:
        found = vocalpy.segment.meansquared(vocalpy.Sound(samples[None].astype(float), RATE))
        spans = [] if found is None else zip(found.start_times, found.stop_times, strict=True)
        rows.append([(float(a), float(b), "") for a, b in spans])
    return rows


def picture(samples, longest):
    """A spectrogram over 40 dB, padded to the longest syllable."""
    power = signal.spectrogram(samples, RATE, "hann", 512, 384)[2][5:107]
    level = np.maximum(10 * np.log10(power / power.max() + 1e-12) + 40, 0)
    rest = max(longest // 128 - level.shape[1], 0)
    level = np.pad(level, ((0, 0), (rest // 2, rest - rest // 2)))
    return ndimage.zoom(level, np.divide(32, level.shape), order=1).ravel()


def cluster(recordings):
    cuts = [sound[int(a * RATE) : int(b * RATE)] for sound, rows in recordings for a, b, _ in rows]
    longest = int(np.percentile([len(each) for each in cuts], 99))
    places = umap.UMAP(random_state=0, n_jobs=1).fit_transform([picture(c, longest) for c in cuts])
    labels = iter(hdbscan.HDBSCAN(min_cluster_size=10).fit_predict(places).tolist())
    return [[(a, b, next(labels)) for a, b, _ in rows] for _, rows in recordings]


def main():
    peers = {
        "VocalPy meansquared": segment,
        "Our syllables, UMAP and HDBSCAN": cluster,
    }
    sets = pickle.loads(Path(sys.argv[1]).read_bytes())
    cluster(next(iter(sets.values())))  # compiling is not timed
    results = {}
    for peer, work in peers.items():
        for name, recordings in sets.items():
            begun = time.process_time()
            results.setdefault(peer, {})[name] = work(recordings), time.process_time() - begun
    print(json.dumps(results))


if __name__ == "__main__":
    main()
