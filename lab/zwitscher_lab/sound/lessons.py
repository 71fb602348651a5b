"""Which windows of the training split are drawn, how often, and with what target."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zwitscher.chances import chance_of
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.labelled import Example
from zwitscher_lab.sound.recipes import Recipe
from zwitscher_lab.sound.remix_pool import RemixPool
from zwitscher_lab.sound.store import TEACHER_HOP_SECONDS, Store
from zwitscher_lab.sound.teaching import SILENT_LOGIT, Teaching
from zwitscher_lab.splits import Splits

Scores = NDArray[np.float32]

# From this score on, the teacher bears the label out, even if another bird scores higher.
TEACHER_AGREES = 0.25
LEAST_TEACHER_SCORE = 0.02
# Of a bird that the model is not to name. More would draw every similar song to it.
MOST_OTHERS = 5


@dataclass(frozen=True)
class Windows:
    """Those of one recording."""

    example: Example
    starts: NDArray[np.int64]
    targets: NDArray[np.float16]
    """A column for each class. With hints, the teacher's logits follow."""
    segments: int


def without_duplicates(examples: Sequence[Example], store: Store) -> list[Example]:
    """Before the split, or a copy could be on both sides of it."""
    first = {store.facts(each.path).fingerprint: each for each in reversed(examples)}
    return list(first.values())[::-1]


