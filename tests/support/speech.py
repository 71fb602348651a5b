"""Voices mixed into birds. Written apart from the scenes of training, so as to share no flaw."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soxr

from zwitscher.media.opus import encode_opus
from zwitscher.media.recording import read_recording
from zwitscher.sound import SAMPLE_RATE

FRAME = SAMPLE_RATE // 50
# None of these variants of espeak-ng's voice, and none of these sentences, is trained on.
ESPEAK_VOICES = ("en", "en+f2", "de+m3", "fr+f4", "es+klatt2", "en-029+Alex", "en+whisperf")
SENTENCES = (
    "Did you remember to lock the shed last night?",
    "The doctor wants to see me again on Thursday.",
    "We will be away for the whole of August.",
    "I left the spare key under the blue flower pot.",
    "Please do not tell your mother about the money.",
    "He has been out of work since the winter.",
    "Come inside now, your soup is getting cold.",
    "They are thinking of selling the house next year.",
    "My new number ends in four seven two.",
    "She never really liked the people next door.",
    "Could you bring the ladder round to the front?",
    "Nobody told me that the meeting was cancelled.",
)


def espeak(program, path, text, voice="en"):
    subprocess.run([program, "-v", voice, "-w", path, text], check=True)
    return path


def spoken_part(voice):
    """Without the silence before and after."""
    loud = np.flatnonzero(_loud_frames(voice))
    return voice[loud[0] * FRAME : (loud[-1] + 1) * FRAME]


def placed(voice, bird, decibels, start):
    """The voice alone, in a clip as long as the bird's. Its pauses do not count for its level."""
    voice = voice[: len(bird) - start]
    level = np.sqrt(_frame_powers(voice)[_loud_frames(voice)].mean())
    scaled = voice * (bird.std() / level * 10 ** (decibels / 20))
    return np.pad(scaled, (start, len(bird) - start - len(voice))).astype("f4")


def near(voice, random):
    return voice


def distant(voice, random):
    """Across a yard: a few walls' reflections, then a tail as strong as the direct sound."""
    seconds = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    echo = random.standard_normal(len(seconds)) * 1000 ** (-seconds / random.uniform(0.3, 0.8))
    echo /= np.linalg.norm(echo)
    echo[random.integers(FRAME // 4, 4 * FRAME, 4)] += random.uniform(-0.5, 0.5, 4)
    echo[0] = 1
    return _filtered(voice, lambda hertz: 1 / np.hypot(1, hertz / 3000), echo)


def muffled(voice, random):
    """Behind a fence or a window."""
    corner = random.uniform(600, 1200)
    return _filtered(voice, lambda hertz: 1 / np.hypot(1, (hertz / corner) ** 2))


def small_speaker(voice, random):
    """A phone or a radio, a little overdriven."""
    driven = np.tanh(2 * voice / np.abs(voice).max())
    return _filtered(
        driven, lambda hertz: 1 / np.hypot(1, (450 / hertz) ** 4) / np.hypot(1, (hertz / 3400) ** 4)
    )


def raised(voice, random):
    """Towards a child's pitch and formants."""
    return soxr.resample(voice, SAMPLE_RATE * random.uniform(1.15, 1.35), SAMPLE_RATE)


def one_word(voice, random):
    """The loudest half second."""
    loudness = np.convolve(_frame_powers(voice), np.ones(25), "full")
    end = (int(loudness.argmax()) + 1) * FRAME
    return voice[max(end - 25 * FRAME, 0) : end]


def through_opus(samples):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "clip.opus").write_bytes(encode_opus(samples))
        return read_recording(path)[: len(samples)]


def _filtered(voice, gain, echo=(1.0,)):
    length = len(voice) + len(echo)
    size = 1 << length.bit_length()
    response = gain(np.fft.rfftfreq(size, 1 / SAMPLE_RATE).clip(1)) * np.fft.rfft(echo, size)
    return np.fft.irfft(np.fft.rfft(voice, size) * response)[:length].astype("f4")


def _frame_powers(voice):
    return np.square(voice[: len(voice) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)


def _loud_frames(voice):
    powers = _frame_powers(voice)
    return powers > powers.max() / 300
