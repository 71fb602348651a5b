"""What stands out of the noise, sorted into voices: one bird's harmonics together, birds apart."""

from dataclasses import dataclass

import cv2
import numpy as np

from zwitscher_audio_classifier.syllables.scene import HEARD, HERTZ, Floats, Scene, power_ratio

EDGE_DB, CORE_DB = 4.5, 8.5  # over the noise
UNDER_LOUDEST_BIN_DB = 30.0  # below that, a frame holds the loud sound's own splatter
LEAST_CELLS = 25
SAME_SPAN = 0.75
SHORT_FRAMES, IN_STEP = 75, 0.5
INSIDE = 0.6
FAINT_PART_DB = 18.0
NEAR_BINS = 4
HARMONIC_ERROR = 0.06


@dataclass
class Voice:
    """A patch of the spectrogram from frame `start` on. It may hold many syllables."""

    start: int
    power: Floats
    """By frame and bin, and zero outside the patch."""

    @property
    def end(self) -> int:
        return self.start + len(self.power)

    def during(self, start: int, end: int) -> Floats:
        return self.power[max(start - self.start, 0) : max(end - self.start, 0)]


def find_voices(scene: Scene) -> list[Voice]:
    return list(join_parts(_patches(scene)).values())


def join_parts(patches: list[Voice]) -> dict[int, Voice]:
    """Each patch joins a stronger one that it is part of. Keyed by the strongest one's place."""
    order = np.argsort([-patch.power.sum() for patch in patches], kind="stable")
    spans = np.array([(patch.start, patch.end) for patch in patches]).reshape(-1, 2)[order]
    leaders: dict[int, int] = {}
    members: dict[int, list[Voice]] = {}
    for rank, index in enumerate(order.tolist()):
        patch = patches[index]
        meeting = order[:rank][(spans[:rank, 0] < patch.end) & (spans[:rank, 1] > patch.start)]
        hosts = (leaders[other] for other in meeting if _is_part(patch, patches[other]))
        leaders[index] = next(hosts, index)
        members.setdefault(leaders[index], []).append(patch)
    return {leader: _joined(parts) for leader, parts in members.items()}


def _patches(scene: Scene) -> list[Voice]:
    over_noise = scene.blurred / scene.noise
    splatter = scene.blurred[:, HEARD].max(axis=1, keepdims=True) / power_ratio(
        UNDER_LOUDEST_BIN_DB
    )
    standing = (over_noise > power_ratio(EDGE_DB)) & (scene.blurred > splatter) & HEARD
    count, numbers, boxes, _ = cv2.connectedComponentsWithStats(standing.view(np.uint8))
    cores = np.bincount(numbers[over_noise > power_ratio(CORE_DB)], minlength=count)
    patches = []
    for number in np.flatnonzero((cores > 0) & (boxes[:, cv2.CC_STAT_AREA] >= LEAST_CELLS)):
        if number:
            _, start, _, frames, _ = boxes[number].tolist()
            span = slice(start, start + frames)
            power = scene.blurred[span] * (numbers[span] == number)
            patches.append(Voice(start, power))
    return patches


def _is_part(patch: Voice, host: Voice) -> bool:
    start, end = max(patch.start, host.start), min(patch.end, host.end)
    if end - start < INSIDE * len(patch.power):
        return False
    own, other = patch.during(start, end), host.during(start, end)
    if own.sum() * power_ratio(FAINT_PART_DB) < other.sum():
        return True
    bins = np.flatnonzero(patch.power.any(axis=0))
    if other[:, max(bins[0] - NEAR_BINS, 0) : bins[-1] + 1 + NEAR_BINS].any():
        return True
    if end - start >= SAME_SPAN * (max(patch.end, host.end) - min(patch.start, host.start)):
        return end - start < SHORT_FRAMES or _in_step(own, other) or _is_harmonic(own, other)
    return _is_harmonic(own, other)


def _in_step(one: Floats, other: Floats) -> bool:
    """Whether they swell and fade together, as two birds' trills do not."""
    first, second = (np.sqrt(each.sum(axis=1)) for each in (one, other))
    first, second = first - first.mean(), second - second.mean()
    return bool(first @ second >= IN_STEP * np.linalg.norm(first) * np.linalg.norm(second))


def _is_harmonic(one: Floats, other: Floats) -> bool:
    """Whether the two pitches keep a small whole ratio, frame by frame."""
    pitches = HERTZ[np.stack([one.argmax(axis=1), other.argmax(axis=1)]).clip(1)]
    ratios = pitches.max(axis=0) / pitches.min(axis=0)
    errors = np.abs(ratios[:, None] - np.array([1.5, 2, 3, 4]))
    return bool(np.median(errors, axis=0).min() < HARMONIC_ERROR)


def _joined(parts: list[Voice]) -> Voice:
    start, end = min(part.start for part in parts), max(part.end for part in parts)
    power = np.zeros((end - start, len(HERTZ)), np.float32)
    for part in parts:
        power[part.start - start : part.end - start] += part.power
    return Voice(start, power)
