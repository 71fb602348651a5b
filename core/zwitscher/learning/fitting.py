"""Fitting a head: kernel ridge regression, and a logistic blend with the model's own logits.

The regression has a closed form for what it would say of each group had it not seen that group.
The blend is fitted to those answers, so its chances hold for what is new.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from zwitscher.chances import Floats, chance_of
from zwitscher.learning.head import (
    UNLISTED,
    About,
    Head,
    Taught,
    directions,
    kernel,
    logits_for,
    terms,
    unit,
    vectors,
)
from zwitscher.messages import Embedding
from zwitscher.species import Species

Mask = NDArray[np.bool_]

# `python -m benchmarks.learning` shows what a change to these does.
RIDGE = 0.2
# A few reviews cannot settle the blend. It starts from these, and moves as far as they demand.
USUAL_BLEND = (0.5, 0.5, 12.0, -2.3)
BLEND_SPREAD = (0.05, 0.1, 1.0, 0.2)
BIAS_SPREAD = 0.7
# A class that the model lacks starts where a faint bird does, not from all but ruled out.
LACKING = -3.0
FOLDS = 5
MOST_STEPS = 40
# The kernel's sharpness and the usual blend, for models that need others. All of a feeder's
# pictures are much alike. `python -m benchmarks.picture_learning` shows what a change does.
BY_MODEL = {"SigLIP 2": (4.0, (0.8, 0.2, 20.0, -1.0))}


@dataclass(frozen=True)
class Example:
    """One without verdicts still shows what is usual at the site."""

    key: str
    group: str
    """Examples that may be the same bird at the same time. They are held out together."""
    embedding: Embedding
    verdicts: Mapping[Species, bool] = field(default_factory=dict)
    complete: bool = False
    """No other species is in it."""

    @property
    def reviewed(self) -> bool:
        return self.complete or bool(self.verdicts)


def fit(model: str, examples: Sequence[Example]) -> Head:
    sharpness, usual = BY_MODEL.get(model, (1.0, USUAL_BLEND))
    taught = _taught(examples)
    present, known = verdicts_on(taught, examples)
    embeddings = [each.embedding for each in examples]
    anchors, logits = vectors(embeddings), logits_for(taught, embeddings)
    centre = unit(anchors).mean(axis=0)
    groups = np.unique([each.group for each in examples], return_inverse=True)[1]
    targets = _targets(chance_of(logits), present, known)
    weights, likeness = _regress(directions(anchors, centre), targets, groups, sharpness)

    rows = np.flatnonzero([each.reviewed for each in examples])
    parts, present, known = terms(logits[rows], likeness[rows]), present[rows], known[rows]
    folds = np.unique(groups[rows], return_inverse=True)[1] % FOLDS
    held_out = np.zeros(present.shape, np.float32)
    for fold in range(FOLDS):
        blend, biases = _blend(parts, present, known & (folds != fold)[:, None], usual)
        held_out[folds == fold] = np.tensordot(blend, parts[:, folds == fold], 1) + biases
    blend, biases = _blend(parts, present, known, usual)
    about = About(
        model=model,
        taught=tuple(
            each.model_copy(update={"bias": bias})
            for each, bias in zip(taught, biases.tolist(), strict=True)
        ),
        blend=blend.tolist(),
        sharpness=sharpness,
        reviewed=tuple(each.key for each in examples if each.reviewed),
    )
    return Head(about, centre, anchors, weights, held_out)


def verdicts_on(taught: Sequence[Taught], examples: Sequence[Example]) -> tuple[Mask, Mask]:
    """For each example and species: whether it is present, and whether that is known."""
    columns = {each.scientific_name: column for column, each in enumerate(taught)}
    present, known = np.zeros((2, len(examples), len(taught)), bool)
    for row, example in enumerate(examples):
        known[row] = example.complete
        for species, verdict in example.verdicts.items():
            cell = row, columns[species.scientific_name]
            present[cell], known[cell] = verdict, True
    return present, known


def _taught(examples: Sequence[Example]) -> list[Taught]:
    about: dict[str, list[tuple[Species, bool, bool]]] = defaultdict(list)
    for example in examples:
        for species, present in example.verdicts.items():
            listed = species.scientific_name in example.embedding.logits
            about[species.scientific_name].append((species, present, listed))
    taught = []
    for name in sorted(about):
        spellings, presences, listings = zip(*about[name], strict=True)
        taught.append(
            Taught(
                **spellings[0]._asdict(),
                confirmed=sum(presences),
                rejected=len(presences) - sum(presences),
                least_logit=UNLISTED if any(listings) else LACKING,
            )
        )
    return taught


def _targets(believed: Floats, present: Mask, known: Mask) -> Floats:
    """A mistake counts against its species as much as it was believed.

    Where nobody has said, the model's surest findings count, as far as reviews bear it out.
    """
    mistaken = (believed * (known & ~present)).sum(axis=0)
    borne_out = (present.sum(axis=0) + 0.5) / (present.sum(axis=0) + 2 * mistaken + 0.5)
    reviewed = np.where(present, 1, -believed)
    return np.where(known, reviewed, believed**2 * borne_out).astype(np.float32)


def _regress(
    points: Floats, targets: Floats, groups: NDArray[np.intp], sharpness: float
) -> tuple[Floats, Floats]:
    """The weights, and each example's likeness by the other groups alone."""
    gram = kernel(points, points, sharpness)
    gram[np.diag_indices_from(gram)] += RIDGE
    inverse = np.linalg.inv(gram)
    weights, likeness = inverse @ targets, targets.copy()
    for group in range(groups.max() + 1):
        rows = np.flatnonzero(groups == group)
        likeness[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])
    return weights.astype(np.float32), likeness


def _blend(
    parts: Floats, present: Mask, known: Mask, start: Sequence[float]
) -> tuple[Floats, Floats]:
    """The likeliest weight of each term and bias of each species, by Newton's method."""
    count, species = len(parts), present.shape[1]
    usual = np.array([*start, *[0] * species], np.float32)
    firmness = np.array([*BLEND_SPREAD, *[BIAS_SPREAD] * species], np.float32) ** -2
    found = usual.copy()
    for _ in range(MOST_STEPS):
        chances = chance_of(np.tensordot(found[:count], parts, 1) + found[count:])
        errors, spreads = (present - chances) * known, chances * (1 - chances) * known
        slope = np.concatenate([np.tensordot(parts, errors), errors.sum(axis=0)])
        weighted = parts * spreads
        across = weighted.sum(axis=1)
        curvature = np.block(
            [
                [np.tensordot(weighted, parts, ((1, 2), (1, 2))), across],
                [across.T, np.diag(spreads.sum(axis=0))],
            ]
        )
        step = np.linalg.solve(curvature + np.diag(firmness), slope - firmness * (found - usual))
        longest = np.abs(step).max()
        found += step / max(2 * longest, 1)  # from afar, whole steps overshoot
        if longest < 1e-3:
            break
    return found[:count], found[count:]
