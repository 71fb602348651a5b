"""The default rules by which three other programs make records of BirdNET's scores."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zwitscher_cli.evaluate.scoring import Claim
from zwitscher_cli.recordings.scan import Window

RANKS_SEEN = 10

ANALYZER_THRESHOLD = 0.25
ANALYZER_SHORTEST_SECONDS = 1.0

PI_THRESHOLD = 0.7
PI_SENSITIVITY = 1.25
PI_SHORTEST_SECONDS = 1.5

GO_THRESHOLD = 0.8
GO_SURE = 0.9
GO_LOWERED_TO = (1.0, 0.75, 0.5, 0.25)  # of the threshold, by the number of sure detections
GO_LOWERED_SECONDS = 24 * 3600
GO_HUMAN_THRESHOLD = 0.05
GO_PENDING_SECONDS = 12.0


class Scored(NamedTuple):
    scientific_name: str
    confidence: float
    rank: int
    """From 0, among all of the model's labels."""


@dataclass(frozen=True, slots=True)
class Opinion:
    """BirdNET's, of one window."""

    birds: Sequence[Scored]
    human: float | None = None
    """The best score of a human sound, if one ranks among those that the peers see."""


Windows = Sequence[Window[Opinion]]
Allowed = Callable[[str], bool]


def analyzer(windows: Windows, allowed: Allowed) -> Iterator[Claim]:
    """What falls short of the threshold is a claim too, so that the threshold can be varied."""
    for window in windows:
        if len(windows) == 1 or window.end - window.start >= ANALYZER_SHORTEST_SECONDS:
            for name, confidence, _ in window.result.birds:
                if allowed(name):
                    confirmed = confidence >= ANALYZER_THRESHOLD
                    yield Claim(name, window.start, window.end, confidence, confirmed)


def pi(windows: Windows, allowed: Allowed) -> Iterator[Claim]:
    heard = [window for window in windows if window.end - window.start >= PI_SHORTEST_SECONDS]
    for index, window in enumerate(heard):
        if any(near.result.human is not None for near in heard[max(index - 1, 0) : index + 2]):
            continue
        for name, score, _ in window.result.birds:
            confidence = pi_confidence(score)
            if confidence >= PI_THRESHOLD and allowed(name):
                yield Claim(name, window.start, window.end, confidence, confirmed=True)


def pi_confidence(score: float) -> float:
    """Its sensitivity flattens the sigmoid, so the default asks for more, not less."""
    slope = 2 - PI_SENSITIVITY
    yes, no = math.pow(score, slope), math.pow(1 - score, slope)
    return yes / (yes + no)


def go(windows: Windows, allowed: Allowed) -> Iterator[Claim]:
    """A species' hits wait together, and are all dropped if a human is heard meanwhile."""
    pending: dict[str, list[Claim]] = {}
    sure: Counter[str] = Counter()
    last_sure: dict[str, float] = {}
    for window in windows:
        for name, hits in list(pending.items()):
            if window.start - hits[0].start >= GO_PENDING_SECONDS:
                yield from pending.pop(name)
        for name, confidence, rank in window.result.birds:
            if rank >= RANKS_SEEN or not allowed(name):
                continue
            if window.start - last_sure.get(name, window.start) > GO_LOWERED_SECONDS:
                sure[name] = 0
            if confidence > GO_THRESHOLD * GO_LOWERED_TO[min(sure[name], len(GO_LOWERED_TO) - 1)]:
                hit = Claim(name, window.start, window.end, confidence, confirmed=True)
                pending.setdefault(name, []).append(hit)
            if confidence > GO_SURE:
                sure[name] += 1
                last_sure[name] = window.start
        if (window.result.human or 0) > GO_HUMAN_THRESHOLD:
            pending.clear()
    for hits in pending.values():
        yield from hits


@dataclass(frozen=True)
class Peer:
    name: str
    claims: Callable[[Windows, Allowed], Iterator[Claim]]
    range_threshold: float
    knows_date: bool
    """A station does. BirdNET-Analyzer takes the whole year unless it is told a week."""


ANALYZER = Peer("BirdNET-Analyzer", analyzer, range_threshold=0.03, knows_date=False)
PEERS = (
    Peer("BirdNET-Go", go, range_threshold=0.01, knows_date=True),
    Peer("BirdNET-Pi", pi, range_threshold=0.03, knows_date=True),
    ANALYZER,
)
