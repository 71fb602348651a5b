"""A batch as the network gets it: drawn, varied as the recipe says, and turned into levels."""

import torch
from torch import Tensor

from zwitscher_lab import effects
from zwitscher_lab.effects import TINY, apply_to_some, from_decibels, uniform
from zwitscher_lab.sound.lessons import Lessons
from zwitscher_lab.sound.networks import LEVELS
from zwitscher_lab.sound.recipes import Recipe

TEMPO_OCTAVES = 0.2
PITCH_BANDS = 1.0
DUET_SHARE, DUET_DB = 0.2, 10.0
NOISY_SHARE, MARGIN_DB = 0.55, (3.0, 45.0)
THINNED_SHARE, CLEANED_SHARE, ECHO_SHARE, SHORTENED_SHARE = 0.15, 0.15, 0.15, 0.1


def next_batch(lessons: Lessons, recipe: Recipe) -> tuple[Tensor, Tensor]:
    mel, targets = lessons.draw(recipe.batch, TEMPO_OCTAVES * recipe.outdoors)
    if recipe.outdoors:
        mel, targets = _outdoors(mel, targets, lessons)
    levels = LEVELS[recipe.levels](mel)
    for dimension, widest in zip((2, 3), recipe.masks, strict=True):
        if widest:
            hidden = _span(levels, dimension, torch.rand(len(levels)) * widest)
            levels = torch.where(hidden, levels.mean(dim=(2, 3), keepdim=True), levels)
    if recipe.cutmix:
        frames = levels.shape[3]
        foreign = _span(levels, 3, torch.rand(len(levels)) * frames / 2)
        levels = torch.where(foreign, levels.roll(1, 0), levels)
        targets = targets.lerp(targets.roll(1, 0), foreign.flatten(1).float().mean(1, keepdim=True))
    if recipe.mixup:
        share = torch.distributions.Beta(recipe.mixup, recipe.mixup).sample()
        levels, targets = (each.lerp(each.roll(1, 0), share) for each in (levels, targets))
    return levels, targets


def _span(levels: Tensor, dimension: int, widths: Tensor) -> Tensor:
    """A mask of one stretch at a random place for each example."""
    size = levels.shape[dimension]
    offsets = torch.arange(size) - (torch.rand(len(levels)) * (size - widths))[:, None]
    shape = [len(levels), 1, 1, 1]
    shape[dimension] = size
    return ((offsets >= 0) & (offsets < widths[:, None])).reshape(shape)


def _outdoors(mel: Tensor, targets: Tensor, lessons: Lessons) -> tuple[Tensor, Tensor]:
    count = len(mel)
    mel = effects.bend(mel, uniform(-PITCH_BANDS, PITCH_BANDS, count))
    apply_to_some(mel, effects.thin, THINNED_SHARE)
    apply_to_some(mel, effects.clean, CLEANED_SHARE)
    apply_to_some(mel, effects.echo, ECHO_SHARE)
    mel = mel / (mel.amax(dim=(1, 2), keepdim=True) + TINY)
    duets = round(DUET_SHARE * count)
    second = mel[count - duets :] * from_decibels(uniform(-DUET_DB, DUET_DB, duets))
    mel[:duets] += second
    targets[:duets] = targets[:duets].maximum(targets[count - duets :])
    order = torch.randperm(count)
    mel, targets = mel[order], targets[order]
    noisy = round(NOISY_SHARE * count)
    if noisy and (noise := lessons.draw_noise(noisy)) is not None:
        mel[:noisy] = effects.mix(mel[:noisy], noise, MARGIN_DB)
    apply_to_some(mel, _shorten, SHORTENED_SHARE)
    return effects.colour(mel), targets


def _shorten(mel: Tensor) -> Tensor:
    """As the silence that fills up a file's last window. The loudest moment stays."""
    frames = torch.arange(mel.shape[2])
    loudest = mel.amax(dim=1, keepdim=True).argmax(dim=2, keepdim=True)
    return mel * (frames < loudest + uniform(0.15, 0.6, len(mel)) * len(frames))
