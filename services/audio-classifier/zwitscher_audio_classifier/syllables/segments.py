"""Sound of any length in, its syllables out, in constant memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import soxr

from zwitscher.sound import NO_SAMPLES, SAMPLE_RATE, Samples
from zwitscher_audio_classifier.syllables.edges import SHORTEST, STEP, Span, find_edges
from zwitscher_audio_classifier.syllables.scene import HOP, RATE, Scene
from zwitscher_audio_classifier.syllables.shapes import Shape, band_of, shape_of
from zwitscher_audio_classifier.syllables.sifting import Sound, are_syllables
from zwitscher_audio_classifier.syllables.voices import Voice, find_voices, join_parts

# The noise is judged anew in each scene. The last scene of a recording is never a short rest.
SCENE_SAMPLES, LEAST_REST_SAMPLES = 15 * RATE, 5 * RATE
SEAM_SECONDS = 3.0
NOISE_TAKEN_OFF = 2.0


@dataclass(frozen=True, slots=True)
class Syllable:
    onset: float
    offset: float
    """In seconds from the start of its recording."""
    low: int
    high: int
    """In hertz."""
    shape: Shape


def find_syllables(blocks: Iterable[Samples]) -> Iterator[Syllable]:
    """In order of onset. The blocks are one recording at 48 kHz, cut anywhere."""
    waiting, start = NO_SAMPLES, 0
    for block in _resampled(blocks):
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= SCENE_SAMPLES + LEAST_REST_SAMPLES:
            found = _in_scene(waiting[:SCENE_SAMPLES], start / RATE)
            seam = _seam(found, (start + SCENE_SAMPLES) / RATE)
            yield from (syllable for syllable in found if syllable.onset < seam)
            done = round(seam * 1000) * STEP - start
            waiting, start = waiting[done:], start + done
    if len(waiting) >= SHORTEST * STEP:
        yield from _in_scene(waiting, start / RATE)


def _resampled(blocks: Iterable[Samples]) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(SAMPLE_RATE, RATE, 1)
    for block in blocks:
        yield resampler.resample_chunk(np.nan_to_num(block, posinf=0, neginf=0))
    yield resampler.resample_chunk(NO_SAMPLES, last=True)


def _seam(found: list[Syllable], end: float) -> float:
    """The middle of the longest pause near a scene's end, where the next one begins."""
    pauses, reached = [(0.0, end)], end - SEAM_SECONDS
    for onset, offset in [*((each.onset, each.offset) for each in found), (end, end)]:
        if onset > reached:
            pauses.append((onset - reached, (onset + reached) / 2))
        reached = max(reached, offset)
    return max(pauses)[1]


def _in_scene(samples: Samples, start: float) -> list[Syllable]:
    scene = Scene.of(samples)
    pieces = list(_pieces(scene))
    syllables, sounds = [], []
    # A harmonic that touched the next syllable has been cut free by now, and finds its own.
    for place, patch in join_parts([patch for _, patch in pieces]).items():
        (onset, offset), strongest = pieces[place]
        marked = patch.during(strongest.start, strongest.end)
        power = scene.power[strongest.start : strongest.end]
        smooth = cv2.GaussianBlur(power, (0, 0), sigmaX=0.5, sigmaY=1.0)
        own = np.maximum(smooth - NOISE_TAKEN_OFF * scene.noise, 0) * (marked > 0)
        if own.any():
            span = round(start + onset / 1000, 3), round(start + offset / 1000, 3)
            syllables.append(Syllable(*span, *band_of(own), shape_of(own)))
            level = 10 * float(np.log10(marked.sum(axis=1).mean()))
            heard = samples[onset * STEP : offset * STEP]
            sounds.append(Sound(heard, power.mean(axis=0) / scene.noise, level))
    kept = (each for each, keep in zip(syllables, are_syllables(sounds), strict=True) if keep)
    return sorted(kept, key=lambda syllable: syllable.onset)


def _pieces(scene: Scene) -> Iterator[tuple[Span, Voice]]:
    for voice in find_voices(scene):
        for onset, offset in find_edges(scene, voice):
            first = max(onset * STEP // HOP, voice.start)
            power = voice.during(first, offset * STEP // HOP + 1)
            # What lies mostly beside the voice is a neighbour's.
            if 2 * power.any(axis=1).sum() * HOP > (offset - onset) * STEP:
                yield (onset, offset), Voice(first, power)
