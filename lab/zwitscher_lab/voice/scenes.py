"""Endless scenes: birds in their surroundings, and a guest, who is a person in half of them.

The other guests are birds and noises. They come from the same places and are just as faint, so
that nothing but the sound of speech tells the halves apart. Scenes are mixed as waves, because a
sum of powers is smoother than a real mixture, and a network would notice.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.effects import TINY, from_decibels, uniform
from zwitscher_lab.voice.features import mel_power, short_spectra
from zwitscher_lab.voice.intelligibility import gain_for, spoken_frames
from zwitscher_lab.voice.lessons import Lesson
from zwitscher_lab.voice.places import places
from zwitscher_lab.voice.sounds import Shelf, Shelves
from zwitscher_lab.voice.whisper import whispered

SAMPLES = 40 * 1024  # 2.56 s
SIZE = 32
PLACES = 800
WORD_SECONDS = (0.35, 0.9)
SHORTENED_SHARE = 0.12
# Making a batch of sounds costs as much as learning from it, so each plays in several scenes.
KEPT_BATCHES = 48
RENEWED_SHARE = 0.2


@dataclass(frozen=True)
class Scenes:
    """The first half has a voice."""

    mel: Tensor
    spoken: Tensor  # [scenes, frames]: somebody is talking
    heard: Tensor  # [scenes, frames]: and that stands out somewhere
    voice_share: Tensor  # of the power in each cell of `mel`


class _Store:
    """The latest batches that `make` gave, as short spectra and as mel power."""

    def __init__(self, make: Callable[[], Tensor]) -> None:
        self._make = make
        self._batches: deque[tuple[Tensor, Tensor]] = deque(maxlen=KEPT_BATCHES)

    def draw(self) -> tuple[Tensor, Tensor]:
        if len(self._batches) < KEPT_BATCHES or _happens(RENEWED_SHARE):
            spectra = short_spectra(self._make())
            self._batches.append((spectra, mel_power(spectra)))
        return self._batches[_below(len(self._batches))]


class Stage:
    """With `mistakes`, those make up a quarter of the surroundings and some of the guests."""

    def __init__(self, shelves: Shelves, lesson: Lesson, mistakes: Shelf | None = None) -> None:
        self._shelves, self._lesson, self._mistakes = shelves, lesson, mistakes
        self._near = places(PLACES, SAMPLES, echo=0.25, muffled=0.08, tinny=0.2)
        self._far = places(PLACES, SAMPLES, echo=0.55, muffled=0.3, tinny=lesson.tinny)
        self._stores = _Store(self._surroundings), _Store(self._guests)

    def draw(self) -> Scenes:
        order = torch.randperm(SIZE)
        around, around_mel = (each.index_select(0, order) for each in self._stores[0].draw())
        guests, guest_mel = self._stores[1].draw()
        wanted = self._lesson.faintest + 0.8 * torch.rand(SIZE) ** 2
        gain = gain_for(guest_mel[:, :, ::3], around_mel[:, :, ::3], wanted)[:, None, None]
        gain[SIZE // 2 :] *= uniform(0, 1, SIZE // 2) > 0.2  # some birds get no guest
        sounding = _sounding(around_mel.shape[2])[:, None]
        mel = mel_power(around.addcmul_(guests, gain.sqrt())) * sounding
        voice = guest_mel * gain * sounding
        voice[SIZE // 2 :] = 0
        spoken = spoken_frames(voice)
        standing_out = (voice > functional.avg_pool1d(around_mel, 3, 1, 1)).sum(dim=1) >= 3
        return Scenes(mel, spoken, spoken & standing_out, voice / (voice + around_mel + TINY))

    def _surroundings(self) -> Tensor:
        shelves, eighth = self._shelves, SIZE // 8
        birds = torch.cat(
            [
                _spectra(shelves.birds, 3 * eighth, -0.2, 0.2),
                _spectra(shelves.birds, eighth, -1.6, -0.3),
                _spectra(shelves.voice_like, 2 * eighth, -0.4, 0.4),
                _spectra(shelves.fields, 2 * eighth, -0.2, 0.2),
            ]
        ).index_select(0, torch.randperm(SIZE))
        noise = torch.cat(
            [
                _spectra(shelves.noise, eighth, -0.3, 0.3),
                _spectra(shelves.fields, eighth, -0.3, 0.3),
                torch.randn(eighth, birds.shape[1], dtype=torch.complex64) * _slopes(eighth),
            ]
        )
        levels = from_decibels(uniform(-35, 3, len(noise))[:, 0] / 2) * _norms(birds[: len(noise)])
        birds[: len(noise)] += noise * (levels / _norms(noise))
        if self._mistakes:
            birds[-2 * eighth :] = _spectra(self._mistakes, 2 * eighth, -0.15, 0.15)
        return _waves(birds, self._near)

    def _guests(self) -> Tensor:
        shelves, eighth = self._shelves, SIZE // 8
        once = partial(_utterance, self._lesson)
        spectra = [
            _spectra(shelves.voices, 3 * eighth, -0.22, 0.18, once),
            _spectra(shelves.voices, eighth, 0, 0.5, once),
            _spectra(shelves.voice_like, eighth, -0.6, 0.4, once),
            _spectra(self._mistakes, eighth, -0.3, 0.3)
            if self._mistakes
            else _spectra(shelves.birds, eighth, -2, -0.5, once),
            _spectra(shelves.noise, eighth // 2, -0.4, 0.4, once),
            _spectra(shelves.voice_like, eighth + eighth // 2, -0.3, 0.3),
        ]
        return _waves(torch.cat(spectra), self._far)


def _stretch(samples: Tensor, length: int) -> Tensor:
    if len(samples) < length:
        samples = samples.repeat(length // len(samples) + 2)
    start = _below(len(samples) - length + 1)
    return samples[start : start + length].float()


def _spectra(
    shelf: Shelf,
    count: int,
    low: float,
    high: float,
    cut: Callable[[Tensor, int], Tensor] = _stretch,
) -> Tensor:
    """Retuned by `low` to `high` octaves: a longer piece's spectrum, cut off, plays faster."""
    length = 1024 * round(SAMPLES / 1024 * 2 ** float(uniform(low, high, 1)))
    spectra: Tensor = torch.fft.rfft(torch.stack([cut(each, length) for each in shelf.draw(count)]))
    return functional.pad(spectra, (0, SAMPLES // 2 + 1 - spectra.shape[1]))


def _utterance(lesson: Lesson, samples: Tensor, length: int) -> Tensor:
    """A phrase or a word around a loud moment, anywhere in the scene, up to its very edges."""
    one_word = _happens(lesson.one_word)
    seconds = float(uniform(*WORD_SECONDS, 1) if one_word else uniform(1.2, 4, 1))
    size = min(round(seconds * RATE), len(samples), length)
    moments = torch.randint(len(samples), (48,))
    loud = int(moments[samples[moments].abs().argmax()])
    start = min(max(loud - size // 2, 0), len(samples) - size)
    piece = samples[start : start + size].float()
    if size > RATE // 10 and _happens(lesson.whispered):
        piece = whispered(piece)
    if _happens(lesson.overdriven):
        piece = torch.tanh(piece * float(uniform(1, 5, 1)))
    fade = torch.linspace(0, 1, min(RATE // 50, size // 2))
    piece[: len(fade)] *= fade
    piece[size - len(fade) :] *= fade.flip(0)
    at_edge = one_word and _happens(lesson.at_edge)
    before = _below(2) * (length - size) if at_edge else _below(length - size + 1)
    return functional.pad(piece, (before, length - size - before))


def _waves(spectra: Tensor, responses: Tensor) -> Tensor:
    heard = responses.index_select(0, torch.randint(PLACES, (len(spectra),))).mul_(spectra)
    waves: Tensor = torch.fft.irfft(heard)
    return waves.div_(_norms(waves))


def _slopes(count: int) -> Tensor:
    """From white noise to brown."""
    return torch.arange(50, SAMPLES // 2 + 51) ** uniform(-1, 0, count)[:, 0]


def _sounding(frames: int) -> Tensor:
    """A short clip is filled up with silence."""
    ends = torch.randint(frames // 2, frames, (SIZE, 1))
    return torch.arange(frames) < torch.where(torch.rand(SIZE, 1) < SHORTENED_SHARE, ends, frames)


def _norms(rows: Tensor) -> Tensor:
    parts = torch.view_as_real(rows).flatten(1) if rows.is_complex() else rows
    norms: Tensor = parts.norm(dim=1, keepdim=True)
    return norms.clamp(min=1e-10)


def _happens(share: float) -> bool:
    return float(torch.rand(())) < share


def _below(limit: int) -> int:
    return int(torch.randint(limit, ()))
