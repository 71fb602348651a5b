"""How far a network's logits are from a batch's targets."""

from torch import Tensor
from torch.nn import functional

from zwitscher_lab.sound.recipes import Recipe


def batch_loss(logits: Tensor, targets: Tensor, recipe: Recipe, class_weights: Tensor) -> Tensor:
    """`targets` has a column for each class. With hints, the teacher's logits follow."""
    classes = len(class_weights)
    loss = _label_loss(logits[:, :classes], targets[:, :classes], recipe, class_weights)
    if not recipe.hint_weight:
        return loss
    warmth = recipe.hint_temperature
    ranking = functional.kl_div(
        (logits / warmth).log_softmax(1),
        (targets[:, classes:] / warmth).softmax(1),
        reduction="batchmean",
    )
    return loss + recipe.hint_weight * warmth**2 * ranking


def _label_loss(logits: Tensor, targets: Tensor, recipe: Recipe, class_weights: Tensor) -> Tensor:
    if recipe.loss == "sigmoid":
        total = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        return total / len(logits)
    # What is left of a target is spread evenly, so that noise has no best guess.
    sums = targets.sum(dim=1, keepdim=True)
    targets = targets / sums.clamp(min=1) + (1 - sums).clamp(min=0) / targets.shape[1]
    weights = class_weights.to(logits.device) if recipe.class_weights else None
    return functional.cross_entropy(
        logits, targets, weights, label_smoothing=recipe.label_smoothing
    )
