"""Sorting syllables into types, with no given number of them and nothing left to chance.

Syllables are first cut into more groups than there can be types. Groups then merge, the most alike
first. Two that stand in the same places of the song may differ twice as much as two that do not,
which is how a person tells a softer rendition from another syllable.
"""

from dataclasses import dataclass

import numpy as np

from zwitscher_audio_classifier.syllables.scene import Floats, Integers

DIMENSIONS = 40
NEIGHBOUR_WEIGHT = 0.4
SYLLABLES_A_GROUP, LEAST_GROUPS, MOST_GROUPS = 6, 16, 160
SAME_PLACE_DISTANCE, OTHER_PLACE_DISTANCE = 0.54, 0.225
SAME_PLACE = 0.4
PAUSE_WEIGHT = 0.5  # to stand beside a pause says less than to stand beside a syllable
RUN_WEIGHT = 0.2
STRAY_DISTANCE = 0.9
UNSORTED = -1


@dataclass(frozen=True)
class Known:
    """The types that there are already. They take members, and never merge with each other."""

    centres: Floats
    counts: Integers


def squared_distances(one: Floats, other: Floats) -> Floats:
    squares: Floats = one @ other.T
    squares *= -2
    squares += (one**2).sum(axis=1)[:, None]
    squares += (other**2).sum(axis=1)
    np.maximum(squares, 0, out=squares)
    return squares


def small_groups(points: Floats, follows: Integers) -> Integers:
    """Each holds syllables that are alike and have like neighbours.

    `follows` lists the syllables that come straight after the one before them.
    """
    centred = points - points.mean(axis=0)
    own = centred @ _main_axes(centred)
    before, after = np.zeros_like(own), np.zeros_like(own)
    before[follows], after[follows - 1] = own[follows - 1], own[follows]
    count = int(np.clip(len(points) // SYLLABLES_A_GROUP, LEAST_GROUPS, MOST_GROUPS))
    return _ward(np.hstack([own, NEIGHBOUR_WEIGHT * before, NEIGHBOUR_WEIGHT * after]), count)


def merge_groups(
    points: Floats, groups: Integers, follows: Integers, known: Known, *, among_new: bool = True
) -> Integers:
    """Each syllable's group after merging. The first numbers are those of the known types."""
    old = len(known.counts)
    groups = np.unique(groups, return_inverse=True)[1] + old
    members = np.eye(groups.max() + 1, dtype=np.float32)[groups]
    counts, sums = members.sum(axis=0), members.T @ points
    counts[:old], sums[:old] = known.counts, known.centres * known.counts[:, None]
    scatter = members.T @ ((points - sums[groups] / counts[groups, None]) ** 2).sum(axis=1)
    spread = float(scatter.sum() / max(len(points) - len(counts) + old, 1))
    products: Floats = sums.astype(np.float64) @ sums.T
    steps: Floats = np.zeros((len(counts), len(counts)))
    np.add.at(steps, (groups[follows - 1], groups[follows]), 1)
    while len(counts) > max(old, 1):
        # The centres of few syllables lie apart by chance alone, so that part is taken off.
        inner = products / np.outer(counts, counts)
        lengths = np.diag(inner) - spread / counts
        distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * inner, 0))
        costs = distances / _allowed(steps, counts) if among_new else np.full_like(inner, np.inf)
        costs[:old] = distances[:old] / SAME_PLACE_DISTANCE
        costs[:, :old] = costs[np.tril_indices(len(costs))] = np.inf
        keeper, other = divmod(int(costs.argmin()), len(costs))
        if costs[keeper, other] > 1:
            break
        counts = _folded(counts, keeper, other)
        products, steps = (
            _folded(_folded(table, keeper, other).T, keeper, other).T for table in (products, steps)
        )
        groups[groups == other] = keeper
        groups[groups > other] -= 1
    return groups


def without_strays(points: Floats, groups: Integers, known: Known, room: int) -> Integers:
    """Members of groups too small for a type join the nearest type, or stay unsorted."""
    old = len(known.counts)
    counts = np.bincount(groups, minlength=old)
    # The fuller a repertoire, the more it takes, so that chance sounds leave room for new song.
    least = max(min(len(points) // 20 + old // 2, 4), len(points) // 400, old // 10, 1)
    largest = old + np.argsort(-counts[old:], kind="stable")[:room]
    new = largest[counts[largest] >= least]
    numbers = np.full(len(counts), UNSORTED)
    numbers[:old], numbers[new] = range(old), range(old, old + len(new))
    types: Integers = numbers[groups]
    centres = np.vstack([known.centres, *(points[groups == group].mean(axis=0) for group in new)])
    strays = np.flatnonzero(types == UNSORTED)
    if len(centres) and len(strays):
        squares = squared_distances(points[strays], centres)
        near = squares.min(axis=1) < STRAY_DISTANCE**2
        types[strays[near]] = squares.argmin(axis=1)[near]
    return types


def _allowed(steps: Floats, counts: Floats) -> Floats:
    """For each pair of groups, the distance up to which they are one type."""
    overlap = np.zeros_like(steps)
    for table in (steps, steps.T):
        shares = table / counts[:, None]
        pauses = np.sqrt(np.maximum(1 - shares.sum(axis=1), 0))
        roots = np.sqrt(shares)
        overlap += (roots @ roots.T + PAUSE_WEIGHT * np.outer(pauses, pauses)) / 2
        # Were the two one type, a step from one to the other would be a repeat.
        overlap += RUN_WEIGHT * (shares + shares.T) / 2
    ratio = SAME_PLACE_DISTANCE / OTHER_PLACE_DISTANCE
    allowed: Floats = OTHER_PLACE_DISTANCE * ratio ** np.minimum(overlap / SAME_PLACE, 1)
    return allowed


def _folded(table: Floats, keeper: int, other: int) -> Floats:
    table[keeper] += table[other]
    return np.delete(table, other, axis=0)


def _main_axes(centred: Floats) -> Floats:
    """Nearly the first principal axes, by a few rounds of subspace iteration."""
    axes = centred[np.linspace(0, len(centred) - 1, min(DIMENSIONS, len(centred))).astype(int)].T
    for _ in range(4):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return np.asarray(axes)


def _ward(points: Floats, count: int) -> Integers:
    """Ward's clustering, by a chain of nearest neighbours."""
    costs = squared_distances(points, points)
    np.fill_diagonal(costs, np.inf)
    sizes = np.ones(len(points), np.float32)
    alive = np.ones(len(points), bool)
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < len(points) - 1:
        chain = chain or [int(alive.argmax())]
        row = costs[chain[-1]]
        nearest = int(row.argmin())
        if len(chain) < 2 or (row[nearest] < row[chain[-2]] and nearest not in chain):
            chain.append(nearest)
            continue
        one, other = chain.pop(), chain.pop()
        cost = costs[one, other]
        merges.append((float(cost), one, other))
        joined = (sizes + sizes[one]) * costs[one] + (sizes + sizes[other]) * costs[other]
        costs[one] = costs[:, one] = (joined - sizes * cost) / (sizes + sizes[one] + sizes[other])
        costs[:, other] = np.inf
        sizes[one] += sizes[other]
        alive[other] = False
    groups = np.arange(len(points))
    for _, one, other in sorted(merges)[: max(len(points) - count, 0)]:
        groups[groups == groups[other]] = groups[one]
    return groups
