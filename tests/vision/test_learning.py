"""Reviews and rules, with vision's service before fusion's real ledger, and no broker between."""

from datetime import timedelta
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import eventually
from tests.support.eyes import BLUE_TIT, GREAT_TIT, PLUMAGE, ByColour, ByLooks
from tests.support.ledger import open_ledger
from tests.support.sound import DAWN
from zwitscher.bus import Bus
from zwitscher.learning import apprentice
from zwitscher.learning.fitting import BY_MODEL, Example, fit
from zwitscher.learning.from_reviews import learn_from_reviews
from zwitscher.learning.shelf import Shelf
from zwitscher.messages import (
    Candidate,
    Embedding,
    Frame,
    LocalSpecies,
    Photo,
    Review,
    SpeciesEvent,
    content_id,
)
from zwitscher.pictures import to_jpeg
from zwitscher.settings import load_settings
from zwitscher.species import NO_BIRD, UNIDENTIFIED, RangeTable, Species
from zwitscher.taxonomy import known_species
from zwitscher_vision import loading
from zwitscher_vision.candidates import Site
from zwitscher_vision.service import Vision
from zwitscher_vision.siglip.preparation import SIGLIP_TITLE

ROBIN = known_species("Erithacus rubecula")
RED, GREEN = (40, 60, 220), (60, 200, 60)
YELLOW, BLUE = PLUMAGE[GREAT_TIT], PLUMAGE[BLUE_TIT]
NEVER, ALWAYS = 0, -1  # as a range table's weeks


class Feeder:
    """Each visit is a frame of one colour, an hour after the last."""

    def __init__(self, data, monkeypatch):
        self.classifier = ByLooks()
        self.ledger, self.history = open_ledger(data)
        self._handlers, self._sent = {}, []
        self._hours, self._random = count(), np.random.default_rng(0)
        monkeypatch.setattr(Bus, "subscribe", lambda _, *pair: self._handlers.update([pair]))
        monkeypatch.setattr(Bus, "send", lambda _, message: self._sent.append(message))
        monkeypatch.setattr(loading, "load_classifier", lambda *_: self.classifier)
        self.vision = Vision(load_settings(data=data, video="feeder.mp4", detector="none"))
        self._where = {"station": self.vision.settings.station, "source": "cam"}
        while self.vision.starting():
            self.vision.bus.dispatch(1)

    def tell(self, message):
        self._handlers[type(message)](message)

    def expect(self, weeks):
        self.tell(LocalSpecies(**self._where, table=RangeTable(weeks=weeks)))

    def change(self, **changes):
        settings = self.vision.settings
        self.vision.settings = type(settings)(**dict(settings) | changes)
        self.vision.settings_changed()
        self.vision.tick()

    def visit(self, colour):
        """Its observation, if it makes one."""
        hour, crops = next(self._hours), self.vision.counters["crops"]
        picture = np.full((64, 64, 3), colour + self._random.integers(-8, 8, 3), np.uint8)
        self._sent.clear()
        when = {"time": DAWN + timedelta(hours=hour), "run": f"run{hour}", "sequence": 0}
        self.tell(Frame(**self._where, **when, last=True, media=to_jpeg(picture)))
        while self.vision.counters["crops"] == crops:
            assert self.vision.bus.dispatch(10)
        before = self.history.latest_sequence()
        for result in self._sent:
            if isinstance(result, SpeciesEvent):
                self.ledger.record_event(result)
            elif isinstance(result, Photo):
                self.ledger.record_media(result, f"{hour}.jpg")
        return next(iter(self.history.changes(before, 10)), None)

    def review(self, colour, species, times=6, verdict="confirmed"):
        for _ in range(times):
            visit = self.visit(colour)
            ids = {"request_id": content_id(visit.id), "observation_id": visit.id}
            review = Review(**self._where, **ids, verdict=verdict, species=species)
            self.ledger.record_review(review, DAWN)

    def teach(self, colour, species, verdict="confirmed"):
        self.review(colour, species, verdict=verdict)
        self.review(YELLOW, None, times=3)
        assert learn_from_reviews(self.vision.settings, "seen").adopted
        self.vision.tick()


@pytest.fixture
def feeder(tmp_path, monkeypatch):
    feeder = Feeder(tmp_path, monkeypatch)
    yield feeder
    feeder.vision.close()


