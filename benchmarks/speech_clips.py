"""The clips of the speech benchmarks: birds alone, and birds with a voice mixed in."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr
import torch

from tests.support import speech
from zwitscher.media.recording import read_recording
from zwitscher.sound import CHUNK_SAMPLES, CLIP_MARGIN_SAMPLES, SAMPLE_RATE
from zwitscher_audio_classifier.clips import audible
from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.corpus import Split, read_corpus
from zwitscher_lab.voice.features import mel_power, short_spectra
from zwitscher_lab.voice.intelligibility import intelligibility
from zwitscher_lab.voice.sounds import is_voice_like

CLIP_SAMPLES = CHUNK_SAMPLES + 2 * CLIP_MARGIN_SAMPLES
RATIOS = (10, 0, -10, -20, -30, -40)
CONDITIONS = {
    "Near": speech.near,
    "Near, coded as Opus": speech.near,
    "Across a yard": speech.distant,
    "Muffled": speech.muffled,
    "From a small loudspeaker": speech.small_speaker,
    "Raised in pitch": speech.raised,
    "Half a second, in a margin": speech.one_word,
}


@dataclass(frozen=True)
class Mixture:
    ratio: int
    voice: str
    condition: str
    birds: str
    intelligibility: float


def unheard(folder):
    """The recordings of birds that neither training nor the choice of thresholds used."""
    return [
        each for each in read_corpus(folder) if each.split is Split.TEST and each.folder != "noise"
    ]


def bird_clips(recordings):
    """(kind, samples): up to two clips of each recording, of three seconds or more."""
    for recording in recordings:
        kind = "Field recordings" if recording.folder == "soundscapes" else "Other species"
        kind = "Owls, doves, crows, geese and the like" if is_voice_like(recording) else kind
        sound = read_recording(recording.path)
        for start in (0, CLIP_SAMPLES):
            if len(clip := sound[start : start + CLIP_SAMPLES].copy()) >= CHUNK_SAMPLES:
                yield kind, clip


def mixtures(birds, voices, count):
    """(Mixture, samples as the check gets them). `voices` has the files of each kind of voice."""
    for number in range(count):
        random = np.random.default_rng(number)
        kind, condition = _one_of(list(voices), random), _one_of(list(CONDITIONS), random)
        bird_kind, bird = _one_of(birds, random)
        voice = CONDITIONS[condition](spoken(_one_of(voices[kind], random)), random)
        room = max(len(bird) - len(voice), 0)
        start = random.choice([0, room]) if "margin" in condition else random.integers(room + 1)
        ratio = RATIOS[number % len(RATIOS)]
        voice = speech.placed(voice, bird, ratio, start)
        clip = audible(bird + voice)
        yield (
            Mixture(ratio, kind, condition, bird_kind, index_of(voice, bird)),
            speech.through_opus(clip) if "Opus" in condition else clip,
        )


def index_of(voice, bird):
    waves = np.stack([soxr.resample(each, SAMPLE_RATE, RATE) for each in (voice, bird)])
    return float(intelligibility(*mel_power(short_spectra(torch.from_numpy(waves))).split(1)))


@cache
def spoken(path):
    return speech.spoken_part(read_recording(path))


def _one_of(choices, random):
    return choices[random.integers(len(choices))]
