"""Whether a new head is to be used: only if it does better on reviews that it was not fitted to."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest

import numpy as np

from zwitscher.chances import Floats, chance_of
from zwitscher.learning.fitting import Example, Mask, fit, verdicts_on
from zwitscher.learning.head import UNLISTED, Head
from zwitscher.messages.base import Part
from zwitscher.observations import SURE_BY_SOUND

LEAST_GROUPS = 5
# The fit takes memory with the square of this: 600 MB.
MOST_EXAMPLES = 4000
# In logits. A head is calibrated on windows. A bird fills several and a mistake only one, so of an
# archive's visits fewer would be right. Reviews are of the hardest cases, and need no such care.
ARCHIVE_CAUTION = 0.5


class Marks(Part):
    """On the reviewed sounds or pictures, each of which counts once for each species."""

    present: int
    found: int
    false: int
    loss: float
    """The log loss, which also sees a gain that crosses no threshold yet."""


class Outcome(Part):
    adopted: bool
    reason: str
    examples: int
    before: Marks | None = None
    after: Marks | None = None


def try_head(
    model: str, examples: Sequence[Example], incumbent: Head | None = None, *, archive: bool = False
) -> tuple[Head | None, Outcome]:
    """The head is None unless it beats the incumbent, and clearly beats the model alone."""
    examples = _varied(examples)
    reviewed = [each for each in examples if each.reviewed]
    if (groups := len({each.group for each in reviewed if each.verdicts})) < LEAST_GROUPS:
        reason = f"A head needs examples from {LEAST_GROUPS} occasions, and there are {groups}."
        return None, Outcome(adopted=False, reason=reason, examples=len(reviewed))
    head = fit(model, examples)
    present, known = verdicts_on(head.about.taught, reviewed)
    if archive:
        head = head.lowered(ARCHIVE_CAUTION)

    def table(opinion: Callable[[Example], Mapping[str, float]]) -> Floats:
        rows = [
            [each.get(name, UNLISTED) for name in head.taught] for each in map(opinion, reviewed)
        ]
        return np.maximum(rows, UNLISTED, dtype=np.float32)

    before = alone = table(lambda each: each.embedding.logits)
    if incumbent:
        before = table(lambda each: incumbent.unseen(each.key, each.embedding))
    new = np.maximum(head.held_out, UNLISTED)
    marks = {"before": _marks(before, present, known), "after": _marks(new, present, known)}
    gains = np.bincount(
        np.unique([each.group for each in reviewed], return_inverse=True)[1],
        _losses(alone, present, known) - _losses(new, present, known),
    )
    if gains.mean() <= gains.std(ddof=1) / np.sqrt(len(gains)):
        adopted, verdict = False, "did not clearly do better than the model alone"
    elif marks["after"].loss >= marks["before"].loss:
        adopted, verdict = False, "did no better than the one in use"
    else:
        adopted, verdict = True, "did better"
    reason = f"On examples that it was not fitted to, the new head {verdict}."
    outcome = Outcome(adopted=adopted, reason=reason, examples=len(reviewed), **marks)
    return head if adopted else None, outcome


def _varied(examples: Sequence[Example]) -> Sequence[Example]:
    """Of too many, a rare species keeps all of its own, and a common one gives way."""
    if len(examples) <= MOST_EXAMPLES:
        return examples
    shuffled = np.random.default_rng(0).permutation(len(examples)).tolist()
    kinds: dict[object, list[int]] = {}
    for at in shuffled:
        for verdict in examples[at].verdicts.items():
            kinds.setdefault(verdict, []).append(at)
    in_turn = [at for turn in zip_longest(*kinds.values()) for at in turn if at is not None]
    background = [at for at in shuffled if not examples[at].verdicts]
    share = MOST_EXAMPLES // 4
    chosen = dict.fromkeys([*background[:share], *in_turn, *background[share:]])
    return [examples[at] for at in sorted(list(chosen)[:MOST_EXAMPLES])]


def _losses(logits: Floats, present: Mask, known: Mask) -> Floats:
    losses: Floats = (np.logaddexp(0, np.where(present, -logits, logits)) * known).sum(axis=1)
    return losses


def _marks(logits: Floats, present: Mask, known: Mask) -> Marks:
    recorded = (chance_of(logits) >= SURE_BY_SOUND) & known
    return Marks(
        present=int(present.sum()),
        found=int((recorded & present).sum()),
        false=int((recorded & ~present).sum()),
        loss=round(float(_losses(logits, present, known).mean()), 4),
    )
