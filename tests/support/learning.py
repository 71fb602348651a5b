"""Made-up embeddings, and reviews through the real ledger."""

import zlib
from datetime import timedelta

import numpy as np

from tests.support.ledger import clip_of
from tests.support.sound import DAWN
from zwitscher.messages import Embedding, Review


def embedding(kind, take=0, logits=None):
    """Two takes of one kind of sound are alike, and two kinds are not."""
    kind_of, take_of = (
        np.random.default_rng(zlib.crc32(repr(each).encode())).normal(size=128)
        for each in (kind, (kind, take))
    )
    return Embedding.of(kind_of + 0.5 * take_of, logits or {})


def stored(books, event, sounds_like=None):
    """The observation of an event whose clip is stored, under the event's id as its path."""
    ledger, history = books
    bird = event.candidates[0]
    logit = float(np.log(bird.confidence / (1 - bird.confidence)))
    heard = embedding(sounds_like or bird.scientific_name, event.id, {bird.scientific_name: logit})
    ledger.record_event(event)
    ledger.record_media(clip_of(event).model_copy(update={"embedding": heard}), event.id)
    owners = (e for e in history.changes(0, 9999) if history.evidence_for(e.id))
    return next(e for e in owners if event.id in {p.event_id for p in history.evidence_for(e.id)})


def verdict_on(books, observation, verdict, species=None):
    ledger, history = books
    review = Review(
        station="garden",
        source="api",
        observation_id=observation.id,
        verdict=verdict,
        species=species,
    )
    return history.get(ledger.record_review(review, DAWN + timedelta(days=30)))
