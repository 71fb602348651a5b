"""The decision on one window: the model's impression, the site's head and priors, and the rules.

The station, `analyze` and `learn` all go through here. No I/O.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from zwitscher.chances import chance_of
from zwitscher.messages import MOST_CANDIDATES, Candidate, Embedding
from zwitscher.observations import FAINTLY_HEARD, SURE_BY_SOUND
from zwitscher.rules import NO_RULE
from zwitscher.sound import Samples
from zwitscher.species import Species
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.decision.ear import Ear, Guess, Impression, Looks
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.occurrence import worldwide

# Between these chances, a second look may change what becomes of a bird.
IN_DOUBT = (0.05, 0.985)
# A bird that is out of range is worth a review only if it would be likely elsewhere.
CLEAR_STRANGER = 0.5
# No prior lifts a logit below this into doubt.
HOPELESS = -4.0
# What the gate is taken to have said of a stored clip.
PASSED_THE_GATE = 0.99
# The worldwide score of a species that the range model does not know.
MIDDLING = 0.1


@dataclass(frozen=True)
class Hearing:
    birds: list[Candidate]
    """Best first."""
    embedding: Embedding | None = None


@dataclass(frozen=True)
class Moment:
    week: int
    time: datetime | None = None
    gate_score: float = PASSED_THE_GATE


class Listener:
    """Several threads may use one at once."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self.ear = Ear(classifier)
        self._threshold = SURE_BY_SOUND if self.ear.calibrated else classifier.description.threshold
        folder = classifier.description.file.parent
        self._worldwide = worldwide(folder) if self.ear.calibrated else {}

    def hear(self, samples: Samples, lead: Samples, site: Site, moment: Moment) -> Hearing:
        if not samples.any():
            return Hearing([])  # a model's opinion of digital silence means nothing
        looks = self.ear.first_look(samples, lead)
        hearing = self._hearing(looks, site, moment)
        if self.ear.calibrated and any(map(_is_in_doubt, hearing.birds)):
            hearing = self._hearing(self.ear.look_again(looks), site, moment)
        return Hearing(list(filter(_is_worth_keeping, hearing.birds)), hearing.embedding)

    def embed(self, samples: Samples, lead: Samples, site: Site, gate: float) -> Embedding | None:
        """With every look, as a bird that is in doubt gets."""
        if not samples.any():
            return None
        looks = self.ear.look_again(self.ear.first_look(samples, lead))
        impression = self.ear.impression(looks, gate)
        return _embedding(impression, _by_name(impression.guesses, site))

    def _hearing(self, looks: Looks, site: Site, moment: Moment) -> Hearing:
        impression = self.ear.impression(looks, moment.gate_score)
        guesses = _by_name(impression.guesses, site)
        embedding = _embedding(impression, guesses)
        if embedding and site.head and site.head.fits(embedding):
            revised = site.head.revise(embedding)
            for name, taught in site.head.taught.items():
                unheard = Guess(Species(name, taught.common_name), name, 0.0, 0.0, ())
                guess = guesses.get(name, unheard)
                guesses[name] = guess._replace(logit=revised[name], notes=(*guess.notes, "taught"))
        hopeful = [guess for guess in guesses.values() if guess.logit > HOPELESS]
        night = bool(hopeful) and site.is_night(moment.time)
        birds = filter(None, (self._candidate(each, site, moment.week, night) for each in hopeful))
        best_first = sorted(birds, key=lambda bird: -bird.confidence)
        return Hearing(best_first[:MOST_CANDIDATES], embedding)

    def _candidate(self, guess: Guess, site: Site, week: int, night: bool) -> Candidate | None:
        rule = site.rules.get(guess.species.scientific_name, NO_RULE)
        if rule.allow == "never" or rule.rename:  # a head may still know it by its old name
            return None
        spread = self._worldwide.get(guess.species.scientific_name, MIDDLING)
        prior = site.prior(guess.species, week, night, spread if self.ear.calibrated else None)
        return Candidate(
            label=guess.label,
            **guess.species._asdict(),
            confidence=round(float(chance_of(guess.logit + prior.shift)), 4),
            score=guess.score,
            threshold=rule.threshold or self._threshold,
            notes=guess.notes + prior.notes,
        )


def _by_name(guesses: Sequence[Guess], site: Site) -> dict[str, Guess]:
    """Each species' best, under the name that the owner wants for it."""
    best: dict[str, Guess] = {}
    for guess in guesses:
        if species := site.rules.get(guess.species.scientific_name, NO_RULE).new_species:
            guess = guess._replace(species=species, notes=(*guess.notes, "renamed"))
        best.setdefault(guess.species.scientific_name, guess)
    return best


def _embedding(impression: Impression, guesses: dict[str, Guess]) -> Embedding | None:
    if impression.vector is None:
        return None
    return Embedding.of(impression.vector, {name: each.logit for name, each in guesses.items()})


def _is_in_doubt(bird: Candidate) -> bool:
    least = CLEAR_STRANGER if "out_of_range" in bird.notes else IN_DOUBT[0]
    return least <= bird.confidence < IN_DOUBT[1]


def _is_worth_keeping(bird: Candidate) -> bool:
    return bird.confidence >= (CLEAR_STRANGER if "out_of_range" in bird.notes else FAINTLY_HEARD)