def test_reviews_rename_a_later_lookalike_until_they_are_undone(feeder, monkeypatch):
    monkeypatch.setattr(apprentice, "PAUSE_SECONDS", 0)
    assert feeder.visit(RED).scientific_name == GREAT_TIT
    untaught = feeder.visit(BLUE)
    feeder.review(RED, ROBIN)
    feeder.review(YELLOW, None, times=3)
    feeder.tell(feeder.ledger.verified(feeder.vision.settings.station, DAWN))
    eventually(lambda: feeder.vision.tick() or feeder.vision.details()["taught"])

    robin, blue_tit = feeder.visit(RED), feeder.visit(BLUE)
    assert (robin.common_name, robin.status) == (ROBIN.common_name, "confirmed")
    assert "Your reviews were taken into account." in robin.why
    assert feeder.visit(YELLOW).scientific_name == GREAT_TIT
    assert (blue_tit.scientific_name, blue_tit.notes) == (BLUE_TIT, ())
    assert blue_tit.confidence == pytest.approx(untaught.confidence, abs=0.01)

    Shelf(feeder.vision.settings.data, "seen").undo()
    feeder.vision.tick()
    assert feeder.visit(RED).scientific_name == GREAT_TIT


def test_naming_unidentified_birds_teaches_a_class_of_ones_own(feeder):
    feeder.change(species={GREAT_TIT: {"threshold": 0.95}})
    assert feeder.visit(GREEN).scientific_name == UNIDENTIFIED.scientific_name
    feeder.teach(GREEN, Species("Escaped budgie", "Escaped budgie"))
    assert feeder.visit(GREEN).common_name == "Escaped budgie"
    feeder.change(learn=False)
    assert feeder.visit(GREEN).scientific_name == UNIDENTIFIED.scientific_name


def test_what_looks_like_rejected_unidentified_birds_is_no_longer_recorded(feeder):
    feeder.change(species={GREAT_TIT: {"threshold": 0.95}})
    feeder.teach(GREEN, None, "rejected")
    assert feeder.visit(GREEN) is None
    assert feeder.vision.details()["not_birds"] == {NO_BIRD: 1}
    assert feeder.visit(BLUE).scientific_name == BLUE_TIT


def test_a_confirmed_species_keeps_its_season_but_is_no_stranger(feeder):
    feeder.expect({ROBIN.scientific_name: NEVER})
    feeder.teach(RED, ROBIN)
    assert feeder.visit(RED).common_name == ROBIN.common_name
    feeder.expect({ROBIN.scientific_name: 1})  # in the year as a whole, but not this week
    assert feeder.visit(RED).scientific_name == UNIDENTIFIED.scientific_name
    verified = feeder.ledger.verified(feeder.vision.settings.station, DAWN)
    feeder.tell(verified.model_copy(update={"latest_lessons": {}}))
    feeder.vision.tick()
    assert feeder.visit(RED).common_name == ROBIN.common_name


def test_rules_hold_without_a_restart(feeder):
    feeder.expect({GREAT_TIT: NEVER, ROBIN.scientific_name: ALWAYS})
    assert feeder.visit(YELLOW).scientific_name == UNIDENTIFIED.scientific_name
    feeder.change(species={GREAT_TIT: {"rename": ROBIN.common_name}})
    renamed = feeder.visit(YELLOW)
    assert (renamed.common_name, renamed.notes) == (ROBIN.common_name, ("renamed",))

    feeder.expect({})
    feeder.change(species={GREAT_TIT: {"rename": BLUE_TIT}})
    assert feeder.visit(RED).confidence == pytest.approx(1, abs=0.001)  # of both together
    feeder.change(species={GREAT_TIT: {"allow": "never"}, BLUE_TIT: {"allow": "always"}})
    assert feeder.visit(RED).scientific_name == UNIDENTIFIED.scientific_name
    assert feeder.visit(BLUE).notes == ("always_allowed",)


def test_a_model_without_vectors_is_not_taught(feeder):
    feeder.teach(RED, ROBIN)
    feeder.classifier.opinion = ByColour().opinion
    tit = feeder.visit(YELLOW)
    assert (tit.scientific_name, tit.notes) == (GREAT_TIT, ())
    assert feeder.history.similar(tit.id, "seen", 1) is None


def test_heads_for_siglip_have_their_own_constants():
    assert SIGLIP_TITLE in BY_MODEL


@given(st.integers(0, 1000), st.lists(st.floats(0.01, 1), min_size=5, max_size=5))
def test_taught_chances_add_up_to_one_at_most_and_no_other_gains(seed, weights):
    random, species = np.random.default_rng(seed), [Species(name, name) for name in "abcd"]
    embeddings = [Embedding.of(random.normal(size=3), {"a": 2, "c": 0}) for _ in range(7)]
    examples = [
        Example(str(at), str(at), each, {species[at % 2]: True})
        for at, each in enumerate(embeddings[1:])
    ]
    before = tuple(
        Candidate(label="bird", **each._asdict(), confidence=weight / sum(weights))
        for each, weight in zip(species, weights, strict=False)
    )
    after, _ = Site(head=fit(SIGLIP_TITLE, examples)).taught(before, embeddings[0])
    chances = {each.scientific_name: each.confidence for each in after}
    assert sum(chances.values()) <= 1 + 1e-9
    assert all(
        chances.get(each.scientific_name, 0) <= each.confidence + 1e-9 for each in before[2:]
    )
