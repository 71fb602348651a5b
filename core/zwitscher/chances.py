"""Chances and their logits, in which independent evidence adds up."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]

_NEARLY_NONE = 1e-7
_SUREST_LOGIT = 20


def chance_of(logits: ArrayLike) -> Floats:
    bounded = np.asarray(logits, np.float32).clip(-_SUREST_LOGIT, _SUREST_LOGIT)
    return np.asarray(1 / (1 + np.exp(-bounded)))


def logit_of(chances: ArrayLike) -> Floats:
    chances = np.asarray(chances, np.float32)
    return np.asarray(np.log((chances + _NEARLY_NONE) / (1 - chances + _NEARLY_NONE)))
