"""The remixes of all training recordings, drawn so that each class comes up about equally."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zwitscher.chances import chance_of
from zwitscher.sound import CHUNK_SECONDS
from zwitscher_lab.labelled import Example
from zwitscher_lab.sound.mining import mined
from zwitscher_lab.sound.recipes import Recipe
from zwitscher_lab.sound.store import Store
from zwitscher_lab.sound.teaching import Teaching
from zwitscher_lab.splits import Splits

# In coarse steps, so that a few more recordings do not make the stored remixes useless.
TRIES = 200, 100, 50, 25, 12
TRIES_FOR_A_SPECIES, TRIES_FOR_OTHERS = 900, 5
LEAST_HEARD = 0.15
MISS_SHARE = 0.5  # of the draws are remixes in which the teacher hears no class


def remix_plan(splits: Splits) -> dict[Example, int]:
    """How many remixes to try of each recording: the more, the fewer its species has."""
    counts = Counter(each.species for each in splits.train)
    return {
        each: next((n for n in TRIES if n * counts[each.species] <= TRIES_FOR_A_SPECIES), TRIES[-1])
        if each.species in splits.species
        else TRIES_FOR_OTHERS
        for each in splits.train
        if each.species
    }


class RemixPool:
    def __init__(self, splits: Splits, recipe: Recipe, store: Store, teaching: Teaching) -> None:
        self._shape = recipe.mel.spectrogram_frames(CHUNK_SECONDS), recipe.mel.bands
        self._frames = np.arange(recipe.mel.spectrogram_frames(recipe.seconds)) % self._shape[0]
        self._places: list[tuple[Path, int]] = []
        answers = []
        for example, tries in remix_plan(splits).items():
            file, logits = mined(example.path, store, teaching.teacher, teaching.classes, tries)
            self._places += [(file, number) for number in range(len(logits))]
            answers.append(teaching.columns_of(logits))
        logits = np.concatenate(answers)
        heard = chance_of(logits[:, : len(splits.species)])
        self._targets = torch.from_numpy(
            np.hstack([heard, logits]) if recipe.hint_weight else heard
        )
        sources = np.repeat(np.arange(len(answers)), list(map(len, answers)))
        self._bounds = torch.from_numpy(_weights(heard, sources)).cumsum(0)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Mel power and targets. For a window that is longer than a remix, it starts again."""
        chosen = torch.searchsorted(self._bounds, torch.rand(count) * self._bounds[-1])
        size = math.prod(self._shape)
        levels = [
            np.fromfile(file, "<f2", size, offset=2 * size * number).reshape(self._shape)
            for file, number in map(self._places.__getitem__, chosen.tolist())
        ]
        return torch.from_numpy(np.array(levels)[:, self._frames]).float().exp().mT, self._targets[
            chosen
        ]


def _weights(heard: NDArray[np.float32], sources: NDArray[np.int64]) -> NDArray[np.float64]:
    """Many remixes of one recording say less than a few of several."""
    kinds = np.where(heard.max(axis=1) >= LEAST_HEARD, heard.argmax(axis=1), -1)
    _, sibling_group, siblings = np.unique(
        np.stack([kinds, sources]), axis=1, return_inverse=True, return_counts=True
    )
    weights = np.asarray(siblings[sibling_group] ** -0.5, np.float64)
    present = np.unique(kinds)
    for kind in present:
        share = MISS_SHARE if kind < 0 else (1 - MISS_SHARE) / len(present)
        weights[kinds == kind] *= share / weights[kinds == kind].sum()
    return weights
