"""The course of training: first voices of every kind, then more of what is hard."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lesson:
    name: str  # of its checkpoint
    steps: float  # as a share of the first lesson's
    learning_rate: float
    verdict_weight: float  # of a scene's verdict in the loss, beside its moments
    mistakes: float  # the share of the birds and noises, worst first, that it dwells on
    faintest: float  # the intelligibility of the faintest voices
    # Shares of the guests.
    one_word: float
    whispered: float
    overdriven: float
    tinny: float
    at_edge: float  # of the single words


BASICS = Lesson(
    "basics",
    steps=1,
    learning_rate=3e-3,
    verdict_weight=0.25,
    mistakes=0,
    faintest=0.16,
    one_word=0.25,
    whispered=0,
    overdriven=0.15,
    tinny=0.3,
    at_edge=0,
)
HARD_CASES = Lesson(
    "hard-cases",
    steps=0.4,
    learning_rate=1.2e-3,
    verdict_weight=0.5,
    mistakes=0.1,
    faintest=0.22,
    one_word=0.5,
    whispered=0.2,
    overdriven=0.25,
    tinny=0.4,
    at_edge=0.35,
)
LESSONS = (BASICS, HARD_CASES)