class Lessons:
    def __init__(
        self, splits: Splits, recipe: Recipe, store: Store, teacher: Classifier | None
    ) -> None:
        self._splits, self._recipe, self._store = splits, recipe, store
        self._classes = len(splits.species)
        self._teaching = Teaching(teacher, splits, recipe, store) if teacher else None
        self.outputs = self._teaching.width if self._teaching else self._classes
        wanted = (e for e in self._quiet_ones() if recipe.soundscape_share or not e.unlabelled)
        self.recordings = list(map(self._windows, wanted))
        self._remixes = None
        if self._teaching and recipe.remix_share:
            self._remixes = RemixPool(splits, recipe, store, self._teaching)
        drawn = self._draws()
        self.per_epoch = round(sum(drawn))
        self._bounds = torch.tensor(drawn).cumsum(0)
        self._noises = [
            e for e in self.recordings if not (e.example.species or e.example.unlabelled)
        ]
        per_class = np.zeros(self._classes + 1)
        np.add.at(per_class, [splits.truth(each.example) for each in self.recordings], drawn)
        per_class = per_class[:-1].clip(1)
        self.class_weights = torch.tensor(per_class.mean() / per_class, dtype=torch.float32)

    def draw(self, count: int, tempo_octaves: float = 0.0) -> tuple[Tensor, Tensor]:
        """Mel power and targets, chosen with PyTorch's global generator."""
        remixed = int(count * self._recipe.remix_share)
        chosen = torch.searchsorted(self._bounds, torch.rand(count - remixed) * self._bounds[-1])
        mel, targets = self._cut([self.recordings[each] for each in chosen.tolist()], tempo_octaves)
        if not (self._remixes and remixed):
            return mel, targets
        more_mel, more_targets = self._remixes.draw(remixed)
        order = torch.randperm(count)
        return torch.cat([mel, more_mel])[order], torch.cat([targets, more_targets])[order]

    def draw_noise(self, count: int) -> Tensor | None:
        if not self._noises:
            return None
        chosen = torch.randint(len(self._noises), (count,)).tolist()
        return self._cut([self._noises[each] for each in chosen], 0)[0]

    def _cut(self, recordings: list[Windows], tempo_octaves: float) -> tuple[Tensor, Tensor]:
        mel = self._recipe.mel
        length = mel.spectrogram_frames(self._recipe.seconds)
        powers, targets = [], []
        for each, (pick, shift, tempo) in zip(
            recordings, torch.rand(len(recordings), 3).tolist(), strict=True
        ):
            window = int(pick * len(each.starts))
            middle = (
                each.starts[window]
                + length / 2
                + (shift - 0.5) * mel.frames(TEACHER_HOP_SECONDS / 2)
            )
            steps = (np.arange(length) - length / 2) * 2 ** ((2 * tempo - 1) * tempo_octaves)
            frames = (middle + steps).round().astype(np.int64)
            powers.append(self._store.power(each.example.path, frames))
            targets.append(each.targets[window])
        return torch.stack(powers), torch.from_numpy(np.array(targets)).float()

    def _quiet_ones(self) -> list[Example]:
        """Each species keeps its quietest recording in any case."""
        birds = [each for each in self._splits.train if each.species]
        loudness = {each: self._store.facts(each.path).loudness for each in birds}
        limit = np.quantile(list(loudness.values()), self._recipe.quiet_share)
        quietest = {e.species: e for e in sorted(birds, key=loudness.__getitem__, reverse=True)}
        loud = {each for each in birds if loudness[each] > limit} - set(quietest.values())
        return [each for each in self._splits.train if each not in loud]

    def _windows(self, example: Example) -> Windows:
        recipe = self._recipe
        frames, hop = self._store.facts(example.path).frames, recipe.mel.frames(TEACHER_HOP_SECONDS)
        starts = np.arange(0, max(frames - recipe.mel.frames(recipe.seconds), 0) + hop // 2, hop)
        truth = self._splits.truth(example)
        targets = np.tile(self._label(example, truth), (len(starts), 1))
        kept = np.ones(len(starts), bool)
        logits = np.full((len(starts), self.outputs), SILENT_LOGIT, np.float32)
        if self._teaching and (example.species or example.unlabelled):
            logits = self._teaching.logits(example, len(starts))
            taught = chance_of(logits[:, : self._classes])
            if truth >= 0 and recipe.teacher_filter:
                kept = self._filter(example, truth, taught, targets)
            # Among sigmoids, another bird that the teacher hears takes nothing from the label.
            apart = (targets == 0) & (truth < 0 or recipe.loss == "sigmoid")
            targets = np.where(apart, taught, targets + recipe.teacher_share * (taught - targets))
        if recipe.hint_weight:
            targets = np.hstack([targets, logits])
        segments = math.ceil(frames / recipe.mel.frames(recipe.segment_seconds))
        return Windows(example, starts[kept], targets[kept].astype(np.float16), segments)

    def _filter(
        self, example: Example, truth: int, taught: Scores, targets: Scores
    ) -> NDArray[np.bool_]:
        """Keeps windows in which the teacher hears the bird, or one that is noted beside it."""
        best = np.where(taught.max(axis=1) >= LEAST_TEACHER_SCORE, taught.argmax(axis=1), -1)
        kept: NDArray[np.bool_] = (best == truth) | (taught[:, truth] >= TEACHER_AGREES)
        for other in self._secondary(example):
            targets[~kept & (best == other)] = self._label(example, other)
            kept |= best == other
        return kept if kept.any() else taught[:, truth] == taught[:, truth].max()

    def _label(self, example: Example, number: int) -> Scores:
        label = np.zeros(self._classes, np.float32)
        if number >= 0:
            others = list({self._splits.truth(example), *self._secondary(example)} - {number})
            share = self._recipe.secondary_share * bool(others)
            label[others], label[number] = share / max(len(others), 1), 1 - share
        return label

    def _secondary(self, example: Example) -> list[int]:
        species = self._splits.species
        return [species.index(each) for each in example.secondary if each in species]

    def _draws(self) -> list[float]:
        """How often each recording is drawn in an epoch. Only here is anything oversampled."""
        kinds = [self._kind(each.example) for each in self.recordings]
        counts = Counter(each.example.species for each in self.recordings)
        weights = [
            each.segments * min(MOST_OTHERS / counts[each.example.species], 1)
            if kind == "other birds"
            else each.segments
            for kind, each in zip(kinds, self.recordings, strict=True)
        ]
        segments: dict[int | str, float] = defaultdict(float)
        for kind, weight in zip(kinds, weights, strict=True):
            segments[kind] += weight
        recipe = self._recipe
        draws: dict[int | str, float] = {
            kind: max(count, recipe.least_per_species)
            for kind, count in segments.items()
            if isinstance(kind, int)
        }
        shares = {
            "noise": recipe.noise_share,
            "other birds": recipe.other_birds_share,
            "soundscapes": recipe.soundscape_share,
        }
        shares = {kind: share for kind, share in shares.items() if kind in segments}
        total = sum(draws.values()) / (1 - sum(shares.values()))
        draws |= {kind: share * total for kind, share in shares.items()}
        pairs = zip(kinds, weights, strict=True)
        return [draws[kind] * weight / segments[kind] for kind, weight in pairs]

    def _kind(self, example: Example) -> int | str:
        if (truth := self._splits.truth(example)) >= 0:
            return truth
        return (
            "other birds" if example.species else "soundscapes" if example.unlabelled else "noise"
        )
