"""What the intelligibility index is worth: how many words Whisper makes out at each value."""

# Before PyTorch, as in `benchmarks.speech`.
from zwitscher_audio_classifier.speech import SpeechCheck  # isort: skip

import argparse
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import soxr
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from benchmarks import material
from benchmarks.speech_clips import CLIP_SAMPLES, bird_clips, index_of, spoken, unheard
from tests.support import SHARED_AUDIO
from tests.support.speech import SENTENCES, placed
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.clips import audible
from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.papers import table

WHISPER = "openai/whisper-tiny"
INDEX_STEPS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
CLIPS_A_STEP = 12


def words(text):
    """Without the shortest, which a guess would get."""
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def mixed_at(index, voice, bird):
    """The clip, and the ratio that gave it this index."""
    ratio = -20.0
    for step in (16, 8, 4, 2, 1, 0.5):
        ratio += step if index_of(placed(voice, bird, ratio, 0), bird) < index else -step
    return audible(bird + placed(voice, bird, ratio, 0)), ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path, help="as `benchmarks.speech_voices` made it")
    speakers = [
        sorted(each.iterdir()) for each in sorted(parser.parse_args().voices.glob("Piper/*"))
    ]
    torch.set_num_threads(1)
    processor = WhisperProcessor.from_pretrained(WHISPER)
    whisper = WhisperForConditionalGeneration.from_pretrained(WHISPER)

    def transcribe(clip):
        heard = processor(soxr.resample(clip, SAMPLE_RATE, RATE), sampling_rate=RATE)
        features = torch.from_numpy(np.array(heard.input_features))
        return processor.decode(whisper.generate(features, language="en", max_new_tokens=20)[0])

    birds = [clip for _, clip in bird_clips(unheard(SHARED_AUDIO)) if len(clip) == CLIP_SAMPLES]
    random, rows = np.random.default_rng(0), []
    with material.home():
        check, classifier = SpeechCheck(), material.birdnet()
        for low, high in pairwise(INDEX_STEPS):
            results = []
            for number in range(CLIPS_A_STEP):
                sentence = random.integers(len(SENTENCES))
                voice = spoken(speakers[number % len(speakers)][sentence])
                bird = birds[random.integers(len(birds))]
                clip, ratio = mixed_at(random.uniform(low, high), voice, bird)
                said = words(SENTENCES[sentence])
                right = len(said & words(transcribe(clip))) / len(said)
                results.append((ratio, right, check.hears_speech(clip, classifier)))
            ratios, right, withheld = np.transpose(results)
            figures = f"{np.median(ratios):.0f} dB", f"{right.mean():.0%}", f"{withheld.mean():.0%}"
            rows.append((f"{low} to {high}", *figures))
    print(table(("Index", "Median ratio", "Words that Whisper gets", "Withheld"), rows))


if __name__ == "__main__":
    main()
