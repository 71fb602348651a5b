"""How many clips the speech check withholds: of birds alone, and with a voice mixed in.

Without arguments it takes the shared recordings that the packaged network never heard.
"""

# Before PyTorch, whose OpenMP would give Silero four threads and ten times the cost.
from zwitscher_audio_classifier.speech import SpeechCheck  # isort: skip

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from benchmarks import material
from benchmarks.speech_clips import CLIP_SAMPLES, RATIOS, bird_clips, mixtures, unheard
from tests.support import SHARED_AUDIO
from zwitscher_audio_classifier.clips import audible
from zwitscher_lab.papers import table

JUST_INTELLIGIBLE = 0.3  # `benchmarks.speech_words` shows what this index is worth
INDEX_STEPS = (0, 0.1, 0.2, 0.3, 0.4, 0.6, 1)


def share(withheld):
    return f"{np.mean(withheld):.1%} of {len(withheld)}" if len(withheld) else ""


def report_by(title, kinds, withheld):
    rows = [(kind, share(withheld[np.array(kinds) == kind])) for kind in sorted(set(kinds))]
    print(table((title, "Withheld"), [*rows, ("All", share(withheld))]), end="\n\n")


def report_mixtures(facts, withheld):
    ratios = np.array([each.ratio for each in facts])
    indices = np.array([each.intelligibility for each in facts])
    clear = indices >= JUST_INTELLIGIBLE
    by_ratio = (
        (
            f"{ratio:+} dB",
            share(withheld[ratios == ratio]),
            share(withheld[clear & (ratios == ratio)]),
        )
        for ratio in RATIOS
    )
    print(table(("Voice to birds", "Withheld", "Of the intelligible"), by_ratio), end="\n\n")
    by_index = (
        (f"{low} to {high}", share(withheld[(low < indices) & (indices <= high)]))
        for low, high in pairwise(INDEX_STEPS)
    )
    print(table(("Index", "Withheld"), by_index), end="\n\n")
    for field in ("voice", "condition", "birds"):
        kinds = [getattr(each, field) for each, counts in zip(facts, clear, strict=True) if counts]
        report_by(f"Intelligible, by {field}", kinds, withheld[clear])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--birds", type=Path, default=SHARED_AUDIO, help="its test split is used")
    parser.add_argument("--voices", type=Path, help="holds a folder for each kind of voice")
    parser.add_argument("--mixtures", type=int, default=1500)
    options = parser.parse_args()
    torch.set_num_threads(1)
    voices = {"Tux Paint": sorted((SHARED_AUDIO / "noise" / "speech").iterdir())}
    for folder in sorted(options.voices.iterdir()) if options.voices else ():
        voices[folder.name] = sorted(path for path in folder.rglob("*") if path.is_file())
    birds = list(bird_clips(unheard(options.birds)))

    with material.home():
        check, classifier, costs = SpeechCheck(), material.birdnet(), []
        withheld = []
        for _, clip in birds:
            began = time.process_time()
            withheld.append(check.hears_speech(audible(clip), classifier))
            if len(clip) == CLIP_SAMPLES:
                costs.append(time.process_time() - began)
        print(f"{1000 * np.median(costs):.0f} ms of CPU for a clip of 6 s\n")
        report_by("Birds alone", [kind for kind, _ in birds], np.array(withheld))

        verdicts = [
            (facts, check.hears_speech(clip, classifier))
            for facts, clip in mixtures(birds, voices, options.mixtures)
        ]
    report_mixtures([facts for facts, _ in verdicts], np.array([each for _, each in verdicts]))


if __name__ == "__main__":
    main()
