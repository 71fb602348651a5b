"""Gradients with all their directions made equally strong, as in the Muon optimiser.

A layer's gradient is ruled by a few directions, and the rare sounds lie in the others. With this,
the small network learns as much from half as many windows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from zwitscher_lab.training import fast_precision

MOMENTUM, MOMENTUM_SHARE = 0.9, 0.8
# Keller Jordan's polynomial, which takes all singular values to about 1 in five rounds.
LINEAR, CUBIC, QUINTIC, ROUNDS = 3.4445, -4.775, 2.0315, 5
# Adam ignores a gradient's scale. This one keeps them from using up the limit on the others.
SCALE = 0.01


@contextmanager
def orthogonal_gradients(network: nn.Module) -> Iterator[None]:
    """For its convolutions. Their momentum is a buffer meanwhile, so that checkpoints hold it."""
    layers = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
    hooks = []
    for layer in layers:
        layer.register_buffer("momentum", torch.zeros_like(layer.weight))
        hooks.append(layer.weight.register_hook(partial(_steadied, layer.get_buffer("momentum"))))  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        for layer, hook in zip(layers, hooks, strict=True):
            hook.remove()
            del layer.momentum


def orthogonalised(gradient: Tensor) -> Tensor:
    matrix = gradient.flatten(1) / (gradient.norm() + 1e-12)
    tall = matrix.shape[0] > matrix.shape[1]
    wide: Tensor = matrix.T if tall else matrix
    with fast_precision(gradient.device.type):
        for _ in range(ROUNDS):
            square = wide @ wide.T
            higher = torch.addmm(square, square, square, beta=CUBIC, alpha=QUINTIC)
            wide = torch.addmm(wide, higher, wide, beta=LINEAR)
    return (wide.T if tall else wide).float().reshape(gradient.shape)


def _steadied(momentum: Tensor, gradient: Tensor) -> Tensor:
    momentum.lerp_(gradient, 1 - MOMENTUM)
    return orthogonalised(gradient.lerp(momentum, MOMENTUM_SHARE)) * SCALE
