"""A new window from a real recording: retuned, cleaned, filtered, or its syllables reordered."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from random import Random

import torch
from torch import Tensor

from zwitscher.sound import CHUNK_SAMPLES, CHUNK_SECONDS, SAMPLE_RATE
from zwitscher_lab.sound.syllables import Parts

SPEED_OCTAVES, NUDGE_OCTAVES, SPEEDS = 0.25, 0.1, (0.4, 2.0)
SPEED_STEP = CHUNK_SAMPLES // 100  # keeps the lengths of the transforms quick
HIGH_PASS_SHARE, LOW_PASS_SHARE, ROOM_SHARE = 0.3, 0.2, 0.4
MOTIF_SHARE, RUN_SHARE = 0.3, 0.2
MOST_IN_MOTIF, MOST_IN_RUN = 4, 24
ROOMS = 32
LEAST_STEP = 1000  # samples from one syllable to the next
FADE = torch.linspace(0, 1, 256)
HERTZ = torch.fft.rfftfreq(CHUNK_SAMPLES, 1 / SAMPLE_RATE) + 1


@dataclass(frozen=True)
class Remix:
    start: int
    phrase: tuple[tuple[int, float], ...] = ()
    """Each syllable's number and the seconds of rest after it. If empty, it plays as recorded."""
    phrase_seconds: float = CHUNK_SECONDS
    """For this long, the phrase is repeated."""
    speed: float = 1.0
    noise_gain: float = 1.0
    band: tuple[float, float] = (1, SAMPLE_RATE)
    room: int | None = None

    @classmethod
    def draw(cls, parts: Parts, random: Random) -> "Remix":
        middle = random.randrange(len(parts.voice))
        phrase: tuple[tuple[int, float], ...] = ()
        if parts.syllables:
            weights = [strength**2 for strength in parts.strengths]
            (first,) = random.choices(range(len(weights)), weights)
            middle, phrase = parts.syllables[first][0], _phrase(parts, first, random)
        return cls(
            start=middle - round(random.uniform(0.1, 0.8) * CHUNK_SAMPLES),
            phrase=phrase,
            phrase_seconds=random.uniform(0.4, 1.5) * CHUNK_SECONDS,
            speed=2 ** random.gauss(0, SPEED_OCTAVES),
            noise_gain=min(10 ** random.uniform(-2, 1), 1),
            band=(
                2 ** random.uniform(8, 12.3) if random.random() < HIGH_PASS_SHARE else 1,
                2 ** random.uniform(10.5, 13.5)
                if random.random() < LOW_PASS_SHARE
                else SAMPLE_RATE,
            ),
            room=random.randrange(ROOMS) if random.random() < ROOM_SHARE else None,
        )

    def varied(self, parts: Parts, random: Random) -> "Remix":
        """Another that is near enough to be the same species, and far enough to be news."""
        other, tempo = self.draw(parts, random), 2 ** random.gauss(0, 0.5)
        phrase = [(number, rest * tempo) for number, rest in self.phrase]
        if phrase and other.phrase and random.random() < 0.4:
            at = random.randrange(len(phrase) + 1)
            phrase[at : at + random.randrange(2)] = other.phrase[:1]
        return replace(
            other,
            start=self.start + round(random.gauss(0, 0.3) * CHUNK_SAMPLES),
            phrase=tuple(phrase) if random.random() < 0.85 else other.phrase,
            speed=self.speed * 2 ** random.gauss(0, NUDGE_OCTAVES),
            band=random.choice([self.band, self.band, other.band]),
        )

    def play(self, parts: Parts, random: Random) -> Tensor:
        speed = min(max(self.speed, SPEEDS[0]), SPEEDS[1])
        length = round(speed * CHUNK_SAMPLES / SPEED_STEP) * SPEED_STEP
        start = max(min(self.start, len(parts.voice) - length), 0)
        sound = torch.zeros(length)
        noise = parts.noise[start : start + length]
        sound[: len(noise)] = noise * self.noise_gain
        if self.phrase:
            self._sing(sound, parts, random)
        else:
            sound[: len(noise)] += parts.voice[start : start + length]
        # Coming back from the spectrum at another length is what changes the speed.
        spectrum = torch.fft.rfft(sound)[: len(HERTZ)]
        hertz, (lowest, highest) = HERTZ[: len(spectrum)], sorted(self.band)
        spectrum *= 1 / (1 + (lowest / hertz) ** 3) / (1 + (hertz / highest) ** 3)
        if self.room is not None:
            spectrum *= _room(self.room)[: len(spectrum)]
        played: Tensor = torch.fft.irfft(spectrum, CHUNK_SAMPLES)
        return played / (2 * played.abs().max() + 1e-12)

    def _sing(self, sound: Tensor, parts: Parts, random: Random) -> None:
        sung = min(round(self.phrase_seconds / CHUNK_SECONDS * len(sound)), len(sound))
        begin = at = random.randint(0, len(sound) - sung)
        for number, rest in cycle(self.phrase):
            syllable = parts.voice[slice(*parts.syllables[number])].clone()
            syllable[: len(FADE)] *= FADE
            syllable[-len(FADE) :] *= FADE.flip(0)
            place = sound[at : at + len(syllable)]
            place += syllable[: len(place)] * random.uniform(0.7, 1)
            at += max(
                len(syllable) + round(rest * random.uniform(0.9, 1.1) * SAMPLE_RATE), LEAST_STEP
            )
            if at >= begin + sung:
                return


def _phrase(parts: Parts, first: int, random: Random) -> tuple[tuple[int, float], ...]:
    """A few neighbours to repeat, or a longer run at another tempo, or nothing."""
    kind, spans = random.random(), parts.syllables
    if kind < MOTIF_SHARE:
        near, rest = range(len(spans))[first : first + MOST_IN_MOTIF], 2 ** random.uniform(-6, -1)
        motif = random.sample(near, random.randint(1, len(near)))
        return tuple((number, rest * 2 ** random.gauss(0, 0.7)) for number in motif)
    if kind < MOTIF_SHARE + RUN_SHARE:
        tempo = 2 ** random.gauss(0, 0.6) / SAMPLE_RATE
        run = [
            (number, min((spans[number + 1][0] - spans[number][1]) * tempo, 0.6))
            for number in range(len(spans) - 1)[max(first - 3, 0) :][:MOST_IN_RUN]
        ]
        return tuple(random.sample(run, len(run)) if random.random() < 0.4 else run)
    return ()


@cache
def _room(number: int) -> Tensor:
    """The spectrum of a direct sound and its fading reflections."""
    random, generator = Random(number), torch.Generator().manual_seed(number)
    fading = (-torch.arange(CHUNK_SAMPLES) / SAMPLE_RATE / random.uniform(0.02, 0.2)).exp()
    response = torch.randn(CHUNK_SAMPLES, generator=generator) * fading
    response *= 10 ** random.uniform(-0.9, 0.2) / response.norm()
    response[0] = 1
    spectrum: Tensor = torch.fft.rfft(response)
    return spectrum
