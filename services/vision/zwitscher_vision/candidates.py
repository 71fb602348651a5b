"""From a model's scores to the chances of a site's species: by range, reviews and rules. No I/O."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from zwitscher.chances import chance_of, logit_of
from zwitscher.learning.head import Head
from zwitscher.messages import Candidate, Embedding
from zwitscher.rules import NO_RULE, Rules, SpeciesRule
from zwitscher.species import NO_BIRD, RangeTable, Species
from zwitscher.times import ALL_YEAR
from zwitscher_vision.opinion import Opinion, PictureClassifier

MOST_CANDIDATES = 30  # a song may lift one from far down
LEAST_CHANCE = 0.001
# A species that is ruled out keeps this much weight, so that an escaped parrot stays unidentified
# and is not forced on the likeliest local bird.
OUTSIDER_WEIGHT = 0.002
# How much an untaught species that is likelier than not holds its own against taught ones.
# `python -m benchmarks.picture_learning` shows what a change to it does.
RIVAL_WEIGHT = 2.0


@dataclass(frozen=True)
class Site:
    """What is known of a place before anything is seen."""

    permitted: Callable[[str], bool] | None = None
    """Which species can occur, by the names that the owner wants for them."""
    rules: Rules = field(default_factory=dict)
    head: Head | None = None

    def rule(self, name: str) -> SpeciesRule:
        return self.rules.get(name, NO_RULE)

    def can_occur(self, name: str) -> bool:
        return self.permitted is None or self.permitted(self.rule(name).rename or name)

    def candidates(self, guesses: Iterable[tuple[str, Species, float]]) -> tuple[Candidate, ...]:
        """From labels with their species and chances. Those that can occur, renamed."""
        return likeliest(
            self._renamed(Candidate(label=label, **species._asdict(), confidence=min(chance, 1)))
            for label, species, chance in guesses
            if self.can_occur(species.scientific_name)
        )

    def taught(
        self, candidates: tuple[Candidate, ...], embedding: Embedding | None
    ) -> tuple[tuple[Candidate, ...], float]:
        """The candidates as the head has them, and its chance that this is no bird."""
        if self.head is None or embedding is None:
            return candidates, 0.0
        revised = self.head.revise(embedding)
        said = {name: float(chance_of(revised[name])) for name in self.head.taught}
        no_bird = said.pop(NO_BIRD, 0.0)
        listed = {each.scientific_name: each for each in candidates}
        before = {name: each.confidence for name, each in listed.items()}
        chances = _shared_out(before, _tempered(before, said))
        for name in said:
            species = Species(name, self.head.taught[name].common_name)
            each = listed.get(name) or Candidate(label=name, **species._asdict(), confidence=0)
            listed[name] = each.model_copy(update={"notes": (*each.notes, "taught")})
        revised_candidates = likeliest(
            self._renamed(each.model_copy(update={"confidence": chances[name]}))
            for name, each in listed.items()
            if self.can_occur(name)
        )
        return revised_candidates, no_bird

    def ruled(self, candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
        """The last step. The chance of a species that is never allowed goes to no other."""
        kept = []
        for each in candidates:
            rule = self.rule(each.scientific_name)
            notes = (*each.notes, "always_allowed") if rule.allow == "always" else each.notes
            if rule.allow != "never":
                kept.append(each.model_copy(update={"threshold": rule.threshold, "notes": notes}))
        return tuple(kept)

    def _renamed(self, candidate: Candidate) -> Candidate:
        if (species := self.rule(candidate.scientific_name).new_species) is None:
            return candidate
        notes = (*candidate.notes, "renamed")
        return candidate.model_copy(update=species._asdict() | {"notes": notes})


class Shortlist:
    """A classifier's likeliest species among those that can occur at a site."""

    def __init__(self, classifier: PictureClassifier, site: Site) -> None:
        self._labels, self._species, self._site = classifier.labels, classifier.species, site
        self._can_occur = np.array([site.can_occur(each.scientific_name) for each in self._species])

    def of(self, opinion: Opinion) -> tuple[Candidate, ...]:
        chances = np.exp(opinion.logits.astype(np.float64) - opinion.logits.max())
        chances /= np.where(self._can_occur, 1, OUTSIDER_WEIGHT) @ chances
        best_first = np.argsort(np.where(self._can_occur, -chances, 1))[:MOST_CANDIDATES]
        return self._site.candidates(
            (self._labels[index], self._species[index], chances[index]) for index in best_first
        )


def local_species(
    table: RangeTable, week: int, head: Head | None, here_lately: frozenset[str]
) -> Callable[[str], bool]:
    """A confirmed species still has its season, unless the range model is wrong about the place."""
    confirmed = [name for name, each in head.taught.items() if each.confirmed] if head else []
    strangers = {name for name in confirmed if not table.expects(name, ALL_YEAR)}
    return partial(table.allowing(strangers | here_lately).expects, week=week)


def embedding_of(opinion: Opinion, candidates: Sequence[Candidate]) -> Embedding | None:
    """Its logits are among the local species, so a head must beat what the station did without."""
    if opinion.vector is None:
        return None
    chances = np.clip([each.confidence for each in candidates], LEAST_CHANCE, 1 - LEAST_CHANCE)
    names = (each.scientific_name for each in candidates)
    return Embedding.of(opinion.vector, dict(zip(names, logit_of(chances).tolist(), strict=True)))


def likeliest(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    """Adds up the chances of each species, and keeps the best few, but always the very best."""
    chances: dict[str, float] = {}
    spelling: dict[str, Candidate] = {}
    for each in sorted(candidates, key=lambda each: -each.confidence):
        spelling.setdefault(each.scientific_name, each)
        chances[each.scientific_name] = chances.get(each.scientific_name, 0) + each.confidence
    best_first = sorted(chances, key=lambda name: -chances[name])[:MOST_CANDIDATES]
    return tuple(
        spelling[name].model_copy(update={"confidence": _rounded_down(chances[name])})
        for name in best_first
        if chances[name] >= LEAST_CHANCE or name == best_first[0]
    )


def _rounded_down(chance: float) -> float:
    """So that the chances never add up to more than 1."""
    return math.floor(round(min(chance, 1) * 10_000, 6)) / 10_000


def _tempered(before: Mapping[str, float], said: Mapping[str, float]) -> dict[str, float]:
    """A head never sees that the model is sure of an untaught species, which is against a gain."""
    rival = max((chance for name, chance in before.items() if name not in said), default=0)
    against = RIVAL_WEIGHT * math.log(min(2 * max(1 - rival, LEAST_CHANCE), 1))
    lowered = chance_of(logit_of(list(said.values())) + against).tolist()
    return {
        name: max(lower, min(said[name], before.get(name, 0)))
        for name, lower in zip(said, lowered, strict=True)
    }


def _shared_out(before: Mapping[str, float], said: Mapping[str, float]) -> dict[str, float]:
    """A head judges each species on its own, but a track is one bird.

    The untaught ones share what it leaves. They never gain: it knows nothing that speaks for them.
    """
    had = 1 - sum(before.get(name, 0) for name in said)
    claimed = sum(said.values())
    kept = min(max(1 - claimed, 0) / max(had, LEAST_CHANCE), 1)
    untaught = {name: chance * kept for name, chance in before.items()}
    return untaught | {name: chance / max(claimed, 1) for name, chance in said.items()}
